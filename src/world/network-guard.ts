import { contextVariable } from '../scope/context';
import { UsageError } from '../text/usage-error';

/** Throws for a request that must not leave the machine. */
export type NetworkGuard = (url: URL) => void;

/** Set while a real tool runs. The last hook on `fetch` asks it, and so no request that a mock has answered does. */
export const networkGuards = (global?: object) => contextVariable<NetworkGuard>('network guard', global);

const LOOPBACK = /^(127\.\d+\.\d+\.\d+|\[::1\]|localhost)$/;

export function guardFor(tool: string, allowHosts: readonly string[], fail: (message: string) => void): NetworkGuard {
  return ({ protocol, hostname, host }) => {
    if (!/^https?:$/.test(protocol) || LOOPBACK.test(hostname)) return;
    if (allowHosts.some((allowed) => [hostname, host].includes(allowed.toLowerCase()))) return;
    const message =
      `The real tool ${tool} tried to reach ${host}, and was refused. Fake the tool, answer the request with a mock ` +
      `such as msw, or give realTools() allowHosts: ['${hostname}'].`;
    fail(message);
    throw new UsageError(message);
  };
}
