// The thread of a test file's Redis stores. A copy must report its writes with no wait, and no client can do that.
import { workerData, type MessagePort } from 'node:worker_threads';
import type { JsonObject } from '../../../util/json/json';
import { getOrInsert } from '../../../util/memoize';
import { messageOf } from '../../../util/text/message-of';
import { Keyspace, type RedisSnapshot } from './keyspace';
import { startRedis, type StartedRedis } from './start-redis';

export interface ThreadOptions {
  port: MessagePort;
  /** The array's one number becomes 1 once a reply has been posted. */
  answered: Int32Array;
}

const { port, answered } = workerData as ThreadOptions;
const [started, keyspaces] = [new Map<string, StartedRedis>(), new Map<string, Keyspace>()];
/** A snapshot may be large, so it crosses to this thread once, and is then known by its position. */
const kept: RedisSnapshot[] = [];
const at = (url: string) => getOrInsert(keyspaces, url, () => new Keyspace(url));

const methods = {
  async start(options: Parameters<typeof startRedis>[0]) {
    const server = await startRedis(options);
    started.set(server.url, server);
    return server.url;
  },
  async stop(url: string) {
    keyspaces.get(url)?.close();
    await started.get(url)?.stop();
    for (const map of [started, keyspaces]) map.delete(url);
  },
  stopAll: async (): Promise<unknown> => Promise.all([...started.keys()].map((url) => methods.stop(url))),
  keep: (snapshot: RedisSnapshot) => kept.push(snapshot) - 1,
  setUp: (url: string, commands: Parameters<Keyspace['setUp']>[0]) => at(url).setUp(commands),
  snapshot: (url: string) => at(url).snapshot(),
  edited: (url: string, base: number, wanted: JsonObject) => at(url).edited(kept[base] ?? [], wanted),
  reset: (url: string, snapshot: number) => at(url).reset(kept[snapshot] ?? []),
  takeWrites: (url: string) => at(url).takeWrites(),
  hasOtherClients: (url: string) =>
    at(url)
      .hasOtherClients()
      .catch(() => false),
  activity: (url: string) => at(url).activity(),
};

export type Methods = typeof methods;
export type Reply = { result?: unknown; error?: string };

async function answer([method, args]: [keyof Methods, unknown[]]): Promise<void> {
  try {
    port.postMessage({ result: await Reflect.apply(methods[method], undefined, args) } satisfies Reply);
  } catch (error) {
    port.postMessage({ error: messageOf(error) } satisfies Reply);
  }
  Atomics.store(answered, 0, 1);
  Atomics.notify(answered, 0);
}

port.on('message', (request: [keyof Methods, unknown[]]) => void answer(request));
