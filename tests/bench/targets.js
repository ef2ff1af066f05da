// `make bench`: motiond, the Node.js bridge and a bare relay take the same loads in turn.
import { readdirSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { sleep } from '../e2e/support/daemon.js';
import { cpuSeconds, writeTakes } from './files.js';
import { ALL_FILTERS, isChosen, measure, median, repeat, round, row, scratch, spread, start, table } from './measure.js';

const LOADS = {
  '50 over OSC, 1 subscriber': { lessCpu: 2.5 },
  '50 over WebSocket, 1 subscriber': { lessCpu: 2, dialect: 'comote-v3', json: true },
  '10 over OSC, 20 subscribers': { lessCpu: 2, devices: 10, subscribers: 20 },
  '50 over OSC, 1 subscriber, all five filters': { lessCpu: 1.5, filters: ALL_FILTERS },
  '50 over OSC, no subscriber': { overRelay: 1.4, subscribers: 0 },
};
const MOST_MB = 16;
const MOST_P99_MS = 5;
const IDLE_S = 10;

const verdicts = [];
function judge(what, values, bound, target) {
  const isMet = bound === 'at least' ? median(values) >= target : median(values) <= target;
  verdicts.push([what, spread(values), `${bound} ${target}`, isMet ? 'met' : 'MISSED']);
}

function report(load, bridge, runs) {
  const figures = ['cpuUs', 'medianUs', 'p99Us', 'peakMb'].map((figure) => round(median(runs.map((run) => run[figure]))));
  const sum = (figure) => runs.reduce((total, run) => total + run[figure], 0);
  row(load, bridge, ...figures, `${sum('lost')}, ${sum('wrong')}`);
}

async function compare(name, load) {
  const bridges = ['motiond', 'node', ...(load.overRelay ? ['relay'] : [])];
  const rounds = await repeat(async (seed) => {
    const results = {};
    for (const bridge of bridges) results[bridge] = await measure(bridge, { ...load, seed });
    return results;
  });
  for (const bridge of bridges) report(name, bridge, rounds.map((results) => results[bridge]));
  const ratios = (figure, a, b) => rounds.map((results) => results[a][figure] / results[b][figure]);
  if (load.lessCpu) judge(`${name}: Node's CPU over motiond's`, ratios('cpuUs', 'node', 'motiond'), 'at least', load.lessCpu);
  if (load.overRelay) {
    judge(`${name}: CPU over the relay's`, ratios('cpuUs', 'motiond', 'relay'), 'at most', load.overRelay);
    judge(`${name}: median latency over the relay's`, ratios('medianUs', 'motiond', 'relay'), 'at most', load.overRelay);
  }
  return rounds.map(({ motiond }) => motiond.peakMb);
}

/** The most devices, in tens, of which Node loses no frame. */
async function nodeCapacity() {
  let [held, failed] = [0, 320];
  while (failed - held > 10) {
    const devices = (held + failed) / 2;
    if ((await measure('node', { devices })).lost) failed = devices;
    else held = devices;
  }
  return held;
}

async function compareCapacity() {
  const held = await nodeCapacity();
  report(`${held} over OSC, 1 subscriber`, 'node', [await measure('node', { devices: held })]);
  for (const [times, filters, ending] of [[5, 'gravity', ''], [2, ALL_FILTERS, ', all five filters']]) {
    const runs = await repeat((seed) => measure('motiond', { devices: times * held, filters, seed }));
    report(`${times * held} over OSC, 1 subscriber${ending}`, 'motiond', runs);
    judge(`${times} times the devices that Node holds${ending}: 99th percentile, ms`, runs.map(({ p99Us }) => p99Us / 1000), 'at most', MOST_P99_MS);
  }
}

async function idle() {
  await using bridge = await start('motiond');
  const tasks = `/proc/${bridge.pid}/task`;
  const cpuNs = () => readdirSync(tasks).reduce((sum, task) => sum + parseInt(readFileSync(`${tasks}/${task}/schedstat`)), 0);
  await sleep(1000);
  const before = cpuNs();
  await sleep(1000 * IDLE_S);
  judge('Idle: per cent of a core', [(cpuNs() - before) / IDLE_S / 1e7], 'at most', 0.1);
}

async function compareProcess() {
  using folder = scratch();
  const { lines } = await writeTakes(folder.path, 1800);
  const ratios = await repeat(() => cpuSeconds(['node', `${import.meta.dirname}/peer/process.js`, lines]) / cpuSeconds([process.env.MOTIOND, 'process', lines, '--filters', 'gravity']));
  judge("process, JSON in and out: frames a second over Node's", ratios, 'at least', 3);
}

console.log(`${cpus().length} × ${cpus()[0].model}, Node.js ${process.versions.node}`);
table('Devices', 'Bridge', 'CPU, µs a frame', 'Median, µs', '99th percentile, µs', 'Peak, MB', 'Lost, wrong');
const peaks = [];
for (const [name, load] of Object.entries(LOADS)) if (isChosen(name)) peaks.push(...(await compare(name, load)));
if (peaks.length) judge('The highest peak of memory under those loads, MB', [Math.max(...peaks)], 'at most', MOST_MB);
if (isChosen('capacity')) await compareCapacity();
if (isChosen('idle')) await idle();
if (isChosen('process')) await compareProcess();
table('Figure', 'Median (range)', 'Target', '');
for (const cells of verdicts) row(...cells);
