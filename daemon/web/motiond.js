// The client of the daemon that served this file:
//
//   import { subscribe } from '/motiond.js';
//   subscribe((frame) => console.log(frame.id, frame.gravity), { streams: ['gravity'], rate: 60 });
//
// On another machine, open your page with ?token=… and it is passed on.

/**
 * @typedef {{timestamp: number, frequency: number}} Timed ms on the device's clock; Hz
 * @typedef {{x: number, y: number, z: number} & Timed} Vector
 * @typedef {[x: number, y: number, z: number, w: number]} Quaternion
 * @typedef {[ms: number, x: number, y: number, vx: number, vy: number]} StrokePoint
 * @typedef {{event: 'down' | 'move' | 'up', points: StrokePoint[], prediction: StrokePoint[]}} Stroke
 * @typedef {{position: [x: number, y: number, z: number], quaternion: Quaternion}} Bone its far end, in metres
 */

/**
 * @typedef {object} Frame
 * @property {string} source
 * @property {string} id
 * @property {number} [timestamp] ms
 * @property {Vector} [accelerometer] m/s²
 * @property {Vector} [gravity] m/s²
 * @property {Vector} [linearacceleration] m/s²
 * @property {Vector} [gyroscope] rad/s
 * @property {Vector} [magnetometer] µT
 * @property {Vector & {norm: number}} [intensity]
 * @property {{quaternion: Quaternion, euler: {yaw: number, pitch: number, roll: number}} & Timed} [relativeorientation]
 * @property {{quaternion: Quaternion, euler: {alpha: number, beta: number, gamma: number}} & Timed} [absoluteorientation]
 * @property {{magnetic: number, geographic: number, accuracy: number} & Timed} [heading] in degrees
 * @property {{pressure: number, relativeAltitude: number} & Timed} [barometer] hPa; m
 * @property {{temperature: number} & Timed} [thermometer] in °C
 * @property {{level: number, charging: boolean} & Timed} [battery]
 * @property {{x: number, y: number} & Timed} [aim] degrees right of and above the front
 * @property {{x: number, y: number} & Timed} [aimahead]
 * @property {Stroke} [stroke]
 * @property {Record<string, Bone>} [ik]
 * @property {Record<string, unknown>} [control]
 * @property {{online: boolean}} [status]
 */

const RETRY_MS = 1000;
const PATIENCE_MS = 5000;
const token = new URLSearchParams(location.search).get('token');

/**
 * The address of one of the daemon's paths, with the token.
 * @param {string} path
 * @param {Record<string, string | number | string[] | undefined>} [query]
 */
export function address(path, query = {}) {
  const url = new URL(path, import.meta.url);
  url.search = Object.entries({ ...query, token })
    .filter(([, value]) => value != null)
    .map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`)
    .join('&');
  return url.href;
}

/**
 * Calls `onFrame` with each frame, and reconnects whenever the connection is lost.
 * @param {(frame: Frame) => void} onFrame
 * @param {object} [options]
 * @param {string[]} [options.devices] each SOURCE/ID or a bare id; all by default
 * @param {string[]} [options.streams] keys of a frame; all by default
 * @param {number} [options.rate] the most frames a second from each device; events always come
 * @param {(connected: boolean) => void} [options.onConnection]
 * @returns {() => void} ends the subscription
 */
export function subscribe(onFrame, { devices, streams, rate, onConnection } = {}) {
  /** @type {WebSocket} */
  let socket;
  let retry = 0;
  function connect() {
    socket = new WebSocket(address('/stream', { devices, streams, rate }).replace(/^http/, 'ws'));
    socket.onopen = () => onConnection?.(true);
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if ('source' in frame) onFrame(frame);
    };
    socket.onclose = () => {
      retry = setTimeout(connect, RETRY_MS);
      onConnection?.(false);
    };
  }
  connect();
  return () => {
    clearTimeout(retry);
    socket.onmessage = socket.onclose = null;
    socket.close();
  };
}

/** The daemon's answer to a request that it did not carry out. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status as in HTTP */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Gets JSON from the daemon, or posts `body` to it.
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function request(path, body) {
  const response = await fetch(address(path), {
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(body && { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) }),
  });
  const text = await response.text();
  const reply = response.headers.get('Content-Type')?.includes('json') ? JSON.parse(text) : { error: text };
  if (!response.ok) throw new Refusal(reply.error, response.status);
  return reply;
}

/**
 * Runs a command, such as command('recenter', { device: 'comote/0' }).
 * @param {string} name
 * @param {object} [parameters]
 * @returns {Promise<{message: string}>}
 */
export function command(name, parameters = {}) {
  return request(`/api/${name}`, parameters);
}
