import type { PoolClient, QueryConfig, Submittable } from 'pg';
import type { Pool } from '../drivers';
import { UsageError } from '../../../util/text/usage-error';

type Callback = (error: unknown, result?: unknown) => void;

type Driver = typeof import('pg');

const isSubmittable = (query: unknown): query is Submittable =>
  typeof (query as Partial<Submittable> | undefined)?.submit === 'function';

/** Reads the arguments of `query()` in each of the driver's forms, and answers in the same form. */
function answerQuery(args: unknown[], send: (config: QueryConfig) => Promise<unknown>): unknown {
  const [first, second] = args;
  const { callback: inConfig, ...config } = (typeof first === 'string' ? { text: first } : first) as QueryConfig & {
    callback?: Callback;
  };
  // A query builder's object may have its text and values on its prototype.
  const { text = config.text, values, name } = (typeof first === 'string' ? {} : first) as Partial<QueryConfig>;
  const given = typeof second === 'function' ? undefined : (second as unknown[] | undefined);
  const callback = (args.slice(1).find((arg) => typeof arg === 'function') as Callback | undefined) ?? inConfig;
  const answer = send({ ...config, text, name, values: given ?? values });
  if (!callback) return answer;
  answer.then((result) => callback(null, result), callback);
  return undefined;
}

/** What the client reaches at the moment: a run's copy, or the database that is being set up. */
export interface Reachable {
  urlFor(user: 'client' | 'anyone'): string;
  /** Is told of each statement as it starts. */
  track?<T>(work: Promise<T>): Promise<T>;
  noteStatement?(connection: number): void;
  fail?(message: string): void;
}

const KEPT =
  'A connection from the client of postgresStore() was kept from an earlier run. Release it, and take one anew in each run.';

/** A `Pool` that hands each query and each request for a connection to the current run's own pool. */
export function routedPool(driver: Driver, current: () => Reachable): Pool {
  const pools = new WeakMap<Reachable, Pool>();
  const routed = new driver.Pool();

  function poolFor(owner: Reachable): Pool {
    const config = {
      connectionString: owner.urlFor('client'),
      ssl: false,
      idleTimeoutMillis: 0,
      allowExitOnIdle: true,
    };
    // The store ends these connections, and a statement that needs one hears of that.
    const pool = new driver.Pool(config).on('error', () => {});
    pool.on('connect', (client) => watch(owner, client));
    // An app sets up each new connection in a listener.
    for (const event of ['connect', 'acquire', 'release', 'remove'] as const)
      pool.on(event as 'connect', (...args) => routed.emit(event, ...args));
    pools.set(owner, pool);
    return pool;
  }

  function watch(owner: Reachable, client: PoolClient): void {
    const own = client.query.bind(client) as (...args: unknown[]) => Promise<unknown>;
    function check(): void {
      const now = current();
      if (now !== owner) {
        now.fail?.(KEPT);
        throw new UsageError(KEPT);
      }
      owner.noteStatement?.((client as PoolClient & { processID: number }).processID);
    }
    async function send(config: QueryConfig): Promise<unknown> {
      check();
      return tracked(owner, own(config));
    }
    function query(...args: unknown[]): unknown {
      if (!isSubmittable(args[0])) return answerQuery(args, send);
      check();
      // The end of a stream is not seen here, so the store must ask its proxy.
      owner.urlFor('anyone');
      return own(...args);
    }
    Object.assign(client, { query }).on('error', () => {});
  }

  async function using<T>(use: (pool: Pool) => Promise<T>): Promise<T> {
    const owner = current();
    return tracked(owner, use(pools.get(owner) ?? poolFor(owner)));
  }

  /** Not the pool's own `query`, which may go on in the async context of whoever last had the connection. */
  async function queryOn(pool: Pool, config: QueryConfig): Promise<unknown> {
    const client = await pool.connect();
    return client.query(config).finally(() => client.release());
  }

  return Object.assign(routed, {
    query: (...args: unknown[]) => answerQuery(args, (config) => using((pool) => queryOn(pool, config))),
    connect(callback?: (error: unknown, connection?: unknown, release?: unknown) => void) {
      const connecting = using((pool) => pool.connect());
      if (!callback) return connecting;
      connecting.then((connection) => callback(undefined, connection, connection.release), callback);
      return undefined;
    },
    // Other runs still need the pool.
    end: async (callback?: () => void) => callback?.(),
  });
}

const tracked = <T>(owner: Reachable, work: Promise<T>) => owner.track?.(work) ?? work;
