import { checkOptions, type OptionKind } from '../../../util/json/check-options';
import { isList } from '../../../util/json/json';
import { lazily } from '../../../util/memoize';
import { tag } from '../../../util/realms';
import type { OwnRun, Store } from '../../../core/state/store';
import { currentWatcher } from '../../../core/world/watcher';
import { currentCopy, duringSetup, wasReached } from '../current-copy';
import type { Hosting } from '../hosting';
import { ENV, setVariables, variablesFor, writtenOutsideRun, type EnvOption } from '../shared-address';
import type { UntypedTables } from '../tables';
import type { RedisSnapshot } from './keyspace';
import { countedKeys, RedisServer, type RedisCopy } from './redis-copy';
import { threadForFile } from './redis-thread';
import { findRedis, redisUrl } from './start-redis';

interface RedisOptions {
  /** The commands that make the starting data, each as a list of words. */
  setup?: readonly (readonly (string | number)[])[];
  /** The variable from which the app reads the server's URL. It is set at once, so make the store before the app loads. */
  env?: EnvOption;
}

const isCommand = (words: unknown) =>
  isList(words) && words.length > 0 && words.every((word) => typeof word === 'string' || typeof word === 'number');

const SETUP: OptionKind = [
  "a list of commands, each a list of words, as in [['SET', 'greeting', 'hello']]",
  (value) => isList(value) && value.every(isCommand),
];

/** An app that is given only a host and a port cannot log in. */
function passesPassword(env: EnvOption | undefined): boolean {
  const sample = 'password0of0a0sample';
  return (
    typeof env !== 'function' ||
    Object.values(env(redisUrl(1, sample)) ?? {}).some((text) => `${text}`.includes(sample))
  );
}

/**
 * A private Redis server, on which each run starts from the same keys. It needs `redis-server` or `valkey-server` on PATH.
 *
 * @example
 * // Make the store before the app loads, since it sets REDIS_URL.
 * const cache = redisStore({ setup: [['HSET', 'cart:1', 'mug', 2]], env: 'REDIS_URL' });
 * const shop = defineWorld({ stores: { cache }, observe: 'all' });
 */
export function redisStore(options: RedisOptions = {}): Store<UntypedTables> & { readonly url: string } {
  checkOptions('redisStore', options, { setup: SETUP, env: ENV });
  const { setup = [], env } = options;
  const settings = { program: findRedis(), hasPassword: passesPassword(env) };
  let base: Promise<RedisSnapshot> | undefined;
  let resting: RedisSnapshot = [];
  /** The servers on which a write may be no run's, each with the run that had it last. */
  const lastRuns = new Map<RedisServer, OwnRun>();

  const thread = lazily(() => threadForFile(() => lastRuns.forEach((run, server) => checkIdle(server, run))));
  const first = lazily(() => {
    const server: RedisServer = new RedisServer(thread(), thread().call('start', settings), {
      ends: (run) => checkIdle(server, run),
      begins: () => server.reset(resting),
    });
    server.setUp(setup);
    return server;
  });

  /** A queue's worker keeps its books between runs too, so what a world ignores does not count. */
  function checkIdle(server: RedisServer, next: OwnRun): void {
    const keys = countedKeys(server.takeWrites(), [next, lastRuns.get(server) ?? next]);
    lastRuns.set(server, next);
    if (keys.length > 0) currentWatcher()?.failFile(writtenOutsideRun('redisStore()', keys.slice(0, 5)));
  }

  /** A client that is left open would go on trying to reach a server that has ended, so that server lasts as long as the file. */
  function ownServer(): RedisServer {
    const url = thread().call('start', settings);
    const server: RedisServer = new RedisServer(thread(), url, {
      begins: (run) => (thread().call('hasOtherClients', url) ? lastRuns.set(server, run) : thread().stop(url)),
    });
    return server;
  }

  async function seed(wanted?: object) {
    // Not taken sooner, so that it has what the app has written as it loaded, such as a queue's settings.
    resting = await (base ??= first().snapshot());
    return first().seed(resting, wanted, env === undefined ? ownServer : undefined);
  }

  const hosting: Hosting<{ url: string; snapshot: RedisSnapshot }> = {
    madeFrom: ['Redis', setup, String(env)],
    async setUp(keeper, startApp) {
      const url = await keeper.stores.startRedis(settings);
      const server = new RedisServer(thread(), url);
      server.setUp(setup);
      const way = { variables: variablesFor('redisStore', env ?? '', url), port: Number(new URL(url).port) };
      await duringSetup(store, { url }, () => startApp(way));
      return { url, snapshot: await server.snapshot() };
    },
    resume(_, { url, snapshot }) {
      const server = new RedisServer(thread(), url);
      return async (wanted) => server.seed(snapshot, wanted);
    },
  };

  if (env !== undefined) setVariables('redisStore', env, first().url);
  const own = env === undefined ? { unreached: (copy: object) => (wasReached(copy) ? undefined : 'url') } : { hosting };
  const store: Store = tag({ seed }, 'own store', own);
  const get = () => currentCopy<RedisCopy>('The url of redisStore()', store).url;
  return Object.defineProperty(store, 'url', { get }) as Store<UntypedTables> & { url: string };
}
