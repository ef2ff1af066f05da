// A device's OSC addresses, and how to read the values of each from a JSON frame.

/** @import { Device, Field, Stream } from './api.js' */
/** @import { Frame } from '../motiond.js' */

/**
 * @typedef {object} Channel
 * @property {string} name such as gravity or ik/hand
 * @property {string} osc its whole address
 * @property {string} help
 * @property {Field[]} fields
 * @property {(frame: Frame) => unknown[] | undefined} read
 */

/** @param {Stream} stream @returns {Channel['read']} */
function readerOf({ name, key, part, fields }) {
  if (name === 'stroke/state') return ({ stroke }) => stroke && [stroke.event !== 'up'];
  if (name === 'stroke/point') return ({ stroke }) => stroke?.points.at(-1)?.slice(1);
  if (name === 'stroke/prediction') return ({ stroke }) => stroke?.prediction.at(-1)?.slice(1, 3);
  return (frame) => {
    const whole = /** @type {Record<string, any>} */ (frame)[key];
    const values = part ? whole?.[part] : whole;
    return !values || Array.isArray(values) ? values : fields.map((field) => values[field.name]);
  };
}

/** @param {Device} device @param {Stream[]} streams @returns {Channel[]} */
export function channelsOf(device, streams) {
  return streams.flatMap((stream) => {
    /** @param {string} name @param {Channel['read']} read @param {string} [path] */
    const channel = (name, read, path = name) => ({ ...stream, name, read, osc: `${device.osc}/${path}` });
    if (stream.key === 'control') {
      return device.controls.map(({ name, osc }) => channel(`control/${name}`,
        ({ control }) => (control && Object.hasOwn(control, name) ? [control[name]].flat() : undefined), `control/${osc}`));
    }
    if (stream.key === 'ik') {
      return device.bones.map(({ name }) =>
        channel(`ik/${name}`, ({ ik }) => ik?.[name] && [...ik[name].position, ...ik[name].quaternion]));
    }
    // A patch needs the addresses of strokes before the first one is drawn.
    const isSent = device.streams.includes(stream.name) || (stream.key === 'stroke' && device.streams.includes('aim'));
    return isSent ? [channel(stream.name, readerOf(stream))] : [];
  });
}
