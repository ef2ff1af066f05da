// The buttons and the touch pad.

const KEY_STEP = 0.05;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

/**
 * Reports 1 while a finger, Space or Enter holds the element down, and 0 once it lets go or the page is left.
 * @param {HTMLElement} element
 * @param {(value: number) => void} onChange
 */
export function watchHold(element, onChange) {
  /** @param {boolean} isHeld */
  function hold(isHeld) {
    if (element.classList.contains('held') === isHeld) return;
    element.classList.toggle('held', isHeld);
    onChange(Number(isHeld));
  }
  element.addEventListener('pointerdown', (event) => {
    element.setPointerCapture(event.pointerId);
    hold(true);
  });
  element.onpointerup = element.onpointercancel = () => hold(false);
  element.onkeydown = element.onkeyup = (event) => {
    if (event.key === ' ' || event.key === 'Enter') hold(event.type === 'keydown');
  };
  element.oncontextmenu = (event) => event.preventDefault();
  addEventListener('blur', () => hold(false));
  document.addEventListener('visibilitychange', () => hold(false));
}

/**
 * Reports positions from 0 to 1, rightwards and upwards.
 * @param {HTMLElement} pad
 * @param {HTMLElement} finger its marker
 * @param {(position: number[]) => void} onMove
 */
export function watchPad(pad, finger, onMove) {
  let position = [0.5, 0.5];
  /** @param {number[]} to */
  function move(to) {
    position = to.map((value) => Number(Math.max(0, Math.min(1, value)).toFixed(4)));
    [finger.style.left, finger.style.bottom] = position.map((value) => `${100 * value}%`);
    onMove(position);
  }
  pad.onpointerdown = pad.onpointermove = ({ buttons, clientX, clientY }) => {
    const { left, bottom, width, height } = pad.getBoundingClientRect();
    if (buttons) move([(clientX - left) / width, (bottom - clientY) / height]);
  };
  pad.addEventListener('keydown', ({ key }) => {
    const direction = ARROWS[key];
    if (direction) move(position.map((value, axis) => value + KEY_STEP * direction[axis]));
  });
}
