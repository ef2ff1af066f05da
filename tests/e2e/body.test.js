// Rigs through the real binary. BVH and VMC are read back by code that shares nothing with their writers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { AnimationMixer, LoopOnce, Vector3 } from 'three';
import { BVHLoader } from 'three/addons/loaders/BVHLoader.js';
import { orientation, position, recordDance, scoreDance, SENSED } from './dance.js';

const motiond = process.env.MOTIOND ?? 'build/motiond';
const folder = mkdtempSync(join(tmpdir(), 'motiond-body-'));
after(() => rmSync(folder, { recursive: true }));

const run = (args, input) => execFileSync(motiond, args, { input, encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
const skeletons = (lines) =>
  lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter((frame) => frame.ik);
const heldDevice = (...options) => run(['simulate', '--to', '-', '--seconds', '8', ...options]);

function assertNear(actual, expected, metres, what) {
  assert.ok(actual.distanceTo(expected) <= metres, `${what} is at ${actual.toArray()}, not ${expected.toArray()}`);
}

function writeRig(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

test('five sensors give the dance for five minutes', async () => {
  const [score] = await scoreDance(motiond, 1, ['--seed', '3', '--jitter', '5']);
  assert.ok(score.frames > 29900, `${score.frames} frames`);
  for (const bone of SENSED) assert.ok(score.degrees[bone] <= 3, `${bone} is ${score.degrees[bone]}° off`);
  for (const hand of ['left_hand', 'right_hand']) assert.ok(score.metres[hand] <= 0.05, `${hand}: ${score.metres[hand]} m`);
  assert.ok(score.stretchedMetres <= 0.001, `${score.stretchedMetres} m`);
  assert.ok(score.brokenDegrees <= 2, `${score.brokenDegrees}°`);
});

test('by default, the arm holds the device', () => {
  const frames = skeletons(run(['process', '-'], heldDevice()));
  assert.equal(frames.length, 800);
  for (const { ik, relativeorientation } of frames) {
    assert.ok(orientation(ik.hand).angleTo(orientation(relativeorientation)) < 0.002);
    const fingers = new Vector3(0, 0.18, 0).applyQuaternion(orientation(relativeorientation));
    assertNear(position(ik.hand).sub(position(ik.forearm)), fingers, 0.001, 'the hand');
  }
});

/** Plays a BVH file in three.js, and compares the far end of each bone with the JSON of the same recording. */
function compareBvh(recording, options) {
  const frames = skeletons(run(['process', '-', ...options], recording));
  const { skeleton, clip } = new BVHLoader().parse(run(['process', '-', '--format', 'bvh', ...options], recording));
  const start = frames[0].timestamp;
  assert.ok(Math.abs(1000 * clip.duration - (frames.at(-1).timestamp - start)) < 10.1);
  const mixer = new AnimationMixer(skeleton.bones[0]);
  mixer.clipAction(clip).setLoop(LoopOnce).play();
  const onGrid = frames.slice(0, -2).filter(({ timestamp }) => (timestamp - start) % 10 === 0);
  assert.ok(onGrid.length > 300);
  for (const { timestamp, ik } of onGrid) {
    mixer.setTime((timestamp - start) / 1000);
    for (const [name, bone] of Object.entries(ik)) {
      const { x, y, z } = skeleton.getBoneByName(name).children[0].getWorldPosition(new Vector3());
      assertNear(new Vector3(-x, z, y).divideScalar(100), position(bone), 0.001, `${name} at ${timestamp} ms`);
    }
  }
}

for (const model of ['arm', 'humanoid', 'chain']) {
  test(`three.js finds the joints of a hand-held ${model} in its BVH`, () => {
    compareBvh(heldDevice('--rate', '50', '--loss', '3%'), ['--set', `ik.rig=${model}`]);
  });
}

test('three.js finds the joints of a shared rig in its BVH', () => {
  recordDance(motiond, join(folder, 'dance.jsonl'), 20, []);
  compareBvh(readFileSync(join(folder, 'dance.jsonl')), ['--device', 'rig/dancer']);
});

test('BVH holds a rig with several roots and a bone that slides', () => {
  const rig = {
    bones: [
      { name: 'post', from: [1, 0, 0], to: [1, 0, 1], pinned: true },
      { name: 'float', to: [0, 0.2, 0], loose: true },
    ],
    controls: [{ type: 'state', bone: 'float', drive: 'device', target: [0, 0.6, 0] }],
  };
  compareBvh(heldDevice(), ['--set', `ik.rig=${writeRig('float.json', JSON.stringify(rig))}`]);
});

test('the lamp of the manual works, also as Notepad saves it', () => {
  const [, lamp] = readFileSync(new URL('../../docs/rigs.md', import.meta.url), 'utf8').match(/```json\n(.*?)```/s);
  const file = writeRig('lamp.json', `\ufeff${lamp.replaceAll('\n', '\r\n')}`);
  const [{ ik, relativeorientation }] = skeletons(run(['process', '-', '--set', `ik.rig=${file}`], heldDevice()));
  const aim = new Vector3(0, 1, 0).applyQuaternion(orientation(relativeorientation));
  assertNear(position(ik.upper), new Vector3(0, 0, 0.45).addScaledVector(aim, 0.25), 0.005, 'the neck');
  assertNear(position(ik.shade), position(ik.upper).addScaledVector(aim, 0.15), 0.005, 'the shade');
});

test('a mistake in a rig stops the program, and says where it is', () => {
  const file = writeRig('wrong.json', '{"bones": [{"name": "tail", "parent": "spine", "to": [0, 1, 0]}]}');
  assert.throws(() => run(['check', '--set', `ik.rig=${file}`]), {
    status: 2,
    stderr: /wrong\.json: bone 1 \(tail\): "parent" is "spine"/,
  });
});
