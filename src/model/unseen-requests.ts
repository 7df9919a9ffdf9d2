import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import type { Server } from 'node:net';
import { shared } from '../realms';
import { isLoopback, networkGuards } from '../world/network-guard';

/** APIs of models that no protocol reads. */
const UNREAD =
  /\/v[\da-z]+\/(completions|rerank|responses\/compact|audio\/(speech|transcriptions|translations)|images\/(generations|edits))$|\/v1beta\d?\/interactions$|\/models\/[^/]+:predict\w*$|\/ai\/[a-z]+-model$|\/model\/.+\/invoke[\w-]*$/;
/** Those that a protocol would have read, had they come by way of `fetch`. */
const READ =
  /\/chat\/completions$|\/v1\/(responses|embeddings)$|:\w*(generateContent|embedContents?|rawPredict)$|\/converse(-stream)?$/i;

export const asksUnreadApi = (url: URL, method = 'GET') => method.toUpperCase() === 'POST' && UNREAD.test(url.pathname);

const ownPorts = (global?: object) => shared('own servers', () => new Set<number>(), global);

/** A server that was started in this process while this test file ran, and so is a mock or the app itself. */
export const isOwnServer = (url: URL) => isLoopback(url) && ownPorts().has(Number(url.port));

/** Notes a test file's own servers, and shows its guards what goes out by `node:http`. Returns what ends that. */
export function watchNetwork(global: object): () => void {
  const [ports, guards] = [ownPorts(global), networkGuards(global)];

  function onListening(message: unknown): void {
    const { server } = message as { server: Server };
    const { port } = Object(server.address()) as { port?: number };
    if (port === undefined) return;
    ports.add(port);
    server.once('close', () => ports.delete(port));
  }

  function onRequest(message: unknown): void {
    const { request } = message as { request: ClientRequest };
    const guard = guards.get();
    const address = `${request.protocol}//${String(request.getHeader('host') ?? request.host)}${request.path}`;
    // nock and msw give a request a socket of their own.
    if (!guard || !/^(TLS)?Socket$/.test(request.socket?.constructor.name ?? '') || !URL.canParse(address)) return;
    const url = new URL(address);
    const isRead = request.method === 'POST' && (READ.test(url.pathname) || request.hasHeader('anthropic-version'));
    try {
      guard(url, isRead || asksUnreadApi(url, request.method));
    } catch (error) {
      request.destroy(error as Error);
    }
  }

  const channels = Object.entries({
    'tracing:net.server.listen:asyncEnd': onListening,
    'http.client.request.start': onRequest,
  });
  for (const channel of channels) subscribe(...channel);
  return () => channels.forEach((channel) => unsubscribe(...channel));
}
