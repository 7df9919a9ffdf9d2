// Loaded only for a world with a server.
import { createHash } from 'node:crypto';
import { seedWorld } from '../../core/state/seed-stores';
import type { Store } from '../../core/state/store';
import type { Blueprint } from '../../core/world/blueprint';
import { currentWatcher } from '../../core/world/watcher';
import type { PoolCalls, Wanted } from '../../edge/app/app-pool';
import { KeeperClient } from '../../edge/app/keeper-client';
import type { KeptApp } from '../../edge/app/kept-app';
import type { KeptStores } from '../../edge/app/kept-stores';
import { APP_PORTS } from '../../edge/app/ports';
import { hostingOf } from '../../edge/stores/hosting';
import { getOrInsert, memoizeWeakly } from '../../util/memoize';
import { shared } from '../../util/realms';
import { cleanUp } from '../../util/scope/clean-up';
import { outsideAllRuns } from '../../util/scope/context';
import { messageOf } from '../../util/text/message-of';
import type { AppCopy, AppStart } from './app-copy';
import { inheritedVariables } from './app-variables';
import type { CompiledServer } from './server-options';
import { startApp, worldAtStart } from './start-app';

export { AppRun } from './app-run';

/** What a test file keeps of its apps. */
class FileApps {
  readonly client = new KeeperClient(currentWatcher()?.sharedFolder() ?? '');
  readonly cleanUps: (() => Promise<unknown>)[] = [];
  /** By copy and store, what makes its seeds. */
  readonly seeders = new Map<string, Map<Store, Store['seed']>>();

  constructor() {
    currentWatcher()?.onFileEnd(() => cleanUp(this.cleanUps).then(() => this.client.close()));
  }
}

export interface Taken extends AppCopy {
  /** The world as it starts on this copy, with a scenario's `state`. */
  seed(state: unknown): Promise<Blueprint>;
}

const digestOf = (value: unknown) =>
  createHash('sha256')
    .update(JSON.stringify(value, (_, part: unknown) => (typeof part === 'function' ? String(part) : part)))
    .digest();

/** Test files share an app where all that goes into its start is the same. A function's text does not show what it has captured. */
const wantedBy = memoizeWeakly(async (world: Blueprint): Promise<Wanted> => {
  const { place, command, cwd, env, ready, setup, copies = 1 } = world.server as CompiledServer;
  const madeFrom = [...world.stores].map(([name, { store }]) => [name, ...(hostingOf(store)?.madeFrom ?? [])]);
  const hasFunction = [setup, ...madeFrom.flat()].some((part) => typeof part === 'function');
  const { start, stores, allowed } = await worldAtStart(world);
  const data = [...stores.keys()].map((name) => start[name]);
  const key = digestOf([env, ready, setup, madeFrom, data, allowed, hasFunction && place]).toString('hex');
  // The same port each time, if it is free, since an app may tell its model its own address.
  const usual = APP_PORTS.first + (digestOf(command).readUInt32BE() % APP_PORTS.count);
  const slot = `${cwd} ${command}`;
  const isFixed = env?.PORT !== undefined;
  return { slot, key: `${slot} ${key}`, copies: isFixed ? 1 : copies, port: [Number(env?.PORT ?? usual), isFixed] };
});

/** By world, and then by copy and `state`. */
const seeded = memoizeWeakly((_: Blueprint) => new Map<string, Map<unknown, Promise<Blueprint>>>());

/** Waits for a copy of the world's app, and has `work` use it. `pinned` is the one copy that will do, if that is still running. */
export async function withApp<Result>(
  world: Blueprint,
  pinned: string | undefined,
  work: (copy: Taken) => Promise<Result>,
) {
  const file = shared('apps', () => new FileApps());
  const { client } = file;
  const pool = client.remote<PoolCalls>('pool');
  const wanted = await wantedBy(world);
  // A test may change its variables between two runs.
  const facts = await pool.take({
    ...wanted,
    key: wanted.key + digestOf(inheritedVariables()).toString('hex'),
    pinned,
  });
  const { id, since } = facts;
  shared('keeper began', () => since);
  const copy: Taken = {
    facts,
    app: client.remote<KeptApp>('app', id),
    keeper: {
      stores: client.remote<KeptStores>('stores', id),
      listeners: client.listeners,
      onFileEnd: (step) => file.cleanUps.push(step),
    },
    isFit: true,
    seed(state) {
      const seeders = getOrInsert(file.seeders, id, () => new Map());
      const { saved, changed } = facts.start as AppStart;
      for (const [name, { store }] of world.stores) {
        const fromChanged = (wanted?: object) => store.seed(wanted ?? changed[name]);
        const resume = () => hostingOf(store)?.resume(copy.keeper, saved[name]) ?? fromChanged;
        if (hostingOf(store) ?? changed[name]) getOrInsert(seeders, store, resume);
      }
      const byState = getOrInsert(seeded(world), id, () => new Map());
      return getOrInsert(byState, state, async () => ({ ...(await seedWorld(world, state, seeders)), seededOn: id }));
    },
  };
  try {
    if (!facts.start)
      await copy.app.keep(
        (facts.start = await outsideAllRuns(() => startApp(world, world.server as CompiledServer, copy))),
      );
  } catch (error) {
    await pool.fail(id, messageOf(error));
    throw error;
  }
  try {
    return await work(copy);
  } finally {
    await pool.release(id, facts.heard, copy.isFit);
  }
}
