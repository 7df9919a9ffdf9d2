import { runInThisContext } from 'node:vm';
import { gate } from '../gate';
import { guards } from '../../core/world/guard';
import { isHttp } from '../addresses';
import { isDiverted, services, type Target } from '../services';
import { shared, slotsOf } from '../../util/realms';
import { contextVariable } from '../../util/scope/context';

const DISPATCHER = Symbol.for('undici.globalDispatcher.1');
const outerGlobal = () => runInThisContext('globalThis') as Record<symbol, unknown>;

export type Fetch = typeof fetch;

/** Handles a request made during a run. `next` is the `fetch` that would have had it. */
export type Route = (next: Fetch, ...request: Parameters<Fetch>) => Promise<Response>;

/**
 * Puts a hook in front of the global `fetch`, unless one is there. SDKs keep the `fetch` that they find when a client
 * is made, so this comes before the user's modules load. Outside runs the hook only passes requests on.
 */
export function hookFetch(global: { fetch?: Fetch }): void {
  const [current, value] = [global.fetch, hooked(global.fetch, global)];
  // Defined, since an assignment would not get past a spy on the accessor below.
  if (value !== current) Object.defineProperty(global, 'fetch', { value, writable: true, configurable: true });
}

/** Also hooks whatever is assigned to `fetch` from now on, before an app can keep it. */
export function keepFetchHooked(global: { fetch?: Fetch }): void {
  hookFetch(global);
  if (!Object.getOwnPropertyDescriptor(global, 'fetch')?.writable) return;
  let current = global.fetch;
  const set = (value?: Fetch) => (current = hooked(value, global));
  Object.defineProperty(global, 'fetch', { get: () => current, set, configurable: true });
}

function hooked(current: Fetch | undefined, global: object): Fetch | undefined {
  if (typeof current !== 'function') return current;
  const isLast = !slotsOf(global).has('fetch hooks');
  const hooks = shared('fetch hooks', () => new WeakSet<Fetch>(), global);
  if (hooks.has(current)) return current;
  if (isLast) shareDispatcher(global);
  const routes = contextVariable<Route>('route', global);
  // A proxy, so that a mock stays a mock, with its calls and its methods.
  const hook = new Proxy(isLast ? guarded(current, global) : current, {
    apply(next, receiver, request: Parameters<Fetch>) {
      const { watchFetch } = services(global);
      const target = watchFetch && targetOfFetch(request);
      if (target && isDiverted(target.url, global))
        return watchFetch(target, next, () => next.apply(receiver, request), isLast);
      const route = routes.get();
      // With no route inside, or a hook further down, as under msw, would handle the request again.
      return route ? routes.run(undefined, () => route(next, ...request)) : next.apply(receiver, request);
    },
  });
  hooks.add(hook);
  return hook;
}

export function targetOfFetch([input, init]: Parameters<Fetch>): Target | undefined {
  const given = typeof input === 'object' && input !== null && 'url' in input ? input : undefined;
  const address = given?.url ?? String(input);
  const method = (init?.method ?? given?.method ?? 'GET').toUpperCase();
  return URL.canParse(address) ? { method, url: new URL(address), signal: init?.signal ?? given?.signal } : undefined;
}

/** Jest gives its sandbox Node's `fetch` without the dispatcher behind it, which @google/genai looks for. */
function shareDispatcher(global: object): void {
  const [key, outer] = [DISPATCHER, outerGlobal()];
  if (global === outer || key in global) return;
  const set = (value: unknown) => Object.defineProperty(global, key, { value, writable: true });
  Object.defineProperty(global, key, { get: () => outer[key], set, configurable: true });
}

/**
 * The first hook that is put in place is the last that a request meets. What gets this far is about to go out, and its
 * guard is asked now, so that not even a connection is made.
 */
function guarded(real: Fetch, global: object): Fetch {
  const guardInUse = guards(global).get;
  return new Proxy(real, {
    apply(next, receiver, request: Parameters<Fetch>) {
      const guard = guardInUse();
      if (!guard || gate().areSocketsMocked() || isMockAgent(request[1])) return next.apply(receiver, request);
      // At once, so that the stack shows the caller, and as a promise, since `fetch` never throws.
      return new Promise((resolve) => {
        const { url, method } = targetOfFetch(request) ?? {};
        if (url && isHttp(url) && !isDiverted(url, global))
          gate().check({ kind: 'network', url: url.href, method }, guard);
        resolve(next.apply(receiver, request));
      });
    },
  });
}

/** undici's MockAgent answers below `fetch`. What it passes on is seen at the socket. */
function isMockAgent(init: RequestInit | undefined): boolean {
  const { dispatcher = outerGlobal()[DISPATCHER] } = (init ?? {}) as { dispatcher?: unknown };
  return (dispatcher as { isMockActive?: boolean } | undefined)?.isMockActive === true;
}
