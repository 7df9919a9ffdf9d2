import { createHash } from 'node:crypto';
import type { JsonObject } from '../../util/json/json';
import { realNow } from '../../util/text/real-now';
import { DAY_MS, isWithin, readTime } from '../../util/text/times';
import { isRunFolder, isUuid, wordsOf } from '../../util/text/words';
import type { Evidence } from '../world/evidence';
import type { Call } from '../world/types';
import { hasParts } from './id-parts';

/** What came of making a word's call again. */
export type Repeated = 'differs' | 'same' | 'unrepeatable';

/**
 * - `generated`: the run's code made it, and would make another.
 * - `fixed`: the model supplied it, or the code gives it every time, or the world never held it.
 * - `seed`: the state began with it.
 * - `untested`: a call gave it, which has not been made again.
 * - `unknown`: the code gave it, in a way that cannot be made again.
 */
export type Origin = 'generated' | 'fixed' | 'seed' | 'untested' | 'unknown';

type Span = readonly [from: number, to: number];

const atStart = new WeakMap<JsonObject, Set<string>>();

/** All runs start from the same state, which may be large. */
export function wordsAtStart(start: JsonObject): ReadonlySet<string> {
  const words = atStart.get(start) ?? new Set(wordsOf(start));
  atStart.set(start, words);
  return words;
}

export const answerWords = ({ result, error }: Call) => wordsOf([result, error]);
export const writtenWords = ({ changes }: Pick<Call, 'changes'>) =>
  wordsOf(changes.map(({ path, after }) => [path, after]));

/** The new words in a run's net changes. Most runs have none, and their calls and seed are then not read. */
export function generatedIn(evidence: Evidence): Set<string> {
  const keys = new Set(evidence.writes.flatMap(newKeysOf));
  const words = writtenWords(evidence).filter((word) => couldBeNew(word, keys));
  return new Set(words.length > 0 ? words.filter(new Origins(evidence).isNewWithoutRepeating) : []);
}

const newKeysOf = ({ changes }: Pick<Call, 'changes'>) =>
  changes.flatMap(({ kind, path, after }) =>
    kind === 'created' && typeof after === 'object' ? wordsOf(path.at(-1)) : [],
  );

/**
 * Where a call cannot be repeated, as when a service answered it, these are let by: the key of a new record, a UUID, and a
 * time. Each must still stand for just one other, or follow the clock. Digits alone must be about now to be a time.
 */
function couldBeNew(word: string, newKeys: ReadonlySet<string>): boolean {
  const time = readTime(word);
  if (time) return time.form !== 'date' && (time.form !== 'digits' || Math.abs(time.ms - realNow()) < DAY_MS);
  return newKeys.has(word) || isUuid(word) || isRunFolder(word);
}

/** A clock may count in whole seconds. */
const CLOCK_STEP_MS = 1000;

/** Where each word of a run came from. It is the one policy on what may differ between two runs that did the same. */
export class Origins {
  /** The agent sent them in a call before any tool had answered with them. */
  private readonly given = new Set<string>();
  /** For each word that the run's code gave, when it did. */
  private readonly made = new Map<string, Span[]>();
  /** Those that calls gave, each with whether the first such call can be made again. */
  private readonly ofCalls = new Map<string, boolean>();
  private readonly newKeys = new Set<string>();

  constructor(
    private readonly evidence: Pick<Evidence, 'start' | 'calls' | 'writes'>,
    private readonly repeated: ReadonlyMap<string, Repeated> = new Map(),
    private readonly steady: ReadonlyMap<string, readonly string[]> = new Map(),
  ) {
    const note = (words: string[], span: Span | undefined) => {
      for (const word of new Set(words))
        this.made.set(word, [...(this.made.get(word) ?? []).slice(-20), ...(span ? [span] : [])]);
    };
    for (const { record, ranBetween, observed } of evidence.calls) {
      for (const word of wordsOf(record.args)) if (!this.ofCalls.has(word)) this.given.add(word);
      const answered = answerWords(record);
      note(answered, ranBetween);
      for (const word of [...answered, ...writtenWords(record)])
        this.ofCalls.set(word, this.ofCalls.get(word) ?? !observed);
    }
    for (const write of evidence.writes) {
      note(writtenWords(write), write.between);
      for (const word of newKeysOf(write)) this.newKeys.add(word);
    }
  }

  of(word: string): Origin {
    if (isRunFolder(word)) return 'generated';
    if (this.given.has(word)) return this.isSeed(word) ? 'seed' : 'fixed';
    const [spans, time] = [this.made.get(word), readTime(word)];
    if (time && time.form !== 'date' && spans?.some((span) => isWithin(time, span))) return 'generated';
    if (this.isSeed(word)) return 'seed';
    const repeated = this.repeated.get(word);
    if (!spans || repeated === 'same') return 'fixed';
    if (repeated === 'differs') return 'generated';
    return repeated === undefined && this.ofCalls.get(word) ? 'untested' : 'unknown';
  }

  isSeed(word: string): boolean {
    return wordsAtStart(this.evidence.start).has(word);
  }

  /** Whether the run's code, or its seed, gave it, and the model did not. */
  isWorlds(word: string): boolean {
    return this.isSeed(word) || (this.made.has(word) && !this.given.has(word));
  }

  /** Whether another run may have another word in its place. For one that is `untested`, the calls must be repeated first. */
  readonly mayVary = (word: string): boolean => {
    const origin = this.of(word);
    return origin === 'generated' || (origin === 'unknown' && this.couldBeNew(word));
  };

  /** For what decides no verdict, and so is not worth running the app's tools again. */
  readonly isNewWithoutRepeating = (word: string): boolean =>
    this.couldBeNew(word) &&
    ['generated', 'untested', 'unknown'].includes(this.of(word)) &&
    this.givenIn(word).length === 0;

  /** Whether `other` has all of a word that is not generated: what its repeats had too, and what the agent sent. */
  isKeptBy(word: string, other: string): boolean {
    return hasParts(other, this.steady.get(word) ?? []) && this.givenIn(word).every((part) => other.includes(part));
  }

  /** It is the same for two seeds with the same UUIDs, which the seed therefore did not generate. */
  get seedIds(): string {
    const ids = [...wordsAtStart(this.evidence.start)].filter(isUuid).sort();
    return createHash('sha256').update(ids.join()).digest('hex').slice(0, 12);
  }

  couldBeNew(word: string): boolean {
    return couldBeNew(word, this.newKeys);
  }

  /** Whether two runs gave these times equally far from the moment of giving them, as "now" or "in 30 days". */
  hasSameLead(word: string, other: Origins, otherWord: string): boolean {
    const theirs = other.leadsOf(otherWord);
    return this.leadsOf(word).some(([least, most]) =>
      theirs.some(([from, to]) => least - to <= CLOCK_STEP_MS && from - most <= CLOCK_STEP_MS),
    );
  }

  private givenIn(word: string): string[] {
    const isOneThing = isUuid(word) || isRunFolder(word) || readTime(word) !== undefined;
    return isOneThing ? [] : [...this.given].filter((part) => word.includes(part));
  }

  private leadsOf(word: string): Span[] {
    const time = readTime(word);
    return time ? (this.made.get(word) ?? []).map(([from, to]) => [time.ms - to, time.ms - from]) : [];
  }
}
