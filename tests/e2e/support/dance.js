// Runs the whole dancer of `motiond simulate` through `motiond process`, and compares the rig with the truth.
import { execFileSync, spawn } from 'node:child_process';
import { closeSync, createReadStream, mkdtempDisposableSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { MathUtils, Quaternion, Vector3 } from 'three';

export const DANCE_STARTS_S = 14;
export const SENSED = ['chest', 'left_upperarm', 'left_forearm', 'right_upperarm', 'right_forearm'];

export const position = (bone) => new Vector3().fromArray(bone.position);
export const orientation = (bone) => new Quaternion().fromArray(bone.quaternion).normalize();

export function recordDance(motiond, file, seconds, options) {
  const output = openSync(file, 'w');
  const command = ['simulate', '--body', '--to', '-', '--seconds', `${seconds}`, ...options];
  execFileSync(motiond, command, { stdio: ['ignore', output, 'inherit'] });
  closeSync(output);
}

async function* frames(input) {
  for await (const line of createInterface({ input })) yield JSON.parse(line);
}

/** How far an arm is from a human's: in the lengths of its bones, and in how its elbow bends. */
function flaws(ik, side) {
  const [shoulder, elbow, wrist, tip] = ['shoulder', 'upperarm', 'forearm', 'hand'].map((bone) =>
    position(ik[`${side}_${bone}`]),
  );
  const lengths = [elbow.distanceTo(shoulder) - 0.3, wrist.distanceTo(elbow) - 0.26, tip.distanceTo(wrist) - 0.18];
  const forearm = wrist.sub(elbow).normalize().applyQuaternion(orientation(ik[`${side}_upperarm`]).invert());
  const bend = MathUtils.radToDeg(Math.atan2(side === 'left' ? forearm.x : -forearm.x, forearm.y));
  const sideways = MathUtils.radToDeg(Math.asin(Math.abs(forearm.z)));
  return { metres: Math.max(...lengths.map(Math.abs)), degrees: Math.max(-bend, bend - 150, sideways) };
}

function addFrame(span, ik, truth) {
  span.frames++;
  for (const bone of SENSED) {
    const degrees = MathUtils.radToDeg(orientation(ik[bone]).angleTo(orientation(truth[bone])));
    span.degrees[bone] = (span.degrees[bone] ?? 0) + degrees ** 2;
  }
  for (const side of ['left', 'right']) {
    const hand = `${side}_hand`;
    span.metres[hand] = (span.metres[hand] ?? 0) + position(ik[hand]).distanceToSquared(position(truth[hand]));
    const { metres, degrees } = flaws(ik, side);
    span.stretchedMetres = Math.max(span.stretchedMetres, metres);
    span.brokenDegrees = Math.max(span.brokenDegrees, degrees);
  }
}

/** The RMS errors of the sensed bones and the hands in each of `count` spans of five minutes, with 3% loss. */
export async function scoreDance(motiond, count, options) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'motiond-dance-'));
  const [recording, truthFile] = ['dance.jsonl', 'truth.jsonl'].map((name) => join(folder.path, name));
  recordDance(motiond, recording, DANCE_STARTS_S + 300 * count, ['--loss', '3%', '--truth', truthFile, ...options]);

  const command = ['process', recording, '--device', 'rig/dancer', '--filters', 'none'];
  const child = spawn(motiond, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  const truths = frames(createReadStream(truthFile));
  const spans = Array.from({ length: count }, () => ({
    frames: 0,
    degrees: {},
    metres: {},
    stretchedMetres: 0,
    brokenDegrees: 0,
  }));
  let truth = (await truths.next()).value;
  for await (const { timestamp, ik } of frames(child.stdout)) {
    while (truth && truth.timestamp < timestamp - 5) truth = (await truths.next()).value;
    const span = spans[Math.floor((timestamp / 1000 - DANCE_STARTS_S) / 300)];
    if (span && ik && truth) addFrame(span, ik, truth.ik);
  }
  await truths.return();
  for (const { frames, degrees, metres } of spans) {
    for (const sums of [degrees, metres]) for (const bone in sums) sums[bone] = Math.sqrt(sums[bone] / frames);
  }
  return spans;
}
