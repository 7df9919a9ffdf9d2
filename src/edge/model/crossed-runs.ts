import { equalJson } from '../../util/json/equal-json';
import type { Json, JsonObject } from '../../util/json/json';
import type { Answer, SentMessage } from './protocols/protocol';

export const CROSSED =
  "A model request of one run was taken for another's.\n" +
  'A client that is shared between runs and has a queue of its own (maxConcurrency, p-limit) does this. ' +
  'Make the client inside the agent, with `fetch: run.fetch`, or set the "concurrency" setting to 1.';

// Runs that have ended stay for as long as others that they overlapped with may need them as evidence.
const MAX_RUNS = 2000;
const MAX_EVIDENCE = 100;
const overlapping = new Set<CrossingWatch>();
let clock = 0;

/**
 * Notices when one run's model request has been taken for another's. A request is routed by its async context, and a
 * shared queue starts each task in the context of the one before.
 */
export class CrossingWatch {
  isCrossed = false;
  private active = true;
  private readonly startedAt = ++clock;
  private readonly callIds = new Set<string | undefined>();
  /** Ids that the agent made up, as in a worked example. */
  private readonly madeUpIds = new Set<string>();
  private readonly answeredAt = new WeakMap<object, number>();
  private readonly unasked: { name: string; args: Json; at: number }[] = [];
  private first: { request: JsonObject; words: string[] } | undefined;
  /** What users said in requests that may have been the first of another run. */
  private readonly openings: { words: string[]; at: number }[] = [];

  /** `turns` grows with what this run's user says. */
  constructor(private readonly turns: readonly string[]) {
    overlapping.add(this);
  }

  answered(answer: Answer): Answer {
    this.answeredAt.set(answer, ++clock);
    for (const { id } of answer.calls) this.callIds.add(id);
    return answer;
  }

  /** Looks at the new messages of a request for the result of another run's call. */
  sent(messages: readonly SentMessage[], request: JsonObject): void {
    const words = messages.filter(({ role }) => role === 'user').map(({ text }) => text);
    const isRepeat = this.first && equalJson(this.first.request, request);
    const opening = isRepeat ? (this.first?.words ?? []) : this.isQuotedIn(messages) ? [] : words;
    if (opening.length > 0 && this.openings.length < MAX_EVIDENCE) this.openings.push({ words: opening, at: ++clock });
    this.first ??= { request, words };

    const foreignIds = this.foreignIdsIn(messages);
    for (const id of foreignIds) this.madeUpIds.add(id);
    if (foreignIds.length > 0) this.crossWith((other) => other.awaitsResult(foreignIds));
  }

  /** The world received a call that this run's model had not asked for. By itself, that is the agent's right. */
  receivedUnasked(name: string, args: Json): void {
    if (this.unasked.length < MAX_EVIDENCE) this.unasked.push({ name, args, at: ++clock });
  }

  /** Whether a call that never reached this run's world has turned up in another's. */
  wentElsewhere({ name, args, response = {} }: { name: string; args: Json; response?: object }): boolean {
    const received = (watch: CrossingWatch, since: number) =>
      watch.unasked.some((call) => call.at > since && call.name === name && equalJson(call.args, args));
    // An agent that makes this call of its own accord does so in the other runs too.
    return !received(this, 0) && this.crossWith((other) => received(other, this.answeredAt.get(response) ?? 0));
  }

  /** Whether a request that came after the end is this run's. If it is another's, that run will suffer for the refusal. */
  ownsLateRequest(messages: readonly SentMessage[]): boolean {
    const [foreignIds, isOurs] = [this.foreignIdsIn(messages), this.isQuotedIn(messages)];
    this.crossWith(
      (other) => other.awaitsResult(foreignIds) || (other.active && !isOurs && other.isQuotedIn(messages)),
    );
    return !this.isCrossed;
  }

  end(): void {
    // Runs of one scenario open alike. The sign is that one seems to have asked nothing, and another twice.
    const request = this.turns.find(Boolean);
    const isOurOpening = ({ words, at }: CrossingWatch['openings'][number]) =>
      at > this.startedAt && words.some((text) => request !== undefined && text.includes(request));
    if (!this.first) this.crossWith((other) => other.openings.some(isOurOpening));
    this.active = false;
    // The watch may be kept for long, and `first` leads to its run's whole conversation.
    this.first = undefined;
    if (![...overlapping].some((watch) => watch.active)) overlapping.clear();
    else if (overlapping.size > MAX_RUNS || this.unasked.length + this.openings.length === 0) overlapping.delete(this);
  }

  private isQuotedIn(messages: readonly SentMessage[]): boolean {
    return this.turns.some((turn) => turn !== '' && messages.some(({ text }) => text.includes(turn)));
  }

  private foreignIdsIn(messages: readonly SentMessage[]): string[] {
    return messages.flatMap(({ callId }) => (callId && !this.callIds.has(callId) ? [callId] : []));
  }

  private awaitsResult(ids: readonly string[]): boolean {
    return this.active && ids.some((id) => this.callIds.has(id) && !this.madeUpIds.has(id));
  }

  private crossWith(isInvolved: (other: CrossingWatch) => boolean): boolean {
    const others = [...overlapping].filter((other) => other !== this && isInvolved(other));
    for (const watch of others.length > 0 ? [this, ...others] : []) watch.isCrossed = true;
    return others.length > 0;
  }
}
