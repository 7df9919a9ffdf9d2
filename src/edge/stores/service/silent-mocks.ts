// Mocks that answer above Node's own clients, so that no diagnostics channel tells of their requests.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import { intercept } from '../../../util/intercept';
import { isDiverted, type Target } from '../../services';

const MOCK_AGENT = /[\\/]lib[\\/]mock[\\/]mock-agent\.js$/;
/** Of nock up to version 13. */
const NOCK_ROUTER = /[\\/]lib[\\/]intercepted_request_router\.js$/;

interface Listener {
  /** A mock has answered this request itself. */
  swallowed(target: Target): void;
  /** A mock has taken this request, and may yet pass it on. */
  taken(request: ClientRequest, origin: string): void;
}

type Class = { prototype?: object } | undefined;
type Dispatched = { origin?: string | URL; path: string; method: string };

export class SilentMocks {
  private readonly restores = new Map<object, () => void>();

  constructor(private readonly listener: Listener) {}

  /** Hooks each copy that has been loaded. */
  hookLoaded(): void {
    for (const file of Reflect.ownKeys(require.cache).map(String)) {
      const exported = () => require.cache[file]?.exports as (Class & { InterceptedRequestRouter?: Class }) | undefined;
      if (MOCK_AGENT.test(file))
        this.hook(exported(), 'dispatch', (call, [options]) => this.dispatch(call, options as Dispatched));
      else if (NOCK_ROUTER.test(file))
        this.hook(exported()?.InterceptedRequestRouter, 'startPlayback', (call, _, router) => {
          const { req, options } = router as { req: ClientRequest; options: { proto: string; host: string } };
          this.listener.taken(req, `${options.proto}://${options.host}`);
          return call();
        });
    }
  }

  stop(): void {
    for (const restore of this.restores.values()) restore();
  }

  private hook(owner: Class, method: string, around: Parameters<typeof intercept>[2]): void {
    const prototype = owner?.prototype;
    if (prototype && !this.restores.has(prototype)) this.restores.set(prototype, intercept(prototype, method, around));
  }

  /** What undici's MockAgent passes on becomes a request at once. */
  private dispatch(call: () => unknown, { origin = '', path, method }: Dispatched): unknown {
    const url = URL.canParse(path, `${origin}`) && new URL(path, origin);
    if (!url || !isDiverted(url)) return call();
    let isPassedOn = false;
    const onRequest = () => (isPassedOn = true);
    subscribe('undici:request:create', onRequest);
    try {
      return call();
    } finally {
      unsubscribe('undici:request:create', onRequest);
      if (!isPassedOn) this.listener.swallowed({ method, url });
    }
  }
}
