// Scores `aimahead` against the later `aim`, as a share of the error of holding still. Part of `make accuracy`.
import { MathUtils, Vector3 } from 'three';
import { overWifi } from './streams.js';
import { loadTrial, processRows, trialNames } from './trials.js';

const ROW_MS = 10.5;
const FILTERS = ['--filters', 'stroke'];

/** Every second row, with the rate averaged over both as a slower gyroscope would give it. */
function atHalfRate(rows) {
  const mean = (i, key) => (rows[i - 1][key] + rows[i][key]) / 2;
  return rows.flatMap((row, i) => (i % 2 ? { ...row, gx: mean(i, 'gx'), gy: mean(i, 'gy'), gz: mean(i, 'gz') } : []));
}

export const TARGET_RUN = { name: '31.5 ms', horizonMs: 31.5, target: 0.135 };
const RUNS = [
  TARGET_RUN,
  { name: '31.5 ms over Wi-Fi', horizonMs: 31.5, make: overWifi },
  { name: '10.5 ms', horizonMs: 10.5 },
  { name: '63 ms', horizonMs: 63 },
  { name: '199.5 ms', horizonMs: 199.5 },
  { name: '42 ms at 48 Hz', horizonMs: 42, make: atHalfRate },
];

const direction = ({ x, y }) => new Vector3().setFromSphericalCoords(1, MathUtils.degToRad(90 - y), MathUtils.degToRad(x));
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** RMS angles in degrees, over the rows with movement: of the prediction, and of holding still. */
async function scoreTrial(clean, { horizonMs, make }) {
  const rows = make?.(clean) ?? clean;
  const frames = await processRows(rows, [...FILTERS, '--set', `stroke.lookahead=${horizonMs}`]);
  const rowAt = (timestamp) => Math.round(timestamp / ROW_MS);
  const aims = new Map(rows.map((row, i) => [rowAt(row.timestamp), frames[i].aim]));
  const scored = rows.flatMap((row, i) => {
    const later = aims.get(rowAt(row.timestamp + horizonMs));
    return row.movement && later ? { frame: frames[i], later: direction(later) } : [];
  });
  const rms = (stream) => {
    const squares = scored.map(({ frame, later }) => direction(frame[stream]).angleTo(later) ** 2);
    return MathUtils.radToDeg(Math.sqrt(sum(squares) / squares.length));
  };
  return { predicted: rms('aimahead'), still: rms('aim') };
}

/** The share in each trial, their mean, and the share over all trials together, in which the fast ones weigh most. */
export async function scoreLookahead(run) {
  const trials = [];
  for (const name of trialNames()) trials.push(await scoreTrial(loadTrial(name), run));
  const shares = trials.map(({ predicted, still }) => predicted / still);
  const pooled = Math.hypot(...trials.map(({ predicted }) => predicted)) / Math.hypot(...trials.map(({ still }) => still));
  return { shares, mean: sum(shares) / shares.length, pooled };
}

if (import.meta.main) {
  const printRow = (name, cells) => console.log(name.padEnd(28) + cells.map((cell) => cell.padStart(7)).join(''));
  console.log("RMS error of aimahead against the later aim, over that of holding still\n");
  printRow('Horizon', ['mean', 'target', 'pooled', ...trialNames().map((name) => name.split('_')[0])]);
  for (const run of RUNS) {
    const { shares, mean, pooled } = await scoreLookahead(run);
    printRow(run.name, [mean, run.target, pooled, ...shares].map((share) => share?.toFixed(3) ?? ''));
    if (!(mean <= (run.target ?? 1))) process.exitCode = 1;
  }
}
