// Files for `motiond process`, and the time that a command takes on them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { appendFileSync, closeSync, createReadStream, openSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { binary } from '../e2e/support/daemon.js';

/** Runs a command under GNU time. CPU time is disturbed less than the clock's by a busy machine. */
export function usageOf(command, output = '/dev/null') {
  const descriptor = openSync(output, 'w');
  const { status, stderr } = spawnSync('time', ['--format=%U %S %M', ...command], { stdio: ['ignore', descriptor, 'pipe'], encoding: 'utf8' });
  closeSync(descriptor);
  assert.equal(status, 0, `${command.join(' ')}: ${stderr}`);
  const [user, system, peakKb] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { cpuS: user + system, peakMb: peakKb / 1024 };
}

export const cpuSeconds = (command) => usageOf(command).cpuS;

/** One dancer at 100 Hz: as a recording, as CoMote's JSON with all its digits, and as a table with four decimals. */
export async function writeTakes(folder, seconds) {
  const [recording, lines, table] = ['take.jsonl', 'frames.jsonl', 'frames.csv'].map((name) => join(folder, `${seconds}-${name}`));
  const sensors = ['accelerometer', 'gyroscope', 'magnetometer'];
  usageOf([binary, 'simulate', '--to', '-', '--seconds', `${seconds}`], recording);
  appendFileSync(table, 'timestamp,ax,ay,az,gx,gy,gz,mx,my,mz\n');
  for await (const line of createInterface(createReadStream(recording))) {
    const frame = JSON.parse(line);
    if (frame.motiond) continue;
    const keys = ['source', 'api', 'id', 'timestamp', ...sensors];
    appendFileSync(lines, `${JSON.stringify(Object.fromEntries(keys.map((key) => [key, frame[key]])))}\n`);
    const cells = sensors.flatMap((sensor) => ['x', 'y', 'z'].map((axis) => frame[sensor][axis].toFixed(4)));
    appendFileSync(table, `${frame.timestamp},${cells}\n`);
  }
  return { recording, lines, table };
}
