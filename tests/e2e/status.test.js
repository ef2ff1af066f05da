// `motiond status` against real daemons.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'node:test';
import jsQR from 'jsqr';
import { cable, island, needsRoot as skip } from './support/island.js';
import { binary, oscReceiver, run, scratch, startDaemon, until } from './support/daemon.js';
import { message, sample, sampleJson } from './support/osc.js';

const STAY_ONLINE = ['--set', 'devices.timeout=600'];
const QUIET = ['--set', 'http.announce=no'];
const tokenOf = (daemon) => readFileSync(`${daemon.stateDir}/token`, 'utf8').trim();
const statusAt = (port, stateDir, args = [], options = {}) =>
  run(['status', '--http', `127.0.0.1:${port}`, '--state-dir', stateDir, ...args], options);
const statusOf = (daemon, ...rest) => statusAt(daemon.ports.http, daemon.stateDir, ...rest);

/** The rows of the table with this first heading, as objects. */
function table(text, heading) {
  const block = text.split('\n\n').find((part) => part.startsWith(`${heading} `));
  const [names, ...rows] = block.trimEnd().split('\n').map((line) => line.split(/ {2,}/));
  return rows.map((cells) => Object.fromEntries(names.map((name, i) => [name, cells[i]])));
}

/** Reads the code as a camera would, from a picture of the terminal's half blocks. */
function scan(text) {
  const SCALE = 4;
  const lines = text.split('\n').filter((line) => line.includes('█') || line.startsWith('\x1b'));
  const cells = lines.map((line) => [...line.slice(line.indexOf('m') + 1, line.lastIndexOf('\x1b'))]);
  const modules = cells.flatMap((row) => ['▀█', '▄█'].map((dark) => row.map((cell) => dark.includes(cell))));
  const [width, height] = [modules[0].length * SCALE, modules.length * SCALE];
  const pixels = Uint8ClampedArray.from({ length: width * height * 4 }, (_, i) =>
    modules[Math.floor(i / 4 / width / SCALE)][Math.floor(((i / 4) % width) / SCALE)] ? 0 : 255);
  return jsQR(pixels, width, height, { inversionAttempts: 'dontInvert' }).data;
}

async function mock(t, answer) {
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return server;
}

test('devices, destinations, rigs and refusals are shown with the figures of /api/status', async (t) => {
  const receiver = await oscReceiver(t);
  const file = `${scratch()}/motiond.conf`;
  writeFileSync(file, '[rig dancer]\nmodel = upperbody\nchest = comote/7\nleft_forearm = riot/9\n');
  const daemon = await startDaemon(t, ['-c', file, '--osc-out', receiver.to, ...STAY_ONLINE]);
  for (let time = 0; time < 1000; time += 10)
    if (time % 100 !== 50) await daemon.send(sample(7, time, { magnetometer: [0, 20, -40] }), '127.0.0.5');
  await daemon.send(sample(7, 990, { magnetometer: [0, 20, -40] }), '127.0.0.5');
  await daemon.send(message('/comote/v3/7/battery', 'fiffif', 0.42, 0, 0, 0, 990, 1), '127.0.0.5');
  await daemon.send(Buffer.from('junk'), '127.0.0.6');
  await until(async () => (await daemon.status()).rejected);
  const device = (await daemon.status()).devices.find(({ id }) => id === '7');

  const { status, stdout, stderr } = await statusOf(daemon);
  assert.deepEqual([status, stderr], [0, '']);
  assert.match(stdout, /Devices online: 1\..* Own delay: \d+\.\d\d ms, at most \d+\.\d\d ms\. Kernel drops: 0\./);
  const [row, ...others] = table(stdout, 'DEVICE');
  assert.deepEqual(others, []);
  assert.deepEqual(
    [row.DEVICE, row.STATE, row.DIALECT, row.ADDRESS, row.DUPLICATES, row.BATTERY, row.MAGNETOMETER],
    ['comote/7', 'online', device.dialect, '127.0.0.5', '1', '42%', device.magnetometer],
  );
  assert.ok(device.loss > 0.02);
  const figures = { RATE: device.rate, LOSS: 100 * device.loss, JITTER: device.jitter, 'LONGEST GAP': device.longestGap };
  for (const [name, value] of Object.entries(figures)) assert.ok(Math.abs(parseFloat(row[name]) - value) <= 0.5, name);
  const [destination] = table(stdout, 'DESTINATION');
  assert.deepEqual([destination.TO, destination.SHAPE, destination.STATE], [receiver.to, 'v3', 'ok']);
  assert.match(table(stdout, 'RIG')[0].NEEDS, /^riot\/9 on left_forearm, then its first pose/);
  const [refusal] = table(stdout, 'REFUSED');
  assert.deepEqual([refusal.REFUSED, refusal.COUNT, refusal.FROM], ['malformed', '1', '127.0.0.6']);
  assert.match(refusal.WHY, /not OSC/);
});

test("a device's text cannot steer the terminal, and wide letters keep the columns straight", async (t) => {
  const daemon = await startDaemon(t, STAY_ONLINE);
  const sensor = await daemon.connect();
  for (const id of ['a\x1b[2J\n\t\x9b%s', '左手', 'Zoé']) sensor.send(sampleJson(id, 0));
  await until(async () => (await daemon.status()).online === 3);
  const { stdout } = await statusOf(daemon);
  assert.doesNotMatch(stdout.replaceAll('\n', ''), /\p{Cc}/u);
  assert.equal(table(stdout, 'DEVICE').length, 3);
  const columns = stdout.split('\n').filter((line) => line.startsWith('comote/'))
    .map((line) => line.replace('左手', 'wide').indexOf('online'));
  assert.equal(new Set(columns).size, 1);
});

test('the daemon is found through its settings file, past any proxy, with 4096 devices', async (t) => {
  const daemon = await startDaemon(t, [...STAY_ONLINE, '--filters', 'none']);
  const sensor = await daemon.connect();
  for (let id = 0; id < 4096; id++) sensor.send(sampleJson(String(id), 0));
  await until(async () => (await daemon.status()).online === 4096);
  const file = `${scratch()}/motiond.conf`;
  writeFileSync(file, `[http]\nlisten = ${daemon.ports.http}\n`);
  const proxy = await mock(t, (_, response) => response.end());
  const env = { ...process.env, http_proxy: `127.0.0.1:${proxy.address().port}`, STATE_DIRECTORY: daemon.stateDir };
  const { stdout } = await run(['status', '-c', file], { env });
  assert.equal(table(stdout, 'DEVICE').length, 4096);
  assert.ok(stdout.includes(`Dashboard: ${daemon.url}/?token=${tokenOf(daemon)}\nOnly this machine`));
});

test("the link holds no token but the daemon's own", async (t) => {
  const daemon = await startDaemon(t);
  const [empty, another] = [scratch(), scratch()];
  writeFileSync(`${another}/token`, 'of-another-daemon\n');
  for (const folder of [empty, another]) {
    const { status, stdout } = await statusAt(daemon.ports.http, folder);
    assert.equal(status, 0);
    assert.ok(stdout.includes(`Dashboard: ${daemon.url}/\n`), stdout);
  }
});

test('with no daemon to ask, it says what to do and fails', async (t) => {
  const daemon = await startDaemon(t, ['--oscquery', '127.0.0.1:0']);
  const [stranger, mute] = [await mock(t, (_, response) => response.end('<html>')), await mock(t, () => {})];
  const closed = await mock(t, () => {});
  const closedPort = closed.address().port;
  await once(closed.close(), 'close');
  const cases = [
    [closedPort, /no daemon answers on port \d+ of 127.0.0.1. Start it/],
    [mute.address().port, /no daemon answers/],
    [stranger.address().port, /does not answer as motiond's HTTP port/],
    [daemon.ports.oscquery, /does not answer as motiond's HTTP port/],
    [0, /no HTTP port/],
  ];
  for (const [port, advice] of cases) {
    const { status, stdout, stderr } = await statusAt(port, scratch());
    assert.deepEqual([status, stdout], [1, '']);
    assert.match(stderr, advice);
  }
  assert.equal((await statusOf(daemon, ['--qrcode'])).status, 2);
  const unreachable = await statusOf(daemon, ['--qr']);
  assert.equal(unreachable.status, 1);
  assert.match(unreachable.stderr, /no phone can reach/);
  assert.match((await run(['status', '--help'])).stdout, /--qr/);
});

test('the link and the code work from a phone, on a machine with several networks', { skip }, async (t) => {
  const [stage, phone] = [await island(t, 'stage'), await island(t, 'phone')];
  await cable(stage, phone, 'docker0', '172.17.0');
  await cable(stage, phone, 'wifi', '192.168.7');
  const ask = (daemon, machine = stage, host = '') =>
    machine.run(binary, 'status', '--qr', '--http', `${host}${daemon.ports.http}`, '--state-dir', daemon.stateDir);

  const daemon = await startDaemon(t, ['--http', '0.0.0.0:0', '--osc-in', '0.0.0.0:0', ...STAY_ONLINE, ...QUIET], stage.options);
  const url = `udp://192.168.7.1:${daemon.ports.osc}`;
  await phone.run(binary, 'simulate', '--to', url, '--devices', '2', '--seconds', '0.1');
  const { stdout } = await until(() => ask(daemon).then((result) => result.stdout.includes('online: 2') && result));
  assert.equal(scan(stdout), `comote://settings?id=2&interval=10&osc-url=${url}&osc-enable=1&ws-enable=0`);
  const link = new URL(stdout.match(/Dashboard: (\S+)/)[1]);
  assert.equal(link.href, `http://192.168.7.1:${daemon.ports.http}/?token=${tokenOf(daemon)}`);
  link.pathname = '/api/status';
  const visit = await phone.run(process.execPath, '-e', 'fetch(process.argv[1]).then((r) => console.log(r.status))', link.href);
  assert.equal(visit.stdout, '200\n');
  // The caller's token is not sent to another machine, even when it would have been the right one.
  await assert.rejects(ask(daemon, phone, '192.168.7.1:'), /refuses this host/);

  const webOnly = await startDaemon(t, ['--http', '172.17.0.1:0', ...QUIET], stage.options);
  assert.equal(
    scan((await ask(webOnly, stage, '172.17.0.1:')).stdout),
    `comote://settings?id=0&interval=10&ws-url=ws://172.17.0.1:${webOnly.ports.http}&ws-enable=1&osc-enable=0`,
  );
});
