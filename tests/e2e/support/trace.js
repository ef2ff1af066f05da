// The system calls of a daemon, as strace sees them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, until } from './daemon.js';

/** Gives the `prefix` and `env` to start a daemon with. Each of `expressions` is an -e option of strace's. */
export function tracer(...expressions) {
  const file = join(scratch(), 'trace');
  return {
    prefix: ['strace', '--daemonize', '--follow-forks', '--output', file, ...expressions.flatMap((expression) => ['-e', expression])],
    env: { ASAN_OPTIONS: 'detect_leaks=0' }, // the leak checker cannot run under strace
    /** Stops the daemon, and returns its whole trace. */
    async finish(daemon) {
      await daemon.stop();
      return until(() => {
        const text = readFileSync(file, 'utf8');
        return RegExp(`^${daemon.child.pid} +\\+\\+\\+ exited`, 'm').test(text) && text;
      }, 'the end of the trace');
    },
  };
}
