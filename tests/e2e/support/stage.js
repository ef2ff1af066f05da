// Sensors that keep sending while a test looks at a page.
import { spawn } from 'node:child_process';
import { binary, sleep } from './daemon.js';
import { sample } from './osc.js';

/** Simulated dancers until the test ends; `args` are those of `motiond simulate`. */
export function startDancers(t, daemon, ...args) {
  const to = `udp://127.0.0.1:${daemon.ports.osc}`;
  const child = spawn(binary, ['simulate', '--to', to, ...args.map(String)], { stdio: 'ignore' });
  t.after(() => child.kill('SIGKILL'));
}

/** A 100 Hz phone on an even clock, however busy the machine is. Change the returned readings to move it. */
export function startSensor(t, daemon, id, readings = {}, from = '127.0.0.1') {
  const startMs = performance.now();
  (async () => {
    for (let timestamp = 0; !daemon.stopped && !t.signal.aborted; await sleep(10))
      for (; timestamp < performance.now() - startMs && !daemon.stopped; timestamp += 10)
        await daemon.send(sample(id, timestamp, readings), from).catch(() => {});
  })();
  return readings;
}
