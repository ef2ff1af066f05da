// Turns a phone's browser into a sensor.
import { Refusal, request } from '../motiond.js';
import { watchHold, watchPad } from './controls.js';
import { watchMotion } from './motion.js';
import { openUplink } from './uplink.js';

const SENSOR_PATIENCE_MS = 2000;
const NAME_KEY = 'motiond.phone.name';
const DENIED = 'Motion is blocked, so only the pad and the buttons work. On an iPhone, quit the browser, come back and ' +
  'tap Allow. On Android, allow motion sensors in the site’s settings.';
const NO_SENSOR = 'No motion comes from this browser, so only the pad and the buttons work. Check that the site’s ' +
  'settings allow motion sensors.';

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} text */
const showTrouble = (text) => (byId('trouble').textContent = text);

async function leadToHttps() {
  byId('insecure').hidden = false;
  try {
    const { https } = await request('/api/connect');
    if (!https) return showTrouble('The secure page is turned off. Ask for motiond to be started with --https.');
    const secure = Object.assign(new URL(location.href), { protocol: 'https:', port: https });
    Object.assign(byId('secure'), { href: secure.href, hidden: false });
  } catch (error) {
    showTrouble(error instanceof Refusal ? error.message : 'motiond does not answer. Check the Wi-Fi, and reload.');
  }
}

/** A locked screen stops the sensors. The lock is lost whenever the page is hidden, and refused to save power. */
function keepAwake() {
  if (!document.hidden) navigator.wakeLock?.request().catch(() => {});
}

/** @param {string} id */
async function play(id) {
  byId('welcome').hidden = true;
  byId('instrument').hidden = false;
  byId('title').textContent = `phone/${id}`;
  keepAwake();
  document.addEventListener('visibilitychange', keepAwake);

  const sender = { source: 'phone', api: 'v3', id };
  const held = { buttonA: 0, buttonB: 0, touch: 0 };
  const send = openUplink((connected, refusal) => {
    byId('link').dataset.state = connected ? 'good' : 'lost';
    byId('link').textContent = connected ? 'Sending' : (refusal ?? 'Reconnecting…');
    if (connected) sendControls(held, true);
  });
  /** @param {object} controls @param {boolean} isEvent */
  function sendControls(controls, isEvent) {
    send({ ...sender, control: { ...controls, timestamp: Math.round(performance.now() * 10) / 10 } }, isEvent);
  }

  // The position goes first, so that a stroke gated by `touch` starts under the finger.
  watchPad(byId('pad'), byId('finger'), (pad) => sendControls({ pad }, !held.touch));
  for (const name of /** @type {const} */ (['buttonA', 'buttonB', 'touch']))
    watchHold(byId(name === 'touch' ? 'pad' : name), (value) => sendControls({ [name]: (held[name] = value) }, true));

  let hasMoved = false;
  const isAllowed = await watchMotion((sample) => {
    if (!hasMoved) showTrouble('');
    hasMoved = true;
    send({ ...sender, ...sample });
  });
  if (!isAllowed) showTrouble(DENIED);
  else setTimeout(() => hasMoved || showTrouble(NO_SENSOR), SENSOR_PATIENCE_MS);
}

function welcome() {
  const name = /** @type {HTMLInputElement} */ (byId('name'));
  // It starts with a letter, which Pd and Max route more easily than a number.
  const madeUp = `p${Math.random().toString(36).slice(2, 7)}`;
  name.value = new URLSearchParams(location.search).get('id') ?? localStorage.getItem(NAME_KEY) ?? madeUp;
  byId('welcome').hidden = false;
  byId('welcome').onsubmit = (event) => {
    event.preventDefault();
    const id = name.value.trim() || madeUp;
    play(id);
    localStorage.setItem(NAME_KEY, id);
  };
}

if (isSecureContext) welcome();
else leadToHttps();
