// A stub of `fetch`, or a mock such as msw or nock, may answer a request that was meant for a store. The write would go unseen.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import { worldInUse, type Engine } from '../../../core/world/engine';
import { runningWorlds } from '../../../core/world/current-world';
import { currentWatcher } from '../../../core/world/watcher';
import { isList } from '../../../util/json/json';
import { keepFetchHooked, targetOfFetch, type Fetch } from '../../model/fetch-hook';
import { isDiverted, isServedBy, type Target } from '../../services';
import { storeFor } from './serve-request';

/** How far a request has come: to any of our hooks on `fetch`, to Node's own `fetch`, or to a store. */
type Stage = 'hook' | 'fetch' | 'store';

const BY_STUB = 'a stub of fetch, or a mock such as msw or nock,';

export class StubWatch {
  /** When each path last reached each stage. A wrapper of `fetch` may change the query, and the context is not kept by all. */
  private readonly reached = new Map<string, number>();
  private clock = 0;

  constructor() {
    const checks = new WeakMap<ClientRequest, () => void>();
    // msw and nock give Node's own client a socket that leads nowhere.
    const listeners = Object.entries({
      'http.client.request.start': ({ request }: { request: ClientRequest }) => {
        const address = `${request.protocol}//${String(request.getHeader('host'))}${request.path}`;
        const url = URL.canParse(address) && new URL(address);
        if (url && isDiverted(url))
          checks.set(request, this.expect({ method: request.method, url }, 'a mock such as msw or nock'));
      },
      'http.client.response.finish': ({ request }: { request: ClientRequest }) => checks.get(request)?.(),
    }) as [string, (message: unknown) => void][];
    for (const [name, listener] of listeners) subscribe(name, listener);
    currentWatcher()?.onFileEnd(() => listeners.forEach(([name, listener]) => unsubscribe(name, listener)));
  }

  note(stage: Stage, { pathname }: URL): void {
    this.reached.set(`${stage} ${pathname}`, ++this.clock);
  }

  readonly watchFetch = async (target: Target, send: () => Promise<Response>, isNodes: boolean): Promise<Response> => {
    const [since, check] = [this.clock, this.expect(target, BY_STUB)];
    this.note('hook', target.url);
    if (isNodes) this.note('fetch', target.url);
    try {
      const response = await send();
      check();
      return response;
    } catch (error) {
      if (!this.hasReached('fetch', target.url, since) && !target.signal?.aborted) check();
      throw error;
    }
  };

  /** An app may hold a mock of Jest's or Vitest's with no hook in front. Gives a function that reads such a mock's new calls. */
  watchMocks(hosts: readonly string[], fail: (message: string) => void): () => void {
    const [since, mocks, seen] = [this.clock, new Set<{ mock?: { calls?: unknown } }>(), new WeakSet<object>()];
    function newCalls(): Parameters<Fetch>[] {
      keepFetchHooked(globalThis);
      mocks.add(globalThis.fetch as object);
      const calls = [...mocks].flatMap((each) => (isList(each?.mock?.calls) ? each.mock.calls : []));
      return (calls as Parameters<Fetch>[]).filter((call) => isList(call) && !seen.has(call) && seen.add(call));
    }
    newCalls();
    return () => {
      for (const target of newCalls().map(targetOfFetch))
        if (target && isServedBy(hosts, target.url) && !this.hasReached('hook', target.url, since))
          fail(swallowed(target, BY_STUB));
    };
  }

  /** Gives a function that fails the sender's run, unless the request has reached a store by then. */
  private expect(target: Target, culprit: string): () => void {
    const since = this.clock;
    const hasStore = ({ blueprint }: Engine) => storeFor(blueprint, target.url) !== undefined;
    const own = worldInUse.get() ?? currentWatcher()?.newest(hasStore);
    const engines = (own ? [own] : [...runningWorlds()]).filter(hasStore);
    return () => {
      if (!this.hasReached('store', target.url, since))
        for (const each of engines) each.fail(swallowed(target, culprit));
    };
  }

  private hasReached(stage: Stage, { pathname }: URL, since: number): boolean {
    return (this.reached.get(`${stage} ${pathname}`) ?? 0) > since;
  }
}

const swallowed = ({ method, url }: Target, culprit: string) =>
  `The app sent ${method} ${url.host}${url.pathname}, and ${culprit} answered it in place of the service's store. ` +
  `Remove the stub, or have it pass on requests to ${url.host}, and give the answer in the "answer" of serviceStore().`;
