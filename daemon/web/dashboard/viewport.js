// A panel for a 3D scene. three.js is by far the largest file here, so it is fetched only once there is something to show.
import { element, panel } from './dom.js';

/**
 * @template {unknown[]} Subject
 * @param {string} title
 * @param {(scenes: typeof import('./scenes.js'), canvas: HTMLCanvasElement) =>
 *   {draw: (...subject: Subject) => void, close: () => void}} create
 */
export function viewport(title, create) {
  const ariaLabel = `${title} in 3D; the left and right arrows turn the view`;
  const canvas = element('canvas', { className: 'viewport', role: 'img', tabIndex: 0, ariaLabel });
  const root = panel(title, canvas);
  root.hidden = true;
  /** @type {ReturnType<typeof create> | undefined} */
  let scene;

  async function load() {
    root.hidden = false;
    try {
      const scenes = await import('./scenes.js');
      if (root.isConnected) scene = create(scenes, canvas);
    } catch {
      root.append(element('p', 'quiet caption', 'The 3D view could not start. It needs WebGL.'));
    }
  }
  return {
    root,
    /** @param {Subject} subject */
    draw(...subject) {
      if (root.hidden) load();
      scene?.draw(...subject);
    },
    close: () => scene?.close(),
  };
}
