import { makeRunFolder, removeFolder } from '../stores/folder/run-folders';
import type { Method } from '../stores/postgres/proxy/main';
import { ProxyThread, type DatabaseEvent } from '../stores/postgres/proxy-thread';
import { startRedis } from '../stores/redis/start-redis';

/** What one copy of an app has at a fixed address, in the keeper, so that its connections last from one test file to the next. */
export class KeptStores {
  /** The servers whose work is the app's. */
  readonly pids: number[] = [];
  /** By port. */
  private readonly proxies = new Map<number, ProxyThread>();
  private readonly cleanUps: (() => unknown)[] = [];

  constructor(private readonly onEvent: (event: DatabaseEvent) => void) {}

  openPostgres(url: string | undefined): { port: number; sharedPassword: string } {
    const proxy = new ProxyThread(url, () => {});
    proxy.onEvent = this.onEvent;
    this.proxies.set(proxy.port, proxy);
    this.cleanUps.push(() => proxy.close());
    return { port: proxy.port, sharedPassword: proxy.sharedPassword };
  }

  postgres(port: number, method: Method, args: unknown[]): Promise<unknown> | undefined {
    return this.proxies.get(port)?.call(method, ...(args as []));
  }

  async startRedis(options: Parameters<typeof startRedis>[0]): Promise<string> {
    const { url, pid, stop } = await startRedis(options);
    this.pids.push(pid);
    this.cleanUps.push(stop);
    return url;
  }

  makeFolder(): string {
    const folder = makeRunFolder();
    this.cleanUps.push(() => removeFolder(folder));
    return folder;
  }

  /** Waits for the statements that have arrived. The result differs from the last if anything was sent in between. */
  async activity(deadline: number): Promise<string> {
    const each = [...this.proxies.values()].map((proxy) => proxy.call('settle', '', deadline - performance.now()));
    return (await Promise.all(each)).join();
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.cleanUps.splice(0).map(async (step) => step()));
  }
}
