// The command line, `check`, reloading and `set`, from outside.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { oscReceiver, run, scratch, startDaemon, until } from './support/daemon.js';
import { message, sample, sampleJson } from './support/osc.js';

/** A settings file in a folder of its own, which `write` replaces. */
function settingsFile(text) {
  const path = join(scratch(), 'show.conf');
  const write = (fresh) => writeFileSync(path, `[http]\nannounce = no\n${fresh}`);
  write(text);
  return { path, write };
}

async function check(stateDir, ...args) {
  const { status, stdout, stderr } = await run(['check', '--state-dir', stateDir, ...args]);
  assert.equal(status, 0, stderr);
  return stdout;
}

async function hangUp(daemon, expected) {
  const seen = daemon.log.length;
  daemon.child.kill('SIGHUP');
  await until(() => expected.test(daemon.log.slice(seen)), `${expected} in the log`);
}

let clockMs = 0;

/** Sends one sample, and returns the frame that a subscriber gets for it. */
async function nextFrame(daemon, subscriber) {
  const timestamp = (clockMs += 10);
  await daemon.send(sample('0', timestamp));
  return until(() => subscriber.frames.find((frame) => frame.accelerometer?.timestamp === timestamp), 'the frame');
}

test('every command has help, and the man page has every option', async () => {
  const manual = readFileSync('systemd/motiond.1', 'utf8').replaceAll('\\-', '-');
  for (const command of [[], ['process'], ['replay'], ['simulate'], ['status'], ['check']]) {
    const { status, stdout } = await run([...command, '--help']);
    assert.equal(status, 0);
    assert.ok(stdout.startsWith(`Usage: ${['motiond', ...command].join(' ')} `), stdout);
    for (const [, option] of stdout.matchAll(/^ {2}(?:-c, )?(--[a-z-]+)/gm)) assert.ok(manual.includes(option), option);
  }
  assert.equal((await run(['--version'])).stdout, `motiond ${readFileSync('Makefile', 'utf8').match(/^VERSION := (.*)/m)[1]}\n`);
});

test('a wrong command, option or file exits with 2 and says what to do', async () => {
  const file = settingsFile('[stroke]\ngaet = always\n');
  for (const [args, expected] of [
    [['procss'], /did you mean process\?/],
    [['--osc-inn', '1'], /did you mean --osc-in\?/],
    [['--filters', 'gravty'], /did you mean gravity\?/],
    [['-c', `${file.path}.missing`], /cannot read .*missing: No such file/],
    [['-c', file.path], /show\.conf:4: unknown key "gaet" in \[stroke\] \(did you mean gate\?\)/],
    [['check', '-c', file.path], /show\.conf:4: /],
    [['check', '-c', scratch()], /Is a directory/],
  ]) {
    const { status, stdout, stderr } = await run([...args, '--state-dir', scratch()]);
    assert.deepEqual([status, stdout], [2, ''], stderr);
    assert.match(stderr, expected);
  }
});

test('check says where each value comes from, in a form that it reads back', async () => {
  const file = settingsFile('[stroke]\nscale = 2,5\n[device comote/0]\nname = "Zoé #1"\n');
  const listing = await check(scratch(), '-c', file.path, '--set', 'stroke.drag=70');
  assert.match(listing, /^scale = 2\.5 +# .*show\.conf:4$/m);
  assert.match(listing, /^drag = 70 +# --set$/m);
  assert.match(listing, /^gate = auto +# default$/m);
  writeFileSync(file.path, listing);
  const values = (text) => text.replace(/(^| +)# .*/gm, '');
  assert.equal(values(await check(scratch(), '-c', file.path)), values(listing));
});

test('reloading changes nothing in a running stream', async (t) => {
  const COUNT = 300;
  async function play(reloads) {
    const pd = await oscReceiver(t);
    const text = (round) => `[stroke]\ngate = always\n[devices]\ntimeout = ${600 + round}\n[output pd]\nto = ${pd.to}\n`;
    const file = settingsFile(text(0));
    const daemon = await startDaemon(t, ['-c', file.path]);
    const [subscriber, sensor] = [await daemon.subscribe(), await daemon.connect()];
    for (let i = 0; i < COUNT; i++) {
      const readings = { accelerometer: [Math.sin(i / 9), 1, 9.7], gyroscope: [0.3 * Math.cos(i / 20), 0.1, 1] };
      sensor.send(sampleJson('0', 10 * i, readings));
      if (i % 30 !== 15) continue;
      if (reloads) {
        file.write(text(i));
        if (i % 60 === 15) await hangUp(daemon, /reloaded/);
        else assert.equal((await subscriber.command({ command: 'reload' })).ok, true);
      }
      await until(() => pd.at('/gravity').length === i + 1);
    }
    await until(() => pd.at('/gravity').length === COUNT && subscriber.with('gravity').length === COUNT);
    assert.deepEqual(pd.at('/stroke/state').map(({ values }) => values[0]), [1]);
    return [...subscriber.frames];
  }
  const undisturbed = await play(false);
  assert.ok(['gravity', 'intensity', 'aimahead', 'stroke', 'ik'].every((key) => key in undisturbed.at(-1)));
  assert.deepEqual(await play(true), undisturbed);
});

test('a reload applies a good file, refuses a bad one, and names what needs a restart', async (t) => {
  const file = settingsFile('');
  const daemon = await startDaemon(t, ['-c', file.path]);
  const [subscriber, pd] = [await daemon.subscribe(), await oscReceiver(t)];
  assert.ok('ik' in (await nextFrame(daemon, subscriber)));

  const good = `[device comote/0]\nname = left\nik.enabled = no\n[output pd]\nto = ${pd.to}\nstreams = gravity\n`;
  file.write(good);
  await hangUp(daemon, /reloaded/);
  let frame = await nextFrame(daemon, subscriber);
  assert.deepEqual([frame.id, 'ik' in frame], ['left', false]);
  await until(() => pd.at('/comote/v3/left/gravity').length);
  assert.equal(pd.at('/accelerometer').length, 0);

  file.write('[device comote/0]\nname = right\n[intensity]\ngain = loud\n');
  await hangUp(daemon, /old settings stay.*show\.conf:6: intensity\.gain/);
  const refusal = await daemon.command('reload');
  assert.deepEqual([refusal.status, refusal.ok], [400, false]);
  assert.match(refusal.error, /show\.conf:6/);
  frame = await nextFrame(daemon, subscriber);
  assert.equal(frame.id, 'left');

  file.write(`${good}[record]\nfile = later.jsonl\n`);
  await hangUp(daemon, /restart motiond to apply record\.file/);
  assert.match(JSON.stringify(await daemon.command('reload')), /restart motiond to apply record\.file/);
});

test('set applies at once, outlives a kill, and gives way to an edit of its key', async (t) => {
  const [file, stateDir] = [settingsFile('[device comote/0]\nname = filed\n'), scratch()];
  let daemon = await startDaemon(t, ['-c', file.path, '--set', 'device comote/0.name=option'], { stateDir });
  let subscriber = await daemon.subscribe();
  assert.equal((await nextFrame(daemon, subscriber)).id, 'option');
  assert.equal((await daemon.command('set', { key: 'device comote/0.name', value: 'chosen' })).ok, true);
  assert.equal((await nextFrame(daemon, subscriber)).id, 'chosen');
  const refusal = await daemon.command('set', { key: 'stroke.drag', value: -1 });
  assert.equal(refusal.status, 400);
  assert.match(refusal.error, /stroke\.drag.*above 0/);
  await daemon.stop('SIGKILL');

  assert.match(await check(stateDir, '-c', file.path), /^name = chosen +# saved by set$/m);
  daemon = await startDaemon(t, ['-c', file.path], { stateDir });
  subscriber = await daemon.subscribe();
  assert.equal((await nextFrame(daemon, subscriber)).id, 'chosen');
  file.write('[device comote/0]\nname = edited\n');
  await hangUp(daemon, /reloaded/);
  assert.equal((await nextFrame(daemon, subscriber)).id, 'edited');
});

test('set adds, narrows and removes destinations', async (t) => {
  const [first, second] = [await oscReceiver(t), await oscReceiver(t)];
  const daemon = await startDaemon(t, ['-c', settingsFile('').path, '--osc-out', first.to]);
  const subscriber = await daemon.subscribe();
  const set = async (key, value) => assert.equal((await daemon.command('set', { key, value })).ok, true);
  await set('output second.to', second.to);
  await set(`output ${first.to}.streams`, ['gravity', 'aim']);
  await nextFrame(daemon, subscriber);
  await until(() => first.at('/aim').length && second.at('/accelerometer').length);
  assert.equal(first.at('/accelerometer').length, 0);

  await set(`output ${first.to}.to`, 'none');
  await nextFrame(daemon, subscriber);
  await until(() => second.at('/aim').length === 2);
  assert.equal(first.at('/aim').length, 1);
  assert.equal((await daemon.status()).destinations.length, 1);
});

test('over OSC, set takes only a filter key and saves nothing', async (t) => {
  const pd = await oscReceiver(t);
  const daemon = await startDaemon(t, ['-c', settingsFile('').path, '--osc-out', pd.to]);
  const subscriber = await daemon.subscribe();
  async function set(key, type, value) {
    const seen = pd.at('/motiond/reply').length;
    await daemon.send(message('/motiond/set', `s${type}`, key, value));
    return (await until(() => pd.at('/motiond/reply')[seen])).values[1];
  }
  assert.equal(await set('ik.enabled', 'f', 0), 1);
  assert.equal(await set('intensity.window', 'f', 4), 1);
  assert.equal(await set('intensity.feedback', 'f', 0.999), 1);
  assert.equal('ik' in (await nextFrame(daemon, subscriber)), false);
  assert.equal(await set('output copy.to', 's', pd.to), 0);
  assert.doesNotMatch(await check(daemon.stateDir), /saved by set/);
});

test('nothing that was saved keeps the daemon from starting', async (t) => {
  const [file, stateDir] = [settingsFile(''), scratch()];
  writeFileSync(join(stateDir, 'settings.json'), '{"version": 1, "sett');
  let daemon = await startDaemon(t, ['-c', file.path], { stateDir });
  assert.match(daemon.log, /warning: .*settings\.json is damaged/);

  const busy = createSocket('udp4');
  await once(busy.bind(0, '127.0.0.1'), 'listening');
  t.after(() => busy.close());
  const { port } = busy.address();
  assert.match(JSON.stringify(await daemon.command('set', { key: 'input.osc', value: `127.0.0.1:${port}` })), /restart/);
  await daemon.stop();
  // The helper's own --osc-in would win over the saved port, so a shell drops it.
  daemon = await startDaemon(t, ['-c', file.path], { stateDir, prefix: ['sh', '-c', 'shift 2; exec "$0" "$@"'] });
  assert.match(daemon.log, new RegExp(`warning: .*${port}`));
});
