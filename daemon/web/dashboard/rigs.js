// Shared rigs, and their calibration with a countdown.
import { command } from '../motiond.js';
import { deviceLink, explain } from './api.js';
import { button, element, setText } from './dom.js';

/** @import { Rig } from './api.js' */

const COUNTDOWN_S = 5;
const POSES = {
  down: 'Stand still, facing the front, arms down',
  t: 'Hold your arms out to the sides, palms down',
  forward: 'Hold your arms straight forward, palms down',
};

/** Guides a performer through both poses, in type that reads from the stage. @param {string} rig */
export function openCalibration(rig) {
  const instruction = element('p', { className: 'headline', role: 'status' },
    `You get ${COUNTDOWN_S} seconds for each of two poses: arms down, then out or forward.`);
  const count = element('p', { className: 'count', role: 'timer' });
  const starters = element('div', 'row',
    button('Down, then sideways', () => run('t')), button('Down, then forward', () => run('forward')));
  const close = button('Close', () => dialog.close());
  const dialog = element('dialog', { ariaLabel: `Calibrate ${rig}`, onclose: () => dialog.remove() },
    element('div', 'stack', element('h2', {}, `Calibrate ${rig}`), instruction, count, starters, close));

  /** @param {keyof typeof POSES} pose */
  async function take(pose) {
    setText(instruction, POSES[pose]);
    for (let left = COUNTDOWN_S; left > 0 && dialog.open; left--) {
      setText(count, String(left));
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    if (dialog.open) await command('calibrate', { rig, pose });
  }

  /** @param {keyof typeof POSES} second */
  async function run(second) {
    starters.hidden = true;
    close.focus();
    try {
      await take('down');
      await take(second);
      setText(instruction, 'Calibrated');
    } catch (error) {
      setText(instruction, `Not calibrated. ${explain(error)}`);
      starters.hidden = false;
    }
    setText(count, '');
  }

  document.body.append(dialog);
  dialog.showModal();
}

/** @param {Rig} rig @returns {import('./dom.js').Part<Rig>} */
export function rigRow({ name }) {
  const link = element('a', { className: 'lamp', href: deviceLink(`rig/${name}`) }, name);
  const note = element('span', 'quiet grow');
  return {
    root: element('div', 'row', link, note, button('Calibrate', () => openCalibration(name), `Calibrate ${name}`)),
    update({ calibration, sensors }) {
      const isCalibrated = calibration === 'calibrated';
      link.dataset.state = isCalibrated ? 'good' : 'warning';
      setText(note, `${sensors.length} sensors · ${isCalibrated ? calibration : `needs its ${calibration}`}`);
      note.title = sensors.map(({ bone, device }) => `${bone}: ${device}`).join('\n');
    },
  };
}
