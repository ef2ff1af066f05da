// A device's health in figures, and the levels at which they count as trouble.
import { element, setText } from './dom.js';

/** @import { Device } from './api.js' */

/** @param {Device} device */
export const losesSamples = (device) => device.loss > 0.02;
/** @param {Device} device */
export const isJittery = (device) => device.jitter > 30;
/** @param {Device} device */
export const batteryIsLow = (device) => device.battery !== null && device.battery < 0.15;

/** @param {Device} device */
export function stateOf(device) {
  if (!device.online) return 'lost';
  return device.shared || losesSamples(device) || isJittery(device) || batteryIsLow(device) ? 'warning' : 'good';
}

/** As m:ss, or h:mm:ss. @param {number} seconds */
export function clockTime(seconds) {
  const minutes = Math.floor(seconds / 60);
  const parts = minutes < 60 ? [minutes, seconds % 60] : [minutes / 60, minutes % 60, seconds % 60];
  return parts.map((part, index) => String(Math.floor(part)).padStart(index ? 2 : 1, '0')).join(':');
}

/** @param {number | null} value @param {string} unit */
const brief = (value, unit) => (value === null ? '–' : `${value.toFixed(value > 0 && value < 9.95 ? 1 : 0)} ${unit}`);

/** @type {{title: string, text: (device: Device) => string, isBad?: (device: Device) => boolean}[]} */
const FIGURES = [
  { title: 'Rate', text: ({ online, rate }) => brief(online ? rate : null, 'Hz') },
  { title: 'Loss', text: ({ loss }) => brief(100 * loss, '%'), isBad: losesSamples },
  { title: 'Jitter', text: ({ jitter }) => brief(jitter, 'ms'), isBad: isJittery },
  { title: 'Last gap', text: ({ lastGap }) => (lastGap >= 1000 ? brief(lastGap / 1000, 's') : brief(lastGap || null, 'ms')) },
  { title: 'Battery', text: ({ battery }) => brief(battery && 100 * battery, '%'), isBad: batteryIsLow },
];

/** What it is and where it sends from, or how long it has been silent. @param {Device} device */
export function describe(device) {
  const kind = device.source === 'rig' ? 'shared rig' : `${device.dialect} · ${device.address}`;
  return device.online ? kind : `silent for ${clockTime(device.silent)} · ${kind}`;
}

/** @returns {import('./dom.js').Part<Device>} */
export function figures() {
  const values = FIGURES.map(() => element('dd'));
  const cells = FIGURES.map(({ title }, index) => element('div', {}, element('dt', {}, title), values[index]));
  return {
    root: element('dl', 'figures', ...cells),
    update(device) {
      FIGURES.forEach(({ text, isBad }, index) => {
        setText(values[index], text(device));
        values[index].classList.toggle('warning', isBad?.(device) ?? false);
      });
    },
  };
}
