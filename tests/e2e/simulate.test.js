import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { decode } from 'node-osc';
import { startDaemon, until } from './support/daemon.js';
import { fromLines, range, scratchFile, tool, udpSink, webSocketSink } from './support/tools.js';

const DIALECTS = ['v3', 'comote-v3', 'comote-v2', 'riot-v3', 'riot-v3.19', 'riot-v3.18', 'riot-v2-bitalino', 'riot-v2-ircam', 'riot-v1'];
const xyz = ({ x, y, z }) => [x, y, z];
const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
const degreesBetween = (a, b) => (2 * Math.asin(distance(xyz(a), xyz(b)) / 2 / 9.80665) * 180) / Math.PI;
const rms = (values) => Math.hypot(...values) / Math.sqrt(values.length);

async function simulate(...options) {
  const result = await tool(['simulate', ...options.map(String)]);
  assert.equal(result.status, 0, result.stderr);
  return result;
}

test('each dialect, through the daemon, is recognised as itself and gives the same motion', async (t) => {
  const timing = ['--seconds', 3, '--rate', 50];
  const expected = (await simulate('--to', '-', '--devices', DIALECTS.length, ...timing)).frames.slice(1);
  await Promise.all(['udp', 'ws'].map(async (scheme) => {
    const daemon = await startDaemon(t, ['--filters', 'none']);
    const stream = await daemon.subscribe();
    const port = scheme === 'udp' ? daemon.ports.osc : daemon.ports.http;
    await simulate('--to', `${scheme}://127.0.0.1:${port}`, '--devices', DIALECTS.length, '--dialect', 'mixed', ...timing);
    await until(() => stream.with('accelerometer').length === expected.length);
    const { devices } = await daemon.status();
    assert.deepEqual(devices.toSorted((a, b) => a.id - b.id).map((device) => device.dialect), DIALECTS);
    DIALECTS.forEach((dialect, index) => {
      const truth = expected.filter((frame) => frame.id === `${index}`);
      const scale = dialect.startsWith('riot') ? 1.147 : 1;
      assert.ok(truth.some((frame) => Math.hypot(...xyz(frame.gyroscope)) > 0.5));
      stream.with('accelerometer', `${index}`).forEach(({ accelerometer, gyroscope, magnetometer }, i) => {
        assert.ok(distance(xyz(accelerometer), xyz(truth[i].accelerometer)) < 0.003, dialect);
        assert.ok(distance(xyz(gyroscope).map((rate) => rate * scale), xyz(truth[i].gyroscope)) < 0.002, dialect);
        assert.ok(distance(xyz(magnetometer), xyz(truth[i].magnetometer)) < 0.006, dialect);
      });
    });
  }));
});

test('its packets are laid out like those of each device', async (t) => {
  const cases = fromLines(readFileSync('tests/data/packets.jsonl', 'utf8'));
  const named = (name) => cases.find((packet) => packet.name === name);
  // A phone's tags depend on its values, so for phones only their number is compared.
  const layout = (packet) => [decode(packet).elements ?? decode(packet)].flat().map(({ address, args }) => [
    address.replace(/\/\d+\//, '/ID/'),
    address.startsWith('/comote') ? args.length : args.map((arg) => arg.type),
  ]);
  for (const name of ['comote3-osc-full', 'comote2-osc-full', 'riot3-moving', 'riot3.19', 'riot3.18-bno055', 'bitalino-moving', 'ircam-moving', 'riot1-moving']) {
    const sink = await udpSink(t);
    await simulate('--to', sink.url, '--dialect', named(name).dialect, '--seconds', 0.01);
    const real = Buffer.from(named(name).hex, 'hex');
    const sent = (await sink.drained()).map(({ data }) => data).find((data) => data.includes('/raw') || data[0] === 0x23);
    assert.deepEqual(layout(sent), layout(real), name);
    if (name.startsWith('riot3')) assert.deepEqual(sent.subarray(0, 16), real.subarray(0, 16));
  }
  const keys = (text) => text.match(/"\w+":/g);
  for (const name of ['comote3-ws-full', 'comote2-ws-full']) {
    const sink = await webSocketSink(t);
    await simulate('--to', sink.url, '--dialect', named(name).dialect, '--seconds', 0.01);
    assert.deepEqual(sink.received.map(({ data, binary }) => [binary, keys(`${data}`)]), [[false, keys(named(name).text)]]);
  }
});

test('each dancer moves in its own way, draws about half the time, and has gravity where it says', async () => {
  const { stdout, frames: sent } = await simulate('--to', '-', '--devices', 6, '--seconds', 30);
  const { frames } = await tool(['process', '-', '--filters', 'gravity,stroke'], stdout);
  const ends = range(6, (index) => {
    const [own, truth] = [frames, sent].map((all) => all.filter((frame) => frame.id === `${index}` && frame.gravity));
    const share = own.filter((frame) => frame.stroke).length / own.length;
    const strokes = own.filter((frame) => frame.stroke?.event === 'down').length;
    assert.ok(share > 0.4 && share < 0.6 && strokes >= 5 && strokes <= 8, `${share} of the time, ${strokes} strokes`);
    assert.ok(rms(own.map((frame, i) => degreesBetween(frame.gravity, truth[i].gravity))) < 1.5);
    return Math.round(own.at(-1).aim.x * 10);
  });
  assert.equal(new Set(ends).size, 6);
});

test('a seed repeats its run, and loss is as asked', async () => {
  const options = ['--to', '-', '--seconds', 20, '--loss', '10%', '--jitter', 20];
  const [first, again, other] = await Promise.all([7, 7, 8].map((seed) => simulate(...options, '--seed', seed)));
  assert.equal(first.stdout, again.stdout);
  assert.notEqual(first.stdout, other.stdout);
  assert.ok(Math.abs(first.frames.length - 1800) < 50);
});

test('the whole dancer calibrates its rig, which then follows the true pose', async () => {
  const truthFile = scratchFile();
  const { stdout } = await simulate('--to', '-', '--body', '--seconds', 25, '--dialect', 'riot-v3', '--truth', truthFile);
  const truth = fromLines(readFileSync(truthFile, 'utf8'));
  const { frames } = await tool(['process', '-', '--device', 'rig/dancer'], stdout);
  const dancing = frames.filter((frame) => frame.ik && frame.timestamp > 15_000 && frame.timestamp < 24_900);
  assert.ok(dancing.length > 900);
  for (const hand of ['left_hand', 'right_hand']) {
    const misses = dancing.map(({ ik, timestamp }) => distance(ik[hand].position, truth[Math.round(timestamp / 10)].ik[hand].position));
    assert.ok(rms(misses) < 0.08, `${hand} is ${rms(misses)} m off`);
  }
});

test('the whole dancer prints settings that a daemon takes, and asks it to calibrate', async (t) => {
  const sink = await udpSink(t);
  const { stdout } = await simulate('--to', sink.url, '--body', '--rate', 5, '--seconds', 6.2);
  const commands = (await sink.drained()).map(({ data }) => decode(data)).filter((packet) => packet.address);
  assert.deepEqual(commands.map(({ address, args }) => [address, ...args.map((arg) => arg.value)]), [['/motiond/calibrate', 'dancer', 'down']]);
  const daemon = await startDaemon(t, ['-c', scratchFile(stdout)]);
  const stream = await daemon.subscribe('?devices=rig/dancer');
  await simulate('--to', `udp://127.0.0.1:${daemon.ports.osc}`, '--body', '--seconds', 0.2);
  await until(() => stream.with('ik').length);
});

test('wrong options give status 2', async () => {
  for (const [options, cause] of [
    [[], /--to/],
    [['--to', '-'], /needs --seconds/],
    ...[
      [['--dialect', 'riot'], /v3, comote-v3, .* or mixed, not "riot"/],
      [['--devices', '1.5'], /whole number/],
      [['--body', '--devices', '10'], /from 1 to 9/],
      [['--loss', '3'], /0.03 or 3%/],
      [['--rate', 'nan'], /--rate/],
      [['--truth', scratchFile()], /needs --body/],
    ].map(([wrong, why]) => [['--to', '-', '--seconds', '1', ...wrong], why]),
  ]) {
    const { status, stderr } = await tool(['simulate', ...options]);
    assert.match(stderr, cause);
    assert.equal(status, 2);
  }
});
