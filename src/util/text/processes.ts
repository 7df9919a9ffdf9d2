import { slotsOf } from '../realms';

/** The test runner's main process, from that or from one of its workers. */
export function runnerProcessId(): number {
  const told = slotsOf().get('runner process') as number | undefined;
  if (told !== undefined) return told;
  return /jest-worker.*processChild/.test(process.argv[1] ?? '') ? process.ppid : process.pid;
}

export function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    // The process is another user's.
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
