import { contextVariable } from '../scope/context';
import { UsageError } from '../text/usage-error';

/** Throws for a request that must not leave the machine. */
export type NetworkGuard = (url: URL, asksModel?: boolean) => void;

/** Set in a run, and anew while a real tool runs. It is asked last of all, and so of no request that a mock has answered. */
export const networkGuards = (global?: object) => contextVariable<NetworkGuard>('network guard', global);

export const isLoopback = ({ hostname }: URL) => /^(127\.\d+\.\d+\.\d+|\[::1\]|localhost)$/.test(hostname);
export const leavesMachine = (url: URL) => /^https?:$/.test(url.protocol) && !isLoopback(url);

export function guardFor(tool: string, allowHosts: readonly string[], fail: (message: string) => void): NetworkGuard {
  const ofRun = networkGuards().get();
  return (url, asksModel) => {
    const { hostname, host } = url;
    if (asksModel) ofRun?.(url, asksModel);
    if (!leavesMachine(url)) return;
    if (allowHosts.some((allowed) => [hostname, host].includes(allowed.toLowerCase()))) return;
    const message =
      `The real tool ${tool} tried to reach ${host}, and was refused. Fake the tool, answer the request with a mock ` +
      `such as msw, or give realTools() allowHosts: ['${hostname}'].`;
    fail(message);
    throw new UsageError(message);
  };
}
