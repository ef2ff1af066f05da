// Aim and strokes from outside: every input and gate through `process`, and what only a running daemon can show.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { TARGET_RUN, scoreLookahead } from '../accuracy/lookahead.js';
import { NO_DATA } from '../accuracy/trials.js';
import { oscReceiver, run, startDaemon, until } from './support/daemon.js';
import { message, sample as oscSample } from './support/osc.js';
import { fromLines, range, toLines } from './support/tools.js';

const GRAVITY = 9.80665;
const DEGREES = 180 / Math.PI;
const DEVICE = { source: 'comote', api: 'v3', id: '0' };
const { cases } = JSON.parse(readFileSync(new URL('../data/stroke-cases.json', import.meta.url)));

const controls = (timestamp, values) => ({ ...DEVICE, control: { ...values, timestamp } });
const settings = (values) => Object.entries(values).flatMap(([key, value]) => ['--set', `stroke.${key}=${value}`]);
const strokesOf = (frames) => frames.filter((frame) => frame.stroke);
const pointsOf = (frames) => strokesOf(frames).flatMap(({ stroke }) => stroke.points);
const changesOf = (frames) => strokesOf(frames).filter(({ stroke }) => stroke.event !== 'move');
const eventsOf = (frames) => changesOf(frames).map(({ stroke, timestamp }) => `${stroke.event} ${timestamp}`);

function assertNear(actual, expected, tolerance, what = '') {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${what} ${actual} is not ${expected} ± ${tolerance}`);
}

/** Samples of a device that starts flat and, for each [seconds, rad/s] in turn, turns `right` or `up`. */
function turning(direction, moves, rateHz = 100) {
  const rates = moves.flatMap(([seconds, rate]) => Array(Math.round(seconds * rateHz)).fill(rate));
  let pitch = 0;
  return rates.map((rate, i) => {
    const timestamp = (1000 * i) / rateHz;
    const [x, z] = direction === 'up' ? [rate, 0] : [0, -rate];
    pitch += x / rateHz;
    return {
      ...DEVICE,
      accelerometer: { x: 0, y: GRAVITY * Math.sin(pitch), z: GRAVITY * Math.cos(pitch), timestamp },
      gyroscope: { x, y: 0.001 * Math.sin(i), z, timestamp },
    };
  });
}

const timeOf = (frame) => (frame.accelerometer ?? frame.control).timestamp;
const inOrder = (...frames) => frames.flat().sort((a, b) => timeOf(a) - timeOf(b));

async function processed(frames, values = {}) {
  const { status, stdout, stderr } = await run(['process', '-', ...settings(values)], { input: toLines(frames) });
  assert.equal(status, 0, stderr);
  return fromLines(stdout);
}

/** A reference case as frames of a pad and a button. */
const framesOfCase = ({ events }, originMs) =>
  events.map(({ type, time, x, y }) => controls(originMs + 1000 * time, { pad: [x, y], buttonA: +(type !== 'up') }));

function assertCase(frames, { name, events }, originMs) {
  const strokes = strokesOf(frames).map(({ stroke }) => stroke);
  assert.deepEqual(strokes.map(({ event }) => event), events.map(({ type }) => type), name);
  strokes.forEach((stroke, i) => {
    for (const [got, expected] of [[stroke.points, events[i].results], [stroke.prediction, events[i].prediction ?? []]]) {
      assert.equal(got.length, expected.length, `${name}, event ${i}`);
      expected.forEach(([seconds, ...values], k) =>
        [originMs + 1000 * seconds, ...values].forEach((value, field) =>
          assertNear(got[k][field], value, field ? 2e-6 : 1e-3, `${name}, event ${i}:`),
        ),
      );
    }
  });
}

test('a pad and a button give the points of the reference cases', async () => {
  // The last case is of refusals, which a live pen does not pass on.
  for (const one of cases.filter(({ name }) => name !== 'errors')) {
    const values = { ...one.params, input: 'control/pad', gate: 'control/buttonA' };
    assertCase(await processed(framesOfCase(one, 5000), values), one, 5000);
  }
});

test('two controls move the pen, scaled, and each holds its value through the samples', async () => {
  const moves = [controls(5, { x: 0.5 }), controls(105, { y: 0.25 }), controls(505, { x: 1 })];
  const values = { input: 'control/x,control/y', gate: 'always', scale: 8 };
  const frames = await processed(inOrder(turning('right', [[1, 0]]), moves), values);
  assert.deepEqual(eventsOf(frames), ['down 105', 'up 990']);
  const points = pointsOf(frames);
  assert.deepEqual(points[0], [105, 4, 2, 0, 0]);
  assert.ok(points.length > 0.88 * 180);
  assertNear(points.at(-1)[1], 8, 0.002);
  assertNear(points.at(-1)[2], 2, 0.002);
});

test('by default each gesture is one stroke that follows the aim, through lost samples', async () => {
  const samples = turning('right', [[1, 0], [1, 0.5], [1, 0], [0.5, -3], [0.5, 3], [1, 0]]);
  const frames = await processed(samples.filter((_, i) => i % 17 && !(i > 130 && i < 160)));
  const changes = changesOf(frames);
  assert.deepEqual(changes.map(({ stroke }) => stroke.event), ['down', 'up', 'down', 'up']);
  [1060, 2270, 3020, 4270].forEach((expected, i) => assertNear(changes[i].timestamp, expected, 50));
  for (const { aim, stroke } of changes) assertNear(stroke.points.at(-1)[1], aim.x, 0.01);
});

test('auto goes over to the button once it has been pressed, and motion never does', async () => {
  const samples = turning('right', [[0.5, 0], [0.5, 1], [1, 0], [0.5, 1], [1, 0]]);
  const input = inOrder(samples, controls(1505, { buttonA: 1 }), controls(1705, { buttonA: 0 }));
  const [auto, motion] = [eventsOf(await processed(input)), eventsOf(await processed(input, { gate: 'motion' }))];
  assert.deepEqual(auto, [...motion.slice(0, 2), 'down 1505', 'up 1705']);
  assert.equal(motion.length, 4);
});

test('any control can be the gate, down when it is not zero', async () => {
  const presses = [controls(105, { touch: 0.3 }), controls(205, { touch: -2 }), controls(305, { touch: 0 })];
  const frames = await processed(inOrder(turning('right', [[1, 1]]), presses), { gate: 'control/touch' });
  assert.deepEqual(eventsOf(frames), ['down 105', 'up 305']);
});

test('a stroke keeps its speed through ±180° and overhead, at any rate', async () => {
  for (const [direction, axis] of [['right', 1], ['up', 2]])
    for (const rateHz of [25, 100, 1000]) {
      const frames = await processed(turning(direction, [[1, 0], [2, 2]], rateHz), { gate: 'always' });
      const points = pointsOf(frames.slice(0, -1)).filter(([time]) => time > 1300);
      for (const point of points) assertNear(point[axis + 2], 2 * DEGREES, 6, `${direction} at ${rateHz} Hz:`);
      assertNear(points.at(-1)[axis], 4 * DEGREES, 5);
    }
});

test('a device at 5 Hz draws an unbroken line', async () => {
  const frames = await processed(turning('right', [[2, 0], [4, 0.5]], 5), { gate: 'always' });
  assert.equal(changesOf(frames).length, 2);
  const times = pointsOf(frames.slice(0, -1)).map(([time]) => time).filter((time) => time > 1000);
  assert.equal(times.length, 24 * 36);
});

test('aimahead leads a steady turn by the horizon, and rests with the aim', async () => {
  for (const lookahead of [0, 30, 200]) {
    const frames = await processed(turning('right', [[1, 0], [1, 1]]), { lookahead });
    const lead = (i) => frames[i].aimahead.x - frames[i].aim.x;
    assertNear(lead(90), 0, 1e-3);
    assertNear(lead(199), (lookahead / 1000) * DEGREES, 0.002 * lookahead);
  }
});

test('aimahead meets its target on real motion', { skip: NO_DATA }, async () => {
  const { mean, shares } = await scoreLookahead(TARGET_RUN);
  assert.ok(mean <= TARGET_RUN.target, `${mean}, from ${shares}`);
});

test('an unstable spring is refused with the reason', async () => {
  const { status, stderr } = await run(['check', ...settings({ min_output_rate: 50 })]);
  assert.equal(status, 2);
  assert.match(stderr, /unstable.*min_output_rate/);
});

test('the running daemon gives a reference case on a clock of Unix time, over JSON and OSC', async (t) => {
  const one = cases.find(({ name }) => name === 'circle');
  const originMs = 1_800_000_000_000;
  const osc = await oscReceiver(t);
  const daemon = await startDaemon(t, ['--osc-out', osc.to, ...settings({ input: 'control/pad' })]);
  const [subscriber, sensor] = [await daemon.subscribe(), await daemon.connect()];
  for (const frame of framesOfCase(one, originMs)) sensor.send(JSON.stringify(frame));
  await until(() => changesOf(subscriber.frames).length === 2 && osc.at('stroke/state').length === 2);

  assertCase(subscriber.frames, one, originMs);
  assert.deepEqual(osc.at('stroke/state').map(({ values }) => values[0]), [1, 0]);
  const expected = one.events.flatMap(({ results }) => results);
  assert.equal(osc.at('stroke/point').length, expected.length);
  osc.at('stroke/point').forEach(({ values }, i) => range(4, (k) => assertNear(values[k], expected[i][k + 1], 1e-4)));
  const prediction = osc.at('stroke/prediction').at(-1).values;
  const [tip, end] = [one.events.at(-2).results.at(-1), one.events.at(-2).prediction.at(-1)];
  [[0, tip[1]], [1, tip[2]], [14, end[1]], [15, end[2]]].forEach(([at, value]) => assertNear(prediction[at], value, 1e-4));
});

test('a dropout or a reset with the pen down ends the stroke once', async (t) => {
  const daemon = await startDaemon(t);
  const subscriber = await daemon.subscribe();
  const events = () => changesOf(subscriber.frames).map(({ stroke }) => stroke.event);
  async function pressAndSend(fromMs) {
    await daemon.send(oscSample('0', fromMs));
    await daemon.send(message('/comote/v3/0/control/buttonA', 'ii', 1, fromMs + 5));
    for (let i = 1; i < 10; i++) await daemon.send(oscSample('0', fromMs + 10 * i));
  }

  await pressAndSend(1000);
  await until(() => subscriber.with('status').some(({ status }) => !status.online));
  assert.deepEqual(events(), ['down', 'up']);

  await pressAndSend(5000);
  await until(() => subscriber.frames.some((frame) => frame.accelerometer?.timestamp === 5090));
  assert.equal((await daemon.command('reset')).ok, true);
  await until(() => subscriber.with('status').filter(({ status }) => !status.online).length === 2);
  assert.deepEqual(events(), ['down', 'up', 'down', 'up']);
});
