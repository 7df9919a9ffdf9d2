import { runInThisContext } from 'node:vm';
import { gate } from '../gate';
import { guards } from '../../core/world/guard';
import { isHttp } from '../addresses';
import { isDiverted } from '../services';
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
  const current = global.fetch;
  if (!current) return;
  const isLast = !slotsOf(global).has('fetch hooks');
  const hooks = shared('fetch hooks', () => new WeakSet<Fetch>(), global);
  if (hooks.has(current)) return;
  if (isLast) shareDispatcher(global);
  const routes = contextVariable<Route>('route', global);
  // A proxy, so that a mock stays a mock, with its calls and its methods.
  const hook = new Proxy(isLast ? guarded(current, global) : current, {
    apply(next, receiver, request: Parameters<Fetch>) {
      const route = routes.get();
      // With no route inside, or a hook further down, as under msw, would handle the request again.
      return route ? routes.run(undefined, () => route(next, ...request)) : next.apply(receiver, request);
    },
  });
  hooks.add(hook);
  global.fetch = hook;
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
      const [target, init] = request;
      if (!guard || gate().areSocketsMocked() || isMockAgent(init)) return next.apply(receiver, request);
      const given = typeof target === 'object' && 'url' in target ? target : undefined;
      // At once, so that the stack shows the caller, and as a promise, since `fetch` never throws.
      return new Promise((resolve) => {
        const url = new URL(given?.url ?? String(target));
        const method = (init?.method ?? given?.method ?? 'GET').toUpperCase();
        if (isHttp(url) && !isDiverted(url, global)) gate().check({ kind: 'network', url: url.href, method }, guard);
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
