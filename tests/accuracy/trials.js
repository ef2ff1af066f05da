// The reference recordings, and running them through `motiond process`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';

const top = resolve(import.meta.dirname, '../..');
export const MOTIOND = process.env.MOTIOND ?? join(top, 'build/motiond');
export const REFERENCE_DATA = process.env.REFERENCE_DATA ?? resolve(top, '../shared/data');

/** A reason to skip, or false when the recordings are there. */
export const NO_DATA = !existsSync(REFERENCE_DATA) && `no reference data in ${REFERENCE_DATA}: set REFERENCE_DATA`;

/** The rows of a gzipped table of numbers, as objects. An empty cell is NaN. */
export function readTable(path) {
  const [header, ...lines] = gunzipSync(readFileSync(join(REFERENCE_DATA, path))).toString().trim().split(/\r?\n/);
  const names = header.split(',');
  return lines.map((line) => {
    const row = {};
    line.split(',').forEach((cell, column) => (row[names[column]] = parseFloat(cell)));
    return row;
  });
}

export const trialNames = () =>
  readdirSync(join(REFERENCE_DATA, 'broad'))
    .filter((file) => file.endsWith('.csv.gz'))
    .map((file) => file.replace('.csv.gz', ''))
    .sort();

/** Rows with timestamp, ax…mz, the true orientation qx…qw, movement and wifi. */
export const loadTrial = (name) => readTable(`broad/${name}.csv.gz`);

/** A row as a v3 frame. */
export function frameOf(row) {
  const { timestamp, frequency, gyroscopeScale } = row;
  return {
    source: 'trial',
    api: 'v3',
    id: '0',
    gyroscopeScale,
    accelerometer: { x: row.ax, y: row.ay, z: row.az, timestamp, frequency },
    gyroscope: { x: row.gx, y: row.gy, z: row.gz, timestamp, frequency },
    magnetometer: row.mx === undefined ? undefined : { x: row.mx, y: row.my, z: row.mz, timestamp, frequency },
  };
}

function* chunksOf(frames) {
  for (let start = 0; start < frames.length; start += 500)
    yield frames.slice(start, start + 500).reduce((text, frame) => `${text}${JSON.stringify(frame)}\n`, '');
}

/** The frames with a sample that `motiond process` makes of these. */
export async function processFrames(frames, options) {
  const child = spawn(MOTIOND, ['process', '-', ...options], { stdio: ['pipe', 'pipe', 'inherit'] });
  Readable.from(chunksOf(frames)).pipe(child.stdin);
  const results = [];
  createInterface({ input: child.stdout }).on('line', (line) => results.push(JSON.parse(line)));
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`motiond process ended with status ${status}`);
  return results.filter((frame) => frame.accelerometer);
}

/** One frame for each row: a row that was delivered twice gets the same frame twice. */
export async function processRows(rows, options) {
  const frames = await processFrames(rows.map(frameOf), options);
  const byTime = new Map(frames.map((frame) => [frame.accelerometer.timestamp, frame]));
  return rows.map((row) => byTime.get(row.timestamp));
}
