// What both sketches share: a canvas that fills the window, and a colour for each device.
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
export const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

/** Calls `draw` for every picture, on a clear canvas. @param {(width: number, height: number) => void} draw */
export function animate(draw) {
  canvas.width = innerWidth * devicePixelRatio;
  canvas.height = innerHeight * devicePixelRatio;
  context.lineCap = context.lineJoin = 'round';
  draw(canvas.width, canvas.height);
  requestAnimationFrame(() => animate(draw));
}

/** @type {string[]} */
const seen = [];

/** @param {string} device */
export function colourOf(device) {
  if (!seen.includes(device)) seen.push(device);
  return `hsl(${165 + 137.5 * seen.indexOf(device)} 80% 65%)`;
}
