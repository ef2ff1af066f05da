// The daemon under faults. In each test a healthy device must lose no frame.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { appendFileSync, globSync, openSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { binary, oscReceiver, run, sanitized, scratch, sleep, startDaemon, until } from './support/daemon.js';
import { ip, isolatedTest, secondHost } from './support/network.js';
import { bundle, message, parse, sample, sampleJson } from './support/osc.js';
import { capped, refused, startWitnessed, usage, withControls } from './support/witness.js';

const range = (count) => Array.from({ length: count }, (_, i) => i);
const UPGRADE = 'Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n';
const get = (path, headers = '') => `GET ${path} HTTP/1.1\r\nHost: localhost\r\n${headers}\r\n`;

/** A TCP connection that has sent `text`, and reads nothing until it is resumed. */
async function rawSocket(t, port, text = '') {
  const socket = connect({ port, host: '127.0.0.1', allowHalfOpen: true }).on('error', () => {});
  t.after(() => socket.destroy());
  await once(socket.pause(), 'connect');
  socket.write(text);
  return socket;
}

/** A folder for --www with a file, /www/large, that no socket buffer holds. */
function largeDownload() {
  const folder = scratch();
  writeFileSync(join(folder, 'large'), '');
  truncateSync(join(folder, 'large'), 24 << 20);
  return folder;
}

async function assertNoSpin(daemon) {
  await until(async () => {
    const { cpuMs } = usage(daemon);
    await sleep(700);
    return usage(daemon).cpuMs - cpuMs <= (sanitized ? 50 : 20);
  }, 'the daemon to rest', 3000);
}

/** An environment in which the daemon's clocks are those of libfaketime. */
function fakeTime(variables) {
  const [library] = globSync('/usr/lib/*/faketime/libfaketimeMT.so.1');
  assert.ok(library, 'install libfaketime (make test-deps)');
  return { LD_PRELOAD: library, ...variables };
}
const withFakeTime = { skip: sanitized && "libfaketime cannot be loaded beside the sanitizers' runtime" };

const destination = async (daemon, to) => (await daemon.status()).destinations.find((entry) => entry.to === to);

describe('bad input', () => {
  test('10,000 damaged packets and 10,000 invented ids', async (t) => {
    const sink = createSocket('udp4');
    await once(sink.bind(0, '127.0.0.1'), 'listening');
    t.after(() => sink.close());
    const { daemon, witness } = await startWitnessed(t, ['--osc-out', `127.0.0.1:${sink.address().port}`], { prefix: capped });
    const [whole, started] = [sample('damaged', 1), performance.now()];
    const damage = [
      (i) => whole.subarray(0, 21 + (i % 40)),
      () => sample('damaged', 1, { accelerometer: [NaN, 0, Infinity] }),
      (i) => Buffer.from(range(1 + (i % 90)).map((at) => (i * 7919 + at * at * 31) | 0x80)),
      () => Buffer.concat([whole.subarray(0, 16), Buffer.from([0x7f, 0xff, 0xff, 0xfc]), whole.subarray(20)]),
    ];
    // In bursts that the smallest receive buffer holds, so that a busy machine slows the flood and drops none of it.
    for (let first = 0; first < 10000; first += 50) {
      await Promise.all(range(50).flatMap((i) => [damage[i % 4](first + i), sample(`invented${first + i}`, 1)]).map((packet) => daemon.send(packet, '127.0.0.9')));
      await witness.sync();
    }
    t.diagnostic(`the flood took ${Math.round(performance.now() - started)} ms, with ${Math.round(usage(daemon).peakMb)} MB at the peak`);

    await until(async () => (await daemon.status()).online <= 1, 'the flood to go quiet');
    const subscriber = await daemon.subscribe('?devices=newcomer');
    await daemon.send(sample('newcomer', 1));
    await until(() => subscriber.with('gravity').length, 'the newcomer');
    const status = await daemon.status();
    assert.equal(status.rejected - (await refused(daemon, 'devices')), 10000);
    assert.equal(status.devices.length, 4096);
    assert.ok(sanitized || usage(daemon).peakMb < 200);
    assert.ok(daemon.log.split('\n').length < 60 + (performance.now() - started) / 250, daemon.log);
    await witness.check();
  });

  test('each kind of bad packet is counted, names its sender and its cause, and leaves the filters alone', async (t) => {
    const { daemon, witness } = await startWitnessed(t);
    const subscriber = await daemon.subscribe('?devices=poisoned,clean&streams=gravity');
    const sensor = await daemon.connect('/', { localAddress: '127.0.0.7' });
    const bad = [
      ['malformed', sample('poisoned', 5).subarray(0, 50)],
      ['malformed', sampleJson('poisoned', 5).slice(0, 50)],
      ['nesting', range(9).reduce((inner) => bundle(inner), sample('poisoned', 5))],
      ['size', Buffer.alloc(70000)],
      ['non_finite', sample('poisoned', 5, { gyroscope: [0, NaN, 0] })],
      ['non_finite', sampleJson('poisoned', 5).replace('9.81', '1e999')],
      ['unknown', message('/mixer/fader', 'f', 1)],
    ];
    for (const [i, [, packet]] of bad.entries()) {
      sensor.send(packet);
      for (const id of ['poisoned', 'clean']) sensor.send(sample(id, 10 * i, { accelerometer: [i, 0, 9], gyroscope: [0, 1, 0] }));
    }
    await until(() => subscriber.frames.length === 2 * bad.length, 'the good samples');
    const [poisoned, clean] = ['poisoned', 'clean'].map((id) => subscriber.with('gravity', id).map(({ gravity }) => gravity));
    assert.deepEqual(poisoned, clean);
    const { rejections } = await daemon.status();
    assert.deepEqual(rejections.flatMap(({ cause, count }) => Array(count).fill(cause)).sort(), bad.map(([cause]) => cause).sort());
    for (const { why } of rejections) await until(() => daemon.log.includes(`refused from 127.0.0.7: ${why}`), why);
    await witness.check();
  });
});

describe('subscribers', { concurrency: 2 }, () => {
  /** Publishes samples whose button changes at every tenth, and waits until the daemon has taken them. */
  async function play(sensor, first, count) {
    for (let i = first; i < first + count; i++) sensor.send(withControls('player', 10 * i, { buttonA: Math.floor(i / 10) % 2 }));
    sensor.ping();
    await once(sensor, 'pong');
  }

  for (const [how, count, stallMs] of [['old', 3000, 4500], ['many', 14000, 0]]) {
    test(`a stalled one skips samples when they are too ${how}, and then gets every event in order`, async (t) => {
      const { daemon, witness } = await startWitnessed(t, ['--set', 'devices.timeout=100', '--set', 'stroke.gate=control/buttonA'], { prefix: capped });
      const [json, osc] = await Promise.all(['', '&format=osc'].map((format) => daemon.subscribe(`?devices=player${format}`)));
      const [sensor, pongs] = [await daemon.connect(), []];
      json.socket.on('pong', (data) => pongs.push(Number(data)));
      for (const { socket } of [json, osc]) socket.pause();
      for (let first = 0; first < count; first += 1000) {
        await play(sensor, first, 1000);
        json.socket.ping(String(first));
      }
      json.socket.send('{"command": "recenter", "device": "player"}');
      await sleep(stallMs);
      await play(sensor, count, 1);
      for (const { socket } of [json, osc]) socket.resume();
      await until(() => json.frames.at(-1)?.timestamp === 10 * count && pongs.length, 'the last frame');
      await until(() => osc.packets.length && parse(osc.packets.at(-1)).some(({ values }) => values.includes(10 * count)), 'the last packet');

      const changes = (pairs) => pairs.filter(([value], i) => value !== pairs[i - 1]?.[0]);
      const presses = range(count / 10 + 1).map((i) => [i % 2, 100 * i]);
      const messages = osc.packets.flatMap(parse);
      assert.deepEqual(changes(json.with('control').map(({ control }) => [control.buttonA, control.timestamp])), presses);
      assert.deepEqual(changes(messages.filter(({ address }) => address.endsWith('/buttonA')).map(({ values }) => values)), presses);
      const pen = json.with('stroke').map(({ stroke }) => stroke.event).filter((event) => event !== 'move');
      assert.deepEqual(pen, range(count / 10).map((i) => (i % 2 ? 'up' : 'down')));
      assert.deepEqual(json.frames[0].status, { online: true });
      const times = json.frames.map(({ timestamp }) => timestamp);
      assert.ok(times.every((time, i) => !i || time > times[i - 1]));
      assert.ok(json.with('accelerometer').length < count, 'it never fell behind');
      assert.ok((await json.command({ command: 'recenter' })).ok);
      await witness.check();
    });
  }

  test('those too slow even for the events are disconnected, in bounded memory', async (t) => {
    const { daemon, witness } = await startWitnessed(t, [], { prefix: capped });
    for (let i = 0; i < 200; i++) await rawSocket(t, daemon.ports.http, get('/stream', UPGRADE));
    await until(async () => (await daemon.status()).subscribers === 201);
    const sensor = await daemon.connect();
    for (let i = 0; i < 400; i++) sensor.send(withControls('talker', i, { line: String(i).padEnd(30000, '.') }));
    await until(async () => (await daemon.status()).subscribers === 1, 'the slow ones to go');
    assert.equal(await refused(daemon, 'connections'), 200);
    assert.match(daemon.log, /too slow to take even the events/);
    assert.ok(sanitized || usage(daemon).peakMb < 200);
    await witness.check();
  });

  test('an independent client reads messages of every length', async (t) => {
    const { daemon, witness } = await startWitnessed(t);
    const [subscriber, sensor] = [await daemon.subscribe('?devices=t&streams=control'), await daemon.connect()];
    // A tab is one byte in OSC and two in JSON. A WebSocket header grows at 126 bytes and at 65536.
    const lines = [...range(60).map((i) => 'x'.repeat(i + 1)), ...range(80).map((i) => 'x'.repeat(i + 1) + '\t'.repeat(32695)), '\x01'.repeat(60000)];
    for (const [i, line] of lines.entries()) {
      sensor.send(message('/s/v3/t/control/c', 'si', line, 1000 + i));
      subscriber.socket.ping();
      await until(() => subscriber.frames.length > i);
    }
    assert.deepEqual(subscriber.frames.map(({ control }) => control.c), lines);
    const sizes = subscriber.texts.map(({ length }) => length);
    for (const size of [125, 126, 65535, 65536]) assert.ok(sizes.includes(size), `no message of ${size} bytes among ${sizes}`);
    await witness.check();
  });

  test('half-closed sockets are let go, and nothing spins', async (t) => {
    const { daemon, witness } = await startWitnessed(t, ['--www', largeDownload()]);
    const { descriptors } = usage(daemon);
    const requests = [get('/stream', UPGRADE), get('/', UPGRADE), get('/www/large'), 'GET /api/sta', 'POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{', ''];
    const sockets = await Promise.all(requests.map((text) => rawSocket(t, daemon.ports.http, text)));
    await sleep(300);
    sockets.forEach((socket) => socket.end());
    await assertNoSpin(daemon);
    sockets.forEach((socket) => socket.resume());
    await until(() => usage(daemon).descriptors <= descriptors + 1, 'the sockets to be closed', 30000);
    await witness.check();
  });

  test('nothing spins for a subscriber that pings, says goodbye or half-closes with its backlog unread', async (t) => {
    const { daemon, witness } = await startWitnessed(t, ['--set', 'devices.timeout=100']);
    const sockets = await Promise.all(range(3).map(() => rawSocket(t, daemon.ports.http, get('/stream', UPGRADE))));
    await until(async () => (await daemon.status()).subscribers === 4);
    await play(await daemon.connect(), 0, 2000);
    const [ping, goodbye] = [0x89, 0x88].map((opcode) => Buffer.from([opcode, 0x80, 0, 0, 0, 0]));
    sockets[0].write(Buffer.concat([ping, ping, ping]));
    sockets[1].write(Buffer.concat([goodbye, ping]));
    sockets[2].end();
    await assertNoSpin(daemon);
    await witness.check();
  });

  test('bytes that follow a request do not make it spin', async (t) => {
    const { daemon, witness } = await startWitnessed(t, ['--www', largeDownload()]);
    await rawSocket(t, daemon.ports.http, get('/www/large') + get('/api/status'));
    await rawSocket(t, daemon.ports.http, `${get('/www/large', 'Content-Length: 2\r\n')}{}${get('/')}`);
    await rawSocket(t, daemon.ports.http, `POST /api/reload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}${get('/')}`);
    const late = await rawSocket(t, daemon.ports.http, get('/www/large'));
    await sleep(300);
    late.write(get('/api/status'));
    await assertNoSpin(daemon);
    await witness.check();
  });

  test('a storm of connections that end at any point leaves nothing behind', async (t) => {
    const { daemon, witness } = await startWitnessed(t, ['--www', largeDownload(), '--https', '127.0.0.1:0'], { prefix: capped });
    const { descriptors } = usage(daemon);
    const requests = [get('/stream', UPGRADE), get('/stream?rate=30&format=osc', UPGRADE), get('/stream?streams=none', UPGRADE), get('/', UPGRADE), get('/www/large'), get('/api/status'), get('/api/recordings'), 'POST /api/reload HTTP/1.1\r\nHost: localhost\r\n\r\n', get('/').slice(0, 20)];
    await Promise.all(range(20).map(async (client) => {
      for (let i = 0; i < 50; i++) {
        const socket = await rawSocket(t, client ? daemon.ports.http : daemon.ports.https, requests[i % requests.length]);
        if (client % 4 > 1) await sleep(client);
        client % 2 ? socket.resetAndDestroy() : socket.destroy();
      }
    }));
    await until(async () => (await daemon.status()).subscribers === 1 && usage(daemon).descriptors <= descriptors + 1, 'the sockets to be closed');
    await witness.check();
  });

  test('silent sockets block nobody', async (t) => {
    const { daemon, witness } = await startWitnessed(t, [], { prefix: capped });
    for (let i = 0; i < 500; i++) await rawSocket(t, daemon.ports.http);
    const subscriber = await daemon.subscribe();
    await until(() => subscriber.frames.length, 'a frame');
    await witness.check();
  });

  test('silent sockets are dropped in time, and a subscriber stays as long as it answers pings', withFakeTime, async (t) => {
    const { daemon, witness } = await startWitnessed(t, ['--https', '127.0.0.1:0', '--www', largeDownload()], { env: fakeTime({ FAKETIME: '+0 x12' }) });
    const { descriptors } = usage(daemon);
    const [dead, pinged] = [await daemon.subscribe('', { autoPong: false }), once(witness.subscriber.socket, 'ping')];
    await rawSocket(t, daemon.ports.https);
    for (const text of ['', 'GET /', 'POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{', get('/www/large')]) await rawSocket(t, daemon.ports.http, text);
    await until(() => dead.socket.readyState === dead.socket.CLOSED && usage(daemon).descriptors <= descriptors + 1, 'the sockets to be closed', 30000);
    await pinged;
    await witness.check();
  });
});

describe('the machine', { concurrency: 2 }, () => {
  test('with no descriptors left it says so, does not spin, and recovers', async (t) => {
    const { daemon, witness } = await startWitnessed(t, ['--www', largeDownload()], { prefix: ['prlimit', '--nofile=48'] });
    const sockets = [];
    for (let i = 0; i < 80; i++) sockets.push(await rawSocket(t, daemon.ports.http, get(i % 2 ? '/' : '/www/large', i % 2 ? UPGRADE : '')));
    await until(() => /cannot accept a connection/.test(daemon.log), 'a warning');
    await assertNoSpin(daemon);
    sockets.forEach((socket) => socket.destroy());
    await until(() => daemon.status().catch(() => false), 'an answer');
    await witness.check();
  });

  test('a log reader that blocks loses lines, is told so, and cannot keep the daemon from ending', async (t) => {
    const file = join(scratch(), 'motiond.conf');
    writeFileSync(file, '');
    const { daemon, witness } = await startWitnessed(t, ['-c', file]);
    writeFileSync(file, `[input]\n${'mistake'.repeat(20)} = 1\n`);
    const fillLog = async () => {
      daemon.child.stderr.pause();
      for (let i = 0; i < 15; i++) {
        for (let j = 0; j < 199; j++) witness.subscriber.socket.send('{"command": "reload"}');
        await daemon.command('reload');
      }
    };
    await fillLog();
    daemon.child.stderr.resume();
    await until(async () => (await daemon.command('reload')) && /\d+ lines were left out/.test(daemon.log), 'the count of lost lines');
    await fillLog();
    await witness.check();
    daemon.child.once('exit', () => daemon.child.stderr.resume());
    await daemon.stop();
  });

  test('a log whose disk was full carries on once there is room', async (t) => {
    const log = join(scratch(), 'log');
    const options = ['--osc-in', '127.0.0.1:0', '--http', 'none', '--osc-out', 'none', '--state-dir', scratch()];
    const child = spawn('prlimit', ['--fsize=1000', binary, ...options], { stdio: ['ignore', 'ignore', openSync(log, 'a')] });
    t.after(() => child.kill());
    await until(() => /ready/.test(readFileSync(log)));
    await until(() => child.kill('SIGHUP') && statSync(log).size === 1000, 'the log to fill');
    await sleep(100);
    truncateSync(log);
    await until(() => child.kill('SIGHUP') && /reloaded/.test(readFileSync(log)), 'a new line', 5000);
  });

  test('a log reader that has gone, and closed standard input and output, harm nothing', async (t) => {
    const { daemon, witness } = await startWitnessed(t, [], { prefix: ['sh', '-c', 'exec "$@" <&- >&-', 'sh'] });
    daemon.child.stderr.destroy();
    for (let i = 0; i < 3; i++) assert.ok((await daemon.command('reload')).ok);
    await witness.check();
  });

  test('the wall clock jumping a year either way changes nothing', withFakeTime, async (t) => {
    const file = join(scratch(), 'offset');
    writeFileSync(file, '+0');
    const env = fakeTime({ FAKETIME_TIMESTAMP_FILE: file, FAKETIME_NO_CACHE: '1', FAKETIME_DONT_FAKE_MONOTONIC: '1', FAKETIME_FORCE_MONOTONIC_FIX: '0' });
    const { daemon, witness } = await startWitnessed(t, ['--set', 'devices.timeout=60'], { env });
    const years = [];
    for (const offset of ['+366d', '-366d']) {
      writeFileSync(`${file}.new`, offset);
      execFileSync('mv', [`${file}.new`, file]);
      const beats = witness.receiver.at('/heartbeat').length;
      await until(() => witness.receiver.at('/heartbeat').length > beats, 'a heartbeat');
      years.push(parseInt((await daemon.command('record', { action: 'start' })).message));
      await daemon.command('record', { action: 'stop' });
    }
    assert.ok(years[0] - years[1] >= 2, 'the clock did not jump');
    assert.ok(witness.receiver.at('/heartbeat').every(({ values: [upS] }) => upS < 600));
    assert.equal(witness.subscriber.with('status').length, 1);
    await witness.check();
  });

  for (const signal of ['SIGINT', 'SIGTERM']) {
    test(`${signal} releases buttons and ends it cleanly, with connections of every kind open`, async (t) => {
      const args = ['--www', largeDownload(), '--https', '127.0.0.1:0', '--record', join(scratch(), 'take.jsonl'), '--set', 'devices.timeout=60'];
      const { daemon, witness } = await startWitnessed(t, args);
      const [subscriber, sensor] = [await daemon.subscribe('?devices=held'), await daemon.connect()];
      await rawSocket(t, daemon.ports.https);
      for (const text of ['', get('/stream', UPGRADE), get('/www/large'), 'POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{']) await rawSocket(t, daemon.ports.http, text);
      for (let i = 0; i < 500; i++) sensor.send(withControls('backlog', i, {}));
      sensor.send(withControls('held', 1, { buttonA: 1 }));
      sensor.send('{"unfinished', { fin: false });
      await until(() => subscriber.frames.length, 'the press');
      await witness.check();
      for (let i = 0; i < 50; i++) witness.subscriber.socket.send('{"command": "reload"}');
      await daemon.stop(signal);
      assert.doesNotMatch(daemon.log, /without waiting/);
      await until(() => subscriber.frames.at(-1).status?.online === false, 'the farewell');
      assert.equal(subscriber.frames.at(-1).control.buttonA, 0);
      await until(() => witness.receiver.at('/witness/status').at(-1).values[0] === 0, 'the farewell over OSC');
    });
  }

  test('a disk that hangs cannot keep it from ending', async (t) => {
    const file = join(scratch(), 'motiond.conf');
    writeFileSync(file, '');
    const { daemon, witness } = await startWitnessed(t, ['-c', file]);
    execFileSync('sh', ['-c', 'rm "$0" && mkfifo "$0"', file]);
    witness.subscriber.socket.send('{"command": "reload"}');
    assert.ok((await witness.subscriber.command({ command: 'recenter' })).ok);
    await witness.check();
    await daemon.stop();
    assert.match(daemon.log, /without waiting/);
  });
});

describe('the network', { concurrency: 2 }, () => {
  /** Holds a port until it is closed or the test ends. */
  async function hold(t, kind, port, host = '0.0.0.0') {
    const holder = kind === 'udp' ? createSocket({ type: 'udp4', reuseAddr: true }).bind(port, host) : createServer().listen(port, host);
    await once(holder.unref(), 'listening');
    t.after(() => holder[Symbol.asyncDispose]().catch(() => {}));
    return holder;
  }

  /** The daemon with no options at all. */
  async function startBare(t) {
    const home = scratch();
    const child = spawn(binary, [], { stdio: ['ignore', 'ignore', 'pipe'], env: { HOME: home } });
    const daemon = { home, log: '', exited: once(child, 'close') };
    child.stderr.on('data', (text) => (daemon.log += text));
    t.after(async () => child.kill() && assert.deepEqual(await daemon.exited, [0, null], daemon.log));
    await until(() => /ready$/m.test(daemon.log) || child.exitCode !== null, 'the daemon to start');
    return daemon;
  }

  async function assertHeardAt(receiver, port, host = '127.0.0.1', socket = createSocket('udp4').unref()) {
    const arrived = () => receiver.at(`/at${port}/gravity`).length;
    await until(async () => arrived() || (socket.send(sample(`at${port}`, performance.now()), port, host), await sleep(50)), `a sample sent to port ${port}`);
  }

  test('a busy port that the user named is a failure that names it', async (t) => {
    for (const [option, kind] of [['--osc-in', 'udp'], ['--http', 'tcp'], ['--oscquery', 'tcp'], ['--https', 'tcp']]) {
      const { port } = (await hold(t, kind, 0, '127.0.0.1')).address();
      const options = { '--osc-in': '127.0.0.1:0', '--http': '127.0.0.1:0', '--oscquery': 'none', '--https': 'none', '--osc-out': 'none', '--state-dir': scratch(), [option]: `127.0.0.1:${port}` };
      const { status, stderr } = await run(Object.entries(options).flat());
      assert.equal(status, 1, stderr);
      assert.match(stderr, new RegExp(`port ${port} .*Close the program.*${option}`));
    }
  });

  test('its ports are held exclusively', async (t) => {
    const daemon = await startDaemon(t);
    await assert.rejects(hold(t, 'udp', daemon.ports.osc, '127.0.0.1'), /EADDRINUSE/);
    await assert.rejects(hold(t, 'tcp', daemon.ports.http, '127.0.0.1'), /EADDRINUSE/);
  });

  test('a wrong option gets status 2 and a message that names it', async () => {
    for (const args of [['--osc-inn', '1'], ['--http', '99999'], ['--osc-out', 'nowhere'], ['--filters', 'gravy']]) {
      const { status, stderr } = await run(args);
      assert.equal(status, 2);
      assert.ok(stderr.includes(args[0]), stderr);
    }
  });

  test('a destination that is down gets everything from the moment that it is up', async (t) => {
    const reserved = await hold(t, 'udp', 0, '127.0.0.77');
    const { port } = reserved.address();
    reserved.close();
    const to = `127.0.0.77:${port}`;
    const { daemon, witness } = await startWitnessed(t, ['--osc-out', to]);
    await until(async () => (await destination(daemon, to)).state === 'refused');
    const late = await oscReceiver(t, { host: '127.0.0.77', port });
    await until(async () => (await destination(daemon, to)).state === 'ok');
    await witness.check();
    const [all, since] = [witness.receiver, late].map((receiver) => () => receiver.at('/accelerometer').map(({ values }) => values[3]));
    await until(() => since().at(-1) === all().at(-1));
    assert.deepEqual(since(), all().slice(-since().length));
    assert.match(daemon.log, /nothing listens there yet[^]*it is getting through/);
  });

  isolatedTest('with no options at all it bridges the factory ports to port 9000', async (t) => {
    const receiver = await oscReceiver(t, { port: 9000 });
    const daemon = await startBare(t);
    for (const port of [8000, 8888]) await assertHeardAt(receiver, port);
    assert.match(await (await fetch('http://localhost:8901/')).text(), /<html/);
    const { listeners } = await (await fetch('http://localhost:8901/api/status')).json();
    assert.deepEqual(Object.values(listeners).flat().map(({ port, open }) => open && port), [8000, 8888, 8901, 8902, 8903]);
    assert.ok(statSync(join(daemon.home, '.local/state/motiond/token')).size);
    assert.doesNotMatch(daemon.log, /warning/);
  });

  isolatedTest('a busy default port is a warning and is tried again, unless no input opens', async (t) => {
    const receiver = await oscReceiver(t, { port: 9000 });
    const holders = [await hold(t, 'udp', 8888), await hold(t, 'udp', 8000), await hold(t, 'tcp', 8901)];
    const failed = await startBare(t);
    assert.deepEqual(await failed.exited, [1, null]);
    assert.match(failed.log, /no input is open/);

    holders.shift().close();
    const daemon = await startBare(t);
    assert.match(daemon.log, /warning: cannot listen on UDP port 8000[^]*warning: cannot listen on TCP port 8901/);
    await assertHeardAt(receiver, 8888);
    holders.forEach((holder) => holder.close());
    await assertHeardAt(receiver, 8000);
    await until(() => fetch('http://127.0.0.1:8901/api/status').catch(() => false), 'the HTTP port');
  });

  isolatedTest('a name that does not resolve yet is used once it does', async (t) => {
    const late = await oscReceiver(t, { host: '127.0.0.5' });
    const to = `desk.test:${late.port}`;
    const { daemon, witness } = await startWitnessed(t, ['--osc-out', to]);
    await until(() => /desk.test.*until it resolves/.test(daemon.log), 'a warning');
    assert.equal((await destination(daemon, to)).state, 'unresolved');
    appendFileSync('/etc/hosts', '127.0.0.5 desk.test\n');
    await until(() => late.at('/witness/gravity').length && /desk.test.*resolves to 127.0.0.5/.test(daemon.log), 'samples at the new address');
    await witness.check();
  });

  isolatedTest('a network that comes up late, goes and returns is used whenever it is there', async (t) => {
    const to = '10.7.0.2:9000';
    const { daemon, witness } = await startWitnessed(t, ['--osc-in', '0.0.0.0:0', '--osc-out', to]);
    const heard = await oscReceiver(t);
    await startDaemon(t, ['--osc-in', '10.7.0.1:7000', '--http', '10.7.0.1:7001', '--osc-out', heard.to]);
    await until(async () => (await destination(daemon, to)).state === 'failing');

    const other = await secondHost(t, { here: ['10.7.0.1/24'], there: ['10.7.0.2/24'] });
    const senders = new Set();
    const desk = (await other.bind('10.7.0.2', 9000)).on('message', (packet, { address }) => senders.add(`${address} ${parse(packet)[0].address.split('/')[1]}`));
    await until(() => senders.has('10.7.0.1 comote') && senders.has('10.7.0.1 motiond'), 'samples and a heartbeat');
    await assertHeardAt(heard, 7000, '10.7.0.1', desk);

    ip('address flush dev cable\naddress add 10.7.0.9/24 dev cable');
    await until(() => senders.has('10.7.0.9 comote') && senders.has('10.7.0.9 motiond'), 'samples and a heartbeat from the new address');
    await witness.check();
  });
});
