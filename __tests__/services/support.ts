// Requests, responses and the real host are all in memory, so that not even a mutant opens a connection.
import { EventEmitter } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { WireFault } from '../../src/core/tools/faults';
import { readRequest } from '../../src/edge/stores/service/read-request';

export const ORIGIN = 'https://pay.test';

export interface Parts {
  headers?: Record<string, string | string[]>;
  body?: string | Buffer | Buffer[];
}

export function messageOf({ headers = {}, body = [] }: Parts, fields: object = {}): IncomingMessage {
  const headersDistinct = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value].flat()]));
  const chunks = [body].flat().map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk));
  return Object.assign(Readable.from(chunks), { headers, headersDistinct }, fields) as IncomingMessage;
}

/** `line` is such as `POST /refunds`. */
export function incoming(line: string, parts: Parts = {}): IncomingMessage {
  const [method, url] = line.split(' ');
  return messageOf(parts, { method, url });
}

export const requestOf = (line: string, parts?: Parts) => readRequest(incoming(line, parts), ORIGIN);

export const wireFault = (parts: Partial<WireFault> = {}): WireFault => ({
  store: 'pay',
  on: 1,
  afterWrite: false,
  stallMs: 0,
  ...parts,
});

interface Received {
  module: string;
  url: string;
  options: object;
  body: string;
  connection: EventEmitter & { isDestroyed: boolean };
}

/** Stands in for `node:http` and `node:https` in each test. */
export function useHostInMemory() {
  const host = { received: [] as Received[], answer: () => messageOf({}) };
  const { getBuiltinModule } = process;
  const clientOf = (module: string) => ({
    request(url: URL, options: object) {
      const connection = Object.assign(new EventEmitter(), {
        isDestroyed: false,
        destroy: () => (connection.isDestroyed = true),
        end(bytes: Buffer) {
          host.received.push({ module, url: url.href, options, body: bytes.toString(), connection });
          const answer = host.answer();
          queueMicrotask(() => connection.emit('response', answer));
          return connection;
        },
      });
      return connection;
    },
  });
  beforeEach(() => {
    host.received = [];
    host.answer = () => messageOf({ body: 'real' }, { statusCode: 200 });
    jest
      .spyOn(process, 'getBuiltinModule')
      .mockImplementation((name) => (/^node:https?$/.test(name) ? clientOf(name) : getBuiltinModule(name)));
  });
  afterEach(() => jest.restoreAllMocks());
  return host;
}
