import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';

/** Apps get ports below those that the system hands out, which any connection might take before the app listens. */
export const APP_PORTS = { first: 21_000, count: 9000 };
const TO_PROXY_PORT = -10_000;

export function accepts(port: number): Promise<boolean> {
  const at = (host: string) =>
    new Promise<boolean>((resolve) => {
      const socket = connect(port, host, () => resolve(!!socket.destroy())).on('error', () => resolve(false));
    });
  return Promise.all([at('127.0.0.1'), at('::1')]).then((found) => found.includes(true));
}

/**
 * Finds a port for an app, and listens for that app's own connections. Each port has its one proxy port, so that two
 * runners cannot choose the same while their apps are starting.
 */
export async function reservePort([first, isFixed]: [number, boolean], onConnection: (socket: Socket) => void) {
  for (let port = first; ; port++) {
    const proxy: Server = createServer({ allowHalfOpen: true, noDelay: true }, onConnection);
    const isOurs = await once(proxy.listen(isFixed ? 0 : port + TO_PROXY_PORT, '127.0.0.1'), 'listening').catch(
      () => false,
    );
    if (isOurs && !(await accepts(port))) return { port, proxy, proxyPort: (proxy.address() as AddressInfo).port };
    proxy.close();
    if (isFixed)
      throw new Error(
        `The port ${port} is in use. Stop what is listening there, or take PORT out of the server's "env".`,
      );
  }
}
