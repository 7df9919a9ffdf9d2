import { isOwnServer } from '../network/own-servers';
import { UsageError } from '../text/usage-error';
import { isAllowed, isHttp, isLoopback, type NetworkGuard } from '../world/network-guard';

interface Options {
  allowHosts: readonly string[];
  fail(message: string): void;
  /** The app has used a host that is allowed. */
  onLeaving(): void;
}

/** For a world that observes all. All of the app's code is real there, so it may reach only what is declared. */
export function closedGuard(offline: NetworkGuard, { allowHosts, fail, onLeaving }: Options): NetworkGuard {
  return (sent, request = {}) => {
    offline(sent, { ...request, byRealTool: true });
    // A request's own word for its host need not be where it goes.
    const url = request.destination ?? sent;
    if (isOwnServer(url)) return;
    if (isAllowed(url, [...allowHosts, ...(request.allowHosts ?? [])])) return onLeaving();
    const message = `The app tried to reach ${placeOf(url)}, which its world does not declare, and was refused. ${remedyFor(url, sent)}`;
    fail(message);
    // With no code, postgres.js takes it for a lost connection, and tries again for half a minute.
    throw Object.assign(new UsageError(message), { code: 'EACCES' });
  };
}

const hostOf = (url: URL) => (['80', '443'].includes(url.port) && !isLoopback(url) ? url.hostname : url.host);
const placeOf = (url: URL) => (url.protocol === 'unix:' ? decodeURIComponent(url.pathname) : hostOf(url));

function remedyFor(url: URL, sent: URL): string {
  if (url.protocol === 'unix:')
    return 'Connect by TCP: to a store, to a server of the test file, or to one of the "allowHosts".';
  const host = hostOf(url);
  const isWeb = isHttp(sent) || host === url.hostname;
  const store = isWeb ? `serviceStore({ host: '${host}' })` : 'a store for it';
  return `Give the world ${store}, or to use the real one, allowHosts: ['${host}'].`;
}
