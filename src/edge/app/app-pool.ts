import type { Reply } from './channel';
import { KeptApp, type AppFacts } from './kept-app';

/** A test file that is between two runs is about to ask for its app again. */
const BETWEEN_RUNS_MS = 500;

export interface TestFile {
  send(reply: Reply): void;
}

export interface Wanted {
  /** The command and its folder, of which only `copies` may run at once. */
  slot: string;
  /** All that the app's starting data depends on. */
  key: string;
  copies: number;
  /** The port to try first, and whether it is the only one that will do. */
  port: [first: number, isFixed: boolean];
  /** The one copy that will do, for as long as that is running. */
  pinned?: string;
}

interface Copy {
  app: KeptApp;
  wanted: Wanted;
  holder?: TestFile;
  last?: TestFile;
  freeSince: number;
  /** A copy keeps its place until its processes have gone, since they may hold a lock or a port. */
  stopped?: Promise<void>;
}

interface Waiter {
  file: TestFile;
  wanted: Wanted;
  resolve(facts: Promise<AppFacts>): void;
}

export type PoolCalls = ReturnType<AppPool['for']>;

/** Hands each copy of an app to one run at a time. */
export class AppPool {
  private readonly copies = new Map<string, Copy>();
  private waiting: Waiter[] = [];
  /** By key, why the app did not start. No scenario is to wait for that again. */
  private readonly failures = new Map<string, string>();

  for(file: TestFile) {
    return {
      /** A copy whose facts have no `start` is new, and its taker is to start it. */
      take: (wanted: Wanted) =>
        new Promise<AppFacts>((resolve) => {
          this.waiting.push({ file, wanted, resolve });
          this.hand();
        }),
      release: (id: string, heard: number, isFit: boolean) => {
        const copy = this.copyOf(id);
        copy.app.leave(heard);
        Object.assign(copy, { holder: undefined, last: file, freeSince: performance.now() });
        if (!isFit) this.discard(copy);
        this.hand();
      },
      fail: (id: string, message: string) => {
        this.failures.set(this.copyOf(id).wanted.key, message);
        this.discard(this.copyOf(id));
      },
    };
  }

  find(id: string): KeptApp {
    return this.copyOf(id).app;
  }

  /** What a killed worker was doing with its copy is not known. */
  leave(file: TestFile): void {
    this.waiting = this.waiting.filter((each) => each.file !== file);
    for (const copy of this.copies.values()) {
      if (copy.last === file) copy.last = undefined;
      if (copy.holder === file) this.discard(copy);
    }
  }

  hand(): void {
    for (const copy of this.copies.values()) if (!copy.holder && copy.app.hasEnded()) this.discard(copy);
    this.waiting = this.waiting.filter((waiter) => {
      const facts = this.factsFor(waiter);
      if (facts) waiter.resolve(facts);
      return !facts;
    });
  }

  async stop(): Promise<void> {
    this.waiting = [];
    for (const copy of this.copies.values()) this.discard(copy);
    for (const { stopped } of [...this.copies.values()]) await stopped;
  }

  private factsFor({ file, wanted }: Waiter): Promise<AppFacts> | undefined {
    const failure = this.failures.get(wanted.key);
    if (failure !== undefined) return Promise.reject(new Error(failure));
    const [port, isFixed] = wanted.port;
    const isRival = (other: Wanted) => other.slot === wanted.slot || (isFixed && other.port[0] === port);
    const inSlot = [...this.copies.values()].filter((copy) => isRival(copy.wanted));
    const pinned = inSlot.find(({ app, stopped }) => app.id === wanted.pinned && !stopped);
    const free = (pinned ? [pinned] : inSlot).filter(({ holder, stopped }) => !holder && !stopped);
    let copy = free.find((each) => each.wanted.key === wanted.key);
    if (!copy && !pinned && inSlot.length < wanted.copies) copy = this.add(wanted);
    if (copy) {
      copy.holder = file;
      return copy.app.facts;
    }
    const isSpare = ({ last, freeSince, wanted: { key } }: Copy) =>
      (!last || performance.now() - freeSince > BETWEEN_RUNS_MS) &&
      !this.waiting.some((each) => each.wanted.key === key);
    const spare = inSlot.some(({ stopped }) => stopped !== undefined) ? undefined : free.find(isSpare);
    if (spare) this.discard(spare);
    return undefined;
  }

  private add(wanted: Wanted): Copy {
    const copy: Copy = { app: new KeptApp(wanted.port, (event) => copy.holder?.send(event)), wanted, freeSince: 0 };
    this.copies.set(copy.app.id, copy);
    copy.app.facts.catch(() => this.discard(copy));
    return copy;
  }

  private discard(copy: Copy): void {
    copy.stopped ??= copy.app.stop().finally(() => {
      this.copies.delete(copy.app.id);
      this.hand();
    });
  }

  private copyOf(id: string): Copy {
    const copy = this.copies.get(id);
    if (!copy) throw new Error('The app has been stopped.');
    return copy;
  }
}
