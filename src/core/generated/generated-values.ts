import type { JsonObject } from '../../util/json/json';
import { realNow } from '../../util/text/real-now';
import { DAY_MS, haveSameLead, isWithin, readTime, type Span } from '../../util/text/times';
import { isRunFolder, isUuid, partsOf, wordsOf } from '../../util/text/words';
import type { Evidence } from '../world/evidence';
import type { Call } from '../world/types';

/**
 * - `generated`: the run's code made the word, and would make another.
 * - `fixed`: the model or the seed supplied the word, or the code gives it every time.
 * - `untested`: a call gave the word, and has not been repeated yet.
 * - `unknown`: the code gave the word in a way that cannot be repeated, as when a service answered.
 */
export type Origin = 'generated' | 'fixed' | 'untested' | 'unknown';

/** What a repeat of its call showed of a word. */
export interface Repeated {
  origin: Exclude<Origin, 'untested'>;
  /** The parts of an id that the repeat had too, as `refund` and `40` in `refund-40-9f3a`. */
  steadyParts?: readonly string[];
}

export const writtenWords = ({ changes }: Pick<Call, 'changes'>) =>
  wordsOf(changes.map(({ path, after }) => [path, after]));
export const outputWords = (call: Call) => [...new Set([...wordsOf([call.result, call.error]), ...writtenWords(call)])];

const seeds = new WeakMap<JsonObject, Set<string>>();

/** The words are cached, since all runs start from the same state, which may be large. */
export function wordsAtStart(start: JsonObject): ReadonlySet<string> {
  const words = seeds.get(start) ?? new Set(wordsOf(start));
  seeds.set(start, words);
  return words;
}

/** The words in a run's net changes that seem generated, for reports and advice. */
export function generatedIn(evidence: Evidence): Set<string> {
  // Most runs have no such word, and their calls and seed are then not read.
  const words = writtenWords(evidence).filter(looksGeneratedIn(evidence));
  return new Set(words.length > 0 ? words.filter(new GeneratedValues(evidence).seemsGenerated) : []);
}

/** Of what cannot be repeated, only a new record's key, a UUID and a time may vary. */
function looksGeneratedIn({ writes }: Pick<Evidence, 'writes'>): (word: string) => boolean {
  const records = writes
    .flatMap(({ changes }) => changes)
    .filter(({ kind, after }) => kind === 'created' && typeof after === 'object');
  const newKeys = new Set(wordsOf(records.map(({ path }) => path.at(-1))));
  return (word) => {
    const time = readTime(word);
    // Many a phone number reads as a time, so digits alone must be about now.
    if (time) return time.form !== 'date' && (time.form !== 'digits' || Math.abs(time.ms - realNow()) < DAY_MS);
    return newKeys.has(word) || isUuid(word) || isRunFolder(word);
  };
}

/** Says which words of one run its real code generated, and so may differ in another run that does the same. */
export class GeneratedValues {
  /** The words that the agent sent in a call before any tool had given them. */
  private readonly sent = new Set<string>();
  private readonly fromCalls = new Set<string>();
  /** For each word that the run's code gave, when it first did. A later read says nothing of when a time was made. */
  readonly spans = new Map<string, Span>();
  readonly looksGenerated: (word: string) => boolean;

  /** Without `repeated`, no call will be repeated, so what calls gave is `unknown`. */
  constructor(
    readonly evidence: Pick<Evidence, 'start' | 'end' | 'calls' | 'writes'>,
    readonly repeated?: Map<string, Repeated>,
  ) {
    for (const { record, ranBetween } of evidence.calls) {
      for (const word of wordsOf(record.args)) if (!this.fromCalls.has(word)) this.sent.add(word);
      for (const word of outputWords(record)) this.fromCalls.add(word);
      this.noteGiven(wordsOf([record.result, record.error]), ranBetween);
    }
    for (const write of evidence.writes) this.noteGiven(writtenWords(write), write.between);
    this.looksGenerated = looksGeneratedIn(evidence);
  }

  originOf(word: string): Origin {
    if (isRunFolder(word)) return 'generated';
    if (this.sent.has(word) || !this.spans.has(word)) return 'fixed';
    if (this.isPresentTime(word)) return 'generated';
    if (this.isSeed(word)) return 'fixed';
    return this.repeated?.get(word)?.origin ?? (this.repeated && this.fromCalls.has(word) ? 'untested' : 'unknown');
  }

  /** Whether another run may have another word in this one's place. An `untested` word may not. */
  readonly mayVary = (word: string): boolean => {
    const origin = this.originOf(word);
    return origin === 'generated' || (origin === 'unknown' && this.looksGenerated(word));
  };

  /** As `mayVary`, but an id that holds a choice of the agent does not count. */
  readonly seemsGenerated = (word: string): boolean =>
    this.looksGenerated(word) && this.mayVary(word) && this.sentIn(word).length === 0;

  /** Whether `other`, which another run gave during `span`, differs from `word` only in what was generated. */
  mayStandFor(word: string, other: string, span: Span | undefined): boolean {
    if (!this.mayVary(word)) return false;
    if (readTime(word) || readTime(other)) return haveSameLead(word, this.spans.get(word), other, span);
    if (isRunFolder(word) || isRunFolder(other)) return isRunFolder(word) && isRunFolder(other);
    const steady = this.repeated?.get(word)?.steadyParts ?? [];
    const keptInOrder = partsOf(other).reduce((kept, part) => kept + Number(part === steady[kept]), 0);
    return (
      keptInOrder === steady.length && this.sentIn(word).every((part) => other.includes(part)) && !this.isSeed(other)
    );
  }

  isSeed(word: string): boolean {
    return wordsAtStart(this.evidence.start).has(word);
  }

  /** Whether the seed or the run's code gave the word, and the agent did not. */
  isFromWorld(word: string): boolean {
    return this.isSeed(word) || (this.spans.has(word) && !this.sent.has(word));
  }

  /** Whether the word is what the clock read when the run's code gave it. */
  isPresentTime(word: string): boolean {
    const [time, span] = [readTime(word), this.spans.get(word)];
    return time !== undefined && time.form !== 'date' && span !== undefined && isWithin(time, span);
  }

  private sentIn(word: string): string[] {
    const isIndivisible = isUuid(word) || isRunFolder(word) || readTime(word) !== undefined;
    return isIndivisible ? [] : [...this.sent].filter((part) => word.includes(part));
  }

  private noteGiven(words: readonly string[], [from, to]: Span = [Infinity, Infinity]): void {
    for (const word of words) {
      const [earlierFrom, earlierTo] = this.spans.get(word) ?? [from, to];
      this.spans.set(word, [Math.min(from, earlierFrom), Math.min(to, earlierTo)]);
    }
  }
}
