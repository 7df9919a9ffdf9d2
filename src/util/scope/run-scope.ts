import { nextTurn } from '../text/real-timers';
import { cleanUp } from './clean-up';

/** What a part of a run may do with it. The parts hear of one another only through its events. */
export interface RunScope<Event extends { kind: string }> {
  /** Aborts when the run is cut off. */
  readonly signal: AbortSignal;
  /** The run is not judged before this has settled, whether or not the agent awaits it. */
  track<T>(work: Promise<T>): Promise<T>;
  /** Listeners hear of it at once, and after the end too. */
  emit(event: Event): void;
  on<Kind extends Event['kind']>(kind: Kind, listener: (event: Extract<Event, { kind: Kind }>) => void): void;
  onEnd(cleanUp: () => unknown): void;
}

/** A run's signal, pending work, events and clean-ups. A world in a plain test has one too. */
export class Scope<Event extends { kind: string }> implements RunScope<Event> {
  ended = false;
  private controller: AbortController | undefined;
  private readonly pending = new Set<Promise<unknown>>();
  private readonly listeners: ((event: Event) => void)[] = [];
  private readonly cleanUps: (() => unknown)[] = [];
  private cutOff: Promise<void> | undefined;

  get signal(): AbortSignal {
    return (this.controller ??= new AbortController()).signal;
  }

  get aborted(): Promise<void> {
    return (this.cutOff ??= new Promise((resolve) => this.signal.addEventListener('abort', () => resolve())));
  }

  get isBusy(): boolean {
    return this.pending.size > 0 && !this.signal.aborted;
  }

  abort(reason: Error): void {
    (this.controller ??= new AbortController()).abort(reason);
  }

  track<T>(work: Promise<T>): Promise<T> {
    const forget = () => void this.pending.delete(settled);
    const settled: Promise<void> = work.then(forget, forget);
    this.pending.add(settled);
    return work;
  }

  /** Waits for all tracked work, and for any that it leads to within a turn of the event loop. */
  async settle(): Promise<void> {
    do {
      while (this.isBusy) await Promise.race([this.aborted, Promise.all(this.pending)]);
      await nextTurn();
    } while (this.isBusy);
  }

  emit(event: Event): void {
    for (const listener of this.listeners) listener(event);
  }

  on<Kind extends Event['kind']>(kind: Kind, listener: (event: Extract<Event, { kind: Kind }>) => void): void {
    this.onAny((event) => event.kind === kind && listener(event as Extract<Event, { kind: Kind }>));
  }

  onAny(listener: (event: Event) => unknown): void {
    this.listeners.push(listener);
  }

  onEnd(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  /** Resolves to what its clean-ups have thrown, for the caller to show. */
  async end(): Promise<unknown[]> {
    const errors = await cleanUp(this.cleanUps);
    this.ended = true;
    return errors;
  }
}
