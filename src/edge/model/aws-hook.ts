import { Readable } from 'node:stream';
import { shared } from '../../util/realms';
import { contextVariable } from '../../util/scope/context';
import type { Fetch, Route } from './fetch-hook';
import { readModelRequest } from './model-request';

/** The parts of @smithy/types that are used here. */
interface AwsRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  headers: Record<string, string>;
  body?: string | Uint8Array<ArrayBuffer>;
}
interface AwsResponse {
  response: { statusCode: number; headers: Record<string, string>; body: Readable };
}
type Handle = (this: object, request: AwsRequest, options?: { abortSignal?: AbortSignal }) => Promise<AwsResponse>;
type Handlers = Partial<Record<string, { prototype: { handle: Handle } }>>;

/** Any file of that package, since only the names that it exports are public. */
const HANDLERS = /[\\/]@smithy[\\/]node-http-handler[\\/]/;
const routes = contextVariable<Route>('route');
let hasLooked = false;

/** The AWS SDK has HTTP handlers of its own. This gives their model requests to the run, as if they went by `fetch`. */
export function hookAwsSdk(): void {
  if (!hasLooked) loadAhead();
  hasLooked = true;
  const hooks = shared('fetch hooks', () => new WeakSet<object>());
  for (const file of Reflect.ownKeys(require.cache)) {
    if (typeof file !== 'string' || !HANDLERS.test(file)) continue;
    const { NodeHttpHandler, NodeHttp2Handler } = (require.cache[file]?.exports ?? {}) as Handlers;
    for (const handler of [NodeHttpHandler, NodeHttp2Handler]) {
      if (!handler || hooks.has(handler)) continue;
      hooks.add(handler);
      handler.prototype.handle = routed(handler.prototype.handle);
    }
  }
}

/** An agent may load the SDK only once its run has begun. */
function loadAhead(): void {
  try {
    const client = require.resolve('@aws-sdk/client-bedrock-runtime');
    require(require.resolve('@smithy/node-http-handler', { paths: [client] }));
  } catch {
    // The project does not use Bedrock.
  }
}

function routed(handle: Handle): Handle {
  return async function (request, options) {
    const route = routes.get();
    if (!route) return handle.call(this, request, options);
    const { method, protocol, hostname, port, path, headers, body } = request;
    const url = `${protocol}//${hostname}${port ? `:${port}` : ''}${path}`;
    const signal = typeof options?.abortSignal?.throwIfAborted === 'function' ? options.abortSignal : undefined;
    const init = { method, headers: Object.entries(headers).filter(([name]) => !name.startsWith(':')), body, signal };
    const send = (sent = request) => handle.call(this, sent, options);
    if (!(await readModelRequest([url, init]))) return send();

    const next: Fetch = async (_, { body: told } = {}) => {
      const retold = typeof told === 'string' &&
        told !== body && { body: told, headers: { ...headers, 'content-length': `${Buffer.byteLength(told)}` } };
      const { response } = await send(retold ? (Object.assign(Object.create(request), retold) as AwsRequest) : request);
      const sent = Object.entries(response.headers).filter(([name]) => !name.startsWith(':'));
      return new Response(Readable.toWeb(response.body) as ReadableStream, {
        status: response.statusCode,
        headers: sent,
      });
    };
    const response = await routes.run(undefined, () => route(next, url, init));
    const answer = Readable.from(response.body ?? [], { objectMode: false });
    return { response: { statusCode: response.status, headers: Object.fromEntries(response.headers), body: answer } };
  };
}
