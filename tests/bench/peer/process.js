// What `motiond process --filters gravity` does, written with sc-motion: JSON lines in, gravity added, JSON lines out.
// It reads and writes in large pieces, so that it is a fair baseline.
//
// Usage: node process.js FILE
import { createReadStream, writeFileSync } from 'node:fs';
import { Gravity } from '@ircam/sc-motion';

const filters = new Map();
let rest = '';
for await (const piece of createReadStream(process.argv[2], { encoding: 'utf8' })) {
  const lines = (rest + piece).split('\n');
  rest = lines.pop();
  let out = '';
  for (const line of lines) {
    const frame = JSON.parse(line);
    const key = `${frame.source}/${frame.id}`;
    if (!filters.has(key)) filters.set(key, new Gravity({ frequency: 100 }));
    frame.gravity = filters.get(key).process(frame);
    out += `${JSON.stringify(frame)}\n`;
  }
  writeFileSync(1, out);
}
