// Draws each trial's error against time, one panel a trial, as SVG.
const WIDTH = 800;
const HEIGHT = 90;
const MARGIN = 40;

function panel({ trial, seconds, degrees, rms }, top, topDegrees) {
  const x = (time) => MARGIN + (WIDTH * (time - seconds[0])) / (seconds.at(-1) - seconds[0]);
  const y = (error) => HEIGHT * (1 - Math.min(error / topDegrees, 1));
  const peaks = new Map(); // one a pixel, so that no spike is left out
  seconds.forEach((time, i) => peaks.set(Math.round(x(time)), Math.max(degrees[i], peaks.get(Math.round(x(time))) ?? 0)));
  const points = [...peaks].map(([column, error]) => `${column},${y(error).toFixed(1)}`).join(' ');
  const peak = Math.max(...peaks.values());
  return `<g transform="translate(0 ${top})">
<text x="${MARGIN}" y="-5">${trial}: ${rms.toFixed(2)}° RMS, ${peak.toFixed(1)}° at most</text>
<rect x="${MARGIN}" width="${WIDTH}" height="${HEIGHT}" fill="none" stroke="#bbb"/>
<text x="${MARGIN - 4}" y="10" text-anchor="end">${topDegrees}°</text>
<text x="${MARGIN - 4}" y="${HEIGHT}" text-anchor="end">0°</text>
<text x="${MARGIN + WIDTH}" y="-5" text-anchor="end">${seconds[0].toFixed(0)} to ${seconds.at(-1).toFixed(0)} s</text>
<polyline points="${points}" fill="none" stroke="#1565c0"/>
</g>`;
}

export function plot({ name, target, trials }) {
  const panels = trials.map((trial, i) => panel(trial, 55 + i * (HEIGHT + 28), Math.ceil(5 * target.mean)));
  const size = `width="${WIDTH + 2 * MARGIN}" height="${45 + trials.length * (HEIGHT + 28)}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="${MARGIN}" y="22" font-size="16">${name}: error while moving</text>
${panels.join('\n')}
</svg>
`;
}
