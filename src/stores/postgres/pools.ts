import type { QueryConfig, Submittable } from 'pg';
import type { Pool } from '../drivers';
import type { Driver, Listener } from './database';

type Callback = (error: unknown, result?: unknown) => void;

export const isSubmittable = (query: unknown): query is Submittable =>
  typeof (query as Partial<Submittable> | undefined)?.submit === 'function';

/** Reads the arguments of `query()` in each of the driver's forms, and answers in the same form. */
export function answerQuery(args: unknown[], send: (config: QueryConfig) => Promise<unknown>): unknown {
  const [first, second] = args;
  const { callback: inConfig, ...config } = (typeof first === 'string' ? { text: first } : first) as QueryConfig & {
    callback?: Callback;
  };
  // A query builder's object may have its text and values on its prototype.
  const { text = config.text, values, name } = Object(first) as Partial<QueryConfig>;
  const given = typeof second === 'function' ? undefined : (second as unknown[] | undefined);
  const callback = (args.slice(1).find((arg) => typeof arg === 'function') as Callback | undefined) ?? inConfig;
  const answer = send({ ...config, text, name, values: given ?? values });
  return callback ? void answer.then((result) => callback(null, result), callback) : answer;
}

/** What the client reaches at the moment. */
export type PoolHolder = { pool: Pool } & Partial<Pick<Listener, 'track'>>;

/** A `Pool` that hands each query and each request for a connection to the current run's own pool. */
export function routedPool(driver: Driver, current: () => PoolHolder): Pool {
  const known = new WeakSet<Pool>();
  const client = new driver.Pool();

  function reach<T>(use: (pool: Pool) => Promise<T>): Promise<T> {
    const holder = current();
    const { pool } = holder;
    if (!known.has(pool)) {
      known.add(pool);
      // An app sets up each new connection in a listener.
      for (const event of ['connect', 'acquire', 'release', 'remove'] as const)
        pool.on(event as 'connect', (...args) => client.emit(event, ...args));
    }
    return holder.track?.(use(pool)) ?? use(pool);
  }

  return Object.assign(client, {
    query: (...args: unknown[]) => answerQuery(args, async (config) => reach((pool) => pool.query(config))),
    connect(callback?: (error: unknown, connection?: unknown, release?: unknown) => void) {
      const connecting = (async () => reach((pool) => pool.connect()))();
      if (!callback) return connecting;
      return void connecting.then((connection) => callback(undefined, connection, connection.release), callback);
    },
    // Other runs still need it.
    end: async (callback?: () => void) => callback?.(),
  });
}
