import assert from 'node:assert/strict';
import { test } from 'node:test';
import { oscReceiver, startDaemon, until } from './support/daemon.js';
import { message, sampleJson } from './support/osc.js';

async function setUp(t) {
  const receiver = await oscReceiver(t);
  const daemon = await startDaemon(t, ['--osc-out', receiver.to, '--set', 'devices.timeout=30']);
  const [subscriber, sensor] = [await daemon.subscribe(), await daemon.connect()];
  let time = 0;
  /** Turns the flat devices 0 and 1 at a rate for half a second, and returns each one's frames of that time. */
  async function turn(rate) {
    const before = subscriber.with('aim').length;
    for (let i = 0; i < 50; i++, time += 10) {
      for (const id of ['0', '1']) sensor.send(sampleJson(id, time, { gyroscope: [0, 0, rate || 1e-6] }));
    }
    await until(() => subscriber.with('aim').length === before + 100);
    return ['0', '1'].map((id) => subscriber.with('aim', id).slice(-50));
  }
  async function byOsc(command, ...args) {
    const before = receiver.at('/motiond/reply').length;
    const types = args.map((value) => (typeof value === 'string' ? 's' : 'f')).join('');
    await daemon.send(message(`/motiond/${command}`, types, ...args));
    const { values } = await until(() => receiver.at('/motiond/reply')[before]);
    return { reply: values[0], ok: values[1] === 1, message: values[2] };
  }
  return { daemon, subscriber, turn, byOsc };
}

test('recenter glides the named device to the front, by each of the three ways', async (t) => {
  const { daemon, subscriber, turn, byOsc } = await setUp(t);
  const ways = [
    () => byOsc('recenter', 0),
    () => subscriber.command({ command: 'recenter', device: 'comote/0' }),
    () => daemon.command('recenter', { device: '0' }),
  ];
  for (const recenter of ways) {
    await turn(-1.5);
    const [turned, other] = (await turn(0)).map((frames) => frames.at(-1).aim.x);
    assert.ok(Math.abs(turned - 43) < 2, `aimed at ${turned}°`);
    assert.partialDeepStrictEqual(await recenter(), { reply: 'recenter', ok: true });
    const [[gliding], [settled, untouched]] = [await turn(0), await turn(0)];
    const path = [turned, ...gliding.map(({ aim }) => aim.x)];
    assert.ok(path.slice(1).every((x, i) => Math.abs(x - path[i]) < 5));
    assert.ok(Math.abs(settled.at(-1).aim.x) < 0.5 && Math.abs(untouched.at(-1).aim.x - other) < 0.5);
  }
  assert.equal((await byOsc('recenter')).message, '2 devices');
});

test('reset ends the stroke and starts the filters afresh', async (t) => {
  const { daemon, subscriber, turn } = await setUp(t);
  const [drawing] = await turn(-1.5);
  assert.equal(drawing.at(-1).stroke.event, 'move');
  assert.ok((await daemon.command('reset', { device: 'comote/0' })).ok);
  const [fresh, other] = await turn(0);
  assert.ok(Math.abs(fresh[0].aim.x) < 0.1 && other[0].aim.x > 40 && fresh[0].ik.hand);
  const events = subscriber.with('stroke', '0').map(({ stroke }) => stroke.event);
  assert.deepEqual(events.filter((event) => event !== 'move'), ['down', 'up']);
});

test("target pulls a device's own arm to a point, and lets go", async (t) => {
  const { turn, byOsc } = await setUp(t);
  const hand = async () => (await turn(0))[0].at(-1).ik.hand.position;
  const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
  const [free, point] = [await hand(), [0.1, 0.4, 0.25]];
  assert.ok((await byOsc('target', 'comote/0', 'hand', ...point)).ok);
  await hand();
  assert.ok(distance(await hand(), point) < 0.01);
  assert.ok((await byOsc('target', 'comote/0', 'hand')).ok);
  await hand();
  assert.ok(distance(await hand(), free) < 0.03);
});

test('a command that cannot be run says why, with a fitting status', async (t) => {
  const { daemon, subscriber, turn, byOsc } = await setUp(t);
  await turn(0);
  const refused = [
    ['dance', {}, 404, /no command "dance"/],
    ['recenter', { device: 'nobody' }, 404, /nobody/],
    ['recenter', { devise: '0' }, 400, /devise/],
    ['calibrate', { rig: 'none', pose: 'down' }, 404, /rig none/],
    ['target', { rig: '0', bone: 'tail', position: [0, 0, 0] }, 404, /tail/],
    ['target', { rig: '0', bone: 'hand', position: [0, 0] }, 400, /position/],
    ['record', { action: 'pause' }, 400, /start or stop/],
    ['record', { action: 'stop' }, 409, /nothing/],
    ['record', { action: 'start', name: '../token' }, 400, /slash/],
    ['set', { key: 'stroke.gate' }, 400, /value/],
    ['set', { key: 'stroke.gait', value: 'always' }, 400, /gate/],
  ];
  for (const [command, args, status, why] of refused) {
    const reply = await daemon.command(command, args);
    assert.partialDeepStrictEqual(reply, { reply: command, ok: false, status });
    assert.match(reply.error, why);
    assert.equal((await subscriber.command({ command, ...args })).error, reply.error);
  }
  for (const text of ['{', '[]', '{}', '"reset"']) assert.equal((await subscriber.command(text)).ok, false, text);
  assert.equal((await byOsc('recenter', '0', '1')).ok, false);
  assert.equal((await fetch(`${daemon.url}/api/reset`)).status, 405);
  assert.equal((await fetch(`${daemon.url}/api/reset`, { method: 'POST' })).status, 200);
});
