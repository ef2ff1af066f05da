import assert from 'node:assert/strict';
import { test } from 'node:test';
import { oscReceiver, run, startDaemon, until } from './support/daemon.js';
import { message, sample, sampleJson } from './support/osc.js';
import { freeUdpPort } from './support/pd.js';

/** The samples of Prometheus text, by name with labels. Throws at a line that breaks the format. */
async function readMetrics(daemon) {
  const text = await (await fetch(`${daemon.url}/metrics`)).text();
  const metrics = new Map();
  let family;
  for (const line of text.trimEnd().split('\n')) {
    family = line.match(/^# TYPE (\w+) (counter|gauge)$/)?.[1] ?? family;
    if (/^# (HELP|TYPE) /.test(line)) continue;
    const [, key, name, value] = line.match(/^((\w+)(?:\{(?:\w+="(?:[^"\\\r]|\\["\\n])*",?)*\})?) (\S+)$/) ?? assert.fail(line);
    assert.ok(name === family && !metrics.has(key) && Number.isFinite(Number(value)), line);
    metrics.set(key, Number(value));
  }
  return metrics;
}

test('status and metrics count what was lost, repeated and reordered', async (t) => {
  const daemon = await startDaemon(t, ['--set', 'devices.timeout=30']);
  const [subscriber, sensor] = [await daemon.subscribe(), await daemon.connect()];
  const order = [...Array(1000).keys()].filter((i) => i % 20 !== 13).flatMap((i) => (i % 100 === 50 ? [i, i] : [i]));
  [order[500], order[501]] = [order[501], order[500]];
  for (const i of order) sensor.send(sample('a', 5 * i, { magnetometer: [0, 20, -40] }, { frequency: 200 }));
  sensor.send(message('/comote/v3/a/battery', 'fiif', 0.25, 0, 5000, 1));
  await until(() => subscriber.with('battery').length);

  const [device] = (await daemon.status()).devices;
  assert.partialDeepStrictEqual(device, {
    ...{ source: 'comote', id: 'a', online: true, dialect: 'comote-v3', address: '127.0.0.1' },
    ...{ samples: 950, lost: 50, duplicates: 10, late: 1, battery: 0.25, magnetometer: 'trusted' },
  });
  assert.ok(Math.abs(device.rate - 200) < 1 && Math.abs(device.loss - 0.05) < 0.01, JSON.stringify(device));
  const metrics = await readMetrics(daemon);
  const expected = { lost_total: 50, duplicates_total: 10, battery_ratio: 0.25, magnetometer_trusted: 1, online: 1 };
  for (const [name, value] of Object.entries(expected)) {
    assert.equal(metrics.get(`motiond_device_${name}{source="comote",id="a"}`), value, name);
  }
});

test('jitter and the longest gap show a network that delays packets', async (t) => {
  const daemon = await startDaemon(t, ['--set', 'devices.timeout=30']);
  await run(`simulate --to udp://127.0.0.1:${daemon.ports.osc} --seconds 3 --jitter 60`.split(' '));
  const { devices, delay, kernelDrops } = await daemon.status();
  assert.ok(devices[0].jitter > 5 && devices[0].longestGap > 20, JSON.stringify(devices[0]));
  assert.ok(delay.mean > 0 && delay.max >= delay.mean && kernelDrops === 0);
});

test('datagrams that the kernel drops are counted', async (t) => {
  const daemon = await startDaemon(t);
  const large = message('/x/v3/a/control/text', 's', 'x'.repeat(60000));
  daemon.child.kill('SIGSTOP');
  for (let i = 0; i < 400; i++) await daemon.send(large);
  daemon.child.kill('SIGCONT');
  const { kernelDrops } = await daemon.status();
  assert.ok(kernelDrops > 100 && kernelDrops < 400, String(kernelDrops));
  assert.equal((await readMetrics(daemon)).get('motiond_kernel_drops_total'), kernelDrops);
});

test('a destination where nothing listens is shown as such, until something does', async (t) => {
  const port = await freeUdpPort();
  const daemon = await startDaemon(t, ['--osc-out', `127.0.0.1:${port}`]);
  const state = async () => (await daemon.status()).destinations[0].state;
  await until(async () => (await state()) === 'refused');
  const receiver = await oscReceiver(t, { port });
  await daemon.send(sample('a', 0));
  await until(async () => receiver.at('/a/gravity').length && (await state()) === 'ok');
});

test("a device's name stays text in metrics, the log and addresses", async (t) => {
  const receiver = await oscReceiver(t);
  const daemon = await startDaemon(t, ['--osc-out', receiver.to]);
  const sensor = await daemon.connect();
  const ids = ['a"} 1\nforged{x="\\\r\x1b[2J', 'a/b', 'a*b', 'a_b'];
  for (const id of ids) sensor.send(sampleJson(id, 0));
  await until(() => receiver.at('/gravity').length === 4);
  assert.equal(new Set(receiver.at('/gravity').map(({ address }) => address)).size, 4);
  for (const { address } of receiver.at('/gravity')) assert.match(address, /^\/comote\/v3\/[\w-]+\/gravity$/);
  assert.deepEqual((await daemon.status()).devices.map(({ id }) => id), ids);
  assert.ok((await readMetrics(daemon)).keys().every((key) => key.startsWith('motiond_')));
  await until(() => daemon.log.includes('forged'));
  assert.ok(daemon.log.trimEnd().split('\n').every((line) => line.startsWith('motiond: ') && !line.includes('\x1b')));
});
