// Where OSC goes: each destination's traffic, and its settings.
import { act } from './api.js';
import { button, element, form, keyedList, labelled, notify, panel, setText } from './dom.js';
import { settingsEditor } from './settings.js';
import { DESTINATION_TROUBLES } from './troubles.js';

/** @import { Destination, View } from './api.js' */
/** @import { Part } from './dom.js' */

/** @returns {Part<Destination>} */
export function destinationSummary() {
  const name = element('strong', 'lamp');
  const note = element('span', 'quiet grow');
  const traffic = element('span', 'traffic');
  return {
    root: element('div', 'row', name, note, traffic),
    update({ name: title, to, state, messagesPerSecond, dropped }) {
      name.dataset.state = state === 'ok' ? 'good' : 'warning';
      setText(name, title);
      const notes = [to !== title && to, state !== 'ok' && DESTINATION_TROUBLES[state][0], dropped && `${dropped} dropped`];
      setText(note, notes.filter(Boolean).join(' · '));
      setText(traffic, `${Math.round(messagesPerSecond).toLocaleString('en')} messages/s`);
    },
  };
}

/** @param {Destination} destination @returns {Part<Destination>} */
function destinationEditor({ name }) {
  const summary = destinationSummary();
  const remove = () => act('set', { key: `output ${name}.to`, value: 'none' }, `Removed ${name}.`);
  summary.root.append(button('Remove', () => confirm(`Stop sending to ${name}?`) && remove(), `Remove ${name}`));
  const editor = settingsEditor((table) =>
    table.filter((key) => key.section === 'output').map((key) => ({ key, path: `output ${name}.${key.key}` })));
  return { root: element('section', { className: 'panel', ariaLabel: name }, summary.root, editor), update: summary.update };
}

/** @returns {View} */
export function destinationsView() {
  const list = element('div', 'stack');
  const showDestinations = keyedList(list, (destination) => destination.name, destinationEditor);
  const name = element('input', { required: true, placeholder: 'max', spellcheck: false });
  const to = element('input', { required: true, placeholder: '127.0.0.1:9001', spellcheck: false });
  /** @type {Destination[]} */
  let existing = [];

  async function add() {
    const title = name.value.trim();
    if (existing.some((destination) => destination.name === title))
      return notify(`There is a destination called ${title} already.`, 'lost');
    if (await act('set', { key: `output ${title}.to`, value: to.value.trim() }, `Added ${title}.`)) adder.reset();
  }
  const adder = form('row', add, labelled('Name', name), labelled('Host and port', to), element('button', 'primary', 'Add'));
  const hint = element('p', 'quiet', 'To narrow a destination, list its devices (', element('code', {}, 'riot/0, left'),
    ') or its streams (', element('code', {}, 'gravity, stroke'), '), or cap its rate. Changes apply at once and are saved.');

  return {
    root: element('div', 'stack', hint, list, panel('New destination', adder)),
    update: (status) => showDestinations((existing = status.destinations)),
  };
}
