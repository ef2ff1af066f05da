import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { oscReceiver, startDaemon, until } from './support/daemon.js';
import { bundle, message, parse } from './support/osc.js';

const cases = readFileSync('tests/data/packets.jsonl', 'utf8').trim().split('\n').map(JSON.parse);
const G = 9.80665;

/** Asserts that `actual` holds all of `expected`. */
function assertHolds(actual, expected, path = '', tolerance = 1e-4) {
  if (typeof expected === 'number') {
    const allowed = /timestamp$/.test(path) ? 0 : /euler|heading|pressure|frequency/.test(path) ? 1e-3 : tolerance;
    assert.ok(typeof actual === 'number' && Math.abs(actual - expected) <= allowed, `${path}: ${actual}, not ${expected}`);
  } else if (expected && typeof expected === 'object') {
    assert.ok(actual, `${path} is missing`);
    if (Array.isArray(expected)) assert.equal(actual.length, expected.length, path);
    const flip = path.endsWith('quaternion') && expected.reduce((sum, q, i) => sum + q * actual[i], 0) < 0;
    for (const key in expected) assertHolds(flip ? -actual[key] : actual[key], expected[key], `${path}.${key}`, tolerance);
  } else {
    assert.equal(actual, expected, path);
  }
}

const hasValues = (frame) => frame.accelerometer || frame.control;

/** Sends each case in turn, and returns the frame that each subscriber got of it. */
async function sendCases(daemon, subscribers, { binary = false } = {}) {
  const sensor = await daemon.connect();
  for (const [index, { hex, text }] of cases.entries()) {
    if (text || binary) sensor.send(text ?? Buffer.from(hex, 'hex'));
    else await daemon.send(Buffer.from(hex, 'hex'));
    await until(() => subscribers.every(({ frames }) => frames.filter(hasValues).length > index), cases[index].name);
  }
  return subscribers.map(({ frames }) => frames.filter(hasValues));
}

for (const binary of [false, true]) {
  test(`every packet gives its frame, with OSC over ${binary ? 'WebSocket' : 'UDP'}`, async (t) => {
    const daemon = await startDaemon(t, ['--filters', 'none']);
    const [frames] = await sendCases(daemon, [await daemon.subscribe()], { binary });
    assert.equal(frames.length, 45);
    cases.forEach(({ name, expect }, i) => assertHolds(frames[i], { api: 'v3', ...expect }, name));

    const { devices, rejected } = await daemon.status();
    assert.equal(rejected, 0);
    for (const { name, dialect, expect } of cases.filter((one) => one.dialect !== 'v3')) {
      assert.equal(devices.find(({ source, id }) => source === expect.source && id === expect.id).dialect, dialect, name);
    }
    for (const { accelerometer } of frames.filter((frame) => frame.accelerometer)) {
      assert.ok(Number.isFinite(accelerometer.timestamp) && accelerometer.frequency > 0);
    }
  });
}

test('a daemon fed by another gives the same values, results included', async (t) => {
  const second = await startDaemon(t, ['--filters', 'none']);
  const first = await startDaemon(t, ['--osc-out', `127.0.0.1:${second.ports.osc}`]);
  const [sent, received] = await sendCases(first, [await first.subscribe(), await second.subscribe()]);
  for (const [i, { name }] of cases.entries()) {
    for (const [key, value] of Object.entries(sent[i])) {
      if (typeof value !== 'object' || key === 'control' || key === 'stroke') continue;
      const { timestamp, ...values } = value;
      assertHolds(received[i][key], values, `${name}.${key}`);
      if (timestamp < 2 ** 31) assert.equal(received[i][key].timestamp, Math.round(timestamp));
    }
    assert.equal(received[i].stroke?.event, sent[i].stroke?.event, name);
  }
  assert.ok(received.filter((frame) => frame.ik && frame.aim).length > 30);
  assert.equal((await second.status()).rejected, 0);
});

test('JSON output is valid input too, and a filter that is on replaces its stream', async (t) => {
  const first = await startDaemon(t);
  const [sent] = await sendCases(first, [await first.subscribe()]);
  const second = await startDaemon(t, ['--filters', 'gravity']);
  const [subscriber, sensor] = [await second.subscribe(), await second.connect()];
  const stale = { x: 1, y: 2, z: 3 };
  for (const frame of sent) sensor.send(JSON.stringify(frame.gravity ? { ...frame, gravity: stale } : frame));
  await until(() => subscriber.frames.filter(hasValues).length === sent.length);
  for (const [i, { gravity, ...rest }] of subscriber.frames.filter(hasValues).entries()) {
    if (gravity) assert.ok(Math.abs(Math.hypot(gravity.x, gravity.y, gravity.z) - G) < 0.01);
    assertHolds(rest, { ...sent[i], gravity: undefined, status: rest.status }, cases[i].name, 2e-6);
  }
});

test('OSC output has safe addresses, one type string for each, and only f, i and s', async (t) => {
  const receiver = await oscReceiver(t);
  const daemon = await startDaemon(t, ['--osc-out', receiver.to]);
  const binary = await daemon.subscribe('?format=osc');
  await sendCases(daemon, [await daemon.subscribe()]);
  await until(() => receiver.at('/accelerometer').length === cases.filter(({ expect }) => expect.accelerometer).length);

  const typesAt = new Map();
  for (const { address, types, values } of receiver.messages) {
    assert.match(address, /^(\/[\w-]+)+$/);
    assert.equal(typesAt.getOrInsert(address, types), types, address);
    assert.ok(values.every((value) => typeof value === 'string' || Number.isFinite(value)), address);
  }
  for (const address of typesAt.keys()) assert.ok(!typesAt.keys().some((other) => other.startsWith(`${address}/`)));
  const expected = {
    '/riot/v3/0/accelerometer': 'fffif',
    '/riot/v3/0/status': 'ii',
    '/riot/v3/0/battery': 'fiffif',
    '/riot/v3/0/control/key': 'iii',
    '/riot/v3/0/control/analog': 'fffi',
    '/riot/v3/0/ik/hand': 'fffffffif',
    '/comote/v3/_/gravity': 'fffif',
    '/comote/v3/Zoe_main_gauche/aim': 'ffif',
    '/riot/v3/u5de6u624b_1/intensity': 'ffffif',
    '/comote/v3/latin/control/depart': 'si',
    '/comote/v3/phone-5/control/armed': 'ii',
    '/comote/v3/pads/control/xy': 'ffsi',
  };
  for (const [address, types] of Object.entries(expected)) assert.equal(typesAt.get(address), types, address);
  assert.deepEqual(receiver.at('/relay/accelerometer')[0].values.slice(3), [0, 200], 'an epoch time is rebased');
  assert.equal(receiver.at('/255/accelerometer')[0].values[3], 2147480000);
  assert.deepEqual(
    binary.packets.flatMap(parse).find(({ address }) => address === '/riot/v3/0/gravity').values,
    receiver.at('/riot/v3/0/gravity')[0].values,
  );
});

test('the messages beside the samples of each dialect', async (t) => {
  const daemon = await startDaemon(t, ['--filters', 'none']);
  const subscriber = await daemon.subscribe();
  const floats = (address, ...values) => message(address, 'f'.repeat(values.length), ...values);
  const sensors = [0, 0, 1, 0, 0, 0, 0.2, 0, 0.4];
  const others = [
    [message('/a/analog', 'ii', 4095, 0), { control: { analog1: 1, analog2: 0 } }],
    [floats('/b/quat', 0.5, 0.5, -0.5, 0.5), { absoluteorientation: { quaternion: [0.5, 0.5, 0.5, 0.5] } }],
    [floats('/c/euler', 1, 2, 3, 90), { heading: { magnetic: 270 } }],
    [floats('/d/kick', 0.5, 1), { control: { kick: [0.5, 1] } }],
    [message('/e/message', 's', 'ready'), { control: { message: 'ready' } }],
    [message('/f/bitalino', 'i'.repeat(11), ...Array(11).keys()), { control: { bitalino: [...Array(11).keys()] } }],
    [floats('/g/raw', ...sensors, 16, 1, 0, 4095, 1, 0, 0, 0, 0, 0, 0, 0), { thermometer: { temperature: 23 } }],
    [floats('/h/raw', 3300, 0, ...sensors, 16, 1, 0, 0, 0, 0, 0, 0, 0, 7, 8), { control: { extra: [7, 8] } }],
    [message('/riot/v3/i/message', 's', 'calibrating'), { control: { message: 'calibrating' } }],
    [message('/comote/j/control/mute', 'T'), { control: { mute: true } }],
    [message('/comote/v3/k/control/none', 'Ni', null, 5), { control: { none: null, timestamp: 5 } }],
    [message('/x/v3/l/battery', 'fif', 0.5, 7, 1), { battery: { level: 0.5, chargingTime: null, timestamp: 7 } }],
    [message('/comote/v3/control/slider', 'f', 0.5), { id: 'v3', control: { slider: 0.5 } }],
    [
      bundle(
        message('/riot/v3/m/absoluteorientation/quaternion', 'ffffi', 0, 0, 0, 1, 9),
        message('/riot/v3/m/bno055/quaternion', 'ffffi', 1, 0, 0, 0, 9),
      ),
      { absoluteorientation: { quaternion: [0, 1, 0, 0], timestamp: 9 } },
    ],
  ];
  const values = () => subscriber.frames.filter((frame) => frame.status?.online !== false);
  for (const [index, [packet, expected]] of others.entries()) {
    await daemon.send(packet);
    assertHolds(await until(() => values()[index], String(packet)), expected, `case ${index}`);
  }
  assert.equal((await daemon.status()).rejected, 0);
});
