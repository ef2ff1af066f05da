// Each OSC address of a device, with its units and latest values.
import { copyButton, element, keyedList, panel, setText } from './dom.js';

/** @import { Field } from './api.js' */
/** @import { Channel } from './channels.js' */

const MOST_FIELDS = 8;

/** As “x y z (m) qx qy qz qw”. @param {Field[]} fields */
function signature(fields) {
  const words = fields.map(({ name, unit }, index) => (unit && unit !== fields[index + 1]?.unit ? `${name} (${unit})` : name));
  return (words.length > MOST_FIELDS ? [...words.slice(0, 2), '…', ...words.slice(-2)] : words).join(' ');
}

/** As OSC carries it. @param {unknown} value */
function printed(value) {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return String(Number(value));
  return typeof value === 'number' ? value.toFixed(2) : (JSON.stringify(value) ?? '–');
}

/** @param {Map<string, unknown[]>} latest the values of each channel, by name */
export function addressList(latest) {
  const list = element('div', 'addresses');
  const update = keyedList(list, (channel) => channel.osc, (/** @type {Channel} */ { name, osc, help, fields }) => {
    const values = element('code', 'values');
    return {
      root: element('div', { title: help },
        element('code', {}, osc), element('span', 'quiet', signature(fields)), values, copyButton(osc)),
      update: () => setText(values, latest.get(name)?.map(printed).join('  ') ?? ''),
    };
  });
  const note = element('p', 'quiet', 'The values are followed by a timestamp in ms and, for samples, a frequency in Hz.');
  return { root: panel('OSC addresses', list, note), update };
}
