// Every device draws on one wall, with ink that fades. The white tip is the stroke's predicted end.
import { subscribe } from '/motiond.js';
import { animate, colourOf, context } from './sketch.js';

/** @import { StrokePoint } from '/motiond.js' */
/** @typedef {{colour: string, points: StrokePoint[], prediction: StrokePoint[], touchedMs: number}} Line */

const FADE_MS = 3000;
const MOST_POINTS = 400;

/** @type {Set<Line>} */
const lines = new Set();
/** @type {Map<string, Line>} The line that each device drew last. */
const latest = new Map();

subscribe(({ source, id, stroke }) => {
  if (!stroke) return;
  const device = `${source}/${id}`;
  let line = latest.get(device);
  if (!line || stroke.event === 'down') line = { colour: colourOf(device), points: [], prediction: [], touchedMs: 0 };
  line.points = [...line.points, ...stroke.points].slice(-MOST_POINTS);
  line.prediction = stroke.prediction; // each one replaces the last
  line.touchedMs = performance.now();
  latest.set(device, line);
  lines.add(line);
}, { streams: ['stroke'] });

animate((width, height) => {
  /** @param {StrokePoint[]} points @param {string} colour */
  function trace(points, colour) {
    if (!points.length) return;
    // x and y are degrees right of and above the front. They go on past ±180, so the wall wraps round.
    const turns = Math.round(points[points.length - 1][1] / 360);
    context.beginPath();
    for (const [, x, y] of points) context.lineTo(width * (0.5 + x / 360 - turns), height * (0.5 - y / 180));
    context.strokeStyle = colour;
    context.stroke();
  }

  context.lineWidth = height / 150;
  for (const line of lines) {
    const freshness = 1 - (performance.now() - line.touchedMs) / FADE_MS;
    if (freshness <= 0) lines.delete(line);
    context.globalAlpha = Math.max(freshness, 0);
    trace(line.points, line.colour);
    trace([...line.points.slice(-1), ...line.prediction], 'white');
  }
});
