import { isList, isRecord, ownField, type Json } from '../../json/json';
import { alignValues, kindOf, pairValues, replaceValues, SLACK_MS, timeOf } from '../../text/generated-values';
import { realNow } from '../../text/real-now';
import { formatEvent, joinEvents, parseEvents } from '../protocols/event-stream';
import { joinSplitSecrets } from './split-secrets';
import type { StoredExchange } from './tape';

const DAY_MS = 86_400_000;

/** What a run's world knows of an id or a time. */
export interface WorldValues {
  /** A tool has given it, or the state holds it. */
  has(value: string): boolean;
  startedWith(value: string): boolean;
}

/**
 * Real code makes other ids and times in each run. A replay learns which of its own stand for the recorded ones, and
 * puts them in the model's answers, so that a later call reaches the record that an earlier one made.
 */
export class Renaming {
  /** By the recorded value. One recorded time may stand for several. */
  private readonly known = new Map<string, string[]>();

  constructor(
    private readonly world: WorldValues,
    private readonly recordedAt: number,
  ) {}

  /** If they differ only in such values, those are learnt. */
  fits(recorded: Json, sent: Json): boolean {
    const pairs: [string, string][] = [];
    if (!pairUp(recorded, sent, pairs)) return false;
    const known = new Map(this.known);
    for (const [old, value] of pairs) {
      const others = known.get(old) ?? [];
      if (others.includes(value)) continue;
      if (!this.mayStandFor(old, value, known)) return false;
      known.set(old, [...others, value]);
    }
    for (const entry of known) this.known.set(...entry);
    return true;
  }

  /** With what has been learnt, and with what more could be, so that a miss shows only its cause. */
  applyTo(recorded: Json, sent: Json): Json {
    const pairs: [string, string][] = [];
    pairUp(recorded, sent, pairs);
    const likely = new Map(pairs.filter(([old, value]) => this.mayStandFor(old, value, this.known)));
    return this.renamed(recorded, likely);
  }

  applyToResponse(response: StoredExchange['response']): StoredExchange['response'] {
    if (this.known.size === 0) return response;
    // A stream may have cut an id in two.
    const events =
      response.events && joinSplitSecrets(parseEvents(joinEvents(response.events)), [...this.known.keys()]);
    return this.renamed({ ...response, events: events?.map(formatEvent) });
  }

  private renamed<T>(value: T, likely?: ReadonlyMap<string, string>): T {
    const rename = (old: string) => this.known.get(old)?.at(-1) ?? likely?.get(old) ?? old;
    return JSON.parse(JSON.stringify(value), (_, part: unknown) => {
      if (typeof part === 'number') return Number(rename(`${part}`));
      return typeof part === 'string' ? replaceValues(part, rename) : part;
    }) as T;
  }

  private mayStandFor(old: string, value: string, known: ReadonlyMap<string, string[]>): boolean {
    const kind = kindOf(value);
    if (kind === 'folder') return true;
    if (!this.world.has(value)) return false;
    if (kind === 'uuid') {
      const isTaken = known.has(old) || [...known.values()].some((values) => values.includes(value));
      // One that the state starts with is fixed, so a tool that gives another in its place has changed.
      return !isTaken && !this.world.startedWith(old);
    }
    // A time that follows the clock has moved on as far as the clock has.
    const shift = timeOf(value) - timeOf(old);
    if (kind === 'time') return Math.abs(shift - (realNow() - this.recordedAt)) < SLACK_MS;
    const localOffset = -new Date(realNow()).getTimezoneOffset() * 60_000;
    const dayOf = (time: number, offset: number) => Math.floor((time + offset) / DAY_MS) * DAY_MS;
    return [0, localOffset].some((offset) => shift === dayOf(realNow(), offset) - dayOf(this.recordedAt, offset));
  }
}

/** Whether two values are the same but for the `pairs`, to which it adds all that it finds either way. */
function pairUp(one: Json | undefined, other: Json | undefined, pairs: [string, string][]): boolean {
  if (one === other) return true;
  if (typeof one === typeof other && (typeof one === 'string' || typeof one === 'number')) {
    const texts = [`${one}`, `${other as string | number}`] as const;
    for (const pair of alignValues(...texts)) pairs.push(pair);
    return pairValues(...texts) !== undefined;
  }
  if (isList(one) && isList(other))
    return one.filter((item, at) => !pairUp(item, other[at], pairs)).length === 0 && one.length === other.length;
  if (!isRecord(one) || !isRecord(other)) return false;
  const keys = new Set([...Object.keys(one), ...Object.keys(other)]);
  return [...keys].filter((key) => !pairUp(ownField(one, key), ownField(other, key), pairs)).length === 0;
}
