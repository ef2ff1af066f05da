import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { decode } from 'node-osc';
import { binary, until } from './support/daemon.js';
import { range, sample, scratchFile, toLines, tool, udpSink, webSocketSink } from './support/tools.js';

const samples = (count) => scratchFile(toLines(range(count, (i) => sample('a', 1000 + 10 * i, i / 4))));
const messages = (data) => decode(data).elements.map(({ address, args }) => [address, ...args.map((arg) => arg.value)]);

test('over UDP each frame is a v3 bundle, and none leaves early', async (t) => {
  for (const speed of [0.5, 4]) {
    const sink = await udpSink(t);
    const started = performance.now();
    const { status, stderr } = await tool(['replay', samples(30), '--to', sink.url, '--speed', `${speed}`]);
    assert.deepEqual([status, stderr], [0, '']);
    const received = await sink.drained();
    assert.equal(received.length, 30);
    received.forEach(({ data, at }, i) => {
      const [accelerometer, gyroscope, ...rest] = messages(data);
      assert.deepEqual(accelerometer, ['/test/v3/a/accelerometer', 0.25, -1.5, 9.75, 1000 + 10 * i, 100]);
      assert.deepEqual([gyroscope[3], rest], [i / 4, []]);
      assert.ok(at - started >= (10 * i) / speed - 1);
    });
  }
});

test('names that an address cannot tell apart stay two devices', async (t) => {
  const sink = await udpSink(t);
  await tool(['replay', '-', '--to', sink.url], toLines([sample('a b', 0), sample('a*b', 0)]));
  const addresses = (await sink.drained()).map(({ data }) => messages(data)[0][0]);
  assert.equal(new Set(addresses).size, 2);
  for (const address of addresses) assert.match(address, /^\/test\/v3\/[\w-]+\/accelerometer$/);
});

test('over WebSocket everything is delivered before it exits, also to a slow server', async (t) => {
  const sink = await webSocketSink(t);
  sink.server.on('connection', (socket) => {
    socket.pause();
    setTimeout(() => socket.resume(), 500);
  });
  const count = 40_000;
  const { status, stderr } = await tool(['replay', samples(count), '--to', sink.url, '--speed', '1e6']);
  assert.deepEqual([status, stderr, await sink.closed], [0, '', 1000]);
  assert.deepEqual(sink.received.map(({ data }) => JSON.parse(data).gyroscope.z), range(count, (i) => i / 4));
});

test('with --loop the timestamps carry on', async (t) => {
  const sink = await webSocketSink(t);
  const child = spawn(binary, ['replay', samples(10), '--to', sink.url, '--loop', '--speed', '5']);
  t.after(() => child.kill());
  await until(() => sink.received.length >= 35);
  assert.deepEqual(
    sink.received.slice(0, 35).map(({ data }) => JSON.parse(data)).map(({ gyroscope }) => [gyroscope.timestamp, gyroscope.z]),
    range(35, (i) => [1000 + 10 * i, (i % 10) / 4]),
  );
});

test('old R-IoTs gain timestamps, and keep the scale of their gyroscope', async (t) => {
  const sink = await webSocketSink(t);
  const { stdout } = await tool(['simulate', '--to', '-', '--dialect', 'riot-v1', '--seconds', '1']);
  assert.equal((await tool(['replay', '-', '--to', sink.url, '--speed', '100'], stdout)).status, 0);
  await sink.closed;
  const frames = sink.received.map(({ data }) => JSON.parse(data)).filter((frame) => frame.accelerometer);
  assert.equal(frames.length, 100);
  assert.ok(frames.every((frame) => frame.gyroscopeScale === 1.147));
  assert.ok(Math.abs(frames[99].timestamp - frames[0].timestamp - 990) < 20);
});

test('it says why it cannot send', async (t) => {
  const refusing = await webSocketSink(t, { verifyClient: (info, answer) => answer(false, 403) });
  const leaving = await webSocketSink(t);
  leaving.server.on('connection', (socket) => socket.close(1009, 'too large'));
  const gone = await webSocketSink(t);
  gone.server.close();
  await once(gone.server, 'close');
  for (const [url, cause] of [
    [gone.url, /cannot connect to ws:.*is motiond running/],
    [refusing.url, /cannot connect to ws:.*403/],
    [leaving.url, /cannot (send|connect) to ws:.*1009 too large/],
  ]) {
    const { status, stderr } = await tool(['replay', samples(3000), '--to', url]);
    assert.match(stderr, cause);
    assert.equal(status, 1);
  }
});

test('wrong options give status 2', async (t) => {
  const file = samples(1);
  const { url } = await udpSink(t);
  for (const [options, cause] of [
    [[file], /--to/],
    [['--to', url], /needs a file/],
    [[file, '--to', url.replace('udp', 'tcp')], /--to takes/],
    [[file, '--to', 'udp://127.0.0.1'], /--to takes/],
    [[file, '--to', url, '--speed', '0'], /--speed takes/],
    [[file, '--to', url, '--speed', '1,5'], /--speed takes/],
    [['-', '--to', url, '--loop'], /--loop needs/],
  ]) {
    const { status, stderr } = await tool(['replay', ...options]);
    assert.match(stderr, cause);
    assert.equal(status, 2);
  }
});
