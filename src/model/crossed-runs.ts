import { equalJson } from '../json/equal-json';
import type { Json, JsonObject } from '../json/json';
import type { AskedCall } from './call-ledger';
import type { Answer, Said } from './protocols/protocol';

const CROSSED =
  "A model request of one run was taken for another's.\n" +
  'A client that is shared between runs and has a queue of its own (maxConcurrency, p-limit) does this. ' +
  'Make the client inside the agent, with `fetch: run.fetch`, or set the "concurrency" setting to 1.';

// Runs that have ended stay for as long as others that they overlapped with may need them as evidence.
const MAX_WITNESSES = 2000;
const witnesses = new Set<CrossingWatch>();
const MAX_EVIDENCE = 100;
let clock = 0;
const constantly = (turns: string[]) => () => turns;

/**
 * Notices when one run's model request has been taken for another's. A request is routed by its async context, and a
 * shared queue starts each task in the context of the one before.
 */
export class CrossingWatch {
  /** Why this run's traffic cannot be trusted. */
  trouble: string | undefined;
  private active = true;
  private readonly startedAt = ++clock;
  private readonly callIds = new Set<string | undefined>();
  /** Ids that the agent made up, as in a worked example. */
  private readonly unansweredIds = new Set<string>();
  private readonly answeredAt = new WeakMap<Answer, number>();
  private readonly unasked: { name: string; args: Json; at: number }[] = [];
  private first: { request: JsonObject; words: string[] } | undefined;
  /** What users said in requests that may have been the first of another run. */
  private readonly openings: { words: string[]; at: number }[] = [];

  /** `userTurns` gives what this run's user has said so far. */
  constructor(private userTurns: () => string[]) {
    witnesses.add(this);
  }

  answered(answer: Answer): void {
    this.answeredAt.set(answer, ++clock);
    for (const { id } of answer.calls) this.callIds.add(id);
  }

  /** Looks at the new messages of a request for signs of another run. */
  sent(messages: readonly Said[], request: JsonObject): void {
    const foreignIds = messages.flatMap(({ callId }) => (callId && !this.callIds.has(callId) ? [callId] : []));
    for (const id of foreignIds) this.unansweredIds.add(id);
    const said = messages.filter(({ role }) => role === 'user').map(({ text }) => text);
    const isOurs = this.userTurns().some((turn) => messages.some(({ text }) => text.includes(turn)));
    const words = isOurs ? [] : said;

    const opening = this.first && equalJson(this.first.request, request) ? this.first.words : words;
    if (opening.length > 0 && this.openings.length < MAX_EVIDENCE) this.openings.push({ words: opening, at: ++clock });
    this.first ??= { request, words: said };

    if (foreignIds.length + words.length === 0) return;
    this.crossWith(
      (other) =>
        other.active &&
        (foreignIds.some((id) => other.callIds.has(id) && !other.unansweredIds.has(id)) ||
          (this.callIds.size === 0 && words.includes(other.userTurns()[0] as string))),
    );
  }

  /** The world received a call that this run's model had not asked for. By itself, that is the agent's right. */
  receivedUnasked(name: string, args: Json): void {
    if (this.unasked.length < MAX_EVIDENCE) this.unasked.push({ name, args, at: ++clock });
  }

  /** Whether a call that never reached this run's world has turned up in another's. */
  wentElsewhere({ name, args, response }: AskedCall): boolean {
    const received = (watch: CrossingWatch, since: number) =>
      watch.unasked.some((call) => call.at > since && call.name === name && equalJson(call.args, args));
    // An agent that makes this call of its own accord does so in the other runs too.
    return !received(this, 0) && this.crossWith((other) => received(other, this.answeredAt.get(response) ?? 0));
  }

  /** Whether a request that came after the end is this run's. If it is another's, that run will suffer for the refusal. */
  ownsLateRequest(messages: readonly Said[]): boolean {
    const quotes = (watch: CrossingWatch) =>
      watch.userTurns().some((turn) => messages.some(({ text }) => text.includes(turn)));
    const answers = (watch: CrossingWatch) =>
      messages.some(({ callId }) => callId && watch.callIds.has(callId) && !this.callIds.has(callId));
    const owners = [...witnesses].filter(
      (other) => other.active && (answers(other) || (quotes(other) && !quotes(this))),
    );
    for (const owner of owners) owner.trouble ??= CROSSED;
    return owners.length === 0 && this.trouble === undefined;
  }

  end(): void {
    // Runs of one scenario open alike. The sign is that one seems to have asked nothing, and another twice.
    const turns = this.userTurns();
    const [request] = turns;
    const isOurOpening = ({ words, at }: CrossingWatch['openings'][number]) =>
      at > this.startedAt && words.some((text) => request !== undefined && text.includes(request));
    if (!this.first) this.crossWith((other) => other.openings.some(isOurOpening));
    this.active = false;
    // A witness may be kept for long, and these two lead to its run's whole world and conversation.
    this.userTurns = constantly(turns);
    this.first = undefined;
    if (![...witnesses].some((watch) => watch.active)) witnesses.clear();
    else if (witnesses.size > MAX_WITNESSES || this.unasked.length + this.openings.length === 0) witnesses.delete(this);
  }

  private crossWith(isInvolved: (other: CrossingWatch) => boolean): boolean {
    const others = [...witnesses].filter((other) => other !== this && isInvolved(other));
    if (others.length === 0) return false;
    for (const watch of [this, ...others]) watch.trouble = CROSSED;
    return true;
  }
}
