// Zeroconf, on machines of the test's own, each with its own D-Bus and Avahi.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { cable, island, needsRoot as skip } from './support/island.js';
import { binary, scratch, sleep, startDaemon, until } from './support/daemon.js';
import { tracer } from './support/trace.js';

const folder = scratch();
writeFileSync(`${folder}/bus.conf`, `<busconfig>
  <listen>unix:path=/run/bus</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`);
writeFileSync(`${folder}/avahi.conf`, '[server]\nuse-ipv6=no\n[publish]\npublish-workstation=no\npublish-aaaa-on-ipv4=no\n');

const EVERYWHERE = ['--osc-in', '0.0.0.0:0', '--http', '0.0.0.0:0', '--oscquery', '0.0.0.0:0'];
const TYPES = { osc: '_osc._udp', http: '_http._tcp', oscquery: '_oscjson._tcp' };
const PATIENCE_MS = 40000;

async function startBus(machine) {
  const bus = machine.start('dbus-daemon', `--config-file=${folder}/bus.conf`, '--print-address');
  await until(() => bus.log.includes('unix:'), 'D-Bus');
  return bus;
}

async function startAvahi(machine) {
  const avahi = machine.start('avahi-daemon', '--no-drop-root', '--no-chroot', '--no-rlimits', '-f', `${folder}/avahi.conf`);
  await until(() => avahi.log.includes('Server startup complete'), 'Avahi');
  return avahi;
}

/** The stage, where motiond runs, and a desk that watches the network between them. */
async function venue(t) {
  const [stage, desk] = [await island(t, 'stage'), await island(t, 'desk')];
  await cable(stage, desk, 'show', '10.1.0');
  await startBus(desk);
  await startAvahi(desk);
  const browser = desk.start('avahi-browse', '--all', '--resolve', '--parsable', '--no-db-lookup');
  /** What the desk sees now, as "INTERFACE NAME TYPE ADDRESS:PORT". */
  function seen() {
    const services = new Map();
    for (const line of browser.log.split('\n').slice(0, -1)) {
      const [change, link, , escaped, type, , , address, port] = line.split(';');
      const name = escaped?.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(code));
      if (change === '=' && link !== 'lo') services.set(`${link} ${name} ${type}`, `${address}:${port}`);
      if (change === '-') services.delete(`${link} ${name} ${type}`);
    }
    return [...services].map((parts) => parts.join(' ')).sort();
  }
  async function expect(...lists) {
    const wanted = lists.flat().sort();
    await until(() => String(seen()) === String(wanted), '', PATIENCE_MS).catch(() => assert.deepEqual(seen(), wanted));
  }
  return { stage, desk, expect };
}

const servicesOf = (daemon, name = 'motiond on stage', kinds = Object.keys(TYPES)) =>
  kinds.map((kind) => `show ${name} ${TYPES[kind]} 10.1.0.1:${daemon.ports[kind]}`);

async function stop(child) {
  child.kill();
  await once(child, 'exit');
}

test('the ports are announced when Avahi starts late, after it restarts, and until the exit', { skip }, async (t) => {
  const { stage, expect } = await venue(t);
  const daemon = await startDaemon(t, EVERYWHERE, stage.options);
  const bus = await startBus(stage);
  let avahi = await startAvahi(stage);
  await expect(servicesOf(daemon));

  await stop(avahi);
  await expect([]);
  avahi = await startAvahi(stage);
  await expect(servicesOf(daemon));

  await stop(avahi);
  await stop(bus);
  await expect([]);
  await startBus(stage);
  await startAvahi(stage);
  await expect(servicesOf(daemon));

  await daemon.stop();
  await expect([]);
});

test('a name that is taken, on this machine or another, gets a number', { skip }, async (t) => {
  const { stage, desk, expect } = await venue(t);
  await startBus(stage);
  await startAvahi(stage);
  const rival = desk.start('avahi-publish', '--service', 'motiond on stage', '_osc._udp', '1234');
  await until(() => rival.log.includes('Established'), 'the rival');
  const first = await startDaemon(t, EVERYWHERE, stage.options);
  await until(() => first.log.includes('announced as "motiond on stage #2"'), 'the second name', PATIENCE_MS);
  const second = await startDaemon(t, EVERYWHERE, stage.options);
  await expect(
    'show motiond on stage _osc._udp 10.1.0.2:1234',
    servicesOf(first, 'motiond on stage #2'),
    servicesOf(second, 'motiond on stage #3'),
  );
});

test('a port is announced only where it can be reached, and follows the setting', { skip }, async (t) => {
  const { stage, desk, expect } = await venue(t);
  await cable(stage, desk, 'office', '10.2.0');
  await startBus(stage);
  await startAvahi(stage);
  const file = `${scratch()}/motiond.conf`;
  writeFileSync(file, '');
  const args = ['-c', file, '--osc-in', '127.0.0.1:0', '--http', '127.0.0.1:0', '--oscquery', '10.1.0.1:0'];
  const daemon = await startDaemon(t, args, stage.options);
  const announced = servicesOf(daemon, undefined, ['oscquery']);
  await expect(announced);
  for (const [value, services] of [['no', []], ['yes', announced]]) {
    writeFileSync(file, `[http]\nannounce = ${value}\n`);
    daemon.child.kill('SIGHUP');
    await expect(services);
  }
});

test('D-Bus is not even connected to for loopback ports, or with announce = no', { skip }, async (t) => {
  const stage = await island(t, 'stage');
  async function connects(args) {
    const { prefix, env, finish } = tracer('trace=connect');
    const daemon = await startDaemon(t, args, { prefix: [...stage.options.prefix, ...prefix], env: { ...stage.options.env, ...env } });
    await sleep(1500);
    return (await finish(daemon)).includes('/run/bus');
  }
  const cases = [EVERYWHERE, ['--oscquery', '127.0.0.2:0', '--osc-in', 'localhost:0'], [...EVERYWHERE, '--set', 'http.announce=no']];
  assert.deepEqual(await Promise.all(cases.map(connects)), [true, false, false]);
});

test('an Avahi that hangs holds up neither the daemon nor its exit', { skip }, async (t) => {
  const stage = await island(t, 'stage');
  await startBus(stage);
  (await startAvahi(stage)).kill('SIGSTOP');
  const daemon = await startDaemon(t, EVERYWHERE, stage.options);
  await sleep(500);
  const { stdout } = await stage.run(binary, 'status', '--http', daemon.ports.http, '--state-dir', daemon.stateDir);
  assert.match(stdout, /Devices online: 0/);
  daemon.child.kill();
  await until(() => daemon.child.exitCode !== null, 'the exit');
  assert.doesNotMatch(daemon.log, /announced/);
});
