import threads from 'node:worker_threads';
import { intercept } from '../../util/intercept';
import { LINK_VARIABLE, PRELOAD, withPreload, type Variables } from '../child/link';
import { currentGuard, isCompiling } from './checkpoint';
import { checkMessage, STARTED_UNWATCHED, startWatching } from './children';
import { effectOf } from './read-command';
import type { WatchedChild } from './watched-child';

export function hookWorkers(): void {
  // Node's own threads, as for a module loader, are in neither.
  const [unwatched, ofRuns] = [new WeakSet<object>(), new WeakMap<object, WatchedChild>()];
  intercept(threads, 'Worker', (call, [file, given]) => {
    const guard = currentGuard()?.forChild?.('thread');
    if (!guard || isCompiling()) {
      const worker = call() as object;
      unwatched.add(worker);
      return worker;
    }
    const { link, child, started } = startWatching(guard);
    const options = { ...(given as threads.WorkerOptions | undefined) };
    // Not always by `execArgv`, since Node rejects some of the process's own flags there.
    if (options.env === threads.SHARE_ENV) options.execArgv = ['--require', PRELOAD, ...(options.execArgv ?? [])];
    else {
      const env = (options.env as Variables | undefined) ?? process.env;
      options.env = { ...env, NODE_OPTIONS: withPreload(env.NODE_OPTIONS) };
    }
    const inherited = threads.getEnvironmentData(LINK_VARIABLE);
    threads.setEnvironmentData(LINK_VARIABLE, JSON.stringify(link));
    try {
      const worker = call([file, options]) as threads.Worker;
      // A thread that is stopped at once has run no code, and has had no time to say so.
      worker.once('online', () => started('node')).once('exit', () => child?.exited());
      // A thread of the test file's background serves every run, whoever sends it work.
      if (child && guard.world) ofRuns.set(worker, child);
      return worker;
    } finally {
      threads.setEnvironmentData(LINK_VARIABLE, inherited);
    }
  });
  intercept(threads.Worker.prototype, 'postMessage', (call, _, worker) => {
    const effect = effectOf({ file: 'node', args: [], cwd: process.cwd() }, STARTED_UNWATCHED);
    checkMessage(() => (unwatched.has(worker) ? [effect] : []), ofRuns.get(worker), 'thread');
    return call();
  });
}
