// Every rig side by side, seen from behind: whole dancers, and the arm of each device that is held in a hand.
import { request, subscribe } from '/motiond.js';
import { animate, colourOf, context } from './sketch.js';

/** @import { Bone } from '/motiond.js' */

const SHOULDER_HEIGHT_M = 1.43; // a lone arm has its shoulder at the origin

/** @type {Map<string, Record<string, Bone>>} */
const poses = new Map();
/** @type {Map<string, {name: string, length: number}[]>} */
const skeletons = new Map();

subscribe(({ source, id, ik, status }) => {
  if (ik) poses.set(`${source}/${id}`, ik);
  if (status?.online === false) poses.delete(`${source}/${id}`);
}, { streams: ['ik', 'status'], rate: 60, onConnection: () => poses.clear() });

// Frames say where each bone ends; the status says how long it is.
async function measureBones() {
  const { devices } = await request('/api/status').catch(() => ({ devices: [] }));
  for (const { source, id, bones } of devices) skeletons.set(`${source}/${id}`, bones);
  setTimeout(measureBones, 1000);
}
measureBones();

/** A bone lies along its own y axis. @param {Bone} bone @param {number} length */
function nearEnd({ position, quaternion: [x, y, z, w] }, length) {
  const along = [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)];
  return position.map((far, axis) => far - length * along[axis]);
}

animate((width, height) => {
  const pixelsPerMetre = Math.min(height / 2.6, width / poses.size / 1.6);
  context.lineWidth = 0.05 * pixelsPerMetre;
  [...poses].forEach(([device, pose], place) => {
    const centre = (width * (place + 0.5)) / poses.size;
    const floor = height / 2 + pixelsPerMetre * (device.startsWith('rig/') ? 1.2 : 1.2 - SHOULDER_HEIGHT_M);
    context.strokeStyle = colourOf(device);
    for (const { name, length } of skeletons.get(device) ?? []) {
      if (!pose[name]) continue;
      context.beginPath();
      for (const [right, , up] of [nearEnd(pose[name], length), pose[name].position])
        context.lineTo(centre + right * pixelsPerMetre, floor - up * pixelsPerMetre);
      context.stroke();
    }
  });
});
