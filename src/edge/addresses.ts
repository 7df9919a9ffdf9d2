import type { NetworkEffect } from '../core/world/effect';

const LOOPBACK = /^(127\.\d+\.\d+\.\d+|\[::1?\]|localhost|0\.0\.0\.0)$/;
/** A server at one of these takes connections to any address of loopback. */
const EVERY_ADDRESS = ['[::]', '0.0.0.0'];

export const isHttp = ({ protocol }: URL) => protocol === 'http:' || protocol === 'https:';
export const isLoopback = ({ hostname }: URL) => LOOPBACK.test(hostname);
export const isHost = (host: unknown) => typeof host === 'string' && /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/i.test(host);

export const addressOf = (protocol: 'tcp' | 'udp', host: string, port: unknown) =>
  `${protocol}://${host.includes(':') ? `[${host.replace(/%.*/, '')}]` : host}:${Number(port)}`;
export const unixAddressOf = (path: string) => `unix:${encodeURIComponent(path)}`;
export const socketPathOf = ({ pathname }: URL) => decodeURIComponent(pathname);

/** Where the bytes go. A host that no URL can hold still gets an address, which nothing declares. */
export function targetOf({ url, destination = url }: NetworkEffect): URL {
  return new URL(URL.canParse(destination) ? destination : `tcp://${encodeURIComponent(destination)}`);
}

export const portOf = ({ port, protocol }: URL) => port || (protocol === 'https:' ? '443' : '80');

export function isAllowed(url: URL, allowHosts: readonly string[]): boolean {
  const names = [url.hostname, `${url.hostname}:${portOf(url)}`].map((name) => name.toLowerCase());
  return allowHosts.some((allowed) => names.includes(allowed.toLowerCase()));
}

/** Whether one of the servers at these addresses takes what is sent there. Another may have its port at another address. */
export function isServedAt(url: URL, servers: readonly string[]): boolean {
  if (url.protocol === 'unix:') return servers.includes(url.href);
  const protocol = url.protocol === 'udp:' ? 'udp:' : 'tcp:';
  return servers.some((address) => {
    const server = new URL(address);
    if (server.protocol !== protocol || server.port !== portOf(url)) return false;
    if (server.hostname === url.hostname) return true;
    if (EVERY_ADDRESS.includes(server.hostname)) return isLoopback(url);
    return isLoopback(server) && ['localhost', ...EVERY_ADDRESS].includes(url.hostname);
  });
}
