import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { startDaemon } from './support/daemon.js';

/** Names that share a unit are listed together: `x y z` m/s². */
function describeValues({ name, fields }) {
  if (name === 'stroke/prediction') return '8 `x y` pairs';
  if (name === 'control') return 'one or more, as sent';
  const groups = Map.groupBy(fields, (_, i) => fields.findLastIndex((field, j) => j < i && field.unit !== fields[i].unit));
  return [...groups.values()].map((group) => `\`${group.map((field) => field.name).join(' ')}\` ${group[0].unit}`.trim()).join(', ');
}

test('the table in docs/streams.md is the stream table (UPDATE_DOCS=1 rewrites it)', async (t) => {
  const streams = await (await fetch(`${(await startDaemon(t)).url}/api/streams`)).json();
  const rows = streams.map((stream) => {
    const address = stream.name + ({ control: '/<name>', ik: '/<bone>' }[stream.name] ?? '');
    return `| \`${address}\` | ${describeValues(stream)} | ${stream.filter ?? ''} | ${stream.help} |\n`;
  });
  const page = readFileSync('docs/streams.md', 'utf8');
  const current = page.replace(/^\| Stream \|.*\n(\|.*\n)+/m, `| Stream | Values | Filter | |\n|---|---|---|---|\n${rows.join('')}`);
  assert.match(current, /^\| `aimahead` \| `x y` ° \| stroke \|/m);
  if (process.env.UPDATE_DOCS) writeFileSync('docs/streams.md', current);
  else assert.equal(page, current);
});
