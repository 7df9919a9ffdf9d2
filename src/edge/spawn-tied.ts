import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Variables } from './child/link';

/** The shell waits on a pipe, which closes however its other end has died, and then kills its whole group. */
const TIED = `(trap '' INT TERM; read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`;

/** Starts a program in a process group of its own, which cannot outlive the process or thread that started it. */
export function spawnTied(words: readonly string[], options: { cwd?: string; env?: Variables }) {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn('/bin/sh', ['-c', TIED, 'sh', ...words], {
    ...options,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  }) as ChildProcessWithoutNullStreams;
  return { child, stop: (): void => void child.stdio[3]?.destroy() };
}
