import type { AsyncLocalStorage } from 'node:async_hooks';

export type Fetch = typeof fetch;

/** Handles a request made during a run. `next` is the `fetch` that would have had it. */
export type Route = (next: Fetch, ...request: Parameters<Fetch>) => Promise<Response>;

// On the global object, because the environment and the sandbox each load their own copy of this module.
export const ROUTES = Symbol.for('agent-scenarios.routes');
const HOOKED = Symbol.for('agent-scenarios.hooked-fetch');

export interface FetchHost {
  fetch?: Fetch;
  [ROUTES]?: AsyncLocalStorage<Route | undefined>;
  [HOOKED]?: WeakSet<Fetch>;
}

/**
 * Puts a hook in front of the global `fetch`, unless one is there. SDKs keep the `fetch` that they find when a client
 * is made, so this comes before the user's modules load. Outside runs the hook only passes requests on.
 */
export function hookFetch(host: FetchHost): void {
  const current = host.fetch;
  const hooked = (host[HOOKED] ??= new WeakSet());
  if (!current || hooked.has(current)) return;
  // A proxy, so that a mock stays a mock, with its calls and its methods.
  const hook = new Proxy(current, {
    apply(next, receiver, request: Parameters<Fetch>) {
      const routes = host[ROUTES];
      const route = routes?.getStore();
      // With no route inside, or a hook further down, as under msw, would handle the request again.
      return routes && route ? routes.run(undefined, route, next, ...request) : next.apply(receiver, request);
    },
  });
  hooked.add(hook);
  host.fetch = hook;
}
