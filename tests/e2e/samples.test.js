// Each sample and each change of a control counts once, however it travels.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { oscReceiver, sleep, startDaemon, until } from './support/daemon.js';
import { bundle, message, sample, sampleJson, sampleMessages } from './support/osc.js';

const count = (length) => [...Array(length).keys()];
const moving = (i) => ({
  accelerometer: [Math.sin(i / 7), Math.cos(i / 9), 9.7],
  gyroscope: [0.3 * Math.sin(i / 5), 0.2, 0.1 + i / 1000],
  magnetometer: [1, 20 + i / 100, -40],
});
const button = (id, value, timestamp) => message(`/comote/v3/${id}/control/buttonA`, 'ii', value, timestamp);
const buttonJson = (id, buttonA, timestamp) => JSON.stringify({ api: 'v3', id, control: { buttonA, timestamp } });

async function setUp(t, args = []) {
  const daemon = await startDaemon(t, ['--set', 'devices.timeout=30', ...args]);
  const [subscriber, phone] = [await daemon.subscribe(), await daemon.connect()];
  let marks = 0;
  /** Waits until all that was sent either way has come through. */
  async function settle() {
    await daemon.send(message('/x/v3/mark/control/udp', 'ii', ++marks, marks));
    phone.send(message('/x/v3/mark/control/ws', 'ii', ++marks, marks));
    await until(() => subscriber.with('control', 'mark').length === marks);
  }
  return { daemon, subscriber, phone, settle };
}

test('an unbundled sample gives the frame that a bundled one does, in any order of its parts', async (t) => {
  const { daemon, subscriber, phone } = await setUp(t);
  // Over one connection, with the parts of a sample in one write, a busy machine cannot hold them apart.
  for (const i of count(100)) {
    const parts = (id) => sampleMessages(id, 10 * i, moving(i));
    phone._socket.cork();
    for (const packet of [bundle(...parts('whole')), ...parts('parts'), ...parts('reversed').reverse()]) phone.send(packet);
    phone._socket.uncork();
    await until(() => subscriber.with('gravity', 'reversed').length > i, 'a sample, with no later one sent');
  }
  const results = (id) => subscriber.frames.filter((frame) => frame.id === id).map((frame) => ({ ...frame, id: '' }));
  assert.equal(results('whole').length, 100);
  assert.deepEqual(results('parts'), results('whole'));
  assert.deepEqual(results('reversed'), results('whole'));
  assert.equal((await daemon.status()).rejected, 0);
});

test('parts that are lost, late or repeated cost nothing else', async (t) => {
  const { daemon, subscriber, settle } = await setUp(t);
  for (const i of count(60)) {
    const [accelerometer, gyroscope, magnetometer] = sampleMessages('a', 10 * i, moving(i));
    if (i !== 20) await daemon.send(accelerometer);
    if (i === 25) await daemon.send(accelerometer);
    if (i === 30) await until(() => subscriber.with('gravity').length === 30);
    if (i !== 40) await daemon.send(gyroscope);
    if (i !== 59) await daemon.send(magnetometer);
    if (i === 45) await daemon.send(magnetometer);
  }
  await until(() => subscriber.with('gravity').length >= 59);
  await settle();
  const times = (key) => subscriber.with(key).map((frame) => frame[key].timestamp / 10);
  assert.deepEqual(times('gravity'), count(60).toSpliced(20, 1));
  assert.deepEqual(times('gyroscope'), count(60).toSpliced(40, 1));
  assert.deepEqual(times('magnetometer'), count(59));
});

test("an R-IoT 1's datagrams run the filters once, and its own orientation is kept", async (t) => {
  const { daemon, subscriber, settle } = await setUp(t);
  for (const i of count(40)) {
    await daemon.send(message('/0/analog', 'ii', i, 2));
    await daemon.send(message('/0/raw', 'i'.repeat(12), 3300, 1, i, 0, 4096, 1, 2, 3, 2000, 0, 7000, 30));
    await daemon.send(message('/0/quat', 'ffff', 0.5, 0.5, -0.5, 0.5));
    await daemon.send(message('/0/euler', 'ffff', 0, 0, 0, 90));
  }
  await until(() => subscriber.with('heading').length === 40);
  await settle();
  assert.equal(subscriber.with('gravity').length, 40);
  assert.equal(subscriber.with('control').filter(({ control }) => 'analog1' in control).length, 40);
  const own = subscriber.with('absoluteorientation').filter((frame) => frame.absoluteorientation.quaternion[0] === 0.5);
  assert.equal(own.length, 40);
  const times = subscriber.with('accelerometer').map((frame) => frame.accelerometer.timestamp);
  assert.ok(times[0] < 1000 && times.every((time, i) => !i || time > times[i - 1]), String(times));
});

for (const lag of [0, 7, 150, 700]) {
  test(`a phone on both transports counts once, with one copy ${lag} samples late`, async (t) => {
    const { daemon, subscriber, phone, settle } = await setUp(t);
    const total = lag + 100;
    for (const i of count(total + lag)) {
      const late = i - lag;
      if (i < total) await daemon.send(sample('p', 10 * i, moving(i)));
      if (i < total && i % 10 === 5) await daemon.send(button('p', (i / 10) & 1 ? 0 : 1, 10 * i + 1));
      if (late >= 0) phone.send(sampleJson('p', 10 * late, moving(late)));
      if (late >= 0 && late % 10 === 5) phone.send(buttonJson('p', (late / 10) & 1 ? 0 : 1, 10 * late + 1));
      if (i % 50 === 0) await settle();
    }
    await settle();
    assert.deepEqual(subscriber.with('gravity').map(({ timestamp }) => timestamp / 10), count(total));
    const presses = subscriber.with('control', 'p').map(({ control }) => control.buttonA);
    assert.deepEqual(presses, count(Math.floor((total + 4) / 10)).map((i) => (i & 1 ? 0 : 1)));
    assert.equal((await daemon.status()).devices.filter(({ source }) => source === 'comote').length, 1);
  });
}

test('so does a CoMote 2, which has no timestamps, even when it lies perfectly still', async (t) => {
  const { daemon, subscriber, phone, settle } = await setUp(t);
  for (const i of count(40)) {
    const [x, y, z, alpha] = [i < 20 ? 0.1 : i / 3, 0.2, 9.7, 1.1];
    await daemon.send(message('/comote/p/devicemotion', 'fffffff', 10, x, y, z, alpha, 0, 0));
    const devicemotion = { interval: 10, accelerationIncludingGravity: { x, y, z }, rotationRate: { alpha, beta: 0, gamma: 0 } };
    phone.send(JSON.stringify({ id: 'p', devicemotion }));
    if (i % 10) continue;
    phone.send(JSON.stringify({ id: 'p', control: { mute: i % 20 === 0 } }));
    await daemon.send(message('/comote/p/control/mute', i % 20 === 0 ? 'T' : 'F'));
  }
  await settle();
  assert.equal(subscriber.with('accelerometer').length, 40);
  assert.deepEqual(subscriber.with('control', 'p').map(({ control }) => control.mute), [true, false, true, false]);
});

test('two different samples with one timestamp both count, and a repeated datagram does not', async (t) => {
  const { daemon, subscriber, phone, settle } = await setUp(t);
  for (const i of [1, 2, 2, 1]) await daemon.send(sample('p', 500, moving(i)));
  for (const i of [1, 2]) phone.send(sampleJson('p', 500, moving(i)));
  await settle();
  assert.equal(subscriber.with('gravity').length, 2);
  assert.equal((await daemon.status()).devices[0].duplicates, 4);
});

test('a press that only the slower transport brings is heard, and leaves the button released', async (t) => {
  const { daemon, subscriber, phone, settle } = await setUp(t);
  await daemon.send(button('p', 0, 200));
  await settle();
  phone.send(buttonJson('p', 1, 100));
  phone.send(buttonJson('p', 0, 200));
  await settle();
  assert.deepEqual(subscriber.with('control', 'p').map(({ control }) => control.buttonA), [0, 1, 0]);
});

test('a bundle may hold several devices and several samples of each', async (t) => {
  const { daemon, subscriber, settle } = await setUp(t);
  await daemon.send(bundle(...[0, 10].flatMap((time) => [sample('a', time), ...sampleMessages('b', time)]), button('b', 1, 11), button('b', 0, 11)));
  await settle();
  assert.deepEqual(subscriber.with('gravity').map(({ id, timestamp }) => id + timestamp), ['a0', 'b0', 'a10', 'b10']);
  assert.deepEqual(subscriber.with('control', 'b').map(({ control }) => control.buttonA), [1, 0]);
});

test('what every sample repeats goes to OSC on change and once a second, and to JSON always', async (t) => {
  const receiver = await oscReceiver(t);
  const { daemon, subscriber } = await setUp(t, ['--osc-out', receiver.to]);
  const send = (i, key) =>
    daemon.send(
      bundle(
        message('/riot/v3/0/accelerometer', 'fffi', 0, i / 100, 9.8, 5 * i),
        message('/riot/v3/0/battery', 'fii', 0.5, 0, 5 * i),
        message('/riot/v3/0/control/key', 'ffi', key, 0, 5 * i),
      ),
    );
  await Promise.all(count(30).map((i) => send(i, i >= 10 && i < 20 ? 1 : 0)));
  await until(() => receiver.at('/accelerometer').length === 30);
  assert.deepEqual(receiver.at('/control/key').map(({ values }) => values), [[0, 0, 0], [1, 0, 50], [0, 0, 100]]);
  assert.equal(receiver.at('/battery').length, 1);
  await sleep(1100);
  await send(30, 0);
  await until(() => receiver.at('/battery').length === 2 && receiver.at('/control/key').length === 4);
  await until(() => subscriber.with('battery').length === 31 && subscriber.with('control').length === 31);
});

test('status tells of a device that appears and falls silent; the heartbeat counts it', async (t) => {
  const receiver = await oscReceiver(t);
  const daemon = await startDaemon(t, ['--osc-out', receiver.to, '--set', 'devices.timeout=1.5']);
  const subscriber = await daemon.subscribe();
  await daemon.send(sample('a', 0));
  await daemon.send(button('a', 1, 5));
  await until(() => receiver.at('/a/status').length === 2 && subscriber.with('status').length === 2);
  assert.deepEqual(receiver.at('/a/status').map(({ values }) => values[0]), [1, 0]);
  assert.deepEqual(receiver.at('/a/stroke/state').map(({ values }) => values[0]), [1, 0]);
  const { status, control, stroke } = subscriber.frames.at(-1);
  assert.deepEqual([status, control.buttonA, stroke.event], [{ online: false }, 0, 'up']);
  assert.ok(receiver.at('/motiond/heartbeat').some(({ values }) => values[1] === 1));
  assert.equal((await daemon.status()).devices[0].online, false);
});

test("heartbeats, replies and the daemon's own datagrams are ignored", async (t) => {
  const { daemon, subscriber, settle } = await setUp(t);
  assert.ok((await daemon.command('set', { key: 'output loop.to', value: `127.0.0.1:${daemon.ports.osc}` })).ok);
  await daemon.send(message('/motiond/heartbeat', 'ii', 1, 1));
  await daemon.send(message('/motiond/reply', 'sis', 'reset', 1, 'done'));
  await daemon.send(message('/comote/a/devicemotion', 'fffffff', 10, 0, 0, 9.8, 0, 0, 0));
  await settle();
  await settle();
  assert.equal(subscriber.with('accelerometer').length, 1);
  const { rejected, destinations, devices } = await daemon.status();
  assert.deepEqual([rejected, destinations[0].sent > 0, devices[0].duplicates], [0, true, 0]);
});
