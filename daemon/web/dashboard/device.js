// One device or shared rig: its figures, live pictures, settings and addresses.
import { subscribe } from '../motiond.js';
import { addressList } from './addresses.js';
import { act, nameOf, referenceTo } from './api.js';
import { channelsOf } from './channels.js';
import { button, element, form, setText } from './dom.js';
import { describe, figures, stateOf } from './figures.js';
import { livePlot } from './plot.js';
import { openCalibration } from './rigs.js';
import { strokePad } from './strokes.js';
import { tuningPanel } from './tuning.js';
import { viewport } from './viewport.js';

/** @import { Device, Stream, View } from './api.js' */
/** @import { Bone, Frame, Quaternion } from '../motiond.js' */

const DRAW_MS = 30;
const NUMBERS_MS = 200; // faster, they cannot be read

/** @param {string} reference */
function sensorActions(reference) {
  const name = element('input', { placeholder: 'New name', ariaLabel: 'New name', size: 10, spellcheck: false });
  async function rename() {
    const value = name.value.trim() || null;
    const done = value ? `Renamed to ${value}. Its addresses have changed.` : 'It has its own id again.';
    if (await act('set', { key: `device ${reference}.name`, value }, done)) name.value = '';
  }
  return [
    form('row', rename, name, element('button', {}, 'Rename')),
    button('Recentre', () => act('recenter', { device: reference }, 'It now faces the front.')),
    button('Reset', () => act('reset', { device: reference }, 'Its filters start afresh.')),
  ];
}

/** @param {Stream[]} streams */
function livePanels(streams) {
  const orientation = viewport('Orientation', (scenes, canvas) => scenes.orientationScene(canvas));
  const rig = viewport('Rig', (scenes, canvas) => scenes.rigScene(canvas));
  const strokes = strokePad();
  const plot = livePlot();
  /** @type {Map<string, unknown[]>} */
  const latest = new Map();
  const addresses = addressList(latest);
  /** @type {Device | undefined} */
  let device;
  /** @type {import('./channels.js').Channel[]} */
  let channels = [];
  /** @type {Quaternion | undefined} */
  let quaternion;
  /** @type {Record<string, Bone> | undefined} */
  let pose;
  let unsubscribe = () => {};

  /** @param {Frame} frame */
  function take(frame) {
    if (frame.source !== device?.source || frame.id !== device.id) return;
    quaternion = (frame.relativeorientation ?? frame.absoluteorientation)?.quaternion ?? quaternion;
    pose = frame.ik ?? pose;
    strokes.take(frame);
    plot.take(frame);
    for (const { name, read } of channels) {
      const values = read(frame);
      if (values) latest.set(name, values);
    }
  }

  let drawnMs = 0;
  let animation = requestAnimationFrame(function draw(nowMs) {
    animation = requestAnimationFrame(draw);
    if (!device || nowMs - drawnMs < DRAW_MS) return;
    drawnMs = nowMs;
    if (quaternion) orientation.draw(quaternion);
    if (pose && device.bones.length) rig.draw(pose, device.bones);
    strokes.draw();
    plot.draw();
  });
  const numbers = setInterval(() => addresses.update(channels), NUMBERS_MS);

  return {
    pictures: element('div', 'stack', element('div', 'pictures', orientation.root, strokes.root, rig.root), plot.root),
    addresses: addresses.root,
    /** @param {Device} fresh */
    update(fresh) {
      if (fresh.osc !== device?.osc) {
        unsubscribe();
        // Unlike its other names, the id in its OSC address cannot hold a comma.
        unsubscribe = subscribe(take, { devices: fresh.osc.split('/').slice(-1) });
      }
      device = fresh;
      channels = channelsOf(device, streams);
      latest.set('status', [device.online]);
      plot.update(channels);
      strokes.root.hidden = !channels.some((channel) => channel.name === 'stroke/point');
    },
    close() {
      unsubscribe();
      cancelAnimationFrame(animation);
      clearInterval(numbers);
      for (const part of [orientation, rig, plot]) part.close();
    },
  };
}

/** @param {string} reference @param {Stream[]} streams @returns {View} */
export function deviceView(reference, streams) {
  const rigName = reference.match(/^rig\/(.*)/)?.[1];
  const title = element('h2', 'lamp headline', reference);
  const kind = element('p', 'quiet');
  const health = figures();
  const live = livePanels(streams);
  const actions = rigName ? [button('Calibrate', () => openCalibration(rigName))] : [health.root, ...sensorActions(reference)];
  const body = element('div', 'stack',
    element('div', 'workbench', live.pictures, ...(rigName ? [] : [tuningPanel(reference)])), live.addresses);

  return {
    root: element('div', 'stack', element('div', 'row device-head', element('div', 'grow', title, kind), ...actions), body),
    update(status) {
      const device = status.devices.find((candidate) => referenceTo(candidate) === reference);
      body.hidden = !device;
      title.dataset.state = device ? stateOf(device) : 'lost';
      setText(kind, device ? describe(device) : 'Not heard from yet. It appears here as soon as it sends.');
      if (!device) return;
      setText(title, nameOf(device));
      health.update(device);
      live.update(device);
    },
    close: live.close,
  };
}
