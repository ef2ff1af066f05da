// Controls for the daemon's settings, made from its own table of them.
import { request } from '../motiond.js';
import { act, explain } from './api.js';
import { button, element, labelled, notify, setOptions } from './dom.js';

/**
 * @typedef {object} Key a row of the table
 * @property {string} section
 * @property {string} key
 * @property {string} type
 * @property {string} default
 * @property {string} unit
 * @property {string} help
 * @property {string} allowed in words
 * @property {string[]} [choices]
 * @typedef {{table: Key[], settings: {key: string, value: string, origin: string}[]}} Settings
 * @typedef {{key: Key, path: string, inherits?: string}} Setting `inherits` is the path that holds if it is not set
 */

/** @param {Key} key */
function controlFor({ type, choices, allowed }) {
  if (type !== 'boolean' && type !== 'choice') return element('input', { title: allowed, spellcheck: false });
  const select = element('select');
  setOptions(select, choices ?? ['yes', 'no']);
  return select;
}

/** Arrow keys move a number by about a tenth, whatever its scale. @param {Key} key @param {number} value */
function stepOf(key, value) {
  const step = 10 ** Math.floor(Math.log10(Math.abs(value) || Number(key.default) || 10) - 0.5);
  return key.type === 'integer' ? Math.max(step, 1) : step;
}

/** @param {Setting} setting @param {() => Promise<void>} reload @returns {import('./dom.js').Part<Settings>} */
function field({ key, path, inherits }, reload) {
  const control = controlFor(key);
  let shown = '';
  /** @param {string | null} value */
  async function set(value) {
    shown = control.value;
    await act('set', { key: path, value }, value === null ? `${path} is as it was.` : `${path} = ${value}`);
    await reload();
  }
  control.onchange = () => set(control.value.trim() || null);
  if (key.type === 'number' || key.type === 'integer') {
    control.onkeydown = (event) => {
      const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      const value = Number(control.value);
      if (!direction || Number.isNaN(value)) return;
      event.preventDefault();
      control.value = String(Number((value + direction * stepOf(key, value)).toPrecision(6)));
      set(control.value);
    };
  }
  const undo = button('Undo', () => set(null).then(() => control.focus()), `Undo ${key.key}`);
  const title = key.key.replaceAll('_', ' ') + (key.unit ? ` (${key.unit})` : '');
  return {
    root: element('div', 'setting', labelled(title, control), undo, element('small', 'quiet', key.help)),
    update({ settings }) {
      const own = settings.find((entry) => entry.key === path);
      const isBeingTyped = document.activeElement === control && control.value !== shown;
      shown = (own ?? settings.find((entry) => entry.key === inherits))?.value ?? key.default;
      if (!isBeingTyped) control.value = shown;
      undo.hidden = key.key === 'to' || !['set', 'saved by set'].includes(own?.origin ?? '');
    },
  };
}

/**
 * Fields that apply each change at once.
 * @param {(table: Key[]) => Setting[]} choose
 */
export function settingsEditor(choose) {
  const root = element('div', 'settings');
  /** @type {import('./dom.js').Part<Settings>[] | undefined} */
  let fields;
  let latest = 0;
  async function reload() {
    const turn = ++latest;
    /** @type {Settings | void} */
    const settings = await request('/api/settings').catch((error) => notify(explain(error), 'lost'));
    if (!settings || turn !== latest) return;
    if (!fields) {
      fields = choose(settings.table).map((setting) => field(setting, reload));
      root.append(...fields.map((part) => part.root));
    }
    for (const part of fields) part.update(settings);
  }
  reload();
  return root;
}
