// What to scan or type so that a sensor sends here.
import { address } from '../motiond.js';
import { element, labelled, panel, setOptions, setText } from './dom.js';

/** @import { Listener, Status, View } from './api.js' */

/** @param {string} host */
const isLoopback = (host) => host.startsWith('127.');

/** @param {Listener | null} listener @param {string} host @returns {listener is Listener} */
const hears = (listener, host) => Boolean(listener?.open && ['0.0.0.0', '::', host].includes(listener.host));

/** This machine's addresses on which something listens, the likeliest first. @param {Status} status */
function hostsOf({ addresses, listeners }) {
  const hosts = addresses.map((entry) => entry.address);
  // Another machine that shows this page has proved that its address works.
  const proved = hosts.filter((host) => host === location.hostname && !isLoopback(host));
  const heard = (/** @type {Listener[]} */ among) => hosts.filter((host) => among.some((one) => hears(one, host)));
  return [...new Set([...proved, ...heard(listeners.osc), ...heard(listeners.http ? [listeners.http] : [])])];
}

/** @param {Status} status @param {string} host */
const oscPorts = (status, host) => status.listeners.osc.filter((one) => hears(one, host)).map(({ port }) => port);

/** @param {Status} status */
export function oscInput(status) {
  const [host] = hostsOf(status);
  const ports = oscPorts(status, host);
  return ports.length ? `Sensors send to ${host}, port ${ports.join(' or ')}` : '';
}

/** The lowest number that no device goes by, so that a bare id names just one. @param {Status} status */
function freeId({ devices }) {
  const taken = new Set(devices.flatMap((device) => [device.id, device.sentId]));
  let id = 0;
  while (taken.has(String(id))) id++;
  return id;
}

/** @param {string} description */
function qrCode(description) {
  const image = element('img', { className: 'qr', alt: description, width: 240, height: 240 });
  return {
    root: image,
    /** @param {string | undefined} text */
    update(text) {
      image.hidden = !text;
      const source = text && address('/api/qr', { text });
      if (source && image.src !== source) image.src = source;
    },
  };
}

/** @returns {View} */
export function connectView() {
  const network = element('select');
  const networkChoice = labelled('This machine’s address on the sensors’ network', network);
  const unreachable = element('p', 'warning',
    'Only programs on this machine can reach this address. Join the sensors’ network, and let motiond listen on it.');

  const comoteCode = qrCode('QR code that sets CoMote up');
  const comoteText = element('code');
  const phoneCode = qrCode('QR code of the phone page');
  const phoneLink = element('a', { target: '_blank' });
  const noPhone = element('p', 'warning', 'Browsers give motion only over HTTPS, which is off here. See --https.');
  const riotHost = element('dd');
  const riotPort = element('dd');

  /** @param {Status} status */
  function update(status) {
    const interfaceOf = new Map(status.addresses.map((entry) => [entry.address, entry.interface]));
    setOptions(network, hostsOf(status), (host) => `${host} (${interfaceOf.get(host)})`);
    network.onchange = () => update(status);
    const host = network.value;
    networkChoice.hidden = network.length < 2;
    unreachable.hidden = !isLoopback(host);

    const ports = oscPorts(status, host);
    const { http, https } = status.listeners;
    const id = freeId(status);
    const [way, other, url] = ports.length
      ? ['osc', 'ws', `udp://${host}:${ports[0]}`]
      : ['ws', 'osc', `ws://${host}:${http?.port}`];
    comoteCode.update(`comote://settings?id=${id}&interval=10&${way}-url=${url}&${way}-enable=1&${other}-enable=0`);
    setText(comoteText, `id ${id} · ${url}`);

    // The plain page comes first, to prepare the user for the browser's warning about the secure one.
    const page = hears(http, host) ? `http://${host}:${http.port}/phone` : `https://${host}:${https?.port}/phone`;
    noPhone.hidden = hears(https, host);
    phoneLink.hidden = !noPhone.hidden;
    phoneCode.update(noPhone.hidden ? page : undefined);
    phoneLink.href = page;
    setText(phoneLink, page);

    setText(riotHost, host);
    setText(riotPort, ports.join(' or ') || 'none is open');
  }

  const ways = element('div', 'columns ways',
    panel('CoMote', element('p', {}, 'Scan this from the app, for a free id.'), comoteCode.root, comoteText),
    panel('Any phone', element('p', {}, 'Scan this with the camera. It needs no app.'), phoneCode.root, phoneLink, noPhone),
    panel('R-IoT', element('p', {}, 'Set these two in its configuration.'),
      element('dl', 'to-type', element('dt', {}, 'Destination IP'), riotHost, element('dt', {}, 'Port'), riotPort),
      element('p', 'quiet', 'Give each R-IoT an id of its own.')));
  return { root: element('div', 'stack', ways, element('div', 'row', networkChoice, unreachable)), update };
}
