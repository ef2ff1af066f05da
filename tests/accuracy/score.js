// Scores motiond's gravity and orientation against the optical ground truth.
import { MathUtils, Quaternion, Vector3 } from 'three';
import { loadTrial, processRows, trialNames } from './trials.js';

const truthOf = (row) => new Quaternion(row.qx, row.qy, row.qz, row.qw).normalize();

function inclinationError(row, frame) {
  const gravity = new Vector3().copy(frame?.gravity ?? new Vector3());
  return gravity.length() > 0 ? gravity.angleTo(new Vector3(0, 0, 1).applyQuaternion(truthOf(row).invert())) : Math.PI;
}

function totalError(row, frame) {
  const estimate = frame?.absoluteorientation?.quaternion;
  return estimate ? new Quaternion().fromArray(estimate).normalize().angleTo(truthOf(row)) : Math.PI;
}

function scoreTrial(trial, rows, frames, error) {
  const seconds = [];
  const degrees = [];
  rows.forEach((row, i) => {
    if (!row.movement || Number.isNaN(row.qw)) return;
    seconds.push(row.timestamp / 1000);
    degrees.push(MathUtils.radToDeg(error(row, frames[i])));
  });
  return { trial, seconds, degrees, rms: Math.sqrt(degrees.reduce((sum, e) => sum + e * e, 0) / degrees.length) };
}

function summarise(name, target, trials) {
  const scores = trials.map(({ rms }) => rms);
  const mean = scores.reduce((sum, rms) => sum + rms) / scores.length;
  const worst = Math.max(...scores);
  return { name, target, trials, mean, worst, met: mean <= target.mean && worst <= (target.worst ?? Infinity) };
}

/** A result for each stream's inclination, then one for each total error. */
export async function scoreStreams(streams) {
  const inclinations = streams.map(() => []);
  const totals = streams.map(() => []);
  for (const trial of trialNames()) {
    const clean = loadTrial(trial);
    await Promise.all(
      streams.map(async (stream, i) => {
        const rows = stream.make(stream.total ? clean : clean.map((row) => ({ ...row, mx: undefined })));
        const frames = await processRows(rows, ['--filters', stream.total ? 'gravity,orientation' : 'gravity']);
        inclinations[i].push(scoreTrial(trial, rows, frames, inclinationError));
        if (stream.total) totals[i].push(scoreTrial(trial, rows, frames, totalError));
      }),
    );
  }
  return [
    ...streams.map(({ name, mean, worst }, i) => summarise(name, { mean, worst }, inclinations[i])),
    ...streams.flatMap(({ name, total }, i) => (total ? summarise(`${name}, total`, { mean: total }, totals[i]) : [])),
  ];
}
