// Follows the daemon's status, and shows the view that the address names.
import { Refusal, request } from '../motiond.js';
import { nextCommand, sensorsOf } from './api.js';
import { connectView } from './connect.js';
import { destinationsView } from './destinations.js';
import { deviceView } from './device.js';
import { element, form, labelled, panel, setText } from './dom.js';
import { recordButton, recordingsView } from './recordings.js';
import { soundcheckView } from './soundcheck.js';

/** @import { Status, Stream, View } from './api.js' */

const POLL_MS = 1000;
const main = /** @type {HTMLElement} */ (document.querySelector('main'));
const link = /** @type {HTMLElement} */ (document.getElementById('link'));
const record = recordButton(/** @type {HTMLElement} */ (document.getElementById('record')));

/** @type {Status | undefined} Undefined while the daemon is out of reach. */
let status;
/** @type {Stream[]} */
let streams = [];
/** @type {View | undefined} */
let view;

/** @param {URLSearchParams} place */
function createView(place) {
  const device = place.get('device');
  if (device !== null) return deviceView(device, streams);
  if (place.has('connect')) return connectView();
  if (place.has('destinations')) return destinationsView();
  return place.has('recordings') ? recordingsView() : soundcheckView();
}

/** @param {View} next */
function show(next) {
  view?.close?.();
  view = next;
  main.replaceChildren(view.root);
}

function showPlace() {
  if (!status) return;
  show(createView(new URLSearchParams(location.hash.slice(1))));
  view?.update(status);
  for (const tab of document.querySelectorAll('a'))
    if (tab.closest('nav')) tab.ariaCurrent = tab.hash === (location.hash || '#soundcheck') ? 'page' : null;
}

/** @param {Refusal} refusal @returns {View} */
function lockedView(refusal) {
  const token = element('input', { required: true, autocomplete: 'off', spellcheck: false });
  const unlock = () => (location.search = `token=${encodeURIComponent(token.value.trim())}`);
  const root = panel(
    'This page needs the token',
    element('p', {}, 'On the machine that runs the daemon, run ', element('code', {}, 'motiond status'),
      ' (with sudo for the service) and open the link that it prints, or paste its token here.'),
    form('row', unlock, labelled('Token', token), element('button', 'primary', 'Unlock')),
    element('p', 'quiet', refusal.message),
  );
  root.classList.add('narrow');
  return { root, update() {} };
}

/** @param {'good' | 'warning' | 'lost'} state @param {string} text */
function showLink(state, text) {
  link.dataset.state = state;
  setText(link, text);
  main.inert = state === 'lost';
}

/** @param {unknown} error */
function showFailure(error) {
  status = undefined;
  record.root.hidden = true;
  const isLocked = error instanceof Refusal && [401, 403].includes(error.status);
  if (!isLocked) return showLink('lost', 'No answer. Reconnecting…');
  if (link.dataset.state !== 'warning') show(lockedView(error));
  showLink('warning', 'Locked');
}

async function refresh() {
  const wasLost = !status;
  try {
    if (wasLost) streams = await request('/api/streams');
    status = /** @type {Status} */ (await request('/api/status'));
  } catch (error) {
    return showFailure(error);
  }
  showLink('good', `${sensorsOf(status).filter((device) => device.online).length} online`);
  record.update(status);
  // A daemon that comes back may have other settings, and knows nothing of the old subscriptions.
  if (wasLost) showPlace();
  else view?.update(status);
}

addEventListener('hashchange', () => {
  showPlace();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});

for (;;) {
  const commanded = nextCommand();
  await refresh().catch(reportError);
  await Promise.race([commanded, new Promise((resolve) => setTimeout(resolve, POLL_MS))]);
}
