// A healthy device that keeps sending while a test does harm, and must lose nothing.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { oscReceiver, sanitized, startDaemon, until } from './daemon.js';
import { sample, sampleJson } from './osc.js';

const ID = 'witness';
const PERIOD_MS = 20;

/**
 * Starts a daemon as startDaemon does, with a witness. `witness.sync()` waits until the daemon has taken every datagram
 * sent so far, and `witness.check()` fails unless each of its samples has come once and in order, over OSC and to a
 * subscriber.
 */
export async function startWitnessed(t, args = [], options = {}) {
  const receiver = await oscReceiver(t);
  const output = ['--set', `output witness.to=${receiver.to}`, '--set', `output witness.devices=${ID}`];
  const daemon = await startDaemon(t, [...output, ...args], options);
  const subscriber = await daemon.subscribe(`?devices=${ID}`);
  const [socket, sent] = [createSocket('udp4'), []];
  const send = () => {
    sent.push(Math.max(Math.round(performance.now()), (sent.at(-1) ?? 0) + 1));
    socket.send(sample(ID, sent.at(-1), {}, { frequency: 1000 / PERIOD_MS }), daemon.ports.osc, '127.0.0.1');
    return sent.at(-1);
  };
  const timer = setInterval(send, PERIOD_MS);
  t.after(() => (clearInterval(timer), socket.close()));
  const overOsc = () => receiver.at(`/${ID}/accelerometer`).map(({ values }) => values[3]);
  const subscribed = () => subscriber.with('accelerometer').map(({ timestamp }) => timestamp);

  const witness = {
    receiver,
    subscriber,
    async sync() {
      const [timestamp, signal] = [send(), AbortSignal.timeout(20000)];
      while (!(subscriber.frames.at(-1)?.timestamp >= timestamp))
        await once(subscriber.socket, 'message', { signal }).catch(() => assert.fail(`the witness is not heard:\n${daemon.log}`));
    },
    async check() {
      clearInterval(timer);
      await witness.sync();
      await until(() => overOsc().at(-1) === sent.at(-1) && subscribed().at(-1) === sent.at(-1), "the witness's last sample");
      assert.deepEqual(overOsc(), sent);
      assert.deepEqual(subscribed(), sent);
    },
  };
  await witness.sync();
  return { daemon, witness };
}

/** A sample as JSON text, with controls. */
export const withControls = (id, timestamp, control) => JSON.stringify({ ...JSON.parse(sampleJson(id, timestamp)), control });

/** A prefix that caps the daemon's memory and processor time. The sanitizers need terabytes of address space. */
export const capped = sanitized ? [] : ['prlimit', `--data=${300 << 20}`, '--cpu=20'];

/** What the daemon's process uses, as the kernel counts it. */
export function usage({ child: { pid } }) {
  const megabytes = (key) => readFileSync(`/proc/${pid}/status`, 'utf8').match(`${key}:\\s*(\\d+)`)[1] / 1024;
  const [userTicks, systemTicks] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13).map(Number);
  return {
    memoryMb: megabytes('VmRSS'),
    peakMb: megabytes('VmHWM'),
    cpuMs: 10 * (userTicks + systemTicks),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
  };
}

/** How many inputs the daemon has refused for this cause. */
export async function refused(daemon, cause) {
  return (await daemon.status()).rejections.find((entry) => entry.cause === cause)?.count ?? 0;
}
