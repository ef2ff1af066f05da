// The first view: what is wrong, every device, and where the output goes.
import { act, nameOf, sensorsOf } from './api.js';
import { connectView, oscInput } from './connect.js';
import { destinationSummary } from './destinations.js';
import { button, element, keyedList, panel, setText } from './dom.js';
import { rigRow } from './rigs.js';
import { tiles } from './tiles.js';
import { troubleList } from './troubles.js';

/** @returns {import('./api.js').View} */
export function soundcheckView() {
  const troubles = troubleList();
  const grid = tiles();
  const connect = connectView();
  const input = element('p', 'quiet grow');
  const search = element('input', { type: 'search', placeholder: 'Find a device', ariaLabel: 'Find a device' });
  const recenter = button('Recentre all', () => act('recenter', {}, 'Every device now faces the front.'));
  const devices = element('section', { className: 'stack', ariaLabel: 'Devices' },
    element('div', 'row', element('h2', {}, 'Devices'), input, search, recenter), grid.root);
  const welcome = element('div', 'stack', element('p', 'headline', 'Waiting for a sensor. Connect one:'), connect.root);

  const outputs = element('div', 'rows');
  const showOutputs = keyedList(outputs, (destination) => destination.name, destinationSummary);
  const outputPanel = panel('Destinations', outputs, element('a', { href: '#destinations' }, 'Add, edit or narrow'));
  const rigs = element('div', 'rows');
  const showRigs = keyedList(rigs, (rig) => rig.name, rigRow);
  const rigPanel = panel('Rigs', rigs);

  return {
    root: element('div', 'stack', troubles.root, welcome, devices, element('div', 'columns', outputPanel, rigPanel)),
    update(status) {
      const sensors = sensorsOf(status);
      const showFound = () => {
        const wanted = search.value.trim().toLowerCase();
        grid.update(sensors.filter((device) => `${nameOf(device)} ${device.address}`.toLowerCase().includes(wanted)));
      };
      search.oninput = showFound;
      showFound();
      setText(input, oscInput(status));
      devices.hidden = !sensors.length;
      welcome.hidden = !devices.hidden;
      if (!welcome.hidden) connect.update(status);
      troubles.update(status);
      showOutputs(status.destinations);
      showRigs(status.rigs);
      rigPanel.hidden = !status.rigs.length;
    },
    close: grid.close,
  };
}
