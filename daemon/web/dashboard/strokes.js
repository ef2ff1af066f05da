// A device's recent strokes, and the predicted end of the open one.
import { colour, element, panel } from './dom.js';

/** @import { Frame, StrokePoint } from '../motiond.js' */
/** @typedef {{point: StrokePoint, bornMs: number, startsStroke: boolean}} Mark */

const FADE_MS = 4000;
const SHADES = 12;
const MARGIN = 1.3;
const EASING = 0.15;

export function strokePad() {
  const canvas = element('canvas', { className: 'viewport', role: 'img', ariaLabel: 'Recent strokes' });
  const hint = element('p', 'quiet caption', 'Move the device, or hold its button');
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const [ink, guess] = [colour('live'), colour('warning')];
  /** @type {Mark[]} */
  const marks = [];
  /** @type {StrokePoint[]} */
  let prediction = [];
  /** @type {{x: number, y: number, span: number} | undefined} The units are the user's, so the view follows the ink. */
  let camera;

  /** @param {number} nowMs */
  function forgetFaded(nowMs) {
    const fresh = marks.findIndex((mark) => nowMs - mark.bornMs < FADE_MS);
    marks.splice(0, fresh < 0 ? marks.length : fresh);
  }

  function follow() {
    const [xs, ys] = [1, 2].map((axis) => marks.map((mark) => mark.point[axis]));
    const [left, right, bottom, top] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const width = ((right - left) * canvas.height) / canvas.width;
    const goal = { x: (left + right) / 2, y: (bottom + top) / 2, span: MARGIN * Math.max(width, top - bottom, 1) };
    camera ??= goal;
    for (const key of /** @type {const} */ (['x', 'y', 'span'])) camera[key] += EASING * (goal[key] - camera[key]);
    camera.span = Math.max(camera.span, goal.span / MARGIN);
    const { x, y, span } = camera;
    const scale = canvas.height / span;
    /** @param {StrokePoint} point @returns {[number, number]} */
    return (point) => [canvas.width / 2 + scale * (point[1] - x), canvas.height / 2 - scale * (point[2] - y)];
  }

  function draw() {
    const nowMs = performance.now();
    forgetFaded(nowMs);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    hint.hidden = marks.length > 0;
    if (!marks.length || !canvas.height) return void (camera = undefined);
    const place = follow();

    const shades = Array.from({ length: SHADES }, () => new Path2D());
    marks.forEach(({ point, bornMs, startsStroke }, index) => {
      const path = shades[Math.floor((SHADES * (nowMs - bornMs)) / FADE_MS)];
      path.moveTo(...place(index && !startsStroke ? marks[index - 1].point : point));
      path.lineTo(...place(point));
    });
    Object.assign(context, { lineWidth: 3 * devicePixelRatio, lineCap: 'round', strokeStyle: ink });
    shades.forEach((path, age) => {
      context.globalAlpha = 1 - age / SHADES;
      context.stroke(path);
    });

    if (!prediction.length) return;
    Object.assign(context, { globalAlpha: 1, strokeStyle: guess, fillStyle: guess });
    for (const point of [marks[marks.length - 1].point, ...prediction]) context.lineTo(...place(point));
    context.stroke();
    context.beginPath();
    context.arc(...place(prediction[prediction.length - 1]), 5 * devicePixelRatio, 0, 2 * Math.PI);
    context.fill();
  }

  const root = panel('Strokes', element('span', 'warning key', '● predicted end'), canvas, hint);
  return {
    root,
    /** @param {Frame} frame */
    take({ stroke }) {
      if (!stroke) return;
      const bornMs = performance.now();
      forgetFaded(bornMs);
      marks.push(...stroke.points.map((point, index) => ({ point, bornMs, startsStroke: stroke.event === 'down' && !index })));
      prediction = stroke.event === 'up' ? [] : stroke.prediction;
    },
    draw,
  };
}
