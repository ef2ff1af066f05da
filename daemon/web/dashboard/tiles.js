// One tile for each device, with live meters.
import { subscribe } from '../motiond.js';
import { deviceLink, referenceTo } from './api.js';
import { element, keyedList, setText } from './dom.js';
import { describe, figures, stateOf } from './figures.js';

/** @import { Device } from './api.js' */
/** @import { Vector } from '../motiond.js' */

const AXES = /** @type {const} */ (['x', 'y', 'z']);
const FULL_SCALE = 15; // m/s²
const CROWD = 12;
const order = new Intl.Collator(undefined, { numeric: true });

/** Meters slow down as devices come, in few steps because each one means a new subscription. @param {number} count */
const meterRate = (count) => (count <= CROWD ? 30 : count <= 50 ? 10 : count <= 500 ? 4 : 1);

/** @param {{source: string, id: string}} sender */
const senderKey = ({ source, id }) => JSON.stringify([source, id]);

function meters() {
  const rows = AXES.map((axis) => ({ axis, bar: element('i'), number: element('span', 'number', '–') }));
  const cells = rows.flatMap(({ axis, bar, number }) => [element('span', {}, axis), element('span', `bar ${axis}`, bar), number]);
  return {
    root: element('div', { className: 'meters', title: 'Accelerometer, m/s²', ariaHidden: 'true' }, ...cells),
    /** @param {Vector} acceleration */
    update(acceleration) {
      for (const { axis, bar, number } of rows) {
        bar.style.transform = `scaleX(${Math.max(-1, Math.min(1, acceleration[axis] / FULL_SCALE))})`;
        setText(number, acceleration[axis].toFixed(1));
      }
    },
  };
}

/** @returns {import('./dom.js').Part<Device[]>} */
export function tiles() {
  const root = element('div', 'tiles');
  /** @type {Map<string, (acceleration: Vector) => void>} */
  const meterOf = new Map();
  /** @type {Map<string, Vector>} */
  const unshown = new Map();
  /** @type {WeakSet<Element>} */
  const inSight = new WeakSet();
  const lookout = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) inSight[isIntersecting ? 'add' : 'delete'](target);
  });

  const showTiles = keyedList(root, referenceTo, (first) => {
    const name = element('strong');
    const kind = element('p', 'quiet');
    const levels = meters();
    const health = figures();
    const tile = element('a', { className: 'tile', href: deviceLink(referenceTo(first)) },
      element('h3', 'lamp', element('span', 'quiet', `${first.source}/`), name), kind, levels.root, health.root);
    lookout.observe(tile);
    return {
      root: tile,
      update(/** @type {Device} */ device) {
        setText(name, device.id);
        setText(kind, describe(device));
        health.update(device);
        tile.dataset.state = stateOf(device);
        meterOf.set(senderKey(device), (acceleration) => inSight.has(tile) && levels.update(acceleration));
      },
      close: () => lookout.unobserve(tile),
    };
  });

  let rate = 0;
  let painter = 0;
  let unsubscribe = () => {};
  function stop() {
    unsubscribe();
    clearInterval(painter);
  }
  function paint() {
    for (const [key, acceleration] of unshown) meterOf.get(key)?.(acceleration);
    unshown.clear();
  }
  function start() {
    painter = setInterval(paint, 1000 / rate);
    unsubscribe = subscribe((frame) => frame.accelerometer && unshown.set(senderKey(frame), frame.accelerometer),
      { streams: ['accelerometer'], rate });
  }

  return {
    root,
    update(devices) {
      meterOf.clear();
      showTiles(devices.toSorted((a, b) => order.compare(referenceTo(a), referenceTo(b))));
      root.classList.toggle('crowd', devices.length > CROWD);
      if (rate === meterRate(devices.length)) return;
      rate = meterRate(devices.length);
      stop();
      start();
    },
    close() {
      stop();
      lookout.disconnect();
    },
  };
}
