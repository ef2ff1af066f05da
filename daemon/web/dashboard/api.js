// What the daemon's API answers, and the way every action goes to it.
import { command, Refusal } from '../motiond.js';
import { notify } from './dom.js';

/**
 * @typedef {object} Device
 * @property {string} source
 * @property {string} id as in the output
 * @property {string} label the id before any renaming
 * @property {string} sentId
 * @property {string} osc the start of its addresses
 * @property {boolean} online
 * @property {string} dialect
 * @property {string} address
 * @property {boolean} shared several hosts use its id
 * @property {number} rate Hz
 * @property {number} loss 0 to 1
 * @property {number} jitter ms
 * @property {number} lastGap ms
 * @property {number} silent s
 * @property {number | null} battery 0 to 1
 * @property {'trusted' | 'disturbed' | null} magnetometer
 * @property {string[]} streams
 * @property {{name: string, osc: string}[]} controls
 * @property {{name: string, length: number | null}[]} bones another daemon’s have no known length
 */

/**
 * @typedef {{host: string, port: number, open: boolean}} Listener
 * @typedef {{name: string, to: string, state: 'ok' | 'refused' | 'unresolved' | 'failing', messagesPerSecond: number,
 *   dropped: number}} Destination
 * @typedef {{name: string, calibration: string, sensors: {bone: string, device: string}[]}} Rig
 * @typedef {{cause: string, count: number, host: string, why: string, age: number}} Rejection
 */

/**
 * @typedef {object} Status
 * @property {number} uptime s
 * @property {Device[]} devices
 * @property {Destination[]} destinations
 * @property {Rig[]} rigs
 * @property {Rejection[]} rejections
 * @property {number} kernelDrops
 * @property {{osc: Listener[], http: Listener | null, https: Listener | null}} listeners
 * @property {{interface: string, address: string}[]} addresses the likeliest for sensors first
 * @property {{file: string, seconds: number} | null} recording
 * @property {string | null} recordingError
 */

/**
 * @typedef {{name: string, unit: string, low: number, high: number}} Field
 * @typedef {{name: string, key: string, part: string | null, types: string, help: string, fields: Field[]}} Stream
 * @typedef {import('./dom.js').Part<Status>} View
 */

/** How commands and settings name a device, whatever it has been renamed to. @param {Device} device */
export const referenceTo = (device) => `${device.source}/${device.label}`;

/** @param {Device} device */
export const nameOf = (device) => `${device.source}/${device.id}`;

/** @param {string} reference */
export const deviceLink = (reference) => `#device=${encodeURIComponent(reference)}`;

/** @param {Status} status */
export const sensorsOf = (status) => status.devices.filter((device) => device.source !== 'rig');

/** @param {unknown} error */
export const explain = (error) => (error instanceof Refusal ? error.message : 'motiond does not answer.');

/** @type {(nothing: void) => void} */
let onCommand = () => {};

/** Resolves once the user has changed something, so that the page can show it at once. */
export const nextCommand = () => new Promise((resolve) => (onCommand = resolve));

/**
 * Runs a command and tells the user how it went.
 * @param {string} name
 * @param {object} parameters
 * @param {string} done what to say if it works
 */
export async function act(name, parameters, done) {
  try {
    await command(name, parameters);
    notify(done);
    return true;
  } catch (error) {
    notify(explain(error), 'lost');
    return false;
  } finally {
    onCommand();
  }
}
