// The last seconds of one channel.
import uPlot from '../vendor/uplot.js';
import { colour, element, panel, setOptions } from './dom.js';

/** @import { Channel } from './channels.js' */

const WINDOW_S = 6;
const HEIGHT = 210;
const MOST_LINES = 8;
const LONGEST_GAP_S = 1;

export function livePlot() {
  const choice = element('select', { ariaLabel: 'Stream to plot' });
  const holder = element('div', 'plot');
  /** @type {Channel[]} */
  let channels = [];
  /** @type {uPlot | undefined} */
  let plot;
  /** @type {number[]} */
  let times = [];
  /** @type {(number | null)[][]} */
  let lines = [];
  // Samples are placed by the device's clock, since Wi-Fi delivers them in bunches.
  let clockOffsetS = 0;

  function clear() {
    plot?.destroy();
    plot = undefined;
  }
  choice.onchange = clear;

  /** @param {Channel} channel @param {number} count */
  function createPlot({ name, fields }, count) {
    const axis = { stroke: colour('quiet'), grid: { stroke: colour('raised'), width: 1 }, ticks: { show: false } };
    const labels = Array.from({ length: count }, (_, index) => {
      if (name === 'stroke/prediction') return `end ${'xy'[index]}`;
      const field = count > fields.length ? { name: String(index + 1), unit: '' } : fields[index];
      return field.unit ? `${field.name} (${field.unit})` : field.name;
    });
    times = [];
    lines = labels.map(() => []);
    return new uPlot({
      width: holder.clientWidth,
      height: HEIGHT,
      cursor: { show: false },
      legend: { live: false },
      scales: { x: { time: false, range: [-WINDOW_S, 0] } },
      axes: [{ ...axis, size: 28, values: (_, ticks) => ticks.map((tick) => `${tick} s`) }, axis],
      series: [{}, ...labels.map((label, index) => ({
        label,
        stroke: colour(`value-${index % 4}`),
        width: 2,
        dash: index < 4 ? undefined : [4, 4],
        points: { show: false },
      }))],
    }, [[], ...lines], holder);
  }

  /** @param {number} timeS @param {(number | null)[]} values */
  function append(timeS, values) {
    times.push(timeS);
    lines.forEach((line, index) => line.push(values[index] ?? null));
    // One point from before the window stays, so that a line enters from its edge.
    const stale = times.findIndex((time) => time > timeS - WINDOW_S) - 1;
    if (stale > 0) for (const column of [times, ...lines]) column.splice(0, stale);
  }

  /** Controls and states hold their value between changes; samples do not. */
  const holds = () => /^(control\/|status$|stroke\/state$)/.test(choice.value);
  const lastValues = () => lines.map((line) => line.at(-1) ?? null);

  return {
    root: panel('Plot', choice, holder),
    /** @param {Channel[]} offered */
    update(offered) {
      const chosen = choice.value;
      channels = offered;
      setOptions(choice, channels.map((channel) => channel.name));
      if (choice.value !== chosen) clear();
    },
    /** @param {import('../motiond.js').Frame} frame */
    take(frame) {
      const channel = channels[choice.selectedIndex];
      const values = channel?.read(frame)?.slice(0, MOST_LINES).map(Number);
      if (!values) return;
      const nowS = performance.now() / 1000;
      const stampS = frame.timestamp === undefined ? nowS - clockOffsetS : frame.timestamp / 1000;
      if (stampS + clockOffsetS > nowS || stampS + clockOffsetS < nowS - LONGEST_GAP_S) clockOffsetS = nowS - stampS;
      if (stampS < (times.at(-1) ?? -Infinity) - LONGEST_GAP_S) clear(); // the device has restarted
      plot ??= createPlot(channel, values.length);
      const previousS = times.at(-1) ?? -Infinity;
      const timeS = Math.max(stampS, previousS);
      if (holds()) append(timeS, lastValues());
      else if (timeS - previousS > LONGEST_GAP_S) append(timeS, []);
      append(timeS, values.map((value) => (Number.isFinite(value) ? value : null)));
    },
    draw() {
      if (!plot) return;
      const nowS = performance.now() / 1000 - clockOffsetS;
      if (holds()) append(nowS, lastValues());
      if (plot.width !== holder.clientWidth) plot.setSize({ width: holder.clientWidth, height: HEIGHT });
      plot.setData([times.map((time) => time - nowS), ...lines]);
    },
    close: clear,
  };
}
