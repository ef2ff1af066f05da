// Starts the real binary on loopback ports and a state folder of its own, and gives tests clients for it.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import WebSocket from 'ws';
import { parse } from './osc.js';

export { sleep };
export const binary = process.env.MOTIOND ?? resolve('build/motiond');
export const sanitized = Boolean(process.env.SANITIZED);

/** Waits until `check` gives something truthy, and returns that. */
export async function until(check, what = String(check), timeoutMs = 15000) {
  for (const deadline = performance.now() + timeoutMs; ; await sleep(5)) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) assert.fail(`timed out waiting for ${what}`);
  }
}

const folders = [];
process.on('exit', () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A new empty folder, removed when the test file ends. */
export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), 'motiond-')));
  return folders.at(-1);
}

/** Runs a command of motiond's to its end: { status, stdout, stderr }. */
export function run(args, { input = '', ...options } = {}) {
  return new Promise((done) => {
    const child = execFile(binary, args, { maxBuffer: 1 << 30, timeout: 120000, ...options }, (error, stdout, stderr) =>
      done({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

/** An OSC destination: `packets` are the datagrams, and `messages` theirs, each with the time `at` which it came. */
export async function oscReceiver(t, { host = '127.0.0.1', port = 0 } = {}) {
  const socket = createSocket({ type: 'udp4', recvBufferSize: 4 << 20 });
  const receiver = { socket, packets: [], messages: [] };
  socket.on('message', (packet) => {
    const at = performance.now();
    receiver.packets.push(packet);
    for (const message of parse(packet)) receiver.messages.push({ ...message, at });
  });
  await once(socket.bind(port, host), 'listening');
  t.after(() => socket.close());
  receiver.port = socket.address().port;
  receiver.to = `${host}:${receiver.port}`;
  /** The messages whose address ends so. */
  receiver.at = (ending) => receiver.messages.filter(({ address }) => address.endsWith(ending));
  return receiver;
}

class Daemon {
  log = '';
  /** By kind: osc, http, oscquery, https. */
  ports = {};
  #senders = new Map();
  #sockets = [];

  constructor(child, stateDir) {
    Object.assign(this, { child, stateDir, exited: once(child, 'close') });
    child.stderr.setEncoding('utf8').on('data', (text) => (this.log += text));
  }

  get url() {
    return `http://127.0.0.1:${this.ports.http}`;
  }

  /** Sends one datagram, from any address of the loopback range. */
  async send(packet, from = '127.0.0.1') {
    if (!this.#senders.has(from)) this.#senders.set(from, createSocket('udp4').bind(0, from));
    const socket = this.#senders.get(from);
    await new Promise((done, fail) => socket.send(packet, this.ports.osc, '127.0.0.1', (e) => (e ? fail(e) : done())));
  }

  /** An open WebSocket; `/` is where sensors publish. `options` are those of the ws package. */
  async connect(path = '/', options = {}, listen = () => {}) {
    const socket = new WebSocket(`ws://127.0.0.1:${this.ports.http}${path}`, options);
    this.#sockets.push(socket);
    listen(socket.on('error', () => {}));
    await once(socket, 'open');
    return socket;
  }

  /** A subscriber: `frames` are the parsed JSON frames, `texts` their text, and `packets` the binary messages. */
  async subscribe(query = '', options = {}) {
    const [frames, texts, packets, replies] = [[], [], [], []];
    const socket = await this.connect(`/stream${query}`, options, (opening) =>
      opening.on('message', (data, isBinary) => {
        if (isBinary) return packets.push(data);
        const parsed = JSON.parse(data);
        if ('reply' in parsed) return replies.push(parsed);
        texts.push(String(data));
        frames.push(parsed);
      }),
    );
    return {
      socket,
      frames,
      texts,
      packets,
      /** The frames that have this key, of one id or of all. */
      with: (key, id) => frames.filter((frame) => key in frame && (id === undefined || frame.id === id)),
      async command(request) {
        socket.send(typeof request === 'string' ? request : JSON.stringify(request));
        await until(() => replies.length, 'a reply');
        return replies.shift();
      },
    };
  }

  async status() {
    return (await fetch(`${this.url}/api/status`)).json();
  }

  /** POSTs a command: its reply, with the HTTP `status`. */
  async command(name, args = {}) {
    const response = await fetch(`${this.url}/api/${name}`, { method: 'POST', body: JSON.stringify(args) });
    return { status: response.status, ...(await response.json()) };
  }

  /** Ends it. Any signal but SIGKILL must give status 0, which under the sanitizers also means no leak. */
  async stop(signal = 'SIGTERM') {
    if (this.stopped) return;
    this.stopped = true;
    this.child.kill(signal);
    const ending = await this.exited;
    await Promise.race([
      Promise.all(this.#sockets.map((socket) => socket.readyState === WebSocket.CLOSED || once(socket, 'close'))),
      sleep(200),
    ]).catch(() => {});
    this.#sockets.forEach((socket) => socket.terminate());
    this.#senders.forEach((socket) => socket.close());
    if (signal !== 'SIGKILL') assert.deepEqual(ending, [0, null], this.log);
  }
}

/**
 * Starts a daemon that stops when the test ends. Unless `args` say otherwise it listens on free loopback ports and has
 * no OSC destination, OSCQuery or HTTPS. `prefix` is a command to run it under, such as prlimit.
 */
export async function startDaemon(t, args = [], { stateDir = scratch(), prefix = [], env = {} } = {}) {
  const defaults = {
    '--osc-in': '127.0.0.1:0',
    '--http': '127.0.0.1:0',
    '--oscquery': 'none',
    '--https': 'none',
    '--osc-out': 'none',
    '--state-dir': stateDir,
  };
  const unsaid = Object.entries(defaults).filter(([option]) => !args.includes(option));
  const [program, ...rest] = [...prefix, binary, ...unsaid.flat(), ...args.map(String)];
  const child = spawn(program, rest, { stdio: ['ignore', 'ignore', 'pipe'], env: { ...process.env, ...env } });
  const daemon = new Daemon(child, stateDir);
  t.after(() => daemon.stop());
  await until(() => /ready$/m.test(daemon.log) || child.exitCode !== null, 'the daemon to start');
  assert.equal(child.exitCode, null, daemon.log);
  for (const [, kind, port] of daemon.log.matchAll(/listening for (\w+) on \S+:(\d+)/g)) daemon.ports[kind] ??= Number(port);
  return daemon;
}
