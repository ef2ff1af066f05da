// 200 devices send throughout, while others come and go in rounds. Memory and descriptors are read after each round.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import WebSocket from 'ws';
import { binary, scratch, sleep, startDaemon, until } from '../e2e/support/daemon.js';
import { usage, withControls } from '../e2e/support/witness.js';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30);
const RESIDENTS = 200;
const RATE_HZ = 50;
const GUESTS = 20; // of each kind, in each round
const VISIT_S = 8;
// Offline devices are kept up to this limit. The first rounds fill it, and from then on each guest evicts one.
const DEVICE_LIMIT = 300;
const WARM_UP_ROUNDS = 4;
const MOST_GROWTH = 0.05;

function simulate(to, options) {
  const all = { to, dialect: 'mixed', rate: RATE_HZ, loss: 0.05, jitter: 10, ...options };
  return spawn(binary, ['simulate', ...Object.entries(all).flatMap(([name, value]) => [`--${name}`, value])], { stdio: 'inherit' });
}

async function udpSocket(host, onMessage) {
  const socket = createSocket('udp4', onMessage);
  await once(socket.bind(0, host), 'listening');
  return socket;
}

async function webSocket(daemon, path) {
  const socket = new WebSocket(`ws://127.0.0.1:${daemon.ports.http}${path}`).on('error', () => {});
  await once(socket, 'open');
  return socket;
}

/** Sensors on a new host, with ids that the residents already have. One packet in a hundred is cut short. */
async function rivalsVisit(daemon, round) {
  let count = 0;
  const relay = await udpSocket(`127.1.${round >> 8}.${round & 255}`, (packet) =>
    relay.send(++count % 100 ? packet : packet.subarray(0, count % packet.length), daemon.ports.osc, '127.0.0.1'),
  );
  const { address, port } = relay.address();
  await once(simulate(`udp://${address}:${port}`, { devices: GUESTS, seconds: VISIT_S, seed: round }), 'close');
  relay.close();
}

/** Phones with new ids, which vanish with a button held. */
async function phonesVisit(daemon, round) {
  const ids = Array.from({ length: GUESTS }, (_, i) => `guest${round}.${i}`);
  const phones = await Promise.all(ids.map(() => webSocket(daemon, '/')));
  for (let ms = 0; ms < VISIT_S * 1000; ms += 100, await sleep(100)) {
    phones.forEach((phone, i) => phone.send(withControls(ids[i], ms, { buttonA: (ms / 100) % 2 })));
  }
  phones.forEach((phone) => phone.terminate());
}

/** Subscribers of each sort. The first never reads. */
async function subscribersVisit(daemon, round) {
  const queries = ['', '?rate=2', `?devices=${round % RESIDENTS}`, '?format=osc&streams=gravity,status&rate=5'];
  const subscribers = await Promise.all(queries.map((query) => webSocket(daemon, `/stream${query}`)));
  subscribers[0].pause();
  await sleep(VISIT_S * 1000);
  subscribers.forEach((subscriber, i) => (i % 2 ? subscriber.close() : subscriber.terminate()));
}

function writeSettings(file, round, sinkPort) {
  const extra = round % 2 ? `[output extra]\nto = 127.0.0.1:${sinkPort}\nshape = split\ndevices = 1, 2\ndelay = 30` : '';
  const rig = round % 3 ? '[rig duo]\nmodel = upperbody' : '';
  writeFileSync(file, `[limits]\ndevices = ${DEVICE_LIMIT}\n[device comote/0]\nname = soloist${round % 5}\n${extra}\n${rig}\n`);
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

test(`memory and descriptors stay flat for ${MINUTES} minutes`, async (t) => {
  let datagrams = 0;
  const sink = await udpSocket('127.0.0.1', () => datagrams++);
  t.after(() => sink.close());
  const [file, sinkPort] = [join(scratch(), 'soak.conf'), sink.address().port];
  writeSettings(file, 0, sinkPort);
  const daemon = await startDaemon(t, ['-c', file, '--set', `output main.to=127.0.0.1:${sinkPort}`, '--set', 'output main.rate=10']);
  const residents = simulate(`udp://127.0.0.1:${daemon.ports.osc}`, { devices: RESIDENTS });
  t.after(() => residents.kill());

  const readings = [];
  console.log('minute  memory MB  peak MB  descriptors  devices  refused');
  for (let round = 1; performance.now() < MINUTES * 60000; round++) {
    const [visits, datagramsBefore] = [[rivalsVisit, phonesVisit, subscribersVisit].map((visit) => visit(daemon, round)), datagrams];
    await sleep(VISIT_S * 500);
    writeSettings(file, round, sinkPort);
    const reply = await daemon.command('reload');
    assert.ok(reply.ok, reply.error);
    await (await fetch(`${daemon.url}/metrics`)).text();
    await Promise.all(visits);
    writeSettings(file, 0, sinkPort);
    daemon.child.kill('SIGHUP');
    await sleep(2000);
    const status = await until(async () => {
      const now = await daemon.status();
      return now.online === RESIDENTS && !now.subscribers && now;
    }, 'the residents alone to be online', 60000);
    assert.ok(datagrams > datagramsBefore, 'the destination has gone silent');
    await sleep(100);
    const reading = usage(daemon);
    if (round > WARM_UP_ROUNDS) readings.push(reading);
    const columns = [(performance.now() / 60000).toFixed(1), reading.memoryMb.toFixed(1), reading.peakMb.toFixed(1), reading.descriptors, status.devices.length, status.rejected];
    console.log(columns.map((value, i) => String(value).padStart([6, 11, 9, 13, 9, 9][i])).join(''));
  }

  const { devices, kernelDrops } = await daemon.status();
  const samples = devices.filter(({ online }) => online).reduce((sum, device) => sum + device.samples, 0);
  console.log(`${samples} samples from the residents, ${kernelDrops} dropped by the kernel, ${datagrams} datagrams out`);
  const quarter = readings.length >> 2;
  assert.ok(quarter, 'too short to judge: give it two minutes or more');
  const [early, late] = [readings.slice(0, quarter), readings.slice(-quarter)].map((part) => ({
    memoryMb: median(part.map(({ memoryMb }) => memoryMb)),
    descriptors: median(part.map(({ descriptors }) => descriptors)),
  }));
  console.log(`medians of the first and last quarter: ${early.memoryMb.toFixed(1)} and ${late.memoryMb.toFixed(1)} MB, ${early.descriptors} and ${late.descriptors} descriptors`);
  assert.ok(late.memoryMb <= early.memoryMb * (1 + MOST_GROWTH), 'memory has grown');
  assert.ok(late.descriptors <= early.descriptors, 'descriptors have been left open');
});
