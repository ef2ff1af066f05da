// OSCQuery, read by the `oscquery` package's client and checked against the Vidvox proposal.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { DiscoveredService } from 'oscquery';
import WebSocket from 'ws';
import { cable, island, needsRoot } from './support/island.js';
import { oscReceiver, sleep, startDaemon, until } from './support/daemon.js';
import { bundle, message, parse, sample, sampleJson } from './support/osc.js';

async function start(t, args = [], options = {}) {
  const daemon = await startDaemon(t, ['--oscquery', '127.0.0.1:0', '--set', 'devices.timeout=600', ...args], options);
  const host = `127.0.0.1:${daemon.ports.oscquery}`;
  const get = (path, init) => fetch(`http://${host}${path}`, init);
  const json = async (path) => (await get(path)).json();

  /** A WebSocket client: `log` has all that came, in order, and `values` and `news` its two kinds. */
  async function connect() {
    const socket = new WebSocket(`ws://${host}`).on('error', () => {});
    t.after(() => socket.terminate());
    const [log, values, news] = [[], [], []];
    socket.on('message', (data, isBinary) => {
      const item = isBinary ? parse(data)[0] : Object.values(JSON.parse(data)).join(' ');
      (isBinary ? values : news).push(item);
      log.push(isBinary ? item.address : item);
    });
    await once(socket, 'open');
    /** Returns once the daemon has read the requests. */
    async function ask(COMMAND, ...paths) {
      for (const DATA of paths) socket.send(JSON.stringify({ COMMAND, DATA }));
      socket.ping();
      await once(socket, 'pong');
    }
    return { socket, log, values, news, ask };
  }
  const listed = (path) => until(async () => (await get(`${path}?FULL_PATH`)).ok, path);
  return { daemon, get, json, connect, listed };
}

/** The methods under a node, by address. Checks on the way that each node is where its FULL_PATH says. */
function methods(node, found = new Map()) {
  if (!node.CONTENTS) return found.set(node.FULL_PATH, node);
  assert.equal(node.ACCESS, 0);
  for (const [name, child] of Object.entries(node.CONTENTS)) {
    assert.equal(child.FULL_PATH, `${node.FULL_PATH.replace(/\/$/, '')}/${name}`);
    methods(child, found);
  }
  return found;
}

/** JSON.parse would hide a container that is written twice. */
function parseTree(text) {
  const paths = text.match(/"FULL_PATH":"[^"]*"/g);
  assert.equal(new Set(paths).size, paths.length);
  return methods(JSON.parse(text));
}

const goOffline = (id, source = 'comote') => message(`/${source}/v3/${id}/status`, 'ii', 0, 0);

test('the tree lists exactly the addresses that are sent, with their types and last values', async (t) => {
  const receiver = await oscReceiver(t);
  const { daemon, json } = await start(t, ['--osc-out', receiver.to, '--set', 'stroke.gate=always']);
  const sensor = await daemon.connect();
  for (let time = 1.7e12; time < 1.7e12 + 50; time += 10) {
    const frame = JSON.parse(sampleJson('Zoé 1', time, { magnetometer: [0, 20, -40], gyroscope: [1, 2, 3] }));
    const control = { buttonA: time % 20 ? 1 : 0, 'x/y': [0.5, time % 100], word: `"é" ${time}`, timestamp: time };
    sensor.send(JSON.stringify({ ...frame, control, battery: { level: (time % 100) / 100, timestamp: time } }));
  }
  await until(() => receiver.at('/ik/hand').length === 5);
  const sent = new Map(receiver.messages.filter(({ address }) => address.includes('/v3/')).map((one) => [one.address, one]));
  const tree = methods(await json('/comote'));
  assert.deepEqual([...tree.keys()].sort(), [...sent.keys()].sort());
  for (const [address, { types, values }] of sent) {
    const node = tree.get(address);
    assert.deepEqual([node.TYPE, node.ACCESS, node.RANGE.length, node.UNIT.length], [types, 1, types.length, types.length]);
    assert.ok(node.DESCRIPTION.length > 10);
    if (/stroke\/p/.test(address)) assert.equal(node.VALUE, undefined);
    else if (/stat(e|us)$/.test(address)) assert.equal(node.VALUE[0], values[0]);
    else
      for (const [i, value] of values.entries())
        assert.ok(value === node.VALUE[i] || Math.abs(value - node.VALUE[i]) < 1e-4, `${address}: ${node.VALUE} is not ${values}`);
  }
});

test("the oscquery package's client reads it", async (t) => {
  const { daemon, listed } = await start(t);
  await daemon.send(sample(0, 1234));
  await listed('/comote/v3/0');
  const service = new DiscoveredService('127.0.0.1', daemon.ports.oscquery);
  await service.update();
  const { name, oscIp, oscPort, oscTransport, extensions } = service.hostInfo;
  assert.deepEqual([name, oscIp, oscPort, oscTransport], ['motiond', '127.0.0.1', daemon.ports.osc, 'UDP']);
  for (const key of ['ACCESS', 'VALUE', 'RANGE', 'UNIT', 'DESCRIPTION', 'LISTEN', 'PATH_CHANGED']) assert.ok(extensions[key]);
  const found = service.flat().find((method) => method.full_path === '/comote/v3/0/accelerometer');
  assert.deepEqual(
    found.arguments.map(({ type, value, range }) => [type, value, range.max]),
    [['f', 0, 40], ['f', 0, 40], ['f', 9.81, 40], ['i', 1234, undefined], ['f', 100, undefined]],
  );
});

test('attribute queries and errors follow the proposal', async (t) => {
  const { daemon, get, json, listed } = await start(t);
  assert.deepEqual(Object.keys((await json('/')).CONTENTS), ['motiond']);
  await daemon.send(sample(0, 0));
  await listed('/comote/v3/0');
  const aim = '/comote/v3/0/aim';
  assert.deepEqual(await json(`${aim}?TYPE`), { TYPE: 'ffif' });
  assert.deepEqual(await json(`${aim}?UNIT&token=any`), { UNIT: ['angle.degree', 'angle.degree', 'time.ms', 'Hz'] });
  assert.deepEqual(await json(`${aim}?RANGE`), { RANGE: [{ MIN: -180, MAX: 180 }, { MIN: -90, MAX: 90 }, {}, {}] });
  assert.deepEqual(await json('/comote/v3/0/status?VALUE'), { VALUE: [1, 0] });
  for (const path of [`${aim}?CONTENTS`, '/comote?TYPE', '/comote/v3/0/stroke/point?VALUE']) assert.deepEqual(await json(path), {});
  assert.equal((await json('/nowhere?HOST_INFO')).NAME, 'motiond');

  const whole = await json('/');
  for (const path of ['/motiond', '/motiond/reset', '/comote', '/comote/v3', '/comote/v3/0', '/comote/v3/0/ik', aim]) {
    const node = path.split('/').slice(1).reduce((parent, name) => parent.CONTENTS[name], whole);
    assert.deepEqual(await json(path), node);
    assert.deepEqual(await json(`${path}/`), node);
    if (node.CONTENTS) assert.deepEqual(await json(`${path}?CONTENTS`), { CONTENTS: node.CONTENTS });
  }
  const statuses = {
    204: ['/comote?VALUE', '/motiond/recenter?VALUE'],
    400: ['/?NONSENSE', `${aim}?CLIPMODE`, `${aim}?VALUE&TYPE`],
    404: ['/com', '/comote/v2', '/comote/v2/0', '/comote/v3/1?TYPE', '/comote/v3/0/ai', `${aim}/x`, '/motiond/quit', '/%22'],
  };
  for (const [status, paths] of Object.entries(statuses))
    for (const path of paths) assert.equal((await get(path)).status, Number(status), path);
  assert.equal((await get('/', { headers: { origin: 'https://elsewhere.example' } })).status, 401);
});

test('every form of every listed command is taken, over UDP and the WebSocket', async (t) => {
  const receiver = await oscReceiver(t);
  const { daemon, json, connect, listed } = await start(t, ['--osc-out', receiver.to]);
  await daemon.send(sample(0, 0));
  await listed('/comote/v3/0');
  const client = await connect();
  const values = {
    recenter: ['0'], reset: ['0'], calibrate: ['none', 'down'], target: ['0', 'hand', 0.1, 0.2, 0.3, 0, 0, 0, 1],
    record: ['stop', 'take'], set: ['stroke.scale', 2], reload: [],
  };
  const commands = (await json('/motiond')).CONTENTS;
  assert.deepEqual(Object.keys(commands), Object.keys(values));
  for (const [name, node] of Object.entries(commands)) {
    assert.equal(node.ACCESS, 2);
    for (const { TYPE = '' } of [node, ...(node.OVERLOADS ?? [])]) {
      const typed = values[name].map((value, i) => (TYPE[i] === 's' ? String(value) : value));
      const packet = TYPE === 'N' ? Buffer.concat([message(node.FULL_PATH).subarray(0, -4), Buffer.from(',N\0\0')]) : message(node.FULL_PATH, TYPE, ...typed);
      for (const send of [() => daemon.send(packet), () => client.socket.send(packet)]) {
        const count = receiver.at('/motiond/reply').length;
        await send();
        const reply = await until(() => receiver.at('/motiond/reply')[count]);
        assert.ok(reply.values[1] === 1 || /no \[rig none\]|nothing is being recorded/.test(reply.values[2]), String(reply.values));
      }
    }
  }
});

test('a host that may only read is offered no commands, and can send none', { skip: needsRoot }, async (t) => {
  const [stage, desk] = [await island(t, 'stage'), await island(t, 'desk')];
  await cable(stage, desk, 'show', '10.1.0');
  const args = ['--oscquery', '10.1.0.1:0', '--set', 'access.read=10.1.0.2', '--set', 'http.announce=no'];
  const daemon = await startDaemon(t, args, stage.options);
  const script = `
    const [host, command] = process.argv.slice(1);
    const get = async (path) => (await fetch('http://' + host + path)).json();
    console.log(JSON.stringify([await get('/?CONTENTS'), (await get('/?HOST_INFO')).OSC_PORT]));
    const socket = new WebSocket('ws://' + host);
    socket.onopen = () => (socket.send(Buffer.from(command, 'hex')), socket.close());`;
  const command = message('/motiond/reload').toString('hex');
  const { stdout } = await desk.run(process.execPath, '-e', script, `10.1.0.1:${daemon.ports.oscquery}`, command);
  assert.deepEqual(JSON.parse(stdout), [{ CONTENTS: {} }, null]);
  await until(() => daemon.log.includes('add the host to access.control'));
  assert.doesNotMatch(daemon.log, /reloaded/);
});

test('LISTEN gives one exact address, once, until IGNORE', async (t) => {
  const { daemon, connect } = await start(t);
  const [first, second] = [await connect(), await connect()];
  const [aim, hand] = ['/comote/v3/0/aim', '/comote/v3/0/ik/hand'];
  await first.ask('LISTEN', aim, aim, '/comote/v3/0', '/comote/v3/0/ik', '/', '', 'aim', 7);
  await second.ask('LISTEN', aim, hand);
  await first.ask('IGNORE', hand, '/never');
  first.socket.send('{broken');
  await daemon.send(bundle(sample(0, 10), sample(1, 10)));
  await until(() => second.values.length === 2);
  await first.ask('IGNORE', aim);
  await daemon.send(sample(0, 20));
  await until(() => second.values.length === 4);
  second.socket.terminate();
  await first.ask('LISTEN', hand);
  await daemon.send(sample(0, 30));
  await until(() => first.values.length >= 2);
  const brief = ({ values }) => values.map((one) => [one.address, one.values.at(-2)]);
  assert.deepEqual(brief(first), [[aim, 10], [hand, 30]]);
  assert.deepEqual(brief(second), [[aim, 10], [hand, 10], [aim, 20], [hand, 20]]);
  assert.match(daemon.log, /an OSCQuery request is JSON/);
});

test('clients hear of devices and streams that come and go', async (t) => {
  const { daemon, get, connect, listed } = await start(t);
  await daemon.send(sample(0, 0));
  await listed('/comote/v3/0');
  const client = await connect();
  await client.ask('LISTEN', '/riot/v3/1/status');
  async function expect(action, ...log) {
    await action;
    await until(() => client.log.at(-1)?.startsWith('PATH_CHANGED'), log.at(-1));
    assert.deepEqual(client.log.splice(0), log);
  }
  await daemon.send(sample(0, 10));
  await sleep(200);
  assert.deepEqual(client.log, []);
  await expect(daemon.send(sample(1, 0)), 'PATH_ADDED /comote/v3/1', 'PATH_CHANGED /comote/v3');
  for (const value of [1, 0.5])
    await expect(daemon.send(message('/comote/v3/1/control/button1', 'fi', value, 20 / value)), 'PATH_CHANGED /comote/v3/1');
  await expect(daemon.send(sample(0, 20, { thermometer: [20] })), 'PATH_CHANGED /comote/v3/0');
  await expect(daemon.send(goOffline(1)), 'PATH_REMOVED /comote/v3/1', 'PATH_CHANGED /comote/v3');
  assert.equal((await get('/comote/v3/1')).status, 404);
  await expect(daemon.command('set', { key: 'ik.rig', value: 'chain' }), 'PATH_CHANGED /comote/v3/0');
  for (const time of [0, 10]) {
    const arrival = daemon.send(sample(1, time, {}, { source: 'riot' }));
    await expect(arrival, 'PATH_ADDED /riot', 'PATH_ADDED /riot/v3/1', '/riot/v3/1/status', 'PATH_CHANGED /');
    const parting = daemon.send(goOffline(1, 'riot'));
    await expect(parting, '/riot/v3/1/status', 'PATH_REMOVED /riot/v3/1', 'PATH_REMOVED /riot', 'PATH_CHANGED /');
  }
  const renaming = daemon.command('set', { key: 'device comote/0.name', value: 'left' });
  await expect(renaming, 'PATH_REMOVED /comote/v3/0', 'PATH_REMOVED /comote', 'PATH_CHANGED /');
  await expect(daemon.send(sample(0, 30)), 'PATH_ADDED /comote', 'PATH_ADDED /comote/v3/left', 'PATH_CHANGED /');
});

test('the tree of 4096 devices is whole, also while devices come and go', async (t) => {
  const { daemon, get } = await start(t, ['--filters', 'gravity']);
  const sourceOf = (id) => ['comote', 'motiond', 'riot', `own${id}`][id % 4];
  const sensor = await daemon.connect();
  const appear = (id) => sensor.send(sample(id, 0, {}, { source: sourceOf(id) }));
  for (let id = 0; id < 4096; id++) appear(id);
  await until(async () => (await daemon.status()).online === 4096);
  const streams = ['accelerometer', 'gyroscope', 'gravity', 'status'];
  const commandCount = 7;
  assert.equal(parseTree(await (await get('/')).text()).size, 4096 * streams.length + commandCount);

  const pieces = [];
  let leaving = 0;
  for await (const piece of (await get('/')).body) {
    pieces.push(piece);
    for (const last = Math.min(leaving + 30, 4096); leaving < last; leaving += 3) {
      sensor.send(goOffline(leaving, sourceOf(leaving)));
      appear(leaving + 5001);
    }
  }
  const tree = parseTree(String(Buffer.concat(pieces)));
  for (let id = 0; id < 4096; id++)
    if (id % 3) for (const stream of streams) assert.ok(tree.has(`/${sourceOf(id)}/v3/${id}/${stream}`));
});

test('a client that stalls loses old samples, but no event, and delays nobody', async (t) => {
  const { daemon, connect } = await start(t, ['--filters', 'none']);
  const [slow, quick] = [await connect(), await connect()];
  const [wave, button] = ['/comote/v3/0/control/wave', '/comote/v3/0/control/buttonA'];
  for (const client of [slow, quick]) await client.ask('LISTEN', wave, button);
  slow.socket.pause();
  const sensor = await daemon.connect();
  const COUNT = 3000;
  const only = (client, address) => client.values.filter((one) => one.address === address).map((one) => one.values.at(-1));
  for (let time = 0; time < COUNT; time++) {
    sensor.send(message(wave, `${'f'.repeat(1000)}i`, ...Array(1000).fill(time + 0.5), time));
    if (time % 10 === 0) sensor.send(message(button, 'ii', (time / 10) % 2, time));
    if (time % 50 === 49) await until(() => only(quick, wave).length === time + 1, 'the quick client');
  }
  slow.socket.resume();
  await until(() => only(slow, wave).at(-1) === COUNT - 1, 'the newest sample');
  assert.ok(only(slow, wave).length < COUNT);
  assert.equal(only(slow, button).length, COUNT / 10);
});

test('a client too slow even for the events is disconnected', async (t) => {
  const { daemon, connect } = await start(t, ['--filters', 'none']);
  const client = await connect();
  await client.ask('LISTEN', '/comote/v3/0/control/text');
  client.socket.pause();
  const sensor = await daemon.connect();
  for (let time = 0; time < 500; time++) sensor.send(message('/comote/v3/0/control/text', 'si', `${time}`.padEnd(30000), time));
  await until(() => daemon.log.includes('too slow to take even the events'));
});

test('clients and addresses are limited, and room that is freed is used again', async (t) => {
  const { daemon, connect } = await start(t);
  const clients = [];
  while (clients.length < 64) clients.push(await connect());
  const extra = await connect().catch(() => {});
  await until(() => daemon.log.includes('64 clients already') && (!extra || extra.socket.readyState === WebSocket.CLOSED));

  const [greedy, last] = [clients[0], clients[63]];
  await greedy.ask('LISTEN', ...Array.from({ length: 16384 }, (_, id) => `/comote/v3/${id}/aim`));
  assert.equal((await daemon.status()).rejected, 1);
  await last.ask('LISTEN', '/comote/v3/0/aim', '/comote/v3/0/gravity');
  assert.equal((await daemon.status()).rejected, 2);
  await daemon.send(sample(0, 0));
  await until(() => last.values.length);
  greedy.socket.close();
  await once(greedy.socket, 'close');
  await until(async () => {
    await last.ask('LISTEN', '/comote/v3/0/gravity');
    await daemon.send(sample(0, Math.round(performance.now())));
    return last.log.includes('/comote/v3/0/gravity');
  });
  await (await connect()).ask('LISTEN', '/comote/v3/0/aim');
});
