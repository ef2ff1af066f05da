// Each starter, fed by what `make demo` runs. Max and TouchDesigner cannot run here, so only their files are checked.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { launchBrowser, newPage, waitForInk } from './support/browser.js';
import { binary, oscReceiver, scratch, until } from './support/daemon.js';
import { freeUdpPort } from './support/pd.js';

/** Runs a program in a process group of its own, which ends with the test. `output` gathers all that it prints. */
function launch(t, program, args, env = {}) {
  const child = spawn(program, args, { detached: true, stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...env } });
  const running = { child, output: '', closed: once(child, 'close') };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (running.output += text));
  t.after(async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGTERM');
    await running.closed;
  });
  running.prints = (pattern) => until(() => running.output.match(pattern), '', 40000).catch(() => assert.fail(`no ${pattern} in:\n${running.output}`));
  return running;
}

/** A starter's text, moved off the default ports. */
function edited(file, replacements) {
  return Object.entries(replacements).reduce((text, [old, fresh]) => {
    assert.ok(text.includes(old), `${file} has no ${old}`);
    return text.replace(old, fresh);
  }, readFileSync(join('examples', file), 'utf8'));
}

function saved(name, text) {
  const file = join(scratch(), name);
  writeFileSync(file, text);
  return file;
}

/** Stands in for TouchDesigner's own names, and prints each expression that the script gives a parameter. */
const TOUCHDESIGNER = `
import runpy, sys
from unittest.mock import MagicMock
nodes = []
def create(kind, name):
    nodes.append(MagicMock(path=name, create=create))
    return nodes[-1]
kinds = dict.fromkeys('baseCOMP oscinCHOP circleTOP feedbackTOP levelTOP overTOP outTOP'.split())
runpy.run_path(sys.argv[1], {**kinds, 'op': lambda path: MagicMock(create=create)})
for expression in (getattr(node.par, name).expr for node in nodes for name in ('centerx', 'centery', 'radiusx')):
    if isinstance(expression, str):
        compile(expression, 'parameter', 'eval')
        print(expression)
`;

test('make demo', async (t) => {
  const receiver = await oscReceiver(t);
  const http = await freeUdpPort();
  const url = `http://localhost:${http}`;
  const ports = { DEMO_OSC_IN: `127.0.0.1:${await freeUdpPort()}`, DEMO_HTTP: `127.0.0.1:${http}`, DEMO_OSC_OUT: receiver.to };
  const demo = launch(t, 'examples/demo.sh', [binary, scratch()], ports);
  await demo.prints(`${url}/www/skeleton.html`);
  const status = async () => (await fetch(`${url}/api/status`)).json();
  await until(() => receiver.at('/rig/v3/dancer/ik/head').length);

  /** A free port, to which everything that the demo sends is passed until `part` ends. */
  async function tap(part) {
    const port = await freeUdpPort();
    const pass = (packet) => receiver.socket.send(packet, port, '127.0.0.1');
    receiver.socket.on('message', pass);
    part.after(() => receiver.socket.off('message', pass));
    return port;
  }
  const pd = (part, patch) => launch(part, 'pd', ['-nogui', '-nosound', '-nomidi', '-noprefs', '-nrt', '-stderr', '-path', 'examples/pd', patch]);

  await t.test('has dancers of several dialects, and every sensor of its rig', async () => {
    const { devices, rigs } = await until(() => status().then((now) => now.devices.length === 8 && now));
    assert.equal(new Set(devices.map((device) => device.dialect)).size, 3);
    for (const { device } of rigs[0].sensors) assert.ok(devices.some(({ source, id }) => `${source}/${id}` === device), device);
  });

  await t.test('Pd: the abstraction picks one device by a numeric id', async (part) => {
    const objects = [`netreceive -u -b ${await tap(part)}`, 'oscparse', 'motiond-device riot/0', 'route gravity', 'print gravity'];
    const lines = [...objects.map((text) => `obj 0 0 ${text}`), ...objects.slice(1).map((_, i) => `connect ${i} 0 ${i + 1} 0`)];
    const running = pd(part, saved('pick.pd', `#N canvas 0 0 400 400 10;\n${lines.map((line) => `#X ${line};\n`).join('')}`));
    await running.prints(/(gravity: .*\n){100}/);
    // Only riot/0 runs at 200 Hz.
    for (const [line, x, y, z, , frequency] of running.output.matchAll(/gravity: (\S+) (\S+) (\S+) (\S+) (\S+)\n/g))
      assert.ok(Math.abs(Math.hypot(x, y, z) - 9.81) < 0.1 && frequency > 130, line);
  });

  await t.test('Pd: the patch makes sound', async (part) => {
    const meter = '#N canvas 0 0 400 400 10;\n#X obj 0 0 inlet~;\n#X obj 9 0 inlet~;\n#X obj 0 0 env~ 8192;\n#X obj 0 0 print level;\n#X connect 0 0 2 0;\n#X connect 2 0 3 0;\n';
    const patch = saved('play.pd', edited('pd/play.pd', { '-b 9000': `-b ${await tap(part)}`, 'dac~': 'meter' }));
    writeFileSync(join(patch, '../meter.pd'), meter);
    const running = pd(part, patch);
    await running.prints(/level: [78]\d\b/); // dB, where 100 is full scale
    assert.doesNotMatch(running.output, /error|couldn't create|failed/);
  });

  await t.test('SuperCollider: the script makes sound', async (part) => {
    const [jackName, home] = [`motiond-${process.pid}`, scratch()];
    const env = { JACK_DEFAULT_SERVER: jackName, JACK_NO_START_SERVER: '1', JACK_NO_AUDIO_RESERVATION: '1', HOME: home, QT_QPA_PLATFORM: 'offscreen', QTWEBENGINE_DISABLE_SANDBOX: '1' };
    await launch(part, 'jackd', ['-n', jackName, '-r', '-d', 'dummy', '-p', '4096'], env).prints(/self-connect-mode/);
    const script = edited('supercollider/play.scd', {
      'port = 9000': `port = ${await tap(part)}`,
      's.waitForBoot {': `s.addr = NetAddr("127.0.0.1", ${await freeUdpPort()}); s.waitForBoot {`,
      's.sync;': 's.sync; { Amplitude.kr(In.ar(0)).poll(10, "level"); Silent.ar }.play(s, addAction: \\addToTail);',
    });
    const running = launch(part, 'sclang', ['-u', await freeUdpPort(), saved('play.scd', script)], env);
    await running.prints(/playing comote\/0[^]*level: 0\.(0[1-9]|[1-9])/);
    assert.doesNotMatch(running.output, /ERROR|FAILURE/);
  });

  await t.test('Max: built-in objects, sound cords, and addresses that are sent', () => {
    const { boxes, lines } = JSON.parse(readFileSync('examples/max/play.maxpat')).patcher;
    const byId = new Map(boxes.map(({ box }) => [box.id, box]));
    const objects = [...byId.values()].filter((box) => box.maxclass === 'newobj').map((box) => box.text.split(' '));
    for (const [name] of objects) assert.ok(['udpreceive', 'route', 'unpack', 'expr', 'mtof', 'cycle~', 'line~', '*~'].includes(name), name);
    const reached = new Set([[...byId.values()].find((box) => box.text === 'udpreceive 9000').id]);
    for (const { patchline: { source, destination } } of lines) {
      assert.ok(source[1] < byId.get(source[0]).numoutlets && destination[1] < byId.get(destination[0]).numinlets);
      if (reached.has(source[0])) reached.add(destination[0]);
    }
    assert.ok([...reached].some((id) => byId.get(id).maxclass === 'ezdac~'));
    for (const address of objects.find(([name]) => name === 'route').slice(1)) assert.ok(receiver.at(address).length, address);
  });

  await t.test('TouchDesigner: the script gets the channels that its expressions read', async (part) => {
    const chop = await oscReceiver(part);
    const script = edited('touchdesigner/build_network.py', { 'http://localhost:8901': url, 'PORT = 9001': `PORT = ${chop.port}` });
    const { stdout } = await promisify(execFile)('python3', ['-c', TOUCHDESIGNER, saved('build_network.py', script)], { env: { PATH: process.env.PATH } });
    const channels = [...stdout.matchAll(/\['(.*?)'\]/g)].map(([, name]) => `/${name}`);
    assert.equal(channels.length, 3);
    await until(() => channels.every((address) => chop.at(address).at(-1)?.types === 'f'));
  });

  await t.test('the browser sketches draw', async (part) => {
    const browser = await launchBrowser();
    const page = await newPage(part, browser, { viewport: { width: 640, height: 400 } });
    part.after(() => browser.close());
    for (const sketch of ['strokes', 'skeleton']) {
      await page.goto(`${url}/www/${sketch}.html`);
      await waitForInk(page.locator('canvas'), 300);
    }
  });

  await t.test('Ctrl-C ends all of it', async () => {
    demo.child.kill('SIGINT');
    assert.deepEqual(await demo.closed, [0, null]);
    assert.throws(() => process.kill(-demo.child.pid, 0), { code: 'ESRCH' });
  });
});
