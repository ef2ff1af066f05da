// Each limit at its default, just below it and just past it, under a cap on memory and processor time.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { run, sanitized, scratch, until } from './support/daemon.js';
import { bundle, message, sample, sampleJson } from './support/osc.js';
import { capped, refused, startWitnessed, usage, withControls } from './support/witness.js';

const range = (count) => Array.from({ length: count }, (_, i) => i);
const start = (t, args = []) => startWitnessed(t, ['--set', 'devices.timeout=600', ...args], { prefix: capped });

/** A WebSocket to publish on, whose `publish` returns once the daemon has taken the messages. */
async function publisher(daemon) {
  const socket = await daemon.connect();
  return async (...messages) => {
    messages.forEach((each) => socket.send(each));
    socket.ping();
    await once(socket, 'pong');
  };
}

async function assertRefused(daemon, cause, count, key) {
  assert.equal(await refused(daemon, cause), count);
  assert.equal((await daemon.status()).rejected, count);
  await until(() => new RegExp(`refused from 127.0.0.1: .*\\(limits.${key}\\)`).test(daemon.log), `a log line about limits.${key}`);
}

const ids = async (daemon) => (await daemon.status()).devices.map(({ id }) => id).filter((id) => id !== 'witness');
const nestedBundle = (id, depth) => range(depth - 1).reduce((inner) => bundle(inner), sample(id, 1));
const nestedJson = (id, depth) => sampleJson(id, 1).replace('{', `{"extra":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)},`);
const paddedJson = (id, bytes) => sampleJson(id, 1).replace('{', `{${' '.repeat(bytes - sampleJson(id, 1).length)}`);
const manyControls = (count) => Object.fromEntries(range(count).map((i) => [`c${i}`, i]));

describe('limits', { concurrency: 2 }, () => {
  test('4096 devices: a live one is never evicted, and the longest offline makes room', async (t) => {
    const { daemon, witness } = await start(t);
    const publish = await publisher(daemon);
    await publish(...range(4095).map((i) => sample(`d${i}`, 1)));
    assert.equal((await daemon.status()).rejected, 0);
    await publish(sample('extra', 1));
    await assertRefused(daemon, 'devices', 1, 'devices');

    await publish(...['d7', 'd3'].map((id) => message(`/comote/v3/${id}/status`, 'i', 0)), sample('extra', 2));
    assert.deepEqual(new Set(await ids(daemon)), new Set(range(4095).map((i) => (i === 7 ? 'extra' : `d${i}`))));
    assert.ok(sanitized || usage(daemon).peakMb < 200);
    await witness.check();
  });

  test('4096 WebSocket connections: the next is refused until one leaves', async (t) => {
    const { daemon, witness } = await start(t);
    const sockets = [];
    for (let i = 0; i < 4095; i += 195) sockets.push(...(await Promise.all(range(195).map(() => daemon.connect()))));
    for (const path of ['/', '/stream']) await assert.rejects(daemon.connect(path), /503/);
    await assertRefused(daemon, 'connections', 2, 'connections');
    sockets.pop().close();
    const last = await until(() => daemon.connect().catch(() => false), 'room for one more');
    last.send(sampleJson('last', 1));
    await until(async () => (await ids(daemon)).includes('last'));
    assert.ok(sanitized || usage(daemon).peakMb < 200);
    await witness.check();
  });

  test('64 KB a message: whole, in fragments or posted', async (t) => {
    const { daemon, witness } = await start(t);
    const socket = await daemon.connect();
    for (const bytes of [65537, 65536]) {
      socket.send(paddedJson(`whole${bytes}`, bytes));
      for (const piece of paddedJson(`pieces${bytes}`, bytes).match(/.{1,999}/g)) socket.send(piece, { fin: false });
      socket.send('', { fin: true });
      const response = await fetch(daemon.url, { method: 'POST', body: paddedJson(`posted${bytes}`, bytes) });
      assert.equal(response.status, bytes > 65536 ? 413 : 204);
    }
    await until(async () => (await ids(daemon)).length >= 3);
    assert.deepEqual((await ids(daemon)).sort(), ['pieces65536', 'posted65536', 'whole65536']);
    await assertRefused(daemon, 'size', 3, 'message');

    const line = 'x'.repeat(65000);
    await daemon.send(message('/comote/v3/datagram/control/line', 's', line));
    await until(async () => (await ids(daemon)).includes('datagram'));
    await witness.check();
  });

  test('a message with no end is not gathered, and its sender is disconnected', async (t) => {
    const { daemon, witness } = await start(t);
    const [socket, piece, { peakMb }] = [await daemon.connect(), Buffer.alloc(1 << 20), usage(daemon)];
    while (socket.readyState === socket.OPEN) await new Promise((sent) => socket.send(piece, { fin: false }, () => setImmediate(sent)));
    await assertRefused(daemon, 'size', 1, 'message');
    assert.ok(sanitized || usage(daemon).peakMb < peakMb + 5);
    await witness.check();
  });

  test("64 KB a recording's line", async () => {
    const file = join(scratch(), 'take.jsonl');
    writeFileSync(file, `${paddedJson('fits', 65536)}\n`);
    assert.equal(JSON.parse((await run(['process', file])).stdout.split('\n')[0]).id, 'fits');
    writeFileSync(file, `${sampleJson('fits', 1)}\n${paddedJson('long', 65537)}\n`);
    const { stdout, stderr } = await run(['process', file]);
    assert.doesNotMatch(stdout, /"long"/);
    assert.match(stderr, /line 2: .*65536 bytes/);
  });

  for (const [key, limit, deepest, make] of [['bundle_nesting', 8, 3000, nestedBundle], ['json_nesting', 32, 30000, nestedJson]]) {
    test(`${key} of ${limit}`, async (t) => {
      const { daemon, witness } = await start(t);
      await (await publisher(daemon))(make('fits', limit), make('past', limit + 1), make('deepest', deepest));
      assert.deepEqual(await ids(daemon), ['fits']);
      await assertRefused(daemon, 'nesting', 2, key);
      await witness.check();
    });
  }

  test("128 bytes an id, a source or a control's name", async (t) => {
    const { daemon, witness } = await start(t);
    const publish = await publisher(daemon);
    const messages = (name, wide) => [
      sample(name, 1),
      sampleJson(wide, 1),
      sample('osc', 1, {}, { source: name }),
      sampleJson('json', 1, {}, { source: wide }),
      message(`/comote/v3/knob/control/${name}`, 'f', 0.5),
      withControls('dial', 1, { [wide]: 0.5 }),
    ];
    const [name, wide] = ['n'.repeat(128), 'é'.repeat(64)];
    await publish(...messages(`${name}n`, `${wide}n`));
    assert.deepEqual(await ids(daemon), []);
    await publish(...messages(name, wide));
    assert.deepEqual(await ids(daemon), [name, wide, 'osc', 'json', 'knob', 'dial']);
    await assertRefused(daemon, 'name', 6, 'name');
    await witness.check();
  });

  test('256 controls a device, at once or one by one', async (t) => {
    const { daemon, witness } = await start(t);
    const [publish, subscriber] = [await publisher(daemon), await daemon.subscribe('?devices=slow&streams=control')];
    await publish(withControls('past', 1, manyControls(257)), withControls('fits', 1, manyControls(256)));
    await publish(...range(257).map((i) => message(`/comote/v3/slow/control/c${i}`, 'f', 0.5)), message('/comote/v3/slow/control/c0', 'f', 0.25));
    const { devices } = await daemon.status();
    assert.deepEqual(devices.slice(1).map(({ id, controls }) => [id, controls.length]), [['fits', 256], ['slow', 256]]);
    await until(() => subscriber.frames.at(-1)?.control.c0 === 0.25, 'a known control to go on working');
    await assertRefused(daemon, 'controls', 2, 'controls');
    await witness.check();
  });

  test('each limit is a setting, which holds at once', async (t) => {
    const { daemon, witness } = await start(t);
    const publish = await publisher(daemon);
    const cases = [
      ['message', 2000, 'size', paddedJson('a', 2001)],
      ['bundle_nesting', 2, 'nesting', nestedBundle('a', 3)],
      ['json_nesting', 3, 'nesting', nestedJson('a', 4)],
      ['name', 20, 'name', sample('a'.repeat(21), 1)],
      ['controls', 2, 'controls', withControls('a', 1, manyControls(3))],
      ['devices', 1, 'devices', sample('a', 1)],
    ];
    for (const [key, value, cause, packet] of cases) {
      assert.ok((await daemon.command('set', { key: `limits.${key}`, value })).ok);
      const before = await refused(daemon, cause);
      await publish(packet);
      assert.equal(await refused(daemon, cause), before + 1, key);
    }
    await daemon.command('set', { key: 'limits.connections', value: 2 });
    await assert.rejects(daemon.connect(), /503/);
    await witness.check();
  });
});
