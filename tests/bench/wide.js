// `make bench-wide`: what every other feature costs, and how long it holds live frames up.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { binary } from '../e2e/support/daemon.js';
import { usageOf, writeTakes } from './files.js';
import { ALL_FILTERS, isChosen, measure, median, repeat, round, row, scratch, start, table } from './measure.js';

const USUAL = { filters: ALL_FILTERS, warmUpS: 2, timesTurns: true };
const DIALECTS = ['v3', 'comote-v3', 'comote-v2', 'riot-v3.19', 'riot-v3.18', 'riot-v2-bitalino', 'riot-v2-ircam', 'riot-v1'];
const SENSED = ['chest', 'left_upperarm', 'left_forearm', 'right_upperarm', 'right_forearm'];
const body = {
  beside: ['--body', '--dialect', 'v3'],
  settings: `[rig dancer]\nmodel = humanoid\n${SENSED.map((bone, id) => `${bone} = sim/${id}\n`).join('')}`,
  warmUpS: 15, // until it has calibrated
};
const crowd = { beside: ['--devices', '4046', '--rate', '1', '--dialect', 'v3'] };
const secondOutput = (output) => ({ destinations: 2, output });

/** The client runs at the lowest priority, so that on a small machine it does not hold the daemon up itself. */
const asking = (listener, ...requests) => ({
  async during({ ports }) {
    const full = requests.map(([path, ...rest]) => [`http://127.0.0.1:${ports[listener]}${path}`, ...rest]);
    const { stdout } = await promisify(execFile)('chrt', ['--idle', '0', 'node', `${import.meta.dirname}/ask.js`, '4', JSON.stringify(full)]);
    return JSON.parse(stdout);
  },
});
const recording = asking('http', ['/api/record', { action: 'start', name: 'take#' }], ['/api/record', { action: 'stop' }]);

const LOADS = {
  'The usual load': {},
  ...Object.fromEntries([10, 200, 500].map((devices) => [`${devices} devices`, { devices }])),
  ...Object.fromEntries([10, 100, 1000].map((devices) => [`${devices} devices, gravity alone`, { devices, filters: 'gravity' }])),
  ...Object.fromEntries(DIALECTS.map((dialect) => [`Dialect ${dialect}`, { dialect }])),
  'Dialect v3, unbundled': { dialect: 'v3', unbundled: true },
  'Dialect comote-v3, WebSocket': { dialect: 'comote-v3', json: true },
  'Dialect comote-v2, WebSocket': { dialect: 'comote-v2', json: true },
  'The same as comote-v3, TLS in and out': { dialect: 'comote-v3', json: true, secure: true },
  ...Object.fromEntries(['v3', 'split', 'comote-v2', 'riot-v2', 'vmc'].map((shape) => [`A second destination, shape ${shape}`, secondOutput(`shape = ${shape}`)])),
  'A second destination, capped at 30 Hz': secondOutput('rate = 30'),
  'A second destination, delayed 30 ms': secondOutput('delay = 30'),
  '20 destinations': { destinations: 20 },
  'Recording': { settings: '[record]\nfile = take.jsonl\n' },
  'A humanoid rig': body,
  'Reloads': asking('http', ['/api/reload', {}]),
  '/api/status': asking('http', ['/api/status']),
  '500 devices, recordings started and stopped': { devices: 500, filters: 'gravity', warmUpS: 6, ...recording },
  '4096 devices': crowd,
  '4096 devices, reloads': { ...crowd, ...asking('http', ['/api/reload', {}]) },
  '4096 devices, recordings started and stopped': { ...crowd, ...recording },
  '4096 devices, /api/status': { ...crowd, ...asking('http', ['/api/status']) },
  '4096 devices, /metrics': { ...crowd, ...asking('http', ['/metrics']) },
  '4096 devices, OSCQuery': { ...crowd, ...asking('oscquery', ['/']) },
};

async function measureLive() {
  table('Load', 'CPU, µs a frame', '99th percentile, ms', 'Longest, ms', 'Longest turn, ms', 'Peak, MB', 'Answer');
  for (const [name, load] of Object.entries(LOADS).filter(([title]) => isChosen(title))) {
    const runs = await repeat((seed) => measure('motiond', { ...USUAL, ...load, seed }));
    const all = (figure) => runs.map((run) => run[figure]);
    const answer = load.during ? `${round(median(all('during').map(({ ms }) => ms)))} ms, ${round(runs[0].during.bytes / 1000)} KB` : '';
    // The machine's own hiccups differ from run to run, and the daemon's would not.
    row(name, round(median(all('cpuUs'))), round(median(all('p99Us')) / 1000), round(Math.min(...all('longestUs')) / 1000), round(Math.min(...all('longestTurnMs'))), round(median(all('peakMb'))), answer);
  }
}

async function measureStart() {
  const times = await repeat(async () => {
    await using daemon = await start('motiond');
    return daemon.startMs;
  });
  console.log(`\nA first start, which makes the certificate: ${round(median(times))} ms`);
}

async function measureFiles() {
  using folder = scratch();
  const lengths = [360, 3600];
  const takes = [await writeTakes(folder.path, lengths[0]), await writeTakes(folder.path, lengths[1])];
  const jobs = {
    'JSON to JSON, gravity': ['lines', '--filters', 'gravity'],
    'CSV to CSV, gravity': ['table', '--filters', 'gravity', '--format', 'csv'],
    'Recording to JSON, all filters': ['recording'],
    'Recording to CSV, all filters': ['recording', '--format', 'csv'],
    'Recording to BVH, all filters': ['recording', '--format', 'bvh'],
  };
  table('process', '6 minutes: frames a second', 'Peak, MB', 'An hour: frames a second', 'Peak, MB');
  for (const [name, [kind, ...options]] of Object.entries(jobs)) {
    const cells = [];
    for (const [i, take] of takes.entries()) {
      const runs = await repeat(() => usageOf([binary, 'process', take[kind], ...options]));
      cells.push(`${round(lengths[i] / 10 / median(runs.map(({ cpuS }) => cpuS)))},000`, round(runs[0].peakMb));
    }
    row(name, ...cells);
  }
}

await measureLive();
if (isChosen('start')) await measureStart();
if (isChosen('process')) await measureFiles();
