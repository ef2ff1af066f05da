// Which device is which: shared ids, new addresses, reboots, and what the daemon remembers across a restart.
import assert from 'node:assert/strict';
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { oscReceiver, scratch, sleep, until } from './support/daemon.js';
import { message, sample, sampleJson } from './support/osc.js';
import { tracer } from './support/trace.js';
import { startWitnessed, withControls } from './support/witness.js';

const [A, B, C, D] = [1, 2, 3, 4].map((last) => `127.0.1.${last}`);
const HOUR_MS = 3600e3;
const memoryOf = (stateDir) => join(stateDir, 'memory.jsonl');

/**
 * A witnessed daemon, and sensors for it. Unless `args` shorten the timeout, a device is online until it leaves.
 * A sensor's clock is the test's plus its `offsetMs`, so that it carries on across a restart of the daemon.
 */
async function stage(t, { stateDir = scratch(), args = [], ...options } = {}) {
  const { daemon, witness } = await startWitnessed(t, ['--set', 'devices.timeout=600', ...args], { stateDir, ...options });
  const subscriber = await daemon.subscribe();
  let marks = 0;
  return {
    daemon,
    witness,
    subscriber,
    /** Sends a sample, and returns the id under which it came out. */
    async send(host, offsetMs, id = '0') {
      const [timestamp, mark] = [Math.round(performance.now()) + offsetMs, ++marks];
      await daemon.send(sample(id, timestamp, { accelerometer: [mark / 1024, 1, 9.75] }), host);
      const isIt = ({ accelerometer }) => accelerometer?.y === 1 && Math.round(accelerometer.x * 1024) === mark;
      return (await until(() => subscriber.frames.findLast(isIt), `the sample from ${host}`)).id;
    },
    /** Says that the device is gone, as a daemon upstream would. */
    leave: (host) => daemon.send(message('/comote/v3/0/status', 'i', 0), host),
    async restart({ signal, meanwhile = () => {} } = {}) {
      await witness.check();
      await daemon.stop(signal);
      meanwhile();
      return stage(t, { stateDir, args });
    },
  };
}

function ageMemory(stateDir, hours) {
  const text = readFileSync(memoryOf(stateDir), 'utf8');
  writeFileSync(memoryOf(stateDir), text.replace(/(?<="saved":)[\d.]+/, (seconds) => seconds - hours * 3600));
}

const presence = (subscriber, id) => subscriber.with('status', id).map(({ status }) => status.online);

describe('hosts that share an id', { concurrency: 2 }, () => {
  test('each gets a name of its own and keeps it, with a warning that names the hosts', async (t) => {
    const { daemon, witness, send, leave } = await stage(t);
    assert.deepEqual([await send(A, 0), await send(B, 1e5), await send(C, 2e5)], ['0', '0-2', '0-3']);
    await until(() => [B, C].every((host) => new RegExp(`warning: ${A} and ${host} both send as comote/0`).test(daemon.log)), 'the warnings');
    for (const host of [A, B, C]) await leave(host);
    assert.deepEqual([await send(C, 3e5), await send(D, 4e5), await send(B, 5e5), await send(A, 6e5)], ['0-3', '0-4', '0-2', '0']);
    await witness.check();
  });

  test('two that send the very same samples are both heard', async (t) => {
    const { daemon, witness, subscriber } = await stage(t);
    for (let i = 0; i < 30; i++) for (const host of [A, B]) await daemon.send(sample('0', 10 * i), host);
    await until(() => ['0', '0-2'].every((id) => subscriber.with('gravity', id).length === 30), 'every sample of both');
    await witness.check();
  });

  test('the suffix never takes, or gives away, the name of another device', async (t) => {
    const { witness, send } = await stage(t);
    const names = [await send(C, 0, '0-2'), await send(A, 0), await send(B, 0), await send(D, 0, '0-3')];
    assert.deepEqual(names, ['0-2', '0', '0-3', '0-3-2']);
    await witness.check();
  });

  test('JSON keeps the characters of an id, and its OSC address is plain, never empty and never shared', async (t) => {
    const receiver = await oscReceiver(t);
    const { daemon, witness, subscriber } = await stage(t, { args: ['--osc-out', receiver.to] });
    const [sensor, ids] = [await daemon.connect(), ['Zoé', 'Zoë', 'a b', 'a_b', 'a/b', '*', '', '手', '"\n']];
    ids.forEach((id) => sensor.send(sampleJson(id, 1, {}, { source: 'odd' })));
    const addresses = () => new Set(receiver.at('/gravity').map(({ address }) => address).filter((address) => address.startsWith('/odd/')));
    await until(() => addresses().size === ids.length && subscriber.with('gravity', ids.at(-1)).length, 'an address for each');
    for (const address of addresses()) assert.match(address, /^\/odd\/v3\/[\w-]+\/gravity$/);
    assert.deepEqual(subscriber.frames.filter(({ source }) => source === 'odd').map(({ id }) => id), ids);
    await witness.check();
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`they keep their names after ${signal} and a restart, whoever comes first`, async (t) => {
      const first = await stage(t);
      for (const host of [A, B, C]) await first.send(host, 0);
      const file = memoryOf(first.daemon.stateDir);
      if (signal === 'SIGKILL') await until(() => existsSync(file) && readFileSync(file, 'utf8').includes(C), 'the names to be saved');
      const { witness, send } = await first.restart({ signal });
      assert.deepEqual([await send(C, 1e5), await send(D, 2e5), await send(B, 3e5), await send(A, 4e5)], ['0-3', '0-4', '0-2', '0']);
      await witness.check();
    });
  }

  for (const [hours, names] of [[11.9, ['0-2', '0-3']], [12.1, ['0', '0-2']], [-24, ['0-2', '0-3']]]) {
    test(`${hours} hours later by the wall clock, the second host is ${names[0]}`, async (t) => {
      const first = await stage(t);
      for (const host of [A, B]) await first.send(host, 0);
      const { witness, send } = await first.restart({ meanwhile: () => ageMemory(first.daemon.stateDir, hours) });
      assert.deepEqual([await send(B, 1e5), await send(C, 2e5)], names);
      await witness.check();
    });
  }

  test("the 12 hours are each host's own, and add up over restarts", async (t) => {
    let now = await stage(t);
    const meanwhile = () => ageMemory(now.daemon.stateDir, 7);
    for (const host of [A, B]) await now.send(host, 0);
    now = await now.restart({ meanwhile });
    await now.send(B, 0);
    now = await now.restart({ meanwhile });
    assert.deepEqual([await now.send(B, 0), await now.send(C, 1e5)], ['0-2', '0']);
    await now.witness.check();
  });
});

describe('a device that changes address', { concurrency: 2 }, () => {
  test('keeps its name whatever its clock says, if nobody shared its id', async (t) => {
    const first = await stage(t);
    await first.send(A, 1e6);
    await first.leave(A);
    assert.equal(await first.send(B, 0), '0');
    assert.deepEqual(presence(first.subscriber, '0'), [true, false, true]);
    const { daemon, witness, send } = await first.restart();
    assert.equal(await send(C, 5e6), '0');
    assert.doesNotMatch(first.daemon.log + daemon.log, /both send/);
    await witness.check();
  });

  test('keeps a shared name if its clock carries on to within a second, after a restart too', async (t) => {
    const first = await stage(t);
    await first.send(A, 0);
    await first.send(B, HOUR_MS);
    for (const host of [A, B]) await first.leave(host);
    assert.equal(await first.send(C, HOUR_MS + 2000), '0-3');
    assert.equal(await first.send(D, HOUR_MS + 300), '0-2');
    const { witness, send } = await first.restart();
    assert.deepEqual([await send('127.0.1.5', HOUR_MS + 300), await send('127.0.1.6', 0)], ['0-2', '0']);
    await witness.check();
  });

  test('takes the name whose clock is nearest, and never that of a live device', async (t) => {
    const { witness, send, leave } = await stage(t);
    await send(A, 0);
    await send(B, 950);
    assert.equal(await send(C, 0), '0-3');
    for (const host of [A, B]) await leave(host);
    assert.equal(await send(D, 900), '0-2');
    await witness.check();
  });

  test('before the timeout, gets its name back once the old address has timed out', async (t) => {
    const { daemon, witness, subscriber, send } = await stage(t, { args: ['--set', 'devices.timeout=2'] });
    for (let i = 0; i < 15; i++) await send(A, 0);
    await until(async () => (await send(B, 0)) === '0', 'the old name');
    assert.deepEqual([presence(subscriber, '0'), presence(subscriber, '0-2')], [[true, false, true], [true, false]]);
    const { devices } = await daemon.status();
    assert.deepEqual(devices.slice(1).map(({ id, address, shared }) => [id, address, shared]), [['0', B, false]]);
    await witness.check();
  });

  test('is not mistaken for a rival that was live at the same time', async (t) => {
    const { witness, subscriber, send } = await stage(t, { args: ['--set', 'devices.timeout=1'] });
    for (let i = 0; i < 15; i++) for (const host of [A, B]) await send(host, 0);
    await until(async () => (await send(B, 0)) && presence(subscriber, '0').at(-1) === false, 'the first to time out');
    assert.equal(await send(B, 0), '0-2');
    await witness.check();
  });
});

describe('a device in trouble', { concurrency: 2 }, () => {
  test('one that reboots loses no sample, and its gravity follows', async (t) => {
    const { daemon, witness, subscriber } = await stage(t);
    const sensor = await daemon.connect();
    const times = [500000, 0].flatMap((start) => Array.from({ length: 200 }, (_, i) => start + 10 * i));
    times.forEach((time) => sensor.send(sample('0', time, { accelerometer: time < 500000 ? [9.81, 0, 0] : [0, 0, 9.81] })));
    await until(() => subscriber.with('accelerometer', '0').at(-1)?.timestamp === times.at(-1), 'the last sample');
    const frames = subscriber.with('accelerometer', '0');
    assert.deepEqual(frames.map(({ timestamp }) => timestamp), times);
    assert.ok(frames.at(-1).gravity.x > 9.7, JSON.stringify(frames.at(-1).gravity));
    await witness.check();
  });

  test('one that vanishes has its held buttons released and its stroke ended, once', async (t) => {
    const receiver = await oscReceiver(t);
    const { daemon, witness, subscriber } = await stage(t, { args: ['--set', 'devices.timeout=1', '--osc-out', receiver.to] });
    const sensor = await daemon.connect();
    for (let i = 0; i < 10; i++) sensor.send(withControls('0', 10 * i, { buttonA: 1, buttonB: 0, key: 1, fader: 1 }));
    sensor.close();
    const last = await until(() => subscriber.with('status', '0').find(({ status }) => !status.online), 'the timeout');
    assert.deepEqual([last.control.buttonA, last.control.key, last.control.buttonB, last.control.fader, last.stroke.event], [0, 0, undefined, undefined, 'up']);
    await until(() => receiver.at('/0/status').length === 2);
    for (const ending of ['control/buttonA', 'control/key', 'stroke/state', 'status'])
      assert.deepEqual(receiver.at(`/0/${ending}`).map(({ values }) => values[0]), [1, 0], ending);
    await witness.check();
  });

  test('a slow one stays online for three of its periods', async (t) => {
    const { daemon, witness, subscriber } = await stage(t, { args: ['--set', 'devices.timeout=0.2'] });
    const started = performance.now();
    await daemon.send(sample('0', 0, {}, { frequency: 2 }));
    await until(() => presence(subscriber, '0').includes(false), 'the timeout');
    assert.ok(performance.now() - started >= 1500);
    await witness.check();
  });
});

describe('the state file', { concurrency: 2 }, () => {
  /** How far, in degrees, the heading of a device at rest with a biased gyroscope has drifted after so many samples. */
  async function drift({ daemon, subscriber }, count) {
    const sensor = await daemon.connect();
    for (let i = 0; i < count; i++) sensor.send(sample('still', 10 * i, { gyroscope: [0, 0, 0.03] }));
    const last = await until(() => subscriber.with('gravity', 'still').find(({ timestamp }) => timestamp === 10 * (count - 1)), 'the last sample');
    return Math.abs(last.relativeorientation.euler.yaw);
  }

  test('a learned gyroscope bias is saved, and used from the first sample of the next run', async (t) => {
    const first = await stage(t);
    await drift(first, 800);
    const unlearned = Math.abs(first.subscriber.with('gravity', 'still')[29].relativeorientation.euler.yaw);
    const second = await first.restart();
    const saved = readFileSync(memoryOf(first.daemon.stateDir), 'utf8').split('\n').find((line) => line.includes('"still"'));
    assert.ok(Math.abs(JSON.parse(saved).gyroscopeBias[2] - 0.03) < 0.002, saved);
    const learned = await drift(second, 30);
    assert.ok(unlearned > 0.3 && learned < unlearned / 5, `${unlearned}° and then ${learned}°`);
    await second.witness.check();
  });

  const damages = {
    'a line cut short': [(text) => `${text}{"remember":"dev`, '0-2'],
    'wrong values': [(text) => `${text}null\n{"remember":"device","source":"comote","id":"0","host":"${C}","suffix":-1,"silent":1e999}\n`, '0-2'],
    'no first line': [(text) => text.replace(/.*/, 'garbage'), '0-2'],
    'nothing in it': [() => '', '0'],
    'bytes that are not text': [() => Buffer.alloc(4096), '0'],
  };
  for (const [what, [damage, name]] of Object.entries(damages)) {
    test(`with ${what} is warned of, used as far as it goes, and replaced`, async (t) => {
      const first = await stage(t);
      const file = memoryOf(first.daemon.stateDir);
      for (const host of [A, B]) await first.send(host, 0);
      const second = await first.restart({ meanwhile: () => writeFileSync(file, damage(readFileSync(file, 'utf8'))) });
      assert.match(second.daemon.log, /warning: .*memory.jsonl/);
      assert.equal(await second.send(B, 1e5), name);
      const third = await second.restart();
      assert.doesNotMatch(third.daemon.log, /warning/);
    });
  }

  test('of a later version is neither used nor changed', async (t) => {
    const stateDir = scratch();
    const text = `{"format":"motiond-memory","version":2,"saved":${Date.now() / 1000}}\n{"remember":"device","source":"comote","id":"0","host":"${B}","suffix":2,"silent":0}\n`;
    writeFileSync(memoryOf(stateDir), text);
    const { daemon, witness, send } = await stage(t, { stateDir });
    assert.match(daemon.log, /memory.jsonl is from a later motiond/);
    assert.deepEqual([await send(B, 0), await send(A, 0)], ['0', '0-2']);
    await sleep(200);
    await witness.check();
    await daemon.stop();
    assert.equal(readFileSync(memoryOf(stateDir), 'utf8'), text);
  });

  test('that cannot be written is a warning, and the bridge works', async (t) => {
    const file = join(scratch(), 'a file');
    writeFileSync(file, '');
    const { daemon, witness, send } = await stage(t, { stateDir: join(file, 'state') });
    assert.deepEqual([await send(A, 0), await send(B, 0)], ['0', '0-2']);
    await until(() => /warning: cannot write .*memory.jsonl/.test(daemon.log), 'a warning');
    await witness.check();
  });

  test('on a full disk is a warning, and leaves no draft', async (t) => {
    const { daemon, send } = await stage(t, { prefix: ['prlimit', '--fsize=100'] });
    assert.deepEqual([await send(A, 0), await send(B, 0)], ['0', '0-2']);
    await daemon.stop();
    assert.match(daemon.log, /warning: cannot write .*memory.jsonl: File too large/);
    assert.deepEqual(globSync(`${memoryOf(daemon.stateDir)}*`), []);
  });

  test('is written at exit before libwebsockets closes a descriptor that is no longer its own', async (t) => {
    const { prefix, env, finish } = tracer('trace=close,fsync,/^rename', 'inject=fsync:delay_enter=200ms');
    const { daemon, send } = await stage(t, { prefix, env });
    assert.deepEqual([await send(A, 0), await send(B, 0)], ['0', '0-2']);
    const trace = await finish(daemon);
    assert.doesNotMatch(trace.match(/SIGTERM[^]*rename.*memory.jsonl/)[0], /EBADF/);
    assert.match(readFileSync(memoryOf(daemon.stateDir), 'utf8'), /"suffix":2/);
  });
});
