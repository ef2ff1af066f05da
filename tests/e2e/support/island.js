// A machine of the test's own: network, mount and host-name namespaces, with nothing of the real /run in sight.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';

export const needsRoot = process.getuid() !== 0 && 'namespaces need root';

export async function island(t, name) {
  const script = `mount -t tmpfs tmpfs /run && hostname ${name} && ip link set lo up && echo ready && exec cat`;
  const holder = spawn('unshare', ['--net', '--mount', '--uts', 'sh', '-c', script], { stdio: ['pipe', 'pipe', 'inherit'] });
  const children = [holder];
  t.after(() => children.forEach((child) => child.kill('SIGKILL')));
  await Promise.race([
    once(holder.stdout, 'data'),
    once(holder, 'exit').then(([status]) => Promise.reject(new Error(`unshare ended with ${status}`))),
  ]);
  const prefix = ['nsenter', `--target=${holder.pid}`, '--net', '--mount', '--uts'];
  const env = { ...process.env, DBUS_SYSTEM_BUS_ADDRESS: 'unix:path=/run/bus' };
  return {
    pid: holder.pid,
    /** For startDaemon. */
    options: { prefix, env },
    run: (...command) => promisify(execFile)(prefix[0], [...prefix.slice(1), ...command], { env }),
    /** Starts a program, whose output gathers in `log`. */
    start(...command) {
      const child = Object.assign(spawn(prefix[0], [...prefix.slice(1), ...command], { env }), { log: '' });
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (child.log += text));
      children.push(child);
      return child;
    },
  };
}

/** Joins two islands by a cable called `name` at both ends, where they are NETWORK.1 and NETWORK.2. */
export async function cable(first, second, name, network) {
  await first.run('ip', 'link', 'add', name, 'type', 'veth', 'peer', 'name', name, 'netns', String(second.pid));
  for (const [i, end] of [first, second].entries())
    await end.run('sh', '-c', `ip address add ${network}.${i + 1}/24 dev ${name} && ip link set ${name} up`);
}
