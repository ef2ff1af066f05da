import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { oscReceiver, run, scratch, sleep, startDaemon, until } from './support/daemon.js';
import { bundle, message, sample, sampleJson, sampleMessages } from './support/osc.js';
import { startPd } from './support/pd.js';

const count = (length) => [...Array(length).keys()];

/** A daemon with one [output] section that holds these lines. */
function startWithOutput(t, to, lines, args = []) {
  const file = join(scratch(), 'motiond.conf');
  writeFileSync(file, `[output test]\nto = ${to}\n${lines.join('\n')}\n`);
  return startDaemon(t, ['-c', file, ...args]);
}

async function setUp(t, lines, args) {
  const receiver = await oscReceiver(t);
  return { receiver, daemon: await startWithOutput(t, receiver.to, lines, args) };
}

test('destinations and subscribers get only the devices and streams that they name', async (t) => {
  const { daemon, receiver } = await setUp(t, ['devices = riot/a, b', 'streams = gravity, relativeorientation']);
  const subscriber = await daemon.subscribe('?devices=riot/a,b&streams=gravity,status');
  for (const [source, id] of [['comote', 'a'], ['riot', 'a'], ['comote', 'c'], ['comote', 'b']]) {
    await daemon.send(sample(id, 0, {}, { source }));
  }
  await until(() => receiver.at('/b/gravity').length && subscriber.with('gravity', 'b').length);
  assert.deepEqual(
    receiver.messages.map(({ address }) => address).filter((address) => address !== '/motiond/heartbeat'),
    ['/riot/v3/a', '/comote/v3/b'].flatMap((device) =>
      ['gravity', 'relativeorientation/quaternion', 'relativeorientation/euler'].map((stream) => `${device}/${stream}`),
    ),
  );
  assert.deepEqual(subscriber.with('gravity').map(({ source, id }) => `${source}/${id}`), ['riot/a', 'comote/b']);
  assert.deepEqual(Object.keys(subscriber.frames[0]), ['source', 'api', 'id', 'timestamp', 'gravity', 'status']);
  for (const query of ['?streams=gravty', '?rate=fast', '?rate=-1', '?format=xml']) {
    await assert.rejects(daemon.subscribe(query), /400/, query);
  }
});

test('under a rate cap the newest value wins, the last one arrives, and so does every event, in order', async (t) => {
  const { daemon, receiver } = await setUp(t, ['rate = 10'], ['--set', 'devices.timeout=30']);
  const [capped, whole] = [await daemon.subscribe('?rate=10'), await daemon.subscribe()];
  const started = performance.now();
  for (const i of count(150)) {
    const controls = [
      message('/riot/v3/0/control/key', 'ffi', (i >> 1) & 1, 0, 5 * i),
      message('/riot/v3/0/control/slider', 'fi', i + 0.5, 5 * i),
    ];
    await daemon.send(bundle(...sampleMessages('0', 5 * i, { accelerometer: [i, 0, 9] }, { source: 'riot' }), ...controls));
    await sleep(4);
  }
  const firstValues = (stream) => receiver.at(stream).map(({ values }) => values[0]);
  await until(() => firstValues('/accelerometer').at(-1) === 149 && firstValues('/slider').at(-1) === 149.5);
  await until(() => capped.with('accelerometer').at(-1).accelerometer.x === 149 && whole.frames.length === 150);
  const most = 2 + (performance.now() - started) / 100;

  for (const xs of [firstValues('/accelerometer'), capped.with('accelerometer').map((frame) => frame.accelerometer.x)]) {
    assert.ok(xs.length >= 4 && xs.length <= most, `${xs.length} frames, where ${most} may be`);
    assert.ok(xs.every((x, i) => !i || x > xs[i - 1]));
  }
  const changes = (list) => list.filter((value, i) => value !== list[i - 1]);
  const edges = count(75).map((i) => i & 1);
  assert.deepEqual(changes(firstValues('/key')), edges);
  assert.deepEqual(changes(capped.with('control').map(({ control }) => control.key[0])), edges);
  const pen = ({ frames }) => frames.map(({ stroke }) => stroke?.event).filter((event) => event && event !== 'move');
  assert.equal(pen(whole).length, 74);
  assert.deepEqual(pen(capped), pen(whole));
  assert.deepEqual(firstValues('/stroke/state'), pen(whole).map((event) => Number(event === 'down')));
});

test('the split shape has one named value an address', async (t) => {
  const { daemon, receiver } = await setUp(t, ['shape = split']);
  await daemon.send(bundle(sample('a', 7, { accelerometer: [1, 2, 9] }), message('/comote/v3/a/control/pad', 'ffi', 3, 4, 7)));
  await until(() => receiver.at('/ik/hand/qw').length);
  const sent = Object.fromEntries(receiver.messages.map(({ address, values }) => [address.replace('/comote/v3/a/', ''), values]));
  delete sent['/motiond/heartbeat'];
  assert.ok(Object.values(sent).every((values) => values.length === 1));
  const wanted = { 'accelerometer/x': 1, 'accelerometer/z': 9, 'control/pad/1': 3, 'control/pad/2': 4, status: 1 };
  for (const [address, value] of Object.entries(wanted)) assert.deepEqual(sent[address], [value], address);
  assert.ok('relativeorientation/euler/yaw' in sent && 'intensity/norm' in sent && 'aim/y' in sent);
});

const original = {
  source: 'x',
  api: 'v3',
  id: '5',
  accelerometer: { x: 1.5, y: -2.25, z: 9, timestamp: 40, frequency: 50 },
  gyroscope: { x: 0.5, y: -1.25, z: 2 },
  magnetometer: { x: 11, y: 22, z: -33 },
  heading: { magnetic: 300, geographic: 302, accuracy: 15 },
  thermometer: { temperature: 21.5 },
  absoluteorientation: { quaternion: [0.1, -0.5, 0.7, 0.5] },
  control: { button1: 1, button2: 0, analog1: 0.25, analog2: 1 },
};
const carried = {
  'comote-v2': ['accelerometer', 'gyroscope', 'magnetometer', 'heading', 'control'],
  'riot-v2': ['accelerometer', 'gyroscope', 'magnetometer', 'thermometer', 'absoluteorientation', 'control'],
};

for (const [shape, streams] of Object.entries(carried)) {
  test(`the ${shape} shape, fed back in, gives the original values`, async (t) => {
    const second = await startDaemon(t, ['--filters', 'none']);
    const subscriber = await second.subscribe();
    const first = await startWithOutput(t, `127.0.0.1:${second.ports.osc}`, [`shape = ${shape}`]);
    const sensor = await first.connect();
    sensor.send(JSON.stringify(original));
    sensor.send(JSON.stringify({ ...original, source: 'y' }));
    await until(() => subscriber.with('accelerometer').length === 2);
    const [frame, namesake] = subscriber.frames;
    assert.deepEqual([frame.id, namesake.id], ['5', '5-2']);
    const { timestamp, frequency, ...accelerometer } = original.accelerometer;
    for (const stream of streams) {
      for (const [field, value] of Object.entries({ ...original, accelerometer }[stream])) {
        const [got, wanted] = [[frame[stream][field]].flat(), [value].flat()];
        assert.ok(wanted.every((number, i) => Math.abs(got[i] - number) < 1e-4), `${stream}.${field} is ${got}`);
      }
    }
    assert.ok(Math.abs(frame.heading.magnetic - 300) < 1e-3 && frame.timestamp !== timestamp);
    if (shape === 'comote-v2') assert.equal(frame.accelerometer.frequency, frequency);
    assert.equal((await second.status()).devices[0].dialect, shape.replace('riot-v2', 'riot-v2-bitalino'));
  });
}

test('rebased timestamps start at 0 and stay exact in a float32', async (t) => {
  const { daemon, receiver } = await setUp(t, ['rebase = true']);
  const week = 7 * 86400e3;
  for (const time of [0, 5, 2 ** 24 - 1, 2 ** 24 + 4]) await daemon.send(sample('a', week + time));
  await until(() => receiver.at('/accelerometer').length === 4);
  assert.deepEqual(receiver.at('/accelerometer').map(({ values }) => values[3]), [0, 5, 2 ** 24 - 1, 4]);
});

test('a broadcast destination is sent to', async (t) => {
  const receiver = await oscReceiver(t, { host: '127.255.255.255' });
  const daemon = await startWithOutput(t, receiver.to, []);
  await daemon.send(sample('a', 0));
  await until(() => receiver.at('/a/gravity').length && receiver.at('/motiond/heartbeat').length);
});

const needsRoot = process.getuid() !== 0 && 'a network namespace needs root';

test('so is a multicast one, in bundles that fit an Ethernet frame', { skip: needsRoot }, async () => {
  const script = `
    import { execSync } from 'node:child_process';
    import { oscReceiver, startDaemon, until } from './tests/e2e/support/daemon.js';
    import { sample } from './tests/e2e/support/osc.js';
    execSync('ip link set lo up multicast on && ip route add 239.0.0.0/8 dev lo');
    const endings = [];
    const t = { after: (ending) => endings.unshift(ending) };
    const receiver = await oscReceiver(t, { host: '239.1.2.3' });
    receiver.socket.addMembership('239.1.2.3');
    const daemon = await startDaemon(t, ['--osc-out', receiver.to]);
    await daemon.send(sample('a'.repeat(100), 0));
    await until(() => receiver.at('/ik/hand').length);
    console.log(JSON.stringify(receiver.packets.filter((packet) => packet[0] === 35).map(({ length }) => length)));
    for (const ending of endings) await ending();`;
  const sizes = JSON.parse(execFileSync('unshare', ['--net', process.execPath, '--input-type=module', '-e', script]));
  assert.ok(sizes.length > 1 && sizes.every((size) => size <= 1472), String(sizes));
});

/** Timing depends on the machine's other work, so a try that a busy moment spoils is made again. */
async function withinTries(tries, attempt) {
  for (let left = tries - 1; ; left--) {
    try {
      return await attempt();
    } catch (error) {
      if (!left) throw error;
    }
  }
}

test('with a delay, bursts come out evenly spaced', async (t) => {
  const { daemon, receiver } = await setUp(t, ['delay = 120', 'streams = accelerometer']);
  const sensor = await daemon.connect();
  let id = 0;
  await withinTries(5, async () => {
    const started = performance.now();
    id++;
    for (const burst of count(15)) {
      await sleep(Math.max(started + 80 * burst - performance.now(), 0));
      for (const i of count(8)) sensor.send(sampleJson(`d${id}`, 80 * burst + 10 * i));
    }
    await until(() => receiver.at(`/d${id}/accelerometer`).length === 120);
    const times = receiver.at(`/d${id}/accelerometer`).slice(24).map(({ at }) => at);
    const misses = times.slice(1).map((time, i) => Math.abs(time - times[i] - 10)).sort((a, b) => a - b);
    const typical = misses[Math.floor(misses.length * 0.9)];
    t.diagnostic(`nine in ten intervals are within ${typical.toFixed(1)} ms of the period`);
    assert.ok(typical < 4);
  });
});

/** Three seconds of packets from six 200 Hz R-IoTs and twenty 100 Hz phones, each with the ms at which it is due. */
async function captureDancers(t) {
  const kinds = [[6, 'riot-v3', 200], [20, 'comote-v3', 100]].map(async ([devices, dialect, rate]) => {
    const tap = await oscReceiver(t);
    await run(`simulate --to udp://${tap.to} --devices ${devices} --dialect ${dialect} --rate ${rate} --seconds 3`.split(' '));
    await until(() => tap.at('/accelerometer').length >= 3 * devices * rate);
    const samples = tap.packets.filter((packet) => packet.includes('/accelerometer'));
    return samples.map((packet, i) => ({ packet, due: (1000 * i) / devices / rate }));
  });
  return (await Promise.all(kinds)).flat().sort((a, b) => a.due - b.due);
}

test('after 26 devices stall for 300 ms, Pd with its default buffer gets every frame', async (t) => {
  const dancers = await captureDancers(t);
  await withinTries(6, async () => {
    // Pd parses every message, and prints one line a frame.
    const pd = await startPd(t, [['list split 3', 1], 'list trim', 'route gravity']);
    const daemon = await startDaemon(t, ['--osc-out', pd.to]);
    const started = performance.now();
    for (const { packet, due } of dancers) {
      const wait = started + (due > 700 && due < 1000 ? 1000 : due) - performance.now();
      if (wait > 0) await sleep(wait);
      await daemon.send(packet);
    }
    await until(() => pd.lists.length >= dancers.length, 'every frame', 2000).catch(() => {});
    await daemon.stop();
    assert.deepEqual([pd.lists.length, pd.errors], [dancers.length, []]);
  });
});
