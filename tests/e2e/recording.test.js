import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratch, sleep, startDaemon, until } from './support/daemon.js';
import { message, sample, sampleJson, sampleMessages } from './support/osc.js';
import { fromLines, processText, scratchFile, tool } from './support/tools.js';

const VERSION_1 = 'tests/data/recording-v1.jsonl';
const RIG = '[rig pair]\nmodel = upperbody\nchest = comote/1\nleft_forearm = riot/3\n';
const turning = (i) => ({ accelerometer: [Math.sin(i / 9), 0.3, 9.7], gyroscope: [0.01, 0.2, 1 + Math.sin(i / 7)] });

async function succeed(daemon, name, args) {
  const reply = await daemon.command(name, args);
  assert.ok(reply.ok, reply.error);
}

/** A show with everything in it that reaches the pipeline. */
async function perform(daemon, settingsFile) {
  const dancers = tool(['simulate', '--to', `udp://127.0.0.1:${daemon.ports.osc}`, '--devices', '9', '--dialect', 'mixed',
    '--seconds', '2.5', '--rate', '60', '--loss', '5%', '--jitter', '30']);
  const phone = await daemon.connect();
  const cues = {
    5: () => daemon.send(message('/comote/v3/phone/control/buttonA', 'ii', 1, 50)),
    20: () => succeed(daemon, 'recenter', { device: 'comote/phone' }),
    30: () => succeed(daemon, 'set', { key: 'stroke.lookahead', value: '45' }),
    40: () => succeed(daemon, 'target', { rig: 'pair', bone: 'right_hand', position: [0.1 + 0.2, 0.3, 1.2] }),
    50: () => daemon.send(message('/motiond/reset', 's', 'twin')),
    55: () => daemon.command('calibrate', { rig: 'pair', pose: 'down' }),
    60: () => phone.send(JSON.stringify({ id: 'phone', api: 'v3', control: { label: 'é"\n', deep: { a: [0.1, null] }, timestamp: 600 } })),
    70: async () => {
      writeFileSync(settingsFile, `${RIG}[device comote/parts]\nname = renamed\n[devices]\ntimeout = 0.3\n`);
      await succeed(daemon, 'reload');
    },
  };
  for (let i = 0; i < 150; i++) {
    await cues[i]?.();
    phone.send(sampleJson('phone', 10 * i, turning(i)));
    await daemon.send(sample('phone', 10 * i, turning(i)));
    await daemon.send(sample('twin', 10 * i, turning(i)), '127.0.0.2');
    if (i < 80) await daemon.send(sample('twin', 77_000 + 10 * i, turning(-i)), '127.0.0.3');
    for (const part of sampleMessages('parts', 10 * i, turning(i))) await daemon.send(part);
    await sleep(8);
  }
  assert.equal((await dancers).status, 0);
  await daemon.send(sample('last', 0));
  await daemon.send(message('/comote/v3/last/control/buttonB', 'ii', 1, 5));
}

test('process gives exactly the frames that a subscriber got', async (t) => {
  const stateDir = scratch();
  // The second run starts from what the first one learned and saved.
  for (const run of [1, 2]) {
    const [file, settingsFile] = [scratchFile(), scratchFile(RIG)];
    const daemon = await startDaemon(t, ['--record', file, '-c', settingsFile], { stateDir });
    const stream = await daemon.subscribe();
    await perform(daemon, settingsFile);
    await until(() => stream.with('control', 'last').length && stream.with('status', 'twin-2').length >= 2);
    await daemon.stop();

    const kinds = new Set(fromLines(readFileSync(file, 'utf8')).map((line) => line.motiond ?? line.transport ?? 'remember'));
    assert.deepEqual(kinds, new Set(['recording', 'udp', 'websocket', 'command', 'settings', 'exit', ...(run === 2 ? ['remember'] : [])]));
    assert.ok(['pair', 'renamed', '8'].every((id) => stream.with('ik', id).length));
    assert.equal(stream.with('control', 'last').at(-1).control.buttonB, 0);

    const { status, stdout } = await tool(['process', file]);
    assert.equal(status, 0);
    const lines = stdout.trimEnd().split('\n');
    lines.forEach((line, i) => assert.equal(line, stream.texts[i], `run ${run}, frame ${i}`));
    assert.equal(lines.length, stream.texts.length);

    const other = await tool(['process', file, '--filters', 'gravity']);
    assert.ok(other.frames.some((frame) => frame.gravity) && !other.frames.some((frame) => frame.aim));
  }
});

test('the record command makes a recording that replays into another daemon', async (t) => {
  const daemon = await startDaemon(t);
  const live = await daemon.subscribe();
  await succeed(daemon, 'record', { action: 'start', name: 'take' });
  for (let i = 0; i < 20; i++) await daemon.send(sample('a', 10 * i, turning(i)));
  await until(() => live.with('gravity').length === 20);
  await succeed(daemon, 'record', { action: 'stop' });
  const file = join(daemon.stateDir, 'recordings', 'take.jsonl');
  await until(() => readFileSync(file, 'utf8').includes('"motiond":"end"'));
  assert.equal((await daemon.command('record', { action: 'start', name: 'take' })).ok, false);

  const second = await startDaemon(t);
  const replayed = await second.subscribe();
  assert.equal((await tool(['replay', file, '--to', `udp://127.0.0.1:${second.ports.osc}`])).status, 0);
  await until(() => replayed.with('gravity').length === 20);
  assert.deepEqual(...[live, replayed].map((stream) => stream.with('gravity').map((frame) => frame.gravity)));
});

test('an existing file is never overwritten', async () => {
  const file = scratchFile('precious');
  const { status, stderr } = await tool(['--record', file, '--state-dir', scratch(), '--osc-in', '127.0.0.1:0',
    '--http', '127.0.0.1:0', '--oscquery', 'none', '--https', 'none', '--osc-out', 'none']);
  assert.match(stderr, /never overwritten/);
  assert.deepEqual([status, readFileSync(file, 'utf8')], [1, 'precious']);
});

test('frames reach the file while the daemon runs, so SIGKILL spares them', async (t) => {
  const file = scratchFile();
  const daemon = await startDaemon(t, ['--record', file]);
  for (let i = 0; i < 3; i++) await daemon.send(sample('a', 10 * i, turning(i)));
  await until(() => readFileSync(file, 'utf8').match(/"arrival"/g)?.length === 3);
  await daemon.stop('SIGKILL');
  const { status, stderr, frames } = await tool(['process', file, '--filters', 'gravity']);
  assert.deepEqual([status, stderr, frames.length], [0, '', 3]);
});

test('a full disk stops the recording, is reported, and costs no live frame', async (t) => {
  const file = scratchFile();
  const daemon = await startDaemon(t, ['--record', file], { prefix: ['prlimit', '--fsize=20000'] });
  const stream = await daemon.subscribe();
  let sent = 0;
  await until(async () => {
    await daemon.send(sample('a', 10 * sent, turning(sent++)));
    return /recording .* has stopped: File too large/.test(daemon.log);
  });
  await daemon.send(sample('a', 10 * sent, turning(sent++)));
  await until(() => stream.with('gravity').length === sent);
  const { status, stdout } = await tool(['process', file]);
  const written = stdout.split('\n').filter((line) => line.includes('"gravity"'));
  assert.ok(status === 0 && written.length > 10);
  assert.deepEqual(written, stream.texts.filter((line) => line.includes('"gravity"')).slice(0, written.length));
});

test('a recording of version 1 always opens', async () => {
  const { status, stderr, frames } = await tool(['process', VERSION_1]);
  assert.equal(status, 0, stderr);
  const samples = frames.filter((frame) => frame.accelerometer);
  assert.deepEqual(new Set(samples.map(({ source, id }) => `${source}/${id}`)), new Set(['comote/phone', 'riot/3', 'riot/3-2']));
  assert.equal(samples.length, 9);
  assert.deepEqual([samples[0].accelerometer.x, samples[0].timestamp], [0.25, 1000]);
  assert.ok(samples[0].intensity && !samples.at(-1).intensity, 'the change of settings is followed');
  assert.deepEqual(frames.filter((frame) => frame.control?.buttonA !== undefined).map((frame) => frame.control.buttonA), [1, 0]);
});

test('a cut last line is a warning; other damage and a newer version are errors', async () => {
  const whole = readFileSync(VERSION_1, 'utf8');
  const lines = whole.split('\n');
  const first = lines.findIndex((line) => line.includes('"arrival"'));
  for (const [content, status, cause] of [
    [whole.slice(0, -9), 0, /warning: .*cut short in its last line/],
    [lines.with(first, lines[first].slice(0, 50)).join('\n'), 1, new RegExp(`line ${first + 1}: `)],
    [lines.toSpliced(-2, 0, lines[first]).join('\n'), 1, /earlier than/],
    [whole + whole, 1, /another recording starts here/],
    [whole.replace('"version":1', '"version":2'), 1, /version 2/],
  ]) {
    const result = await processText(content);
    assert.match(result.stderr, cause);
    assert.equal(result.status, status);
  }
});

test('a BVH carries on through a change of settings', async () => {
  const { stdout } = await tool(['simulate', '--to', '-', '--seconds', '1.01']);
  const change = (settings) => stdout.split('\n').toSpliced(51, 0,
    JSON.stringify({ motiond: 'settings', time: 0.5, settings }),
    JSON.stringify({ motiond: 'command', time: 0.5, request: { command: 'reset' } })).join('\n');
  const same = await processText(change('[stroke]\ngate = always\n'), '--format', 'bvh');
  assert.match(same.stdout, /Frames: 101\n/);
  const other = await processText(change('[ik]\nrig = chain\n'), '--format', 'bvh');
  assert.match(other.stderr, /changes the rig/);
  assert.deepEqual([same.status, other.status], [0, 1]);
});
