// What is wrong, in plain words, each with a remedy.
import { nameOf, sensorsOf } from './api.js';
import { element, keyedList, setText } from './dom.js';
import { batteryIsLow, isJittery, losesSamples } from './figures.js';

/** @import { Destination, Device, Status, View } from './api.js' */
/** @typedef {{key: string, what: string, remedy: string}} Trouble */

const RECENT_S = 30;
const MISSED_FOR_S = 600;
const MOST_NAMES = 4;

/** @param {string[]} names */
function listed(names) {
  const more = names.length - MOST_NAMES;
  return names.slice(0, MOST_NAMES).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** @type {[what: string, applies: (device: Device) => boolean, remedy: string][]} */
const DEVICE_TROUBLES = [
  ['Gone silent', (device) => !device.online && device.silent < MISSED_FOR_S,
    'Check the power and the Wi-Fi. A phone stops sending when its screen locks.'],
  ['Losing samples', (device) => device.online && losesSamples(device),
    'Bring the router closer and in sight, change its channel, or lower the sample rate.'],
  ['Arriving in bursts', (device) => device.online && isJittery(device),
    'Turn power saving off and keep other traffic off this Wi-Fi, or give the destination a delay.'],
  ['Battery low', (device) => device.online && batteryIsLow(device), 'Charge it before the show.'],
  ['Magnetometer disturbed', (device) => device.online && device.magnetometer === 'disturbed',
    'Keep away from speakers and steel, or use relativeorientation, which needs no compass.'],
];

/** @type {Record<string, string>} */
const REFUSAL_REMEDIES = {
  unknown: 'Something that is not a sensor may be sending here; point it at another port.',
  malformed: 'Check that the sender speaks OSC or v3 JSON.',
  non_finite: 'Restart that sensor.',
  access: 'Open the link that “motiond status” prints, or change the [access] settings.',
};
const PAST_A_LIMIT = 'Send less, or raise that setting under [limits].';

/** @type {Record<Exclude<Destination['state'], 'ok'>, [what: string, remedy: string]>} */
export const DESTINATION_TROUBLES = {
  refused: ['Nothing listens', 'Open your patch, or correct the port under Destinations.'],
  unresolved: ['No such host', 'Correct the name under Destinations, or use an IP address.'],
  failing: ['Cannot send', 'Check that this machine is on that network.'],
};

/** @param {Device[]} devices @returns {Generator<Trouble>} */
function* deviceTroubles(devices) {
  const twins = devices.filter((device) => device.shared && device.online);
  if (twins.length) {
    const what = `An id is used twice: ${listed(twins.map((device) => `${nameOf(device)} (${device.address})`))}`;
    yield { key: 'shared', what, remedy: 'They are kept apart by a suffix. Give each sensor an id of its own.' };
  }
  for (const [key, applies, remedy] of DEVICE_TROUBLES) {
    const names = devices.filter(applies).map(nameOf);
    if (names.length) yield { key, what: `${key}: ${listed(names)}`, remedy };
  }
}

/** @param {Status} status @returns {Generator<Trouble>} */
function* daemonTroubles(status) {
  const { osc, https } = status.listeners;
  const busy = [...osc, https].flatMap((listener) => (listener && !listener.open ? [String(listener.port)] : []));
  if (busy.length) {
    const remedy = 'Close the program that holds it, often a patch that reads the sensor directly.';
    yield { key: 'busy', what: `Port in use: ${listed(busy)}`, remedy };
  }
  for (const { cause, count, host, why, age } of status.rejections) {
    if (!count || age > RECENT_S) continue;
    const what = `${count} refused, the last from ${host}: ${why}`;
    yield { key: `refused ${cause}`, what, remedy: REFUSAL_REMEDIES[cause] ?? PAST_A_LIMIT };
  }
  for (const { name, to, state } of status.destinations) {
    if (state === 'ok') continue;
    const [what, remedy] = DESTINATION_TROUBLES[state];
    yield { key: `output ${name}`, what: `${what}: ${name === to ? to : `${name} (${to})`}`, remedy };
  }
  if (status.recordingError) {
    const remedy = 'Free some disk space, then record again.';
    yield { key: 'recording', what: `Recording failed: ${status.recordingError}`, remedy };
  }
}

/** @type {Trouble} */
const OVERLOADED = {
  key: 'overloaded',
  what: 'This machine is dropping packets',
  remedy: 'Close other programs, turn off the filters that you do not use, or lower the sample rates.',
};

/** @returns {import('./dom.js').Part<Trouble>} */
function troubleRow() {
  const what = element('strong', 'lamp');
  const remedy = element('span', 'quiet');
  return {
    root: element('li', {}, what, ' ', remedy),
    update(trouble) {
      setText(what, trouble.what);
      setText(remedy, trouble.remedy);
    },
  };
}

/** @returns {View} */
export function troubleList() {
  const root = element('ul', { className: 'troubles', ariaLabel: 'Trouble' });
  const showTroubles = keyedList(root, (trouble) => trouble.key, troubleRow);
  let drops = Infinity;
  let droppedAtS = -Infinity;
  return {
    root,
    update(status) {
      if (status.kernelDrops > drops) droppedAtS = status.uptime;
      drops = status.kernelDrops;
      const overload = status.uptime - droppedAtS < RECENT_S ? [OVERLOADED] : [];
      showTroubles([...overload, ...deviceTroubles(sensorsOf(status)), ...daemonTroubles(status)]);
    },
  };
}
