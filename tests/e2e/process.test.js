import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { apiConvert } from '@ircam/sc-motion/format.js';
import { binary, sanitized } from './support/daemon.js';
import { fromLines, processText, range, sample, scratchFile, toLines, tool } from './support/tools.js';

const G = 9.80665;
const NONE = ['--filters', 'none'];
const xyz = ({ x, y, z }) => [x, y, z];

function assertNear(actual, expected, tolerance) {
  assert.equal(actual.length, expected.length);
  actual.forEach((value, i) => assert.ok(Math.abs(value - expected[i]) <= tolerance, `${actual} is not ${expected}`));
}

async function clean(promise) {
  const result = await promise;
  assert.deepEqual([result.stderr, result.status], ['', 0]);
  return result;
}

const HEADER = ['timestamp', 'ax', 'ay', 'az', 'gx', 'gy', 'gz', 'mx', 'my', 'mz'];
const ROWS = range(30, (i) => [900 + 10.5 * i, -0.236, 1.354, 9.916, -0.0007, 0.001 * (i + 1), 0.0064, 0.2, 15.8, -38.3]
  .map((value) => Number(value.toFixed(4))));
const table = (header, rows, delimiter = ',', end = '\n') => [header, ...rows].map((row) => row.join(delimiter) + end).join('');
const PLAIN = table(HEADER, ROWS);

test('each row of a table gives one frame', async () => {
  const { frames } = await clean(processText(PLAIN));
  assert.deepEqual(
    frames.map((f) => [f.timestamp, ...xyz(f.accelerometer), ...xyz(f.gyroscope), ...xyz(f.magnetometer)]),
    ROWS,
  );
  assert.ok(frames.every((frame) => frame.gravity && frame.ik.hand));
  const bare = await clean(processText(table(HEADER.slice(0, 4), ROWS.map((row) => row.slice(0, 4)))));
  assert.ok(bare.frames.length === ROWS.length && bare.frames.every((frame) => frame.gravity && !frame.gyroscope));
});

test('a table reads the same however a spreadsheet saves it', async (t) => {
  const spelled = (locale, options) => ROWS.map((row) => row.map((value) => value.toLocaleString(locale, { maximumFractionDigits: 4, ...options })));
  const quoted = (rows) => rows.map((row) => row.map((cell) => `"${cell}"`));
  const forms = {
    'a byte order mark and CRLF': `\ufeff${table(HEADER, ROWS, ',', '\r\n')}`,
    'lone CRs': table(HEADER, ROWS, ',', '\r'),
    'UTF-16 with tabs': Buffer.from(`\ufeff${table(HEADER, ROWS, '\t', '\r\n')}`, 'utf16le'),
    'German numbers': table(HEADER, spelled('de'), ';'),
    'French numbers': table(HEADER, spelled('fr'), ';'),
    'quoted decimal commas': table(HEADER, quoted(spelled('de', { useGrouping: false }))),
    'quoted thousands': table(HEADER, quoted(spelled('en'))),
    exponents: table(HEADER, ROWS.map((row) => row.map((value) => value.toExponential(18)))),
    'titles and empty rows': `sep=,\n"Take 3, left hand",,,\n\n${PLAIN.replaceAll('\n', '\n,,,\n')}\n`,
    'capitals and spaces': table(HEADER.map((name) => ` ${name.toUpperCase()} `), ROWS),
    units: table(['Timestamp (ms)', 'ax [m/s^2]', 'ay (m/s²)', ...HEADER.slice(3)], ROWS),
    'other columns, in another order': table(
      ['note', ...HEADER.toReversed()],
      ROWS.map((row) => ['"a, ""b""\nc"', ...row.toReversed()]),
    ),
    'two files joined': table(HEADER, ROWS.slice(0, 9)) + table(HEADER.toReversed(), ROWS.slice(9).map((row) => row.toReversed())),
    "NumPy's header": `# ${PLAIN}`,
    'no last line end': PLAIN.trimEnd(),
  };
  const expected = await clean(processText(PLAIN));
  for (const [name, content] of Object.entries(forms))
    await t.test(name, async () => assert.equal((await clean(processText(content))).stdout, expected.stdout));
});

test('a file that cannot be read rightly is refused with the cause', async (t) => {
  const cases = [
    ['', /no frames/],
    [table(HEADER, []), /no frames/],
    ['hello\n', /line 1: this is neither/],
    [gzipSync(PLAIN), /compressed/],
    [PLAIN.replace('timestamp', 'time'), /line 1 has no column named timestamp/],
    [PLAIN.replace('gx', 'gx (deg/s)'), /line 1: gyroscope.x is in deg\/s, and must be in rad\/s/],
    [PLAIN.replace('gz', 'other'), /line 1: .*no column for z.*gyroscope/],
    [PLAIN.replace('mz', 'mz,ax'), /line 1: two columns/],
    [PLAIN.replaceAll('.', ','), /line 2: .*decimal commas/],
    ['timestamp;ax;ay;az\n1.250;0;0;9\n', /line 2: timestamp is "1.250", which may have decimals or thousands/],
    ['timestamp,ax,ay,az\n1.76723E+12,0,0,9\n', /line 2: .*lost its last digits/],
    [JSON.stringify(sample('a', 0), null, 2), /line 1: .*several lines/],
  ];
  for (const [content, cause] of cases) {
    await t.test(cause.source, async () => {
      const { status, stderr, stdout } = await processText(content);
      assert.match(stderr, cause);
      assert.deepEqual([status, stdout], [1, '']);
    });
  }
  const seconds = await processText(table(HEADER, ROWS.map(([time, ...rest]) => [time / 1000, ...rest])));
  assert.match(seconds.stderr, /seem to be seconds/);
  assert.equal(seconds.status, 1);
  const inG = await processText(table(HEADER.slice(0, 4), range(100, (i) => [10 * i, 0, 0, 1])));
  assert.match(inG.stderr, /as if in g/);
  const missing = await tool(['process', scratchFile()]);
  assert.match(missing.stderr, /No such file/);
  assert.equal(missing.status, 1);
});

test('a bad line is reported by number, and the rest is processed', async () => {
  const json = toLines(range(5, (i) => sample('a', 10 * i))).split('\n');
  for (const bad of ['{"accelerometer":', '{"a":1}', '[7]', `{"id":"${'x'.repeat(70_000)}"}`]) {
    const { status, stderr, frames } = await processText(json.with(2, bad).join('\n'));
    assert.match(stderr, /^[^\n]*line 3: [^\n]*\n$/);
    assert.deepEqual([status, frames.map((frame) => frame.timestamp)], [1, [0, 10, 30, 40]]);
  }
  for (const bad of [ROWS[1].with(2, 'NaN'), ROWS[1].with(2, ''), ROWS[1].with(0, '#DIV/0!'), ROWS[1].with(1, 1e12)]) {
    const { status, stderr, frames } = await processText(table(HEADER, ROWS.with(1, bad)));
    assert.match(stderr, /^[^\n]*line 3: [^\n]*\n$/);
    assert.deepEqual([status, frames.length], [1, ROWS.length - 1]);
  }
  assert.match((await processText(PLAIN.slice(0, -22))).stderr, /line 31: the last row is cut short/);
});

test('the limit on a line holds to the byte', async () => {
  const line = (bytes) => `${JSON.stringify(sample('a', 10)).replace('{', `{${' '.repeat(bytes - JSON.stringify(sample('a', 10)).length)}`)}\n`;
  for (const before of ['', toLines([sample('a', 0)])]) {
    await clean(processText(before + line(65_536)));
    assert.match((await processText(before + line(65_537))).stderr, /65536 bytes/);
  }
});

test('wrong options give status 2', async () => {
  for (const options of [[], ['-', '--format', 'xml'], ['-', '--api', 'v4'], ['-', '--api', 'riot-v2-array', '--format', 'csv']]) {
    const { status, stderr } = await tool(['process', ...options]);
    assert.equal(status, 2, stderr);
  }
});

test("como's arrays and CoMote 2's JSON are read", async () => {
  const como = range(3, (i) => [sample('a', 10 * i), sample('b', 5000 + 10 * i)].map((frame) => ({ ...frame, syncTime: i / 100 })));
  como.push([{ source: 'test', api: 'v3', id: 'a', control: { slider: 0.5, timestamp: 25 } }]);
  const { frames } = await clean(processText(`\n${toLines(como).replaceAll('\n', '\n\n')}`, ...NONE));
  assert.deepEqual(frames.map((frame) => `${frame.id}${frame.timestamp}`), ['a0', 'b5000', 'a10', 'b5010', 'a20', 'b5020', 'a25']);

  const old = range(300, (i) => ({ id: 3, devicemotion: { interval: 20, accelerationIncludingGravity: { x: i, y: 0, z: 9 } } }));
  const timed = (await clean(processText(toLines(old), ...NONE))).frames;
  assertNear([timed.length, timed.at(-1).timestamp - timed[0].timestamp], [300, 299 * 20], 0.5);
});

test('unrelated clocks, leaps and restarts take no device offline', async () => {
  const input = range(600, (i) => [
    sample('epoch', 1.7e12 + 10 * i),
    sample('restarts', 10 * (i % 250), i / 1e5),
    sample('leaps', 10 * i + (i > 300 ? 3.6e6 : 0)),
    { ...sample('timeless', undefined, i / 1e5), frequency: 100 },
  ]).flat();
  const { frames } = await clean(processText(toLines(input), '--filters', 'gravity'));
  assert.equal(frames.length, input.length);
  assert.deepEqual(frames.filter((frame) => frame.status).map((frame) => frame.status.online), [true, true, true, true]);
});

test('a real silence takes a device offline, and the end of the file lifts the pen and the buttons', async () => {
  const paused = await clean(processText(toLines([0, 10, 20, 5000].map((time) => sample('a', time))), ...NONE));
  assert.deepEqual(paused.frames.map((frame) => frame.status?.online), [true, undefined, undefined, false, true]);

  const held = [sample('a', 0), { source: 'test', api: 'v3', id: 'a', control: { buttonA: 1, timestamp: 5 } }, sample('a', 10, 1)];
  const last = (await clean(processText(toLines(held)))).frames.at(-1);
  assert.deepEqual([last.status.online, last.stroke.event, last.control.buttonA], [false, 'up', 0]);
});

test('MuBu exports are read in the units of an R-IoT 2', async () => {
  const size = 2000;
  const track = (name, row, more) => ({
    name,
    buffers: [{ size, sampleRate: 200, mxCols: row(0).length, mxData: range(size, row).flat(), ...more }],
  });
  const tracks = [
    track('orientation', () => [1, 2, 3, 4, 5, 6]),
    track('gyroscope', (i) => [0.18 / Math.PI, 0, i / 1e5]),
    track('accelerometer', (i) => [0.5, i / size, 1]),
  ];
  const exported = { format: 'mubujson1', numTracks: 3, tracks };
  const reversed = (key, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value);
  for (const content of [JSON.stringify(exported, null, 2), JSON.stringify(exported), JSON.stringify(exported, reversed)]) {
    const { frames } = await clean(tool(['process', '-', ...NONE], content));
    assert.equal(frames.length, size);
    frames.forEach((frame, i) => assertNear(
      [frame.timestamp, ...xyz(frame.accelerometer), ...xyz(frame.gyroscope)],
      [5 * i, (G * i) / size, -G / 2, G, 0, -1, (i / 100) * (Math.PI / 180)],
      1e-6,
    ));
  }
  const only = (...kept) => JSON.stringify({ ...exported, tracks: kept }, null, 1);
  const tagged = await processText(only(track('accelerometer', () => [0, 0, 1], { timeTags: range(size, (i) => 7 * i) })), ...NONE);
  assert.equal(tagged.frames.at(-1).timestamp, 7 * (size - 1));
  assert.match(tagged.stderr, /no track named gyroscope/);
  for (const [content, cause] of [
    [only(tracks[1]), /no track named accelerometer/],
    [only(track('accelerometer', () => [0, 0, G])), /not in g/],
    [only(track('accelerometer', () => [0, 1])), /line 8: .*2 values a sample/],
    [only(...tracks).slice(0, -100), /cut short/],
  ]) {
    const { status, stderr, stdout } = await processText(content);
    assert.match(stderr, cause);
    assert.deepEqual([status, stdout], [1, '']);
  }
});

test("the array layouts have sc-motion's axes, the right units, and read back", async () => {
  const input = range(20, (i) => ({ ...sample('a', 10 * i, 0.5), control: { slider: i / 2, timestamp: 10 * i } }));
  const plain = await clean(processText(toLines(input), ...NONE));
  const [v2, v1] = await Promise.all(
    ['riot-v2-array', 'riot-v1-array'].map((api) => clean(processText(toLines(input), ...NONE, '--api', api))),
  );
  assert.deepEqual([v2.frames[0].api, v1.frames[0].api], ['riot-v2-array', 'riot-v1-array']);
  assertNear(v2.frames[0].accelerometer, [1.5 / G, 0.25 / G, 9.75 / G], 1e-15);
  assertNear(v2.frames[0].gyroscope, [0.002, 0.001, 0.5].map((rate) => (rate * 0.18) / Math.PI), 1e-15);
  const converted = apiConvert({ ...v2.frames[0], outputApi: 'riot-v1-array' });
  for (const key of ['accelerometer', 'gyroscope']) assertNear(v1.frames[0][key], converted[key], 1e-12);
  for (const arrays of [v2, v1]) assert.equal((await clean(processText(arrays.stdout, ...NONE))).stdout, plain.stdout);
  assert.match((await processText('{"api":"riot-v2-array","accelerometer":[0,1]}\n')).stderr, /line 1: .*three numbers/);
});

const parseCsv = (content) => [...content.matchAll(/("(?:[^"]|"")*"|[^,\n]*)([,\n])/g)].reduce((rows, [, cell, end]) => {
  rows.at(-1).push(cell.startsWith('"') ? cell.slice(1, -1).replaceAll('""', '"') : cell);
  return end === '\n' ? [...rows, []] : rows;
}, [[]]).slice(0, -1);

test('CSV output holds what JSON output does, stays text, and reads back', async () => {
  const ids = ['=SUM(A1)', 'a,"b"\nc', '007'];
  const input = toLines(range(40, (i) => ids.map((id) => ({
    ...sample(id, 10 * i, 2),
    control: { '=name': `@${i}`, pad: [i / 4, 1], timestamp: 10 * i },
  }))).flat());
  const { frames } = await clean(processText(input));
  const csv = await clean(processText(input, '--format', 'csv'));
  const [header, ...rows] = parseCsv(csv.stdout);
  assert.equal(rows.length, frames.length);
  assert.ok(frames.some((frame) => frame.stroke?.points.length));
  rows.forEach((cells, i) => {
    assert.equal(cells.length, header.length);
    for (const cell of cells) assert.ok(!/^[=+@\t\r-]/.test(cell) || Number.isFinite(Number(cell)), cell);
    const row = Object.fromEntries(header.map((name, column) => [name, cells[column]]));
    const { id, gravity, ik, stroke, control, relativeorientation } = frames[i];
    assert.equal(row.id.replace(/^'/, ''), id);
    assert.equal(row['stroke.event'], stroke?.event ?? '');
    assert.deepEqual(JSON.parse(row['stroke.points'] || '[]'), stroke?.points ?? []);
    if (!gravity) return;
    assert.deepEqual(JSON.parse(row.control).pad, control.pad);
    assert.deepEqual(
      ['gravity.z', 'relativeorientation.euler.yaw', 'ik.hand.y', 'ik.forearm.qw'].map((name) => Number(row[name])),
      [gravity.z, relativeorientation.euler.yaw, ik.hand.position[1], ik.forearm.quaternion[3]],
    );
  });
  const inputOf = ({ id, timestamp, accelerometer, gyroscope, control, gravity }) => [id, timestamp, accelerometer, gyroscope, control, gravity];
  assert.deepEqual((await clean(processText(csv.stdout))).frames.map(inputOf), frames.map(inputOf));
});

test('a stream that the table has no columns for is reported', async () => {
  const { stdout } = await clean(processText(PLAIN, '--set', 'ik.rig=chain'));
  const passed = await processText(stdout, '--filters', 'gravity', '--format', 'csv');
  assert.match(passed.stderr, /lacks some of aim[^]*lacks some of ik/);
});

test('a BVH holds one body, which --device chooses', async () => {
  const input = toLines(range(101, (i) => [sample('a', 10 * i, 1), sample('b', 10 * i, -1)]).flat());
  const first = await processText(input, '--format', 'bvh');
  assert.match(first.stderr, /holds test\/a only/);
  assert.match(first.stdout, /^HIERARCHY\n[^]*Frames: 101\nFrame Time: 0.010*\n([^\n]+\n){101}$/);
  assert.equal((await clean(processText(input, '--format', 'bvh', '--device', 'a'))).stdout, first.stdout);
  assert.notEqual((await clean(processText(input, '--format', 'bvh', '--device', 'test/b'))).stdout, first.stdout);
  for (const options of [['--format', 'bvh', ...NONE], ['--device', 'c']]) {
    const { status, stdout } = await processText(input, ...options);
    assert.deepEqual([status, stdout], [1, '']);
  }
});

test('output keeps up with a slow pipe', async (t) => {
  for (const [start, line] of [['', (i) => toLines([sample('a', 10 * i)])], [`${HEADER}\n`, (i) => `${ROWS[i]}\n`]]) {
    const child = spawn(binary, ['process', '-']);
    t.after(() => child.kill());
    const output = createInterface(child.stdout)[Symbol.asyncIterator]();
    child.stdin.write(start);
    for (let i = 0; i < 3; i++) {
      child.stdin.write(line(i));
      assert.ok(fromLines((await output.next()).value)[0].gravity);
    }
    child.stdin.end();
    assert.deepEqual(await once(child, 'close'), [0, null]);
  }
});

test('a reader that leaves is no error, and a failed write is', async () => {
  const file = scratchFile(toLines(range(20_000, (i) => sample('a', 10 * i))));
  const child = spawn(binary, ['process', file]);
  child.stdout.once('data', () => child.stdout.destroy());
  assert.deepEqual(await Promise.all([text(child.stderr), once(child, 'close')]), ['', [0, null]]);

  const full = openSync('/dev/full', 'w');
  const { status, stderr } = spawnSync(binary, ['process', file], { stdio: ['ignore', full, 'pipe'], encoding: 'utf8' });
  closeSync(full);
  assert.match(stderr, /cannot write the output: No space left/);
  assert.equal(status, 1);
});

test('memory does not grow with the file', { skip: sanitized && 'the sanitizers need more' }, () => {
  const script = `"$0" simulate --to - --seconds 600 --devices 2 | (ulimit -d 16000; "$0" process - --filters gravity) | wc -l`;
  const { stdout, stderr } = spawnSync('sh', ['-c', script, binary], { encoding: 'utf8' });
  assert.deepEqual([stderr, Number(stdout)], ['', 120_000]);
});
