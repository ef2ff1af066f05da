// Rigs through the real binary. BVH and VMC are read back by code that shares nothing with their writers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { AnimationMixer, LoopOnce, Quaternion, Vector3 } from 'three';
import { BVHLoader } from 'three/addons/loaders/BVHLoader.js';
import { orientation, position, recordDance, scoreDance, SENSED } from './support/dance.js';
import { binary as motiond, oscReceiver, scratch, startDaemon, until } from './support/daemon.js';
import { message, sample } from './support/osc.js';
import { fromLines } from './support/tools.js';

const folder = scratch();
const run = (args, input) => execFileSync(motiond, args, { input, encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
const skeletons = (lines) => fromLines(lines).filter((frame) => frame.ik);
const heldDevice = (...options) => run(['simulate', '--to', '-', '--seconds', '8', ...options]);

function assertNear(actual, expected, metres, what) {
  assert.ok(actual.distanceTo(expected) <= metres, `${what} is at ${actual.toArray()}, not ${expected.toArray()}`);
}

function save(name, text) {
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
  compareBvh(heldDevice(), ['--set', `ik.rig=${save('float.json', JSON.stringify(rig))}`]);
});

test('the lamp of the manual works, also as Notepad saves it', () => {
  const [, lamp] = readFileSync(new URL('../../docs/rigs.md', import.meta.url), 'utf8').match(/```json\n(.*?)```/s);
  const file = save('lamp.json', `\ufeff${lamp.replaceAll('\n', '\r\n')}`);
  const [{ ik, relativeorientation }] = skeletons(run(['process', '-', '--set', `ik.rig=${file}`], heldDevice()));
  const aim = new Vector3(0, 1, 0).applyQuaternion(orientation(relativeorientation));
  assertNear(position(ik.upper), new Vector3(0, 0, 0.45).addScaledVector(aim, 0.25), 0.005, 'the neck');
  assertNear(position(ik.shade), position(ik.upper).addScaledVector(aim, 0.15), 0.005, 'the shade');
});

test('a mistake in a rig stops the program, and says where it is', () => {
  const file = save('wrong.json', '{"bones": [{"name": "tail", "parent": "spine", "to": [0, 1, 0]}]}');
  assert.throws(() => run(['check', '--set', `ik.rig=${file}`]), {
    status: 2,
    stderr: /wrong\.json: bone 1 \(tail\): "parent" is "spine"/,
  });
});

// Each bone of a Unity humanoid with its parent, and the bone of ours at whose far end it starts.
const AVATAR = [
  ['Hips', null, null],
  ['Spine', 'Hips', 'hips'],
  ['Chest', 'Spine', 'spine'],
  ['Neck', 'Chest', 'chest'],
  ['Head', 'Neck', 'neck'],
  ...['Left', 'Right'].flatMap((side) =>
    [
      ['Shoulder', 'Chest', 'chest'],
      ['UpperArm', '*Shoulder', '*shoulder'],
      ['LowerArm', '*UpperArm', '*upperarm'],
      ['Hand', '*LowerArm', '*forearm'],
      ['UpperLeg', 'Hips', '*hip'],
      ['LowerLeg', '*UpperLeg', '*thigh'],
      ['Foot', '*LowerLeg', '*shin'],
    ].map(([bone, parent, ours]) => [side + bone, parent.replace('*', side), ours.replace('*', `${side.toLowerCase()}_`)]),
  ),
];

test('a VMC avatar stands as the rig does', async (t) => {
  const receiver = await oscReceiver(t);
  const settings = save('vmc.conf', `[ik]\nrig = humanoid\n[output avatar]\nto = ${receiver.to}\nshape = vmc\n`);
  const daemon = await startDaemon(t, ['-c', settings]);
  const stream = await daemon.subscribe();
  await daemon.send(sample('0', 0, { accelerometer: [3, 6, 7.1] }));
  const { ik } = await until(() => stream.with('ik')[0]);
  await until(() => receiver.at('/VMC/Ext/Bone/Pos').length === AVATAR.length);
  assert.deepEqual(receiver.at('/VMC/Ext/OK')[0].values, [1]);
  assert.equal(receiver.at('/VMC/Ext/Root/Pos')[0].types, 'sfffffff');

  const sent = new Map(receiver.at('/VMC/Ext/Bone/Pos').map(({ values: [name, ...pose] }) => [name, pose]));
  const world = new Map([[null, { at: new Vector3(), turn: new Quaternion() }]]);
  const fromUnity = ({ x, y, z }) => new Vector3(x, z, y);
  for (const [name, parent, ours] of AVATAR) {
    const above = world.get(parent);
    const at = new Vector3().fromArray(sent.get(name)).applyQuaternion(above.turn).add(above.at);
    world.set(name, { at, turn: above.turn.clone().multiply(new Quaternion().fromArray(sent.get(name), 3)) });
    if (ours) assertNear(fromUnity(at), position(ik[ours]), 0.001, name);
  }
  // Most receivers use only the rotations, on an avatar of their own that stands in a T with its right hand at +x.
  const ends = { RightHand: ['right_hand', 0.18], LeftHand: ['left_hand', -0.18], RightUpperArm: ['right_upperarm', 0.3] };
  for (const [name, [ours, x]] of Object.entries(ends)) {
    const { at, turn } = world.get(name);
    assertNear(fromUnity(new Vector3(x, 0, 0).applyQuaternion(turn).add(at)), position(ik[ours]), 0.001, ours);
  }
});

/** A sensor on a right forearm, strapped on askew, that turns smoothly about the front to where it is `raised`. */
function forearmSensor(daemon) {
  const mounting = new Quaternion(0.3, -0.5, 0.2, 0.7).normalize();
  const front = new Vector3(0, 1, 0);
  const sensor = { raised: 0, angle: 0, clockMs: 0 };
  const start = performance.now();
  let sentMs = 0;
  const timer = setInterval(() => {
    for (; sentMs < performance.now() - start; sentMs += 10) {
      const rate = Math.max(-3, Math.min(3, 20 * (sensor.raised - sensor.angle)));
      sensor.angle += rate / 100;
      const toSensor = new Quaternion().setFromAxisAngle(front, -sensor.angle).multiply(mounting).invert();
      const accelerometer = new Vector3(0, 0, 9.81).applyQuaternion(toSensor).toArray();
      const gyroscope = new Vector3(0, -rate, 1e-4).applyQuaternion(toSensor).toArray();
      daemon.send(sample('7', (sensor.clockMs += 10), { accelerometer, gyroscope }));
    }
  }, 5);
  sensor.stop = () => clearInterval(timer);
  return sensor;
}

test('a calibration is refused with the reason, and its mountings outlast a restart', async (t) => {
  const args = ['-c', save('worn.conf', '[rig solo]\nmodel = arm\nforearm = comote/7\n')];
  let daemon = await startDaemon(t, args);
  const calibrate = (pose) => daemon.command('calibrate', { rig: 'solo', pose });
  const take = (pose) => until(async () => (await calibrate(pose)).ok, `the pose ${pose}`);
  const asksFor = async () => (await daemon.status()).rigs[0].calibration;
  const pointsRight = async () => {
    const stream = await daemon.subscribe('?devices=rig/solo');
    await until(() => stream.with('ik').at(-1)?.ik.hand.position[0] > 0.68, 'the arm to point right');
  };

  assert.match((await calibrate('down')).error, /forearm \(comote\/7\): its sensor is not sending/);
  let sensor = forearmSensor(daemon);
  try {
    await take('down');
    assert.equal(await asksFor(), 'second pose');
    await until(async () => /too alike/.test((await calibrate('t')).error));
    sensor.raised = Math.PI / 2;
    await take('t');
    await pointsRight();

    sensor.stop();
    await daemon.stop();
    daemon = await startDaemon(t, args, { stateDir: daemon.stateDir });
    assert.equal(await asksFor(), 'first pose');
    sensor = forearmSensor(daemon);
    await take('down');
    assert.equal(await asksFor(), 'calibrated');
    sensor.raised = Math.PI / 2;
    await pointsRight();

    sensor.clockMs = -100000;
    await until(async () => (await asksFor()) === 'first pose', 'the sensor to be seen restarting');
  } finally {
    sensor.stop();
  }
});

test('a patch pulls a bone of a rig that has no sensors, and lets go', async (t) => {
  const daemon = await startDaemon(t, ['-c', save('puppet.conf', '[rig puppet]\nmodel = humanoid\n')]);
  const stream = await daemon.subscribe();
  const hand = () => stream.with('ik').at(-1)?.ik.left_hand;
  await daemon.send(message('/motiond/target', 'ssfff', 'puppet', 'left_hand', -0.3, 0.4, 1.6));
  await until(() => hand() && position(hand()).distanceTo(new Vector3(-0.3, 0.4, 1.6)) < 0.002);
  await daemon.send(message('/motiond/target', 'ss', 'puppet', 'left_hand'));
  await until(() => hand().position[2] < 0.75);
});
