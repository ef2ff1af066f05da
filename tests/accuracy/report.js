// `make accuracy`: prints the scores, and plots every trial's error into the folder given.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { plot } from './plot.js';
import { scoreStreams } from './score.js';
import { STREAMS } from './streams.js';
import { NO_DATA } from './trials.js';

if (NO_DATA) {
  console.error(NO_DATA);
  process.exit(1);
}

const folder = process.argv[2] ?? 'build/accuracy';
const results = await scoreStreams(STREAMS);
const printRow = (name, cells, end = '') => console.log(name.padEnd(28) + cells.map((cell) => cell.padStart(7)).join('') + end);

console.log('RMS error in degrees: of inclination, or in total with the magnetometer\n');
printRow('Stream', ['mean', 'target', 'worst', 'target', ...results[0].trials.map(({ trial }) => trial.split('_')[0])]);
mkdirSync(folder, { recursive: true });
for (const result of results) {
  const { name, mean, worst, target, trials, met } = result;
  const figures = [mean, target.mean, worst, target.worst, ...trials.map(({ rms }) => rms)];
  printRow(name, figures.map((degrees) => degrees?.toFixed(2) ?? ''), met ? '' : '  MISSED');
  writeFileSync(join(folder, `${name.toLowerCase().replaceAll(/\W+/g, '-')}.svg`), plot(result));
}
console.log(`\nThe plots are in ${folder}`);
process.exitCode = results.every(({ met }) => met) ? 0 : 1;
