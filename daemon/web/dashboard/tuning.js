// The filters' settings, for one device or for all.
import { element, labelled, panel, setOptions } from './dom.js';
import { settingsEditor } from './settings.js';

const FILTERS = ['stroke', 'gravity', 'orientation', 'intensity', 'ik', 'smooth'];
const THIS_DEVICE = 'this device';

/** @param {string} reference to the device */
export function tuningPanel(reference) {
  const filter = element('select', { onchange: showEditor });
  const scope = element('select', { onchange: showEditor });
  const holder = element('div', 'scrolls');
  setOptions(filter, FILTERS);
  setOptions(scope, [THIS_DEVICE, 'all devices']);

  function showEditor() {
    const section = filter.value;
    const prefix = scope.value === THIS_DEVICE ? `device ${reference}.` : '';
    holder.replaceChildren(settingsEditor((table) => table
      .filter((key) => key.section === section)
      .map((key) => ({ key, path: `${prefix}${section}.${key.key}`, inherits: `${section}.${key.key}` }))));
  }
  showEditor();
  const root = panel('Tune', element('div', 'row', labelled('Filter', filter), labelled('For', scope)), holder);
  root.classList.add('tuning');
  return root;
}
