// seeds.js MOTIOND FOLDER: writes each fuzz target's first inputs, and a dictionary, from the project's own fixtures.
import { execFileSync } from 'node:child_process';
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { message } from '../e2e/support/osc.js';

const [motiond, folder] = process.argv.slice(2);
const read = path => readFileSync(path, 'utf8');
const lines = text => text.trim().split('\n');
const run = (args, input) => execFileSync(motiond, args, { input, encoding: 'utf8', stdio: 'pipe' });

let count = 0;
function seed(target, bytes) {
  mkdirSync(`${folder}/${target}`, { recursive: true });
  writeFileSync(`${folder}/${target}/${count++}`, bytes);
}

// The form of a script is in stage.h.
const SETTINGS_FILES = 5;
const WITH_RIG = 4;
const cue = (packet, { pause = 0, sender = 0, repeats = 0 } = {}) =>
  Buffer.concat([Buffer.from('\n@@'), Buffer.of(pause, sender, repeats), Buffer.from(packet)]);
const script = (settings, cues) => Buffer.concat([Buffer.of(settings), ...cues]);

const cases = lines(read('tests/data/packets.jsonl')).map(line => JSON.parse(line));
for (const { hex, text } of cases) {
  const packets = hex ? [hex].flat().map(digits => Buffer.from(digits, 'hex')) : [text].flat();
  const again = packets.map(packet => cue(packet, { sender: count % 4, repeats: 5 }));
  seed(hex ? 'osc' : 'json', script(count % SETTINGS_FILES, [...packets.map(packet => cue(packet)), ...again]));
}

const dance = run(['simulate', '--to', '-', '--seconds', '0.05']);
const results = run(['process', '-', '--set', 'stroke.gate=always'], dance);
const sample = (id, time) => [
  message(`/comote/v3/${id}/gyroscope`, 'fffif', 1, 2, time / 10, time, 100),
  message(`/comote/v3/${id}/accelerometer`, 'fffif', 0, time / 50, 9.8, time, 100),
];
const controls = time => [
  message('/comote/v3/0/control/buttonA', 'ii', +(time < 30), time),
  message('/comote/v3/0/control/xy', 'ffi', time / 7, 1, time),
];
const chained = [
  message('/comote/v3/0/stroke/state', 'ii', 1, 10),
  message('/comote/v3/0/stroke/point', 'ffffif', 1, 2, 3, 4, 10, 100),
  message('/comote/v3/0/stroke/prediction', `${'f'.repeat(16)}if`, ...Array(16).keys(), 10, 100),
  message('/comote/v3/0/ik/hand', 'fffffffif', 1, 2, 3, 0, 0, 0, 1, 10, 100),
  message('/comote/v3/0/status', 'ii', 0, 20),
];
for (let settings = 0; settings < SETTINGS_FILES; settings++) {
  const play = packets => script(settings, packets.map(packet => cue(packet)));
  seed('osc', play([0, 10, 20, 30].flatMap(time => [...controls(time), ...sample(0, time)])));
  seed('osc', play(chained));
  seed('json', play(lines(dance)));
  seed('json', play(lines(results).slice(0, 2)));
}

const commands = [
  { command: 'recenter', device: 'comote/0' },
  { command: 'reset', device: 1 },
  { command: 'calibrate', rig: 'dancer', pose: 'down' },
  { command: 'target', rig: 'dancer', bone: 'left_hand', position: [0.2, 0.3, 1], quaternion: [0, 0, 0, 1] },
  { command: 'target', rig: '0', bone: 'hand', position: [0.2, 0.3, 0] },
  { command: 'record', action: 'start', name: 'take' },
  { command: 'set', key: 'stroke.gate', value: 'always' },
  { command: 'set', key: 'ik.rig', value: 'chain' },
  { command: 'set', key: 'device comote/0.name', value: 'left' },
  { command: 'set', key: 'rig dancer.rate', value: 50 },
  { command: 'set', key: 'output pd.to', value: '127.0.0.1:9001' },
  { command: 'set', key: 'limits.devices', value: 1 },
  { command: 'reload' },
];
const both = time => [...sample(0, time), ...sample(1, time)];
for (const request of commands) {
  const [name, ...values] = Object.values(request).flat();
  const types = values.map(value => (typeof value === 'string' ? 's' : 'f')).join('');
  for (const packet of [JSON.stringify(request), message(`/motiond/${name}`, types, ...values)])
    seed('command', script(WITH_RIG, [...both(0), packet, ...both(10)].map(each => cue(each))));
}

const example = read('config/motiond.conf').replace(/^#.*\n/gm, '').replace(/^;/gm, '');
const sections = example.split(/^(?=\[)/m);
for (const text of [example, ...sections, read('examples/demo.conf')]) seed('settings', text);
seed('settings', Buffer.from('\ufeff[Device comote/Zoé]\r\n  Name = "a b" ; note\r\nstroke.gate = motion\r\n', 'utf16le'));
for (const path of globSync('config/rigs/*.json').sort()) seed('rig', JSON.stringify(JSON.parse(read(path))));

const frames = lines(dance).map((line, i) =>
  ({ ...JSON.parse(line), arrival: i / 100, host: '10.0.0.2', transport: 'udp', dialect: 'riot-v3' }));
const header = { motiond: 'recording', time: 0, version: 1, settings: '[rig dancer]\nmodel = upperbody\nchest = 0\n' };
const recording = entries => entries.map(entry => `${JSON.stringify(entry)}\n`).join('');
for (const request of commands.slice(0, 5))
  seed('recording', recording([
    header, frames[0], { motiond: 'command', time: 0, request }, frames[1],
    { motiond: 'settings', time: 0.01, settings: '[stroke]\ngate = always\n' }, frames[2], { motiond: 'exit', time: 2 },
  ]));
const learned = { clock: 0, gyroscopeBias: [0, 0.01, 0], gyroscopeScale: 1.1 };
seed('recording', recording([
  header,
  { remember: 'device', source: frames[0].source, id: '0', host: '10.0.0.2', suffix: 2, silent: 1, ...learned },
  { remember: 'mounting', rig: 'dancer', bone: 'chest', device: '0', quaternion: [0, 0, 0, 1] },
  ...frames.slice(0, 2),
]));
const table = 'timestamp,ax,ay,az,gx,gy,gz,mx,my,mz\n0,0.1,0,9.8,1,0,0,0,20,-40\n10,0.2,0,9.7,1,0,0,0,20,-40\n';
const track = name => ({ name, buffers: [{ size: 2, sampleRate: 100, mxCols: 3, mxData: [0, 0, 1, 0, 0.1, 1] }] });
for (const text of [
  dance,
  lines(dance).slice(0, 2).map(line => `[${line}]\n`).join(''),
  run(['process', '-', '--api', 'riot-v2-array', '--filters', 'gravity'], dance),
  run(['process', '-', '--format', 'csv', '--filters', 'gravity,stroke'], dance),
  table,
  Buffer.from(`\ufeffTake 1\r\n${table.replaceAll(',', ';').replaceAll('.', ',')}`, 'utf16le'),
  JSON.stringify({ format: 'mubujson1', tracks: [track('accelerometer'), track('gyroscope')] }),
]) seed('recording', text);

// The names that the readers look for, and numbers at the edges of their types.
const names = globSync(['proto/**/*.c', 'config/*.c', 'daemon/pipeline/*.c'])
  .flatMap(path => read(path).match(/(?<=")[a-zA-Z_][\w/-]{1,24}(?=")/g) ?? []);
const edges = ['1e9', '-1e9', '1e-300', '1e308', '1e999', '2147483647', '4294967296', '9007199254740991', 'null', '\n@@'];
const floats = ['4e6e6b28', 'ce6e6b28', '00000001', '7f7fffff', '7f800000', '7fc00000', '7fffffff', '80000000'];
const words = [...[...new Set(names), ...edges].sort().map(word => Buffer.from(word).toString('hex')), ...floats];
writeFileSync(`${folder}/words.dict`, words.map(hex => `"${hex.replace(/../g, '\\x$&')}"\n`).join(''));
