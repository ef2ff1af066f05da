// Recording the input, and downloading what was recorded.
import { address, request } from '../motiond.js';
import { act, explain } from './api.js';
import { element, form, keyedList, labelled, notify, panel, setText } from './dom.js';
import { clockTime } from './figures.js';

/** @import { View } from './api.js' */
/** @typedef {{name: string, bytes: number}} Recording */

/** @param {string} [name] */
const start = (name) => act('record', { action: 'start', name }, 'Recording.');

/** @param {HTMLElement} root @returns {View} */
export function recordButton(root) {
  return {
    root,
    update({ recording }) {
      root.hidden = false;
      root.className = 'lamp';
      root.dataset.state = recording ? 'lost' : 'idle';
      setText(root, recording ? `Stop ${clockTime(recording.seconds)}` : 'Record');
      root.onclick = () => (recording ? act('record', { action: 'stop' }, 'Saved under Recordings.') : start());
    },
  };
}

/** @param {Recording} recording @returns {import('./dom.js').Part<Recording>} */
function recordingRow({ name }) {
  const size = element('span', 'quiet');
  const href = address(`/api/recordings/${encodeURIComponent(name)}`);
  const download = element('a', { className: 'button', href, download: name, ariaLabel: `Download ${name}` }, 'Download');
  return {
    root: element('div', 'row', element('code', 'grow', name), size, download),
    update: ({ bytes }) => setText(size, bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`),
  };
}

/** @returns {View} */
export function recordingsView() {
  const name = element('input', { placeholder: 'the date and time', spellcheck: false });
  const starter = element('button', 'primary', 'Start recording');
  const list = element('div', 'rows');
  const showRecordings = keyedList(list, (recording) => recording.name, recordingRow);
  const hint = element('p', 'quiet');

  /** @param {Recording[]} recordings */
  function show(recordings) {
    showRecordings(recordings.toSorted((a, b) => b.name.localeCompare(a.name)));
    setText(hint, recordings.length ? 'Play one back with “motiond replay”, or make a table of it with “motiond process”.'
      : 'Nothing has been recorded yet.');
  }
  return {
    root: element('div', 'stack narrow',
      panel('Record every sensor', form('row', () => start(name.value.trim() || undefined), labelled('Name', name), starter)),
      panel('Recordings', list, hint)),
    update(status) {
      starter.disabled = Boolean(status.recording);
      request('/api/recordings').then(show, (error) => notify(explain(error), 'lost'));
    },
  };
}
