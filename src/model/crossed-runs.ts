import { equalJson } from '../json/equal-json';
import type { Json } from '../json/json';
import type { Answer, Said } from './protocols/protocol';

const REMEDY =
  'A client that is shared between runs and has a queue of its own (maxConcurrency, p-limit) does this. ' +
  'Make the client inside the agent, with `fetch: run.fetch`, or set the "concurrency" setting to 1.';

// Runs that have ended stay for as long as others that they overlapped with may need them as evidence.
const MAX_WITNESSES = 2000;
const witnesses = new Set<CrossingWatch>();

/**
 * Notices when one run's model request has been taken for another's. A request is routed by its async context, and a
 * shared queue starts each task in the context of the one before.
 */
export class CrossingWatch {
  /** Why this run's traffic cannot be trusted. */
  trouble: string | undefined;
  private active = true;
  private readonly callIds = new Set<string | undefined>();
  private readonly unasked: { name: string; args: Json }[] = [];

  constructor(private readonly request: string) {
    witnesses.add(this);
  }

  answered({ calls }: Answer): void {
    for (const { id } of calls) this.callIds.add(id);
  }

  /** Looks at the new messages of a request for signs of another run. */
  sent(messages: readonly Said[]): void {
    const foreignIds = messages.flatMap(({ callId }) => (callId && !this.callIds.has(callId) ? [callId] : []));
    const isOurs = this.callIds.size > 0 || messages.some(({ text }) => text.includes(this.request));
    const words = isOurs ? [] : messages.filter(({ role }) => role === 'user').map(({ text }) => text);
    if (foreignIds.length + words.length === 0) return;
    this.crossWith(
      (other) => other.active && (foreignIds.some((id) => other.callIds.has(id)) || words.includes(other.request)),
    );
  }

  /** The world received a call that this run's model had not asked for. By itself, that is the agent's right. */
  receivedUnasked(name: string, args: Json): void {
    if (this.unasked.length < 100) this.unasked.push({ name, args });
  }

  /** Whether a call that never reached this run's world has turned up in another's. */
  wentElsewhere(name: string, args: Json): boolean {
    return this.crossWith((other) => other.unasked.some((call) => call.name === name && equalJson(call.args, args)));
  }

  /** The request is refused, and whichever run it really belongs to will suffer for that. */
  requestedAfterEnd(): void {
    for (const other of witnesses) {
      other.trouble ??= `A model request came for a run that had ended, and may have been this run's. Await every request.\n${REMEDY}`;
    }
  }

  end(): void {
    this.active = false;
    if (![...witnesses].some((watch) => watch.active)) witnesses.clear();
    else if (witnesses.size > MAX_WITNESSES) witnesses.delete(this);
  }

  private crossWith(isInvolved: (other: CrossingWatch) => boolean): boolean {
    const others = [...witnesses].filter((other) => other !== this && isInvolved(other));
    if (others.length === 0) return false;
    for (const watch of [this, ...others])
      watch.trouble = `A model request of one run was taken for another's.\n${REMEDY}`;
    return true;
  }
}
