// Tests with a network of their own. Its addresses and ports exist nowhere else, and no packet can leave it.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratch } from './daemon.js';

const UNSHARE = ['--net', '--mount', '--uts'];
const skip = spawnSync('unshare', [...UNSHARE, 'true']).status !== 0 && 'network namespaces need root';

/** Runs `ip` commands, one a line, after a prefix such as nsenter. */
export function ip(commands, prefix = []) {
  const [program, ...args] = [...prefix, 'ip', '-batch', '-'];
  execFileSync(program, args, { input: `${commands}\n` });
}

function replaceFile(path, text) {
  const file = join(scratch(), 'file');
  writeFileSync(file, text);
  execFileSync('mount', ['--bind', file, path]);
}

/**
 * A test that runs in a process of its own, on a machine called `stage` that has only loopback. Names are looked up in
 * a private /etc/hosts alone, which the test may write, and an empty /run hides the real machine's services.
 */
export function isolatedTest(name, body) {
  if (process.env.ISOLATED_TEST === name) {
    return test(name, (t) => {
      ip('link set lo up');
      execFileSync('hostname', ['stage']);
      replaceFile('/etc/hosts', '127.0.0.1 localhost\n');
      replaceFile('/etc/nsswitch.conf', 'hosts: files\n');
      execFileSync('mount', ['-t', 'tmpfs', 'none', '/run']);
      return body(t);
    });
  }
  return test(name, { skip }, async () => {
    const command = [process.execPath, '--test-reporter=tap', `--test-name-pattern=^${RegExp.escape(name)}$`, process.argv[1]];
    const child = spawn('unshare', [...UNSHARE, ...command], { env: { ...process.env, NODE_TEST_CONTEXT: undefined, ISOLATED_TEST: name } });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    const [status] = await once(child, 'close');
    assert.ok(status === 0 && /^# pass 1$/m.test(output), output);
  });
}

/**
 * For an isolated test: a second machine at the other end of a cable. `here` and `there` are addresses with their
 * prefix lengths, and each end routes everything down the cable. The test gets sockets that live on that machine.
 */
export async function secondHost(t, { here, there }) {
  assert.ok(process.env.ISOLATED_TEST, 'a second host is for isolated tests');
  const child = spawn('unshare', ['--net', process.execPath, join(import.meta.dirname, 'socket-maker.js')], { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  t.after(() => child.kill());
  await once(child, 'message');
  const plugIn = (addresses) => {
    const lines = addresses.map((address) => `address add ${address} dev cable ${address.includes(':') ? 'nodad' : ''}`);
    return [...lines, 'link set cable up', 'route add default dev cable'].join('\n');
  };
  ip(`link add name cable type veth peer name cable netns ${child.pid}\n${plugIn(here)}`);
  ip(plugIn(there), ['nsenter', `--net=/proc/${child.pid}/ns/net`]);

  async function make(request) {
    child.send(request);
    const [error, socket] = await once(child, 'message');
    assert.ok(socket, error);
    t.after(() => (socket.destroy ? socket.destroy() : socket.close()));
    return socket;
  }
  return {
    /** A connected TCP socket. */
    connect: (localAddress, host, port) => make({ tcp: { localAddress, host, port } }),
    /** A bound UDP socket. */
    bind: (address, port = 0) => make({ udp: { address, port } }),
  };
}
