// Headless Pure Data, listening as a user's patch would.
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { scratch } from './daemon.js';

export async function freeUdpPort() {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return port;
}

/** `chain` is [text, outlet] for each object; at load, the first is told to listen and the last to connect. */
function patchOf(chain, udpPort, tcpPort) {
  const [loadbang, trigger, listen, connect] = [0, 1, 2, 3].map((offset) => chain.length + offset);
  const cords = [
    ...chain.slice(0, -1).map(([, outlet], i) => [i, outlet, i + 1]),
    [loadbang, 0, trigger], [trigger, 1, listen], [trigger, 0, connect], [listen, 0, 0], [connect, 0, chain.length - 1],
  ];
  return [
    'N canvas 0 0 400 400 10',
    ...[...chain.map(([text]) => text), 'loadbang', 't b b'].map((text) => `X obj 0 0 ${text}`),
    `X msg 0 0 listen ${udpPort} 127.0.0.1`,
    `X msg 0 0 connect 127.0.0.1 ${tcpPort}`,
    ...cords.map((cord) => `X connect ${cord.join(' ')} 0`),
  ].map((line) => `#${line};\n`).join('');
}

/**
 * `lists` holds the words of each message that [oscparse] gave and that came through `objects`, a chain of further
 * objects, each given as its text or as [text, outlet]. `errors` holds what Pd printed to its console.
 */
export async function startPd(t, objects = []) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const port = await freeUdpPort();
  const chain = ['netreceive -u -b', 'oscparse', ...objects, 'list prepend send', 'list trim', 'netsend'];
  const patch = join(scratch(), 'listen.pd');
  writeFileSync(patch, patchOf(chain.map((object) => [object, 0].flat()), port, server.address().port));

  const child = spawn('pd', ['-nogui', '-nosound', '-nomidi', '-noprefs', '-nrt', '-stderr', patch]);
  t.after(() => child.kill('SIGKILL') && server.close());
  const pd = { to: `127.0.0.1:${port}`, lists: [], errors: [] };
  createInterface(child.stderr).on('line', (line) => /^verbose/.test(line) || pd.errors.push(line));
  const [socket] = await once(server, 'connection', { signal: AbortSignal.timeout(15000) });
  createInterface(socket).on('error', () => {}).on('line', (line) => pd.lists.push(line.slice(0, -1).split(' ')));
  return pd;
}
