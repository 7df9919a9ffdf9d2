import type { OptionKind } from '../json/check-options';
import { shared } from '../realms';
import { contextVariable } from '../scope/context';
import { UsageError } from '../text/usage-error';

/** Throws for what must not be sent. The protocol is `tcp:` or `unix:` for a new connection, and for bytes that begin no HTTP request. */
export type NetworkGuard = (url: URL, request?: Sending) => void;

export interface Sending {
  method?: string;
  /** The request's line and headers, where it was seen only at its socket, and so by no protocol. */
  head?: string;
  isHttp2?: boolean;
  /** That tool's own guard decides. */
  byRealTool?: boolean;
  /** That tool's own. */
  allowHosts?: readonly string[];
  /** Where its socket was told to connect, unless that is a proxy. */
  destination?: URL;
}

/** Set in a run, and anew while a real tool runs. It is asked last of all, and so of no request that a mock has answered. */
export const networkGuards = (global?: object) => contextVariable<NetworkGuard>('network guard', global);

export const isHttp = ({ protocol }: URL) => protocol === 'http:' || protocol === 'https:';
export const isLoopback = ({ hostname }: URL) => /^(127\.\d+\.\d+\.\d+|\[::1\]|localhost|0\.0\.0\.0)$/.test(hostname);
export const leavesMachine = (url: URL) => isHttp(url) && !isLoopback(url);

/** The ports on loopback at which stores listen. What goes there does not leave the test, so no guard is asked. */
export const storePorts = (global?: object) => shared('store addresses', () => new Set<number>(), global);

interface PostgresGuard {
  /** Throws for a PostgreSQL server that must not be spoken to, given as host and port, or as a socket's path. */
  check?(address: string): void;
  /** The stores that keep other servers away outside runs too, each with why the app might use one. */
  outsideRuns: Map<object, string>;
  /** Those of all the file's worlds. */
  allowHosts: Set<string>;
}

export const postgresGuard = (global?: object) =>
  shared('postgres guard', (): PostgresGuard => ({ outsideRuns: new Map(), allowHosts: new Set() }), global);

export const isHost = (host: unknown) => typeof host === 'string' && /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/i.test(host);

export const ALLOW_HOSTS: OptionKind = [
  'a list of hosts, such as "api.example.com"',
  (value) => Array.isArray(value) && value.every(isHost),
];

export function isAllowed({ hostname, port, protocol }: URL, allowHosts: readonly string[]): boolean {
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`].map((name) =>
    name.toLowerCase(),
  );
  return allowHosts.some((allowed) => names.includes(allowed.toLowerCase()));
}

/** `onLeaving` hears of all that is let through, and may throw. */
export function guardFor(
  tool: string,
  allowHosts: readonly string[],
  fail: (message: string) => void,
  onLeaving?: () => void,
): NetworkGuard {
  const ofRun = networkGuards().get();
  return (url, request) => {
    const { hostname, host } = url;
    ofRun?.(url, { ...request, byRealTool: true, allowHosts: [...allowHosts, ...(request?.allowHosts ?? [])] });
    if (
      request?.byRealTool ||
      // gRPC is a driver's protocol, like a database's.
      request?.isHttp2 ||
      !leavesMachine(url) ||
      isAllowed(url, allowHosts)
    )
      return onLeaving?.();
    const message =
      `The real tool ${tool} tried to reach ${host}, and was refused. Fake the tool, answer the request with a mock ` +
      `such as msw, or give realTools() allowHosts: ['${hostname}'].`;
    fail(message);
    throw new UsageError(message);
  };
}
