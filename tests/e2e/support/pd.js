// Headless Pure Data, listening as a user's patch would.
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { scratch, until } from './daemon.js';

export async function freeUdpPort() {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return port;
}

/**
 * `lists` holds the words of each message that [oscparse] gave and that came through `objects`, a chain of further
 * objects, each given as its text or as [text, outlet]; `errors` holds all else that Pd printed.
 */
export async function startPd(t, objects = []) {
  const port = await freeUdpPort();
  const chain = ['netreceive -u -b', 'oscparse', ...objects, 'print osc'].map((object) => [object, 0].flat());
  const lines = [
    'N canvas 0 0 400 400 10',
    ...[...chain.map(([text]) => text), 'loadbang', 't b b', 'print ready'].map((object) => `X obj 0 0 ${object}`),
    `X msg 0 0 listen ${port} 127.0.0.1`,
    ...chain.slice(0, -1).map(([, outlet], i) => `X connect ${i} ${outlet} ${i + 1} 0`),
    ...[[0, 0, 1], [1, 1, 3], [1, 0, 2]].map(([from, outlet, to]) => `X connect ${chain.length + from} ${outlet} ${chain.length + to} 0`),
    `X connect ${chain.length + 3} 0 0 0`,
  ];
  const patch = join(scratch(), 'listen.pd');
  writeFileSync(patch, lines.map((line) => `#${line};\n`).join(''));

  const child = spawn('pd', ['-nogui', '-nosound', '-nomidi', '-noprefs', '-nrt', '-stderr', patch]);
  t.after(() => child.kill());
  const pd = { to: `127.0.0.1:${port}`, lists: [], errors: [] };
  let ready = false;
  createInterface(child.stderr).on('line', (line) => {
    if (line.startsWith('osc: ')) pd.lists.push(line.slice(5).replace(/^list /, '').split(' '));
    else if (ready) pd.errors.push(line);
    else ready = line.startsWith('ready:');
  });
  await until(() => ready, 'Pd to start');
  return pd;
}
