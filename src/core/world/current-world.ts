import { shared } from '../../util/realms';
import { contextVariable } from '../../util/scope/context';
import { UsageError } from '../../util/text/usage-error';
import type { Blueprint } from './blueprint';
import { worldInUse, type Engine } from './engine';
import type { Store } from '../state/store';
import { currentWatcher } from './watcher';

/** The worlds of the scenario runs in progress. */
export const runningWorlds = () => shared('running worlds', () => new Set<Engine>());

/** The world of the run that has ended last, if one has. */
export const latestWorlds = () => shared('latest worlds', (): Engine[] => []);

/** The world that the app's code is to reach: that of its call or run, or else its test's newest that `has` the thing. */
export function currentEngine(thing: string, has: (blueprint: Blueprint) => boolean): Engine | undefined {
  const fits = ({ blueprint }: Engine) => has(blueprint);
  const engine = worldInUse.get() ?? currentWatcher()?.newest(fits);
  // A worker's loop keeps the async context of the run that started it, and goes on to serve later runs.
  if (engine) return engine.data.isReachable ? engine : (currentWatcher()?.worldInPlace(fits) ?? engine);
  const running = [...runningWorlds()].filter(fits);
  if (running.length === 0) return undefined;
  // The code may be any of these runs', and a tool that was to be faked must not run for real.
  const message =
    `${thing} was used during a run, by code that belongs to no run, such as the worker of a queue that was started ` +
    'earlier. Bind that work to its run with AsyncResource.bind(), from node:async_hooks.';
  for (const each of running) each.fail(message);
  throw new UsageError(message);
}

/** Gives a world its own copy of each store. */
export function openStores(engine: Engine): Promise<void> {
  const isCurrent = (store: Store) => {
    const hasStore = ({ data }: Engine) => data.copyOf(store) !== undefined;
    return (worldInUse.get() ?? currentWatcher()?.newest(hasStore)) === engine;
  };
  return engine.data.open(isCurrent, () => engine.runner.isBesideCall);
}

/** Stands for every store's folder while an MCP server is started, before any run, only to list its tools. */
export const spareFolder = contextVariable<string>('spare folder');
