// The systemd units, and what the daemon tells systemd. The test's own socket stands in for systemd.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { before, test } from 'node:test';
import { binary, oscReceiver, sanitized, scratch, sleep, startDaemon, until } from './support/daemon.js';
import { sample, sampleJson } from './support/osc.js';
import { tracer } from './support/trace.js';

const UNITS = ['systemd/motiond.service', 'systemd/user/motiond.service'];
const QUIET = ['--set', 'http.announce=no'];
const listener = join(scratch(), 'notify_socket');

const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' });
const directive = (unit, name) => [...readFileSync(unit, 'utf8').matchAll(RegExp(`^${name}=(.*)`, 'gm'))].map(([, value]) => value);

before(() => output(process.env.CC ?? 'gcc', '-std=c23', 'tests/e2e/fixtures/notify_socket.c', '-o', listener));

/** Starts a program that ends with the test, and gives its lines once it has printed the first. */
async function linesOf(t, program, ...args) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  t.after(() => child.kill());
  const lines = [];
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  await until(() => lines.length, `${program} to start`);
  return lines;
}

test('the system unit is confined', () => {
  const report = output('systemd-analyze', 'security', '--offline=true', UNITS[0]);
  assert.ok(Number(report.match(/exposure level for \S+ ([\d.]+)/)[1]) <= 1.5, report);
});

test('systemd understands every line of both units', () => {
  for (const unit of UNITS) {
    const copy = join(scratch(), 'motiond.service');
    writeFileSync(copy, readFileSync(unit, 'utf8').replaceAll('/usr/bin/motiond', binary));
    const { status, stderr } = spawnSync('systemd-analyze', ['verify', '--man=no', copy], { encoding: 'utf8' });
    assert.deepEqual([status, stderr.split('\n').filter((line) => line.includes('motiond'))], [0, []]);
  }
});

test("status looks where the system unit keeps the daemon's files", () => {
  const header = readFileSync('config/config.h', 'utf8');
  assert.ok(header.includes(`MD_SERVICE_FILE "${directive(UNITS[0], 'ExecStart')[0].split(' -c ')[1]}"`));
  assert.ok(header.includes(`MD_SERVICE_STATE_DIR "/var/lib/${directive(UNITS[0], 'StateDirectory')}"`));
});

for (const kind of ['path', 'abstract name']) {
  test(`readiness, reloads and stopping are notified to a socket's ${kind}`, async (t) => {
    const address = `${kind === 'path' ? '' : '@'}${join(scratch(), 'notify')}`;
    const heard = await linesOf(t, listener, address);
    const file = join(scratch(), 'motiond.conf');
    writeFileSync(file, '');
    const env = { NOTIFY_SOCKET: address, WATCHDOG_USEC: '30000', WATCHDOG_PID: String(process.pid) };
    const daemon = await startDaemon(t, [...QUIET, '-c', file], { env });
    await until(() => heard.length === 2);
    for (const text of ['[stroke]\ngate = always', 'nonsense']) {
      const seen = heard.length;
      writeFileSync(file, text);
      daemon.child.kill('SIGHUP');
      await until(() => heard.length === seen + 2);
    }
    await sleep(50); // the watchdog is another process's, and must stay silent
    await daemon.stop();
    await until(() => heard.length >= 7);
    const reload = ['RELOADING=1 MONOTONIC_USEC=N', 'READY=1'];
    assert.deepEqual(heard.map((line) => line.replace(/\d\d+/, 'N')), ['bound', 'READY=1', ...reload, ...reload, 'STOPPING=1']);
  });
}

test("the units' own commands write the first settings, and reload only good ones", async (t) => {
  const folder = scratch();
  const file = join(folder, 'motiond.conf');
  function exec(unit, name, pid) {
    const line = directive(unit, name)[0].replaceAll('/usr/bin/motiond', binary).replaceAll(/%E|\/etc(?=\/motiond)/g, folder);
    return spawnSync('sh', ['-c', line], { env: { ...process.env, MAINPID: pid, STATE_DIRECTORY: folder } }).status;
  }
  assert.equal(exec(UNITS[1], 'ExecStartPre'), 0);
  assert.equal(readFileSync(file, 'utf8'), readFileSync('config/motiond.conf', 'utf8'));
  const daemon = await startDaemon(t, [...QUIET, '-c', file]);
  for (const [round, unit] of UNITS.entries()) {
    writeFileSync(file, 'nonsense');
    assert.equal(exec(UNITS[1], 'ExecStartPre'), 0);
    assert.equal(exec(unit, 'ExecReload', daemon.child.pid), 2);
    writeFileSync(file, '');
    assert.equal(exec(unit, 'ExecReload', daemon.child.pid), 0);
    await until(() => daemon.log.match(/reloaded/g)?.length === round + 1);
  }
  assert.doesNotMatch(daemon.log, /old settings/);
});

test('the watchdog is fed, even with no descriptor left', async (t) => {
  const address = join(scratch(), 'notify');
  const heard = await linesOf(t, listener, address);
  const daemon = await startDaemon(t, QUIET, { env: { NOTIFY_SOCKET: address, WATCHDOG_USEC: '60000' } });
  const feeds = () => heard.filter((line) => line === 'WATCHDOG=1').length;
  await until(() => feeds() >= 3);
  output('prlimit', `--pid=${daemon.child.pid}`, '--nofile=0:');
  const fed = feeds();
  await until(() => feeds() >= fed + 15);
  output('prlimit', `--pid=${daemon.child.pid}`, '--nofile=1024:');
});

test('a notification socket that is full or missing delays nothing', async (t) => {
  const full = join(scratch(), 'notify');
  await linesOf(t, listener, full, 'deaf');
  for (const address of [full, `${full}.missing`]) {
    const daemon = await startDaemon(t, QUIET, { env: { NOTIFY_SOCKET: address, WATCHDOG_USEC: '1000' } });
    await sleep(700); // longer than the kernel's queue lasts
    assert.deepEqual((await daemon.status()).devices, []);
  }
});

test('lines for the journal carry their priority', async (t) => {
  const [path, stateDir] = [join(scratch(), 'journal'), scratch()];
  const journal = openSync(path, 'w');
  t.after(() => closeSync(journal));
  const { dev, ino } = fstatSync(journal, { bigint: true });
  writeFileSync(join(stateDir, 'settings.json'), 'damaged');
  const args = ['--osc-in', '127.0.0.1:0', '--http', 'none', '--osc-out', 'none', '--state-dir', stateDir, ...QUIET];
  const options = { stdio: ['ignore', 'ignore', journal], env: { ...process.env, JOURNAL_STREAM: `${dev}:${ino}` } };
  const child = spawn(binary, args, options);
  t.after(() => child.kill());
  await until(() => /^<6>ready$/m.test(readFileSync(path, 'utf8')));
  assert.match(readFileSync(path, 'utf8'), /^<4>ignoring/m);
  child.kill();
  await once(child, 'exit');
});

/** The system calls that a unit's SystemCallFilter lines leave. */
function allowedCalls(unit) {
  const groups = new Map(
    output('systemd-analyze', 'syscall-filter').split('\n\n').map((block) => {
      const [name, ...members] = block.split('\n').map((line) => line.trim()).filter((line) => line && line[0] !== '#');
      return [name, members];
    }),
  );
  const expand = (name) => (name[0] === '@' ? groups.get(name).flatMap(expand) : [name]);
  return directive(unit, 'SystemCallFilter').reduce((allowed, line) => {
    const named = new Set(line.replace('~', '').split(' ').flatMap(expand));
    return line[0] === '~' ? allowed.difference(named) : allowed.union(named);
  }, new Set());
}

test('what the daemon really does fits the units', { skip: sanitized && 'the sanitizers make calls of their own' }, async (t) => {
  const [folder, pd] = [scratch(), await oscReceiver(t)];
  const [notify, { prefix, finish }] = [join(folder, 'notify'), tracer()];
  await linesOf(t, listener, notify);
  const [bus] = await linesOf(t, 'dbus-daemon', '--session', '--print-address', `--address=unix:path=${folder}/bus`);
  writeFileSync(join(folder, 'index.html'), 'sketch');
  const args = ['--https', '127.0.0.1:0', '--oscquery', '127.0.0.1:0', '--www', folder];
  const daemon = await startDaemon(t, [...args, '--osc-out', pd.to, '--osc-out', `localhost:${pd.port}`], {
    prefix,
    env: { NOTIFY_SOCKET: notify, WATCHDOG_USEC: '300000', DBUS_SYSTEM_BUS_ADDRESS: bus },
  });
  const [subscriber, sensor] = [await daemon.subscribe(), await daemon.connect()];
  assert.equal((await daemon.command('record', { action: 'start', name: 'take' })).ok, true);
  await daemon.send(sample('0', 10));
  sensor.send(sampleJson('1', 10));
  await until(() => subscriber.with('ik').length === 2 && pd.at('/gravity').length >= 2);
  for (const [name, request] of [['record', { action: 'stop' }], ['set', { key: 'stroke.gate', value: 'always' }], ['reload']])
    assert.equal((await daemon.command(name, request)).ok, true, name);
  for (const url of [daemon.url, `${daemon.url}/metrics`, `${daemon.url}/www/`]) assert.equal((await fetch(url)).status, 200, url);
  await fetch(`http://127.0.0.1:${daemon.ports.oscquery}`);
  const [secure] = await once(get(`https://127.0.0.1:${daemon.ports.https}/phone`, { rejectUnauthorized: false }), 'response');
  assert.equal(secure.resume().statusCode, 200);
  await until(() => pd.at('/motiond/heartbeat').length);
  const trace = await finish(daemon);

  const found = (pattern) => new Set([...trace.matchAll(pattern)].map(([, part]) => part));
  const [calls, families] = [found(/^\d+ +(\w+)\(/gm), found(/ socket(?:pair)?\((\w+)/g)];
  assert.ok(calls.has('fsync') && families.has('AF_NETLINK') && families.has('AF_UNIX'), 'the trace is of real work');
  for (const unit of UNITS) {
    assert.deepEqual([...calls.difference(allowedCalls(unit))], [], unit);
    assert.deepEqual([...families.difference(new Set(directive(unit, 'RestrictAddressFamilies')[0].split(' ')))], [], unit);
  }
  assert.doesNotMatch(trace, /PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC/, 'MemoryDenyWriteExecute');
  const written = [...found(/open(?:at)?\((?:\w+, )?"(\/[^"]*)", O_(?:WRONLY|RDWR)/g)];
  assert.deepEqual(written.filter((path) => !path.startsWith(daemon.stateDir) && path !== '/dev/null'), [], 'ProtectSystem');
});
