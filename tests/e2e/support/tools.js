// What the tests of process, replay, simulate and recording share.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { run, scratch } from './daemon.js';

const folder = scratch();
let count = 0;

/** A new path, with a file there if `content` is given. */
export function scratchFile(content) {
  const path = join(folder, `file-${++count}`);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}

export const toLines = (objects) => objects.map((object) => `${JSON.stringify(object)}\n`).join('');
export const fromLines = (lines) => lines.split('\n').filter(Boolean).map((line) => JSON.parse(line));

/** Runs motiond to its end. `frames` is its output as JSON lines. */
export async function tool(args, input = '') {
  const result = await run(args, { input });
  return { ...result, get frames() { return fromLines(result.stdout); } };
}

export const processText = (content, ...options) => tool(['process', scratchFile(content), ...options]);

/** A v3 sample of a device that turns about its z axis at `rate` rad/s. */
export const sample = (id, timestamp, rate = 0) => ({
  source: 'test',
  api: 'v3',
  id,
  accelerometer: { x: 0.25, y: -1.5, z: 9.75, timestamp },
  gyroscope: { x: 0.001, y: -0.002, z: rate, timestamp },
});

export const range = (length, make) => Array.from({ length }, (_, i) => make(i));

/** Collects datagrams. */
export async function udpSink(t) {
  const socket = createSocket({ type: 'udp4', recvBufferSize: 4 << 20 }).bind(0, '127.0.0.1');
  await once(socket, 'listening');
  t.after(() => socket.close());
  const received = [];
  socket.on('message', (data) => received.push({ data, at: performance.now() }));
  // Loopback keeps the order, so once a mark of our own is back, everything before it is in.
  async function drained() {
    socket.send('mark', socket.address().port, '127.0.0.1');
    while (received.at(-1)?.data.toString() !== 'mark') await once(socket, 'message');
    return received.slice(0, -1);
  }
  return { url: `udp://127.0.0.1:${socket.address().port}`, drained };
}

/** Collects WebSocket messages. `closed` gives the close code. */
export async function webSocketSink(t, options = {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, ...options });
  await once(server, 'listening');
  t.after(() => server.close());
  const received = [];
  const { promise: closed, resolve: onClose } = Promise.withResolvers();
  server.on('connection', (socket) => {
    socket.on('message', (data, binary) => received.push({ data, binary, at: performance.now() }));
    socket.on('close', onClose);
  });
  return { url: `ws://127.0.0.1:${server.address().port}`, server, received, closed };
}
