// The proxy's thread. On the test's own, a slow statement would hold up timers, and a child process that the test
// waits for could not be answered.
import { workerData, type MessagePort } from 'node:worker_threads';
import { messageOf } from '../../../../util/text/message-of';
import { embeddedHost } from './pglite/embedded-host';
import { DatabaseProxy, type ProxyEvent } from './proxy';
import { ServerHost } from './server/server-host';
import type { SqlError } from './wire';

export interface ThreadOptions {
  port: MessagePort;
  /** The array's one number becomes the port on which the proxy listens, or -1. */
  listening: Int32Array;
  sharedPassword: string;
  url: string | undefined;
  cacheFolder: string;
}

export type Method = Exclude<keyof DatabaseProxy, 'listen'>;
export type Request = [number: number, method: Method, args: unknown[]];
export type Reply = ProxyEvent | { kind: 'reply'; number: number; result?: unknown; error?: SqlError };

const { port, listening, sharedPassword, url, cacheFolder } = workerData as ThreadOptions;
const reply = (message: Reply) => port.postMessage(message);
const host = url === undefined ? embeddedHost(cacheFolder) : new ServerHost(url);
const proxy = new DatabaseProxy(host, sharedPassword, reply);

async function answer([number, method, args]: Request): Promise<void> {
  try {
    reply({ kind: 'reply', number, result: await Reflect.apply(proxy[method], proxy, args) });
  } catch (error) {
    const { code, detail, position, routine } = (error ?? {}) as SqlError;
    reply({ kind: 'reply', number, error: { message: messageOf(error), code, detail, position, routine } });
  }
}

port.on('message', (request: Request) => void answer(request));

void proxy
  .listen()
  .catch(() => -1)
  .then((number) => {
    Atomics.store(listening, 0, number);
    Atomics.notify(listening, 0);
  });
