// Prints how closely a rig with five sensors follows the simulated dancer, and how that fades as headings drift.
// Usage: node tests/accuracy/body.js MOTIOND [SEEDS] [SPANS] [OPTIONS OF simulate]
import { scoreDance } from '../e2e/support/dance.js';

const [motiond, seeds = 8, spans = 4, ...options] = process.argv.slice(2);
const dances = [];
for (let seed = 1; seed <= seeds; seed++) dances.push(await scoreDance(motiond, +spans, ['--seed', `${seed}`, ...options]));

function meanAndWorst(values, scale) {
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  return `${(scale * mean).toFixed(1)} / ${(scale * Math.max(...values)).toFixed(1)}`;
}

console.log(`RMS errors, mean / worst of ${seeds} dancers`);
console.table(
  dances[0].map((_, index) => {
    const scores = dances.map((dance) => dance[index]);
    const hand = (name) => meanAndWorst(scores.map(({ metres }) => metres[name]), 100);
    return {
      minutes: `${5 * index} to ${5 * index + 5}`,
      'sensed bones, °': meanAndWorst(scores.flatMap(({ degrees }) => Object.values(degrees)), 1),
      'left hand, cm': hand('left_hand'),
      'right hand, cm': hand('right_hand'),
    };
  }),
);
