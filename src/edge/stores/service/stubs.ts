// A stub of `fetch`, or a mock such as msw or nock, may answer a request that was meant for a store. The write would go unseen.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { EventEmitter, once } from 'node:events';
import type { ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import { worldInUse, type Engine } from '../../../core/world/engine';
import { runningWorlds } from '../../../core/world/current-world';
import { currentWatcher } from '../../../core/world/watcher';
import { intercept } from '../../../util/intercept';
import { isList } from '../../../util/json/json';
import { memoizeWeakly } from '../../../util/memoize';
import { keepFetchHooked, targetOfFetch, type Fetch } from '../../model/fetch-hook';
import { isDiverted, isServedBy, type Target, type WatchFetch } from '../../services';
import { storeFor } from './serve-request';
import { SilentMocks } from './silent-mocks';

/** How far a request has come: to any of our hooks on `fetch`, to a client that really sends it, or to a store's answer. */
type Stage = 'hook' | 'client' | 'store';

const BY_MOCK = 'a mock such as msw, nock or MockAgent';
const BY_STUB = `a stub of fetch, or ${BY_MOCK},`;

export class StubWatch {
  /** When each path reached each stage. A wrapper of `fetch` may change the query, and not every wrapper keeps the context. */
  private readonly reached = new Map<string, number[]>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  /** For each `fetch`, the arrivals at a store that have been counted for one of its calls. */
  private readonly counted = memoizeWeakly((_: object) => new Set<number>());
  private readonly silentMocks = new SilentMocks({
    swallowed: (target) => this.expect(target, BY_STUB)(),
    taken: (request, origin) => this.watchRequest(request, origin),
  });
  private clock = 0;

  /** `awaitInRun` keeps a run from ending before some work has. */
  constructor(
    private readonly awaitInRun: (work: Promise<unknown>, engine: Engine) => void,
    private readonly leadsToStore: (socket: Socket) => boolean,
  ) {
    const onStart = (message: unknown) => {
      const { request } = message as { request: ClientRequest };
      this.watchRequest(request, `${request.protocol}//${String(request.getHeader('host'))}`);
    };
    subscribe('http.client.request.start', onStart);
    currentWatcher()?.onFileEnd(() => {
      unsubscribe('http.client.request.start', onStart);
      this.silentMocks.stop();
    });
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
    if (isNodes) this.note('client', url);
    const send = async () => {
      try {
        const response = await request();
        check();
        return response;
      } catch (error) {
        if (this.timesAt('client', url, since).length === 0 && !signal?.aborted) check();
        throw error;
      }
    };
    const sending = send();
    if (!isNodes)
      this.awaitEnd(
        sending.catch(() => {}),
        url,
      );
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
    this.silentMocks.hookLoaded();
    return () => {
      for (const target of newCalls().map(targetOfFetch))
        if (target && isServedBy(hosts, target.url) && this.timesAt('hook', target.url, since).length === 0)
          fail(swallowed(target, BY_STUB));
    };
  }

  /** msw and nock give Node's own client a socket that leads nowhere. */
  private watchRequest(request: ClientRequest, origin: string): void {
    const url = URL.canParse(origin + request.path) && new URL(origin + request.path);
    if (!url || !isDiverted(url) || (request.socket && this.leadsToStore(request.socket))) return;
    const [since, check] = [this.clock, this.expect({ method: request.method, url }, BY_MOCK)];
    const ended = new Promise<void>((resolve) => {
      // A listener for "response" would keep Node from discarding an answer that the app does not read.
      intercept(request, 'emit', (call, [event]) => {
        if (event === 'response' || (event === 'error' && this.timesAt('client', url, since).length === 0)) check();
        if (event === 'response' || event === 'error' || event === 'close') resolve();
        return call();
      });
    });
    this.awaitEnd(ended, url);
  }

  /** A stub may be slow, and the app need not await it. */
  private awaitEnd(ended: Promise<unknown>, url: URL): void {
    const known = Promise.race([ended, once(this.events, `store ${url.pathname}`)]);
    for (const engine of sendersTo(url)) this.awaitInRun(known, engine);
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
