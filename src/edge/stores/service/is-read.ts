// A request is a write, unless its method, its operation or the user says that it is a read.
import { fitsPattern } from '../../../core/tools/request-pattern';
import { isList, type Json } from '../../../util/json/json';
import { recordIn, stringIn } from '../../model/protocols/loose';
import type { ServiceRequest } from './read-request';

/** MCP posts everything to one path. By its specification, these methods change nothing. */
const MCP_READ =
  /^(initialize|ping|server\/discover|notifications\/.+|.+\/list|resources\/read|prompts\/get|completion\/complete|tasks\/(get|result))$/;

/** By its method or the user's list, whatever it carries. */
export function isReadRoute({ sent, overrides }: ServiceRequest, patterns: readonly string[]): boolean {
  return [sent.method, ...overrides].every(
    (method) =>
      ['GET', 'HEAD', 'OPTIONS'].includes(method) ||
      patterns.some((pattern) => fitsPattern(pattern, { ...sent, method })),
  );
}

/** `hasShakenHands` says that the service has answered MCP's `initialize` at this path. */
export function isRead(request: ServiceRequest, patterns: readonly string[], hasShakenHands: boolean): boolean {
  const { sent, graphql, overrides, headers } = request;
  // A listed path does not make a read of what may be a mutation. By GET, a server must refuse to run one.
  if (graphql?.kind === 'write' || (graphql?.kind === 'hidden' && !isReadRoute(request, []))) return false;
  if (isReadRoute(request, patterns)) return true;
  if (sent.method !== 'POST' || overrides.length > 0) return false;
  if (graphql) return graphql.kind === 'read';
  // A client sends these headers once it has shaken hands, which may have been before the run.
  const isMcp = hasShakenHands || headers.has('mcp-protocol-version') || headers.has('mcp-session-id');
  const calls = isList(sent.body) ? sent.body : [sent.body];
  return calls.length > 0 && calls.every((call) => isMcpRead(call, isMcp));
}

function isMcpRead(call: Json, isMcp: boolean): boolean {
  const { jsonrpc, method, params } = recordIn(call);
  const isHandshake = method === 'initialize' && 'protocolVersion' in recordIn(params);
  return jsonrpc === '2.0' && (isHandshake || (isMcp && MCP_READ.test(stringIn(method))));
}

/** Whether an answer, as JSON or as events, completes MCP's handshake. */
export const shakesHands = ({ sent }: ServiceRequest, answer: Buffer) =>
  sent.operation === 'initialize' && /"result"\s*:/.test(answer.toString()) && answer.includes('"protocolVersion"');
