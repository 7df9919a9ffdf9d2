// A stub of `fetch`, or a mock such as msw or nock, may answer a request that was meant for a store. The write would go unseen.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { EventEmitter, once } from 'node:events';
import type { ClientRequest } from 'node:http';
import { worldInUse, type Engine } from '../../../core/world/engine';
import { runningWorlds } from '../../../core/world/current-world';
import { currentWatcher } from '../../../core/world/watcher';
import { isList } from '../../../util/json/json';
import { memoizeWeakly } from '../../../util/memoize';
import { keepFetchHooked, targetOfFetch, type Fetch } from '../../model/fetch-hook';
import { isDiverted, isServedBy, type Target, type WatchFetch } from '../../services';
import { storeFor } from './serve-request';

/** How far a request has come: to any of our hooks on `fetch`, to Node's own `fetch`, or to a store's answer. */
type Stage = 'hook' | 'fetch' | 'store';

const BY_MOCK = 'a mock such as msw or nock';
const BY_STUB = `a stub of fetch, or ${BY_MOCK},`;

export class StubWatch {
  /** When each path reached each stage. A wrapper of `fetch` may change the query, and not every wrapper keeps the context. */
  private readonly reached = new Map<string, number[]>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  /** For each `fetch`, the arrivals at a store that have been counted for one of its calls. */
  private readonly counted = memoizeWeakly((_: object) => new Set<number>());
  private clock = 0;

  /** `awaitInRun` keeps a run from ending before some work has. */
  constructor(private readonly awaitInRun: (work: Promise<unknown>, engine: Engine) => void) {
    const checks = new WeakMap<ClientRequest, () => void>();
    // msw and nock give Node's own client a socket that leads nowhere.
    const listeners = Object.entries({
      'http.client.request.start': ({ request }: { request: ClientRequest }) => {
        const address = `${request.protocol}//${String(request.getHeader('host'))}${request.path}`;
        const url = URL.canParse(address) && new URL(address);
        if (url && isDiverted(url)) checks.set(request, this.expect({ method: request.method, url }, BY_MOCK));
      },
      'http.client.response.finish': ({ request }: { request: ClientRequest }) => checks.get(request)?.(),
    }) as [string, (message: unknown) => void][];
    for (const [name, listener] of listeners) subscribe(name, listener);
    currentWatcher()?.onFileEnd(() => listeners.forEach(([name, listener]) => unsubscribe(name, listener)));
  }

  note(stage: Stage, { pathname }: URL): void {
    const key = `${stage} ${pathname}`;
    if (!this.reached.has(key)) this.reached.set(key, []);
    this.reached.get(key)?.push(++this.clock);
    this.events.emit(key);
  }

  readonly watchFetch: WatchFetch = (target, next, request, isNodes) => {
    const { url, signal } = target;
    const [since, check] = [this.clock, this.expect(target, BY_STUB, this.counted(next))];
    this.note('hook', url);
    if (isNodes) this.note('fetch', url);
    const send = async () => {
      try {
        const response = await request();
        check();
        return response;
      } catch (error) {
        if (this.timesAt('fetch', url, since).length === 0 && !signal?.aborted) check();
        throw error;
      }
    };
    const sending = send();
    // A stub may be slow, and the app need not await it.
    if (!isNodes) {
      const known = Promise.race([sending.catch(() => {}), once(this.events, `store ${url.pathname}`)]);
      for (const engine of sendersTo(url)) this.awaitInRun(known, engine);
    }
    return sending;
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
        if (target && isServedBy(hosts, target.url) && this.timesAt('hook', target.url, since).length === 0)
          fail(swallowed(target, BY_STUB));
    };
  }

  /** Gives a function that fails the sender's run, unless a request that is not yet `counted` has reached a store by then. */
  private expect(target: Target, culprit: string, counted = new Set<number>()): () => void {
    const [since, engines] = [this.clock, sendersTo(target.url)];
    return () => {
      const arrival = this.timesAt('store', target.url, since).find((time) => !counted.has(time));
      if (arrival !== undefined) counted.add(arrival);
      else for (const each of engines) each.fail(swallowed(target, culprit));
    };
  }

  private timesAt(stage: Stage, { pathname }: URL, since: number): number[] {
    const times = this.reached.get(`${stage} ${pathname}`) ?? [];
    return times.slice(times.findLastIndex((time) => time <= since) + 1);
  }
}

/** The run that is sending to a service now, or where that is not known, each run that may be. */
function sendersTo(url: URL): Engine[] {
  const hasStore = ({ blueprint }: Engine) => storeFor(blueprint, url) !== undefined;
  const own = worldInUse.get() ?? currentWatcher()?.newest(hasStore);
  return (own ? [own] : [...runningWorlds()]).filter(hasStore);
}

const swallowed = ({ method, url }: Target, culprit: string) =>
  `The app sent ${method} ${url.host}${url.pathname}, and ${culprit} answered it in place of the service's store. ` +
  `Remove the stub, or have it pass on requests to ${url.host}, and give the answer in the "answer" of serviceStore().`;
