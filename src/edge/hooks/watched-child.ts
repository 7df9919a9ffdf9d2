import { disk } from '../../util/disk';
import { isRunning } from '../../util/text/processes';
import { realNow } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import { makeLinkFolder, policyFile, readReports, serversIn, type Report } from '../child/link';
import type { Policy } from '../../core/world/effect';
import type { ChildRelay, Guard } from '../../core/world/guard';
import { childServers, unchecked } from './checkpoint';

/** How long the end of a run waits for a child that is still starting. */
const START_MS = 5000;

export interface ChildOptions {
  /** The run's thread waits for the child, and so cannot answer it. */
  isBlocking?: boolean;
  /** For an app that outlives the test file. */
  kept?: { folder: string; heard: number };
}

const children = new Set<WatchedChild>();

/** A child or a worker thread, with all that it starts in turn, as its test file sees it. */
export class WatchedChild {
  readonly folder: string;
  /** How many of its reports have been acted on. */
  heard: number;
  private relay: ChildRelay | undefined;
  private written: string | undefined;
  private hasExited = false;
  /** By the id of their start, the programs that have not said that they are watched. */
  private readonly silent = new Map<string, string>();
  private readonly pids = new Set<number>();
  private readonly watchedIds = new Set<string>();
  /** The id of the child's own start, where that child is sure to be Node or Python. */
  ownId: string | undefined;

  constructor(
    private guard: Guard,
    private readonly options: ChildOptions = {},
  ) {
    this.folder = options.kept?.folder ?? unchecked(makeLinkFolder);
    this.heard = options.kept?.heard ?? 0;
    children.add(this);
    childServers.add(this.servers);
    this.openRelay();
  }

  get policy(): Policy | undefined {
    const policy = this.guard.policy();
    const terms = this.relay?.terms();
    return policy && { ...policy, ...terms, folders: [...policy.folders, ...(terms?.folders ?? [])] };
  }

  /** A child works for whoever has sent it the last message. */
  follow(guard: Guard): void {
    this.hear();
    this.guard = guard;
    this.openRelay();
  }

  refresh(): void {
    const text = JSON.stringify(this.policy ?? null);
    if (text === this.written || !children.has(this)) return;
    this.written = text;
    // In one step, since the child may be reading.
    unchecked(() => {
      disk.writeFileSync(`${policyFile(this.folder)}.new`, text);
      disk.renameSync(`${policyFile(this.folder)}.new`, policyFile(this.folder));
    });
  }

  exited(): void {
    this.hasExited = true;
    this.hear();
    const program = this.silent.get(this.ownId ?? '');
    if (program !== undefined) this.refuseSilent(this.ownId ?? '', program);
    this.closeIfDone();
  }

  /** Waits for the programs of this world to say that they are watched. With no world, for all. */
  async settle(world: object | undefined): Promise<void> {
    const isAwaited = () => this.silent.size > 0 && this.isClosed && (!world || this.guard.world === world);
    this.hear();
    for (const deadline = realNow() + START_MS; isAwaited() && realNow() < deadline; this.hear()) await sleep(10);
    if (isAwaited()) for (const each of this.silent) this.refuseSilent(...each);
    this.closeIfDone();
  }

  close(): void {
    children.delete(this);
    childServers.delete(this.servers);
    this.relay?.close();
    if (!this.options.kept) unchecked(() => disk.rmSync(this.folder, { recursive: true, force: true }));
  }

  /** The child's connections are answered in the async context of the running code. */
  private openRelay(): void {
    this.relay?.close();
    this.relay = this.options.isBlocking ? undefined : unchecked(() => this.guard.openRelay?.());
    // A request to the model ends the calls before it, which are to be blamed for what has been refused so far.
    if (this.relay) this.relay.onRequest = () => this.hear();
    this.refresh();
  }

  private get isClosed(): boolean {
    return this.written !== 'null';
  }

  /** A server of a child that no run has closed may be a real one. */
  private readonly servers = () => (this.isClosed ? serversIn(this.reports()) : []);

  private reports(): Report[] {
    return children.has(this) ? readReports(this.folder) : [];
  }

  hear(): void {
    const news = this.reports().slice(this.heard);
    this.heard += news.length;
    for (const report of news) {
      if (report.kind === 'refused') this.guard.refuse(report.refusal);
      // A quick child's word may come before its parent's.
      else if (report.kind === 'started' && !this.watchedIds.has(report.id)) this.silent.set(report.id, report.program);
      else if (report.kind === 'watched') {
        this.watchedIds.add(report.id);
        this.silent.delete(report.id);
        this.pids.add(report.pid);
      }
    }
  }

  private refuseSilent(id: string, program: string): void {
    this.silent.delete(id);
    if (this.isClosed) this.guard.refuse({ program });
  }

  /** What the child has started may outlive it. */
  private closeIfDone(): void {
    const isBusy = [...this.pids].some((pid) => pid !== process.pid && isRunning(pid));
    if (!this.hasExited || this.silent.size > 0 || isBusy) return;
    this.hear();
    this.close();
  }
}

export const refreshChildren = () => children.forEach((child) => child.refresh());
export const closeChildren = () => children.forEach((child) => child.close());
export async function settleChildren(world?: object): Promise<void> {
  await Promise.all([...children].map((child) => child.settle(world)));
}
