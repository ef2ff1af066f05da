// The methods for existing pieces, against the programs that they stand in for.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Gravity } from '@ircam/sc-motion';
import { overWifi } from '../accuracy/streams.js';
import { NO_DATA, frameOf, loadTrial, processFrames, processRows, readTable } from '../accuracy/trials.js';

// The package does not export Intensity, which it marks experimental.
const { Intensity } = await import(new URL('Intensity.js', import.meta.resolve('@ircam/sc-motion')));

const G = 9.80665;
const method = (name) => ['--filters', 'gravity', '--set', `gravity.method=${name}`];
const values = ({ x, y, z }) => [x, y, z];
const fastMotion = () => loadTrial('21_undisturbed_fast_combined').slice(3000, 9000);

/** The largest difference between two lists of vectors; relative, where values exceed 1. */
function largestDifference(actual, expected) {
  assert.equal(actual.length, expected.length);
  const differences = expected.map((vector, row) =>
    Math.max(...vector.map((value, i) => Math.abs(actual[row][i] - value) / Math.max(1, Math.abs(value)))),
  );
  return Math.max(...differences);
}

function assertClose(actual, expected, tolerance) {
  const difference = largestDifference(actual, expected);
  assert.ok(difference <= tolerance, `they differ by ${difference}`);
}

test('sc-motion gives what the npm package gives as CoMote calls it', { skip: NO_DATA }, async () => {
  const frequency = 1000 / 10.5;
  const rows = fastMotion().map((row) => ({ ...row, frequency }));
  for (const weight of [undefined, 0.98]) {
    const theirs = new Gravity({ frequency, gyroscopeWeightLinear: weight });
    const expected = rows.map((row) => values(theirs.process(frameOf({ ...row, timestamp: undefined }))));
    const ours = await processRows(rows, [...method('sc-motion'), ...(weight ? ['--set', `gravity.weight=${weight}`] : [])]);
    assertClose(ours.map(({ gravity }) => values(gravity)), expected, 1e-5);
  }
});

test('pipo gives what PiPo recorded of an R-IoT, and sc-motion does not', { skip: NO_DATA }, async () => {
  const rows = readTable('pipo-gravity.csv.gz');
  const expected = rows.map(({ ux, uy, uz }) => [ux, uy, uz]);
  const arrays = rows.map(({ timestamp, ax, ay, az, gx, gy, gz }) => ({
    source: 'riot',
    api: 'riot-v2-array',
    id: '0',
    timestamp,
    accelerometer: [ax, ay, az],
    gyroscope: [gx, gy, gz],
  }));
  const asArrays = await processFrames(arrays, [...method('pipo'), '--api', 'riot-v2-array']);
  assertClose(asArrays.map(({ gravity }) => gravity), expected, 1e-5);

  const rate = (1000 * Math.PI) / 180;
  const inV3 = rows.map(({ timestamp, ax, ay, az, gx, gy, gz }) => ({
    timestamp,
    ...{ ax: ay * G, ay: -ax * G, az: az * G },
    ...{ gx: gy * rate, gy: -gx * rate, gz: gz * rate },
  }));
  const directions = async (name) =>
    (await processRows(inV3, method(name))).map(({ gravity: { x, y, z } }) => [-y / G, x / G, z / G]);
  assertClose(await directions('pipo'), expected, 1e-5);
  assert.ok(largestDifference(await directions('sc-motion'), expected) > 0.1);
});

test('intensity is that of the npm package, with lost samples and other settings too', { skip: NO_DATA }, async () => {
  const lossy = overWifi(fastMotion().map((row) => ({ ...row, wifi: Math.min(row.wifi, 1) })));
  const settings = ['window=6', 'feedback=0.9', 'gain=0.02'].flatMap((setting) => ['--set', `intensity.${setting}`]);
  for (const [rows, theirs, options] of [
    [fastMotion(), new Intensity(), []],
    [lossy, new Intensity({ windowSize: 6, feedback: 0.9, gain: 0.02 }), settings],
  ]) {
    const withNorm = (intensity) => [intensity.norm, ...values(intensity)];
    const expected = rows.map((row) => withNorm(theirs.process(frameOf(row))));
    const ours = await processRows(rows, ['--filters', 'intensity', ...options]);
    assertClose(ours.map(({ intensity }) => withNorm(intensity)), expected, 1e-5);
  }
});

test('device passes on the sensor’s own gravity, and uses fusion when there is none', async () => {
  const flat = frameOf({ timestamp: 0, ax: 0, ay: 0, az: 9, gx: 0, gy: 0, gz: 0.001 });
  const options = ['--filters', 'gravity,orientation', '--set', 'gravity.method=device'];
  const [own] = await processFrames([{ ...flat, gravity: { x: 1, y: 2, z: 8, timestamp: 0 } }], options);
  assertClose([own.gravity, own.linearacceleration].map(values), [[1, 2, 8], [-1, -2, 1]], 1e-6);
  const [fused] = await processFrames([flat], options);
  assertClose([values(fused.gravity)], [[0, 0, G]], 1e-6);
});
