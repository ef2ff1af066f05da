// A device's orientation and its rig in 3D. The world is the daemon's: x right, y front, z up, seen from behind.
import * as three from '../vendor/three.js';
import { colour } from './dom.js';

/** @import { Device } from './api.js' */
/** @import { Bone, Quaternion } from '../motiond.js' */

const TURN_PER_PIXEL = 0.01; // radians
const TURN_PER_KEY = 0.2;
const ELEVATION = 0.35;

/** @param {string} name */
const paint = (name) => new three.MeshLambertMaterial({ color: colour(name) });

/** A lit floor, and a camera that dragging or the arrow keys turn round it. @param {HTMLCanvasElement} canvas */
function stage(canvas) {
  const renderer = new three.WebGLRenderer({ canvas, antialias: true, alpha: true });
  const camera = new three.PerspectiveCamera(30, 1, 0.05, 200);
  const sun = new three.DirectionalLight('white', 1.8);
  const sky = new three.HemisphereLight('white', '#334', 1.6);
  const floor = new three.PolarGridHelper(1, 8, 3, 48, colour('line'), colour('line'));
  const scene = new three.Scene().add(sun, sky, floor);
  camera.up.set(0, 0, 1);
  sky.position.set(0, 0, 1);
  sun.position.set(1, -2, 3);
  floor.rotation.x = Math.PI / 2;

  let azimuth = 0.4;
  canvas.onpointermove = (event) => (azimuth -= event.buttons ? event.movementX * TURN_PER_PIXEL : 0);
  canvas.onkeydown = (event) => (azimuth += { ArrowLeft: TURN_PER_KEY, ArrowRight: -TURN_PER_KEY }[event.key] ?? 0);

  return {
    scene,
    /** Shows a ball of this radius, whose centre is at this height. @param {number} radius @param {number} height */
    render(radius, height) {
      const [width, tall] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
      if (canvas.width !== width || canvas.height !== tall) renderer.setSize(width, tall, false);
      camera.aspect = width / tall;
      camera.updateProjectionMatrix();
      camera.position.set(Math.sin(azimuth), -Math.cos(azimuth), ELEVATION).setLength(4 * radius).z += height;
      camera.lookAt(0, 0, height);
      floor.position.z = height - 0.62 * radius;
      floor.scale.setScalar(0.7 * radius);
      renderer.render(scene, camera);
    },
    close() {
      renderer.dispose();
      renderer.forceContextLoss(); // browsers allow only a few contexts at a time
    },
  };
}

/** @param {HTMLCanvasElement} canvas */
export function orientationScene(canvas) {
  const { scene, render, close } = stage(canvas);
  const device = new three.Group();
  /** @param {string} shade @param {[number, number, number]} size @param {[number, number, number]} centre */
  const addBox = (shade, size, centre) => {
    const box = new three.Mesh(new three.BoxGeometry(...size), paint(shade));
    box.position.set(...centre);
    device.add(box);
  };
  addBox('quiet', [0.62, 1.24, 0.08], [0, 0, 0]);
  addBox('raised', [0.55, 1.1, 0.02], [0, 0, 0.04]);
  addBox('value-0', [0.7, 0.03, 0.03], [0.35, 0, 0]);
  addBox('value-1', [0.03, 1, 0.03], [0, 0.5, 0]);
  addBox('value-2', [0.03, 0.03, 0.6], [0, 0, 0.3]);
  scene.add(device);
  return {
    /** @param {Quaternion} quaternion */
    draw(quaternion) {
      device.quaternion.fromArray(quaternion);
      render(1, 0);
    },
    close,
  };
}

/** @param {HTMLCanvasElement} canvas */
export function rigScene(canvas) {
  const { scene, render, close } = stage(canvas);
  // A bone lies along its own y axis, and ends at its position.
  const shaft = new three.CylinderGeometry(0.014, 0.03, 1, 8).translate(0, -0.5, 0);
  const ball = new three.SphereGeometry(0.032, 12, 8);
  const [shaftPaint, ballPaint] = [paint('live'), paint('text')];
  /** @type {three.Group[]} */
  const limbs = [];
  // The view only ever widens, so that it does not breathe with the dancer.
  let [low, high, reach] = [0, 0, 0.3];
  return {
    /** @param {Record<string, Bone>} pose @param {Device['bones']} bones */
    draw(pose, bones) {
      while (limbs.length < bones.length) {
        limbs.push(new three.Group().add(new three.Mesh(shaft, shaftPaint), new three.Mesh(ball, ballPaint)));
        scene.add(limbs[limbs.length - 1]);
      }
      limbs.forEach((limb, index) => {
        const bone = pose[bones[index]?.name];
        limb.visible = Boolean(bone);
        if (!bone) return;
        limb.position.fromArray(bone.position);
        limb.quaternion.fromArray(bone.quaternion);
        limb.children[0].scale.y = bones[index].length ?? 0;
        const { x, y, z } = limb.position;
        [low, high, reach] = [Math.min(low, z), Math.max(high, z), Math.max(reach, Math.hypot(x, y))];
      });
      render(Math.max(0.9 * reach, 0.6 * (high - low)), (low + high) / 2);
    },
    close,
  };
}
