import { isId, ValueMatcher } from '../../../../core/generated/match-values';
import { isList, isRecord, type Json, type JsonObject } from '../../../../util/json/json';
import { valueAt } from '../../../../util/json/leaves';
import { startsWith, type Path } from '../../../../util/json/path';
import { lazily } from '../../../../util/memoize';
import { commonLength } from '../../../../util/text/common-length';
import { realNow } from '../../../../util/text/real-now';
import { readTime } from '../../../../util/text/times';
import { differingWords, SHORTEST, wordsOf, type Pair } from '../../../../util/text/words';
import { itemsIn } from '../../protocols/conversation';
import type { Protocol } from '../../protocols/protocol';
import { clockOf, isClockFaked, type Clock } from './clock';
import { asMovedClock, asPresent, atPlace, wordsAt, type Clocks, type Explained, type Place } from './explain';
import { findFills, replaced, type Parting } from './fill-text';
import { areIds } from './ids';

const MAX_ADDED = 4;
/** A text with more differences that nothing explains is stale, and is not worth more searches for the clock. */
const MAX_UNEXPLAINED = 4;

export interface VaryingOptions {
  clock: Clock;
  /** The run's whole requests, each with the places that were first learnt in it. */
  exchanges: readonly { request: JsonObject; varies?: readonly Place[] }[];
  isSeed(word: string): boolean;
  /** The run is played to learn what varies, under another clock if the app's can be changed. */
  isLearning: boolean;
  /** Real code keeps its times in the world, so the model's answers must hand on today's. */
  handsOnTimes: boolean;
}

/** A text of a recorded request that differs today, and the stretches of it that vary. */
interface Leaf {
  path: Path;
  sentPath: Path;
  old: string;
  sent: string;
  isResult: boolean;
  fills: Explained[];
}

/** A recorded request with today's clock and ids. */
export interface Filled {
  old: JsonObject;
  leaves: Leaf[];
}

/** Puts today's clock and ids into a run's recorded requests, where it is known that they vary by themselves. */
export class Varying {
  /** The ids that stand for the recorded ones, which the model's answers are to hand on. */
  readonly matcher = new ValueMatcher(() => true);
  /** By the index of the exchange. */
  readonly learnt: Place[][] = [];
  private readonly began = realNow();
  /** The last text that each path was matched with, since a request repeats those before it. */
  private readonly matched = new Map<string, Leaf>();
  private readonly recordedWords = lazily(() => new Set(wordsOf(this.options.exchanges.map(({ request }) => request))));
  private readonly paths: Set<string>;

  constructor(private readonly options: VaryingOptions) {
    this.paths = new Set(options.exchanges.flatMap(({ varies = [] }) => varies.map(({ path }) => path.join())));
  }

  /** `old` is the `index`th request, in the form in which it is compared. With `findsIds`, any new id counts. */
  fill(protocol: Protocol, index: number, [old, sent]: readonly [JsonObject, JsonObject], findsIds = false): Filled {
    const results = itemsIn(sent, protocol.conversation).flatMap((item) => item.results);
    const now = lazily(() => [clockOf(this.began), ...(isClockFaked() ? [clockOf(this.began, realNow())] : [])]);
    const found = new ValueMatcher(() => true);
    const leaves: Leaf[] = [];
    const visit = (one: Json, other: Json | undefined, path: Path, sentPath: Path): Json => {
      if (one === other && !this.paths.has(path.join())) return one;
      const inside = (item: Json, step: string | number, sentStep = step) =>
        visit(item, valueAt(other, [sentStep]), [...path, step], [...sentPath, sentStep]);
      if (isList(one)) return isList(other) ? one.map((item, at) => inside(item, at, partnerIn(one, other, at))) : one;
      if (isRecord(one))
        return Object.fromEntries(Object.entries(one).map(([key, field]) => [key, inside(field, key)]));
      if (typeof one !== typeof other || (typeof one !== 'string' && typeof one !== 'number')) return one;
      const texts = { path, sentPath, old: `${one}`, sent: `${other as string | number}` };
      let leaf = this.matched.get(path.join());
      if (leaf?.old !== texts.old || leaf.sent !== texts.sent) {
        const isResult = results.some((result) => startsWith(sentPath, result.path));
        const clocks = { then: this.options.clock, now: now(), isResult };
        leaf = { ...texts, isResult, fills: this.fillsIn(texts, index, clocks, found, findsIds) };
      }
      leaves.push(leaf);
      const text = replaced(leaf.old, leaf.fills);
      return typeof one === 'number' ? Number(text) : text;
    };
    return { old: visit(old, sent, [], []) as JsonObject, leaves };
  }

  /** Whether a difference that is left involves an id that already stands for another. */
  mixesIds({ old, leaves }: Filled, sent: JsonObject): boolean {
    const ids = leaves.flatMap(({ old: text, fills }) =>
      fills.flatMap(({ from, to, text: today, ...fill }) => (fill.isId ? [text.slice(from, to), today] : [])),
    );
    const paired = new Set([...ids, ...[...this.matcher.partners].filter(([word]) => isId(word)).flat()]);
    return paired.size > 0 && differingWords(old, sent).some((pair) => pair.some((word) => paired.has(word)));
  }

  /** Today's request has turned out to be the `index`th. */
  keep(index: number, { leaves }: Filled): void {
    for (const leaf of leaves) {
      const { path, old, isResult, fills } = leaf;
      if (this.matched.get(path.join()) === leaf) continue;
      this.matched.set(path.join(), leaf);
      for (const { from, to, text, kind, ...fill } of fills) {
        const was = old.slice(from, to);
        const isInId = /[\w-]/.test(old.charAt(from - 1) + old.charAt(to)) && old[from - 2] !== '\\';
        const times = isInId || (isResult && this.options.handsOnTimes) ? differingWords(was, text) : [];
        for (const pair of fill.isId ? [[was, text]] : times.filter(([word]) => readTime(word)))
          this.matcher.match(...(pair as Pair));
        const occurrence = startsOf(was, old).indexOf(from) + 1;
        if (kind) (this.learnt[index] ??= []).push({ path, was, ...(occurrence > 1 && { occurrence }), ...kind });
      }
    }
  }

  private fillsIn(
    { path, old, sent }: Pick<Leaf, 'path' | 'old' | 'sent'>,
    index: number,
    clocks: Clocks,
    found: ValueMatcher,
    findsIds: boolean,
  ): Explained[] {
    const places = this.placesIn(index, path, old);
    const readings = places.filter(({ clock }) => clock !== undefined);
    let unexplained = 0;
    const explain = (parting: Parting): Explained | undefined => {
      const { at, floor } = parting;
      const words = wordsAt(parting);
      const partner = words && (this.matcher.partners.get(words.pair[0]) ?? found.partners.get(words.pair[0]));
      const isHandedOn = words && partner === words.text;
      let fill: Explained | undefined;
      for (const place of places)
        if (place.from >= floor && place.from <= at && at <= place.to) fill ??= atPlace(parting, place, clocks);
      const maySearch = unexplained < MAX_UNEXPLAINED;
      if (maySearch && this.options.isLearning && clocks.now.length > 1) fill ??= asMovedClock(parting, clocks);
      if (isHandedOn && !fill) return words;
      if (maySearch) fill ??= asPresent(parting, clocks, readings);
      if (!fill && findsIds && words && path[0] !== 'model') {
        const before = words.from === 0 ? `${path.at(-1)}` : old.slice(Math.max(0, words.from - 20), words.from);
        if (areIds(words.pair, before)) fill = { ...words, isId: true, kind: { again: words.text } };
      }
      // Real code's ids and times are paired later.
      if (!fill && !(words && (areIds(words.pair, '') || words.pair.every(readTime)))) unexplained++;
      return fill?.isId && !this.pairIds([old.slice(fill.from, fill.to), fill.text], found) ? undefined : fill;
    };
    return findFills([old, sent], explain, places);
  }

  /** Each id stands for just one other, and is no word that the seed or the recording has. A short number tells nothing. */
  private pairIds([old, word]: Pair, found: ValueMatcher): boolean {
    if (Math.min(old.length, word.length) < SHORTEST) return true;
    if (this.options.isSeed(word) || (this.recordedWords().has(word) && !/^\d+$/.test(word))) return false;
    return this.matcher.allows([old, word]) && found.match(old, word);
  }

  /** A place is stored once, for the requests that repeat its text. */
  private placesIn(index: number, path: Path, text: string) {
    const { exchanges } = this.options;
    const own = valueAt(exchanges[index]?.request, path);
    const isHere = (place: Place) => place.path.length === path.length && startsWith(place.path, path);
    return exchanges
      .flatMap(({ request, varies }) => (varies && valueAt(request, path) === own ? varies.filter(isHere) : []))
      .flatMap((place) => {
        const from = startsOf(place.was, text)[(place.occurrence ?? 1) - 1];
        return from === undefined ? [] : { ...place, from, to: from + place.was.length };
      })
      .sort((one, other) => one.from - other.from);
  }
}

/** An edit may have added or removed a few messages or tools. The one that begins most like the recorded one is then its partner. */
function partnerIn(recorded: readonly Json[], sent: readonly Json[], at: number): number {
  const added = sent.length - recorded.length;
  if (added === 0 || Math.abs(added) > MAX_ADDED) return at;
  const text = JSON.stringify(recorded[at]);
  const likeness = (place: number) => commonLength(text, JSON.stringify(sent[place] ?? null));
  const places = Array.from({ length: Math.abs(added) + 1 }, (_, nth) => at + nth * Math.sign(added));
  return places.reduce((best, place) => (likeness(place) > likeness(best) ? place : best));
}

function startsOf(part: string, text: string): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + 1)) starts.push(at);
  return starts;
}
