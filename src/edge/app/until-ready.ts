import { setTimeout as sleep } from 'node:timers/promises';
import { readReports, serversIn, watchedIn } from '../child/link';
import type { AppProcesses } from './app-processes';
import { accepts } from './ports';
import { listenersOn, nameOfProcess } from './process-table';

const LOOK_MS = { port: 20, path: 100 };
/** An app that has listened only elsewhere for so long, and printed nothing more, has not heeded PORT. */
const OTHER_PORT_MS = 15_000;
/** A watcher such as `tsx watch` lives on after its app has failed. A script may also go on, and then uses the processor or prints. */
const FAILED_MS = 5000;

export interface Readiness {
  port: number;
  ready?: string;
  /** The programs that may serve the app unwatched. */
  allowed: readonly string[];
}

/** `tell` hears how far the app has come, as a sentence. */
export async function untilReady(
  app: AppProcesses,
  { port, ready, allowed }: Readiness,
  tell: (progress: string) => void,
) {
  async function refuseEnded(): Promise<void> {
    if (app.hasEnded) throw new Error(`It ${await app.ending()} before it was ready.`);
  }
  for (let [last, since, busyAt] = ['', 0, 0]; !(await accepts(port)); await sleep(LOOK_MS.port)) {
    await refuseEnded();
    const [other] = serversIn(readReports(app.folder)).flatMap((address) => /^tcp:.*:(\d+)$/.exec(address)?.[1] ?? []);
    const advice = other && ` It listens on ${other}. Pass $PORT in "command", or set env: { PORT: '${other}' }.`;
    const progress = `Nothing listens on its PORT, ${port}.${advice ?? ''}`;
    tell(progress);
    const now = [progress, ...app.output()].join();
    if (now !== last) [last, since] = [now, performance.now()];
    if (advice && performance.now() - since > OTHER_PORT_MS) throw new Error(progress);
    if (app.failed.length === 0 || !(await app.untilStill(performance.now() + 200))) busyAt = performance.now();
    if (performance.now() - Math.max(since, busyAt) > FAILED_MS)
      throw new Error('A process of it ended with an error before it was ready.');
  }
  // One will do, since a server may still replace its workers.
  app.listeners = watchedListeners(app, port, allowed).slice(0, 1);
  tell(`${ready} has not been answered.`);
  for (; ready !== undefined; await sleep(LOOK_MS.path)) {
    await refuseEnded();
    const response = await fetch(`http://localhost:${port}${ready}`, { redirect: 'manual' }).catch(() => undefined);
    await response?.body?.cancel();
    if (response && response.status < 500) break;
    if (response) tell(`${ready} answers with ${response.status}.`);
  }
  tell('It is up, and "setup" has not ended.');
}

function watchedListeners(app: AppProcesses, port: number, allowed: readonly string[]): number[] {
  const listeners = listenersOn(port, app.pids());
  if (listeners.length === 0)
    throw new Error(`Its port, ${port}, is in use by a process that "command" has not started.`);
  const watched = watchedIn(readReports(app.folder));
  const names = listeners.filter((pid) => !watched.includes(pid)).map(nameOfProcess);
  const name = names.find((each) => !allowed.some((command) => command.split('/').at(-1) === each));
  if (name === undefined) return listeners;
  throw new Error(
    `Its port is served by ${name}, which is not being watched. Only Node and Python can be, while they get NODE_OPTIONS and PYTHONPATH.\n` +
      `To run it unwatched, give the world allowCommands: ['${name}'].`,
  );
}
