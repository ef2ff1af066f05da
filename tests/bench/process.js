// Times `motiond process` on an hour of one device at 100 Hz, beside the same job in Node.js.
//
// Usage: node process.js MOTIOND
import { spawnSync } from 'node:child_process';
import { appendFileSync, closeSync, createReadStream, mkdtempDisposableSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const SECONDS = 3600;
const FRAMES = SECONDS * 100;
const REPEATS = 3;
const motiond = process.argv[2];
using folder = mkdtempDisposableSync(join(tmpdir(), 'motiond-bench-'));
const [recording, lines, table] = ['hour.jsonl', 'frames.jsonl', 'frames.csv'].map((name) => join(folder.path, name));

// Returns the CPU time in seconds, which a busy machine disturbs less than it does the clock's.
function run(command, output = '/dev/null') {
  const descriptor = openSync(output, 'w');
  const { status, stderr } = spawnSync('bash', ['-c', 'TIMEFORMAT="%U %S"; time "$@"', '-', ...command], {
    stdio: ['ignore', descriptor, 'pipe'],
    encoding: 'utf8',
  });
  closeSync(descriptor);
  if (status !== 0) throw new Error(`${command.join(' ')}: ${stderr}`);
  const [user, system] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return user + system;
}

// The same samples as CoMote's JSON, whose numbers have all their digits, and as a table with four decimals.
async function convert() {
  const sensors = ['accelerometer', 'gyroscope', 'magnetometer'];
  appendFileSync(table, 'timestamp,ax,ay,az,gx,gy,gz,mx,my,mz\n');
  for await (const line of createInterface(createReadStream(recording))) {
    const frame = JSON.parse(line);
    if (frame.motiond) continue;
    const keys = ['source', 'api', 'id', 'timestamp', ...sensors];
    appendFileSync(lines, `${JSON.stringify(Object.fromEntries(keys.map((key) => [key, frame[key]])))}\n`);
    const cells = sensors.flatMap((sensor) => ['x', 'y', 'z'].map((axis) => frame[sensor][axis].toFixed(4)));
    appendFileSync(table, `${frame.timestamp},${cells}\n`);
  }
}

run([motiond, 'simulate', '--to', '-', '--seconds', `${SECONDS}`], recording);
await convert();
const gravity = ['--filters', 'gravity'];
const jobs = {
  'Node.js and sc-motion, JSON to JSON, gravity': ['node', join(import.meta.dirname, 'process-peer.js'), lines],
  'JSON to JSON, gravity': [motiond, 'process', lines, ...gravity],
  'CSV to CSV, gravity': [motiond, 'process', table, ...gravity, '--format', 'csv'],
  'Recording to JSON, gravity': [motiond, 'process', recording, ...gravity],
  'Recording to JSON, all filters': [motiond, 'process', recording],
  'Recording to CSV, all filters': [motiond, 'process', recording, '--format', 'csv'],
  'Recording to BVH, all filters': [motiond, 'process', recording, '--format', 'bvh'],
};
let baseline;
console.log('| Job | CPU seconds | Frames a second | Times Node.js |\n|---|--:|--:|--:|');
for (const [name, command] of Object.entries(jobs)) {
  const seconds = Math.min(...Array.from({ length: REPEATS }, () => run(command)));
  baseline ??= seconds;
  const rate = (Math.round(FRAMES / seconds / 1000) * 1000).toLocaleString('en');
  console.log(`| ${name} | ${seconds.toFixed(2)} | ${rate} | ${(baseline / seconds).toFixed(1)} |`);
}
