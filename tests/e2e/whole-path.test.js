// Real motion, through the running daemon with its default filters, into Pd and a browser.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { launchBrowser, newPage } from './support/browser.js';
import { run, startDaemon, until } from './support/daemon.js';
import { startPd } from './support/pd.js';

const reference = process.env.REFERENCE_DATA ?? '../shared/data';

/** The true direction of gravity on the scored rows, by timestamp rounded as OSC rounds it. */
function readTruth(csv) {
  const truth = new Map();
  for (const line of csv.trim().split('\n').slice(1)) {
    const cells = line.split(',');
    const [x, y, z, w] = cells.slice(10, 14).map(Number);
    const up = [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)];
    if (cells[10] && cells[17] === '1') truth.set(Math.round(cells[0]), up);
  }
  return truth;
}

/** `received` holds [x, y, z, timestamp]. */
function score(received, truth) {
  const degrees = received
    .filter((gravity) => truth.has(Math.round(gravity[3])))
    .map(([x, y, z, timestamp]) => {
      const up = truth.get(Math.round(timestamp));
      const cosine = (x * up[0] + y * up[1] + z * up[2]) / Math.hypot(x, y, z) / Math.hypot(...up);
      return (Math.acos(Math.min(cosine, 1)) * 180) / Math.PI;
    });
  return { share: degrees.length / truth.size, rms: Math.sqrt(degrees.reduce((sum, d) => sum + d * d, 0) / degrees.length) };
}

const skip = !existsSync(reference) && 'the reference data is absent';

test('Pd and Chromium get gravity within 1° of the truth, strokes and the arm', { skip }, async (t) => {
  const csv = gunzipSync(readFileSync(join(reference, 'broad/01_undisturbed_slow_rotation_A.csv.gz'))).toString();
  const pd = await startPd(t);
  const daemon = await startDaemon(t, ['--osc-out', pd.to]);
  const browser = await launchBrowser();
  const page = await newPage(t, browser);
  t.after(() => browser.close());
  await page.goto(`${daemon.url}/api/connect`);
  await page.evaluate(async () => {
    const seen = (globalThis.seen = { gravity: [], accelerometer: 0, points: 0, predictions: 0, arms: 0 });
    const socket = new WebSocket(`ws://${location.host}/stream`);
    socket.onmessage = ({ data }) => {
      const { accelerometer, gravity, stroke, ik, status } = JSON.parse(data);
      if (gravity) seen.gravity.push([gravity.x, gravity.y, gravity.z, gravity.timestamp]);
      if (accelerometer) seen.accelerometer++;
      seen.points += stroke?.points.length ?? 0;
      seen.predictions += stroke?.prediction.length ?? 0;
      if (ik?.upperarm && ik.forearm && ik.hand) seen.arms++;
      seen.ended = status?.online === false;
    };
    await new Promise((done) => (socket.onopen = done));
  });

  const replay = await run(['replay', '-', '--to', `udp://127.0.0.1:${daemon.ports.osc}`, '--speed', '10'], { input: csv });
  assert.equal(replay.status, 0, replay.stderr);
  await page.waitForFunction(() => globalThis.seen.ended);
  await until(() => pd.lists.slice(-5).some((words) => words[1] === 'heartbeat' && words[3] === '0'));

  const truth = readTruth(csv);
  const rows = csv.trim().split('\n').length - 1;
  const seen = await page.evaluate(() => globalThis.seen);
  const inBrowser = score(seen.gravity, truth);
  assert.deepEqual([seen.accelerometer, seen.arms, inBrowser.share], [rows, rows, 1]);
  assert.ok(seen.points > 1000 && seen.predictions > 1000);

  const inPd = (stream, count) =>
    pd.lists
      .filter((words) => words.slice(3, -count).join('/') === stream)
      .map((words) => words.slice(-count).map(Number));
  const counts = { accelerometer: 5, 'stroke/point': 6, 'stroke/prediction': 18, 'ik/upperarm': 9, 'ik/forearm': 9, 'ik/hand': 9 };
  for (const [stream, count] of Object.entries(counts)) {
    assert.ok(inPd(stream, count).length > 1000 && inPd(stream, count).flat().every(Number.isFinite), stream);
  }
  assert.deepEqual(pd.errors, []);
  // At ten times real speed, a Pd that reports every message can miss some on a busy machine.
  const heard = score(inPd('gravity', 5), truth);
  assert.ok(heard.share > 0.5, `Pd got ${heard.share} of the scored rows`);
  t.diagnostic(`RMS error: Chromium ${inBrowser.rms.toFixed(2)}°, Pd ${heard.rms.toFixed(2)}° on ${heard.share} of the rows`);
  assert.ok(inBrowser.rms < 1 && heard.rms < 1);
});
