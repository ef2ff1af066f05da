// One run: a bridge under the paced load of load/, each in a process of its own, on free loopback ports.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { binary, until } from '../e2e/support/daemon.js';

export const REPEATS = Number(process.env.REPEATS ?? 3);
export const ALL_FILTERS = 'gravity,orientation,intensity,stroke,ik';
const built = (program) => join(dirname(binary), 'tests/bench', program);
const LOAD = { devices: 50, dialect: 'riot-v3', json: false, unbundled: false, secure: false, subscribers: 1, destinations: 1, filters: 'gravity', seconds: 5, warmUpS: 3, seed: 1 };

export const scratch = () => mkdtempDisposableSync(join(tmpdir(), 'motiond-bench-'));
export const isChosen = (name) => name.includes(process.env.ONLY ?? '');

async function freePorts(count, open) {
  const sockets = Array.from({ length: count }, open);
  await Promise.all(sockets.map((socket) => once(socket, 'listening')));
  const ports = sockets.map((socket) => socket.address().port);
  await Promise.all(sockets.map((socket) => once(socket.close(), 'close')));
  return ports;
}

const commands = {
  relay: ({ osc, out }) => [built('peer/relay'), osc, out[0]],
  node: ({ osc, http, out }) => ['node', join(import.meta.dirname, 'peer/bridge.js'), osc, http, out[0]],
  motiond(ports, load, folder) {
    const file = join(folder, 'motiond.conf');
    const outputs = ports.out.map((port, i) => `[output to${i}]\nto = 127.0.0.1:${port}\n${i ? (load.output ?? '') : ''}\n`);
    writeFileSync(file, outputs.join('') + (load.settings ?? ''));
    const listeners = { 'osc-in': ports.osc, http: ports.http, oscquery: ports.oscquery, https: ports.https };
    return [binary, '-c', file, '--state-dir', folder, '--filters', load.filters, ...Object.entries(listeners).flatMap(([option, port]) => [`--${option}`, `127.0.0.1:${port}`])];
  },
};

/** Starts motiond, node or relay, and returns once it listens. */
export async function start(name, load = {}) {
  load = { ...LOAD, ...load };
  const [osc, ...out] = await freePorts(1 + load.destinations, () => createSocket('udp4').bind(0, '127.0.0.1'));
  const [http, oscquery, https] = await freePorts(3, () => createServer().listen(0, '127.0.0.1'));
  const [ports, folder] = [{ osc, out, http, oscquery, https }, scratch()];
  const [program, ...args] = commands[name](ports, load, folder.path);
  const startedMs = performance.now();
  const env = load.timesTurns && { ...process.env, LD_PRELOAD: built('turns.so'), TURNS_AFTER_S: load.warmUpS };
  const child = spawn(program, args, { cwd: folder.path, env, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const bound = `0100007F:${osc.toString(16).toUpperCase().padStart(4, '0')}`;
  await until(() => (name === 'motiond' ? /ready$/m.test(log) : readFileSync('/proc/net/udp', 'utf8').includes(bound)) || assert.equal(child.exitCode, null, log));
  return {
    ports,
    pid: child.pid,
    startMs: performance.now() - startedMs,
    peakMb: () => readFileSync(`/proc/${child.pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1] / 1024,
    longestTurnMs: () => Number([...log.matchAll(/longest turn: (\S+)/g)].at(-1)?.[1]),
    async [Symbol.asyncDispose]() {
      child.kill();
      await ended;
      folder.remove();
    },
  };
}

/**
 * The load's figures for one bridge. `load.beside` is the arguments of a second `motiond simulate`, and `load.during`
 * runs while the load is measured.
 */
export async function measure(name, load) {
  load = { ...LOAD, ...load };
  await using bridge = await start(name, load);
  const { ports, pid } = bridge;
  using others = new DisposableStack();
  if (load.beside) others.use(spawn(binary, ['simulate', '--to', `udp://127.0.0.1:${ports.osc}`, ...load.beside], { stdio: 'ignore' }));
  const plan = { ...load, pid, oscPort: ports.osc, webPort: load.secure ? ports.https : ports.http, destinationPorts: ports.out };
  const child = spawn(built('load/load'), [JSON.stringify(plan)], { stdio: ['ignore', 'pipe', 'inherit'] });
  let during, last;
  for await (last of createInterface(child.stdout)) during ??= load.during?.(bridge);
  assert.ok(last?.startsWith('{'), `the load on ${name} has failed`);
  const result = { ...JSON.parse(last), peakMb: bridge.peakMb(), longestTurnMs: bridge.longestTurnMs(), during: await during };
  const receivers = load.subscribers ? [result.osc, result.websocket] : [result.osc];
  const worst = (figure) => Math.max(...receivers.map((receiver) => receiver[figure] ?? Infinity));
  for (const figure of ['lost', 'wrong', 'medianUs', 'p99Us', 'longestUs', 'gravityDegrees']) result[figure] = worst(figure);
  if (name === 'motiond') judge(result, load, receivers);
  return result;
}

/** Lost or wrong frames fail the whole benchmark. */
function judge(result, load, receivers) {
  const isDrawn = ({ drawing, posed }) => (load.filters === ALL_FILTERS ? drawing > 0.3 && drawing < 0.7 && posed === 1 : !drawing && !posed);
  if (!result.lost && !result.wrong && result.gravityDegrees < 3 && receivers.every(isDrawn)) return;
  console.error(`FAILED: frames were lost or wrong with ${JSON.stringify(load)}: ${JSON.stringify(receivers)}`);
  process.exitCode = 1;
}

/** Runs it REPEATS times, each with other dancers. */
export async function repeat(run) {
  const results = [];
  for (let seed = 1; seed <= REPEATS; seed++) results.push(await run(seed));
  return results;
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const round = (value) => (value >= 100 ? Math.round(value).toLocaleString('en') : value.toFixed(value >= 10 ? 1 : 2));
/** The median, with the least and the most. */
export const spread = (values) => `${round(median(values))} (${round(Math.min(...values))}–${round(Math.max(...values))})`;
export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
export const table = (...titles) => console.log(`\n| ${titles.join(' | ')} |\n|${'---|'.repeat(titles.length)}`);
