import { isPlain } from '../../util/json/asymmetric-matcher';
import { toCode } from '../../util/json/code';
import { isList, isRecord, ownField } from '../../util/json/json';
import { readTime } from '../../util/text/times';
import { wordsOf } from '../../util/text/words';
import { anyLike, LEFT_OUT, Matcher } from './matchers';

/** Gives a matcher for the differing values that runs had in one place, or nothing if that difference counts. */
type Opener = (values: readonly (string | number)[]) => Matcher | undefined;

export const VARIES = 'differs each time, with the same answers of the model';
const DIFFERENT = Symbol('different');

const sampleOf = (value: unknown) => (value instanceof Matcher ? value.sample : value);

const datesIn = (value: unknown): string[] => {
  if (value instanceof Matcher) return value.text.includes(VARIES) ? wordsOf(value.sample).filter(readTime) : [];
  return isList(value) || isRecord(value) ? Object.values(value).flatMap(datesIn) : [];
};
/** A date follows the clock alike in all runs, so another date is another choice, though the check leaves it open. */
const comparable = (value: unknown) => `${toCode(value)} ${datesIn(value).join()}`;

/** The one pattern for what `patternOf` gave for several runs, or `undefined` if they differ in what counts. */
export function mergePatterns<Pattern>(
  patterns: readonly Pattern[],
  open: Opener,
  isOneRun = false,
): Pattern | undefined {
  function merge(values: readonly unknown[]): unknown {
    const [first] = values;
    if (new Set(values.map(comparable)).size === 1) return first;
    if (values.every(isPlain)) {
      const keys = [...new Set(values.flatMap(Object.keys))];
      const fields = keys.map((key) => [key, merge(values.map((value) => ownField(value, key)))]);
      return fields.some(([, field]) => field === DIFFERENT) ? DIFFERENT : Object.fromEntries(fields);
    }
    if (values.every(isList)) return mergeLists(values);
    const present = values.filter((value) => value !== undefined);
    // A time in whole seconds may or may not have moved on.
    if (present.length < values.length)
      return present.every((value) => value instanceof Matcher && value.sample !== undefined)
        ? merge(present)
        : DIFFERENT;
    // A replay at another date has another lead.
    if (isOneRun && first instanceof Matcher && (first.sample !== undefined || first === LEFT_OUT)) return first;
    const samples = values.map(sampleOf);
    const varying =
      datesIn(values).length > 0
        ? undefined
        : values.find((value) => value instanceof Matcher && value.text.includes(VARIES));
    const isOfOneType = ['string', 'number'].some((type) => samples.every((sample) => typeof sample === type));
    if (isOneRun && values.includes(LEFT_OUT)) return LEFT_OUT;
    return (isOfOneType ? (varying ?? open(samples as (string | number)[])) : undefined) ?? DIFFERENT;
  }

  /** Records match in any order, so each is paired with one that is the same, or else with the likest. */
  function mergeLists([first = [], ...others]: readonly (readonly unknown[])[]): unknown {
    if (others.some(({ length }) => length !== first.length)) return DIFFERENT;
    const codes = first.map(comparable);
    const aligned = others.map((items) => {
      const left = items.map((item) => ({ item, code: comparable(item) }));
      const take = (at: number) => (at === -1 ? undefined : left.splice(at, 1)[0]);
      const same = codes.map((code) => take(left.findIndex((each) => each.code === code)));
      return same.map((partner, at) => {
        const likeness = ({ code }: { code: string }) => sharedWords(code, codes[at] ?? '');
        if (!partner) left.sort((one, other) => likeness(other) - likeness(one));
        return (partner ?? take(0))?.item;
      });
    });
    const items = first.map((item, at) => merge([item, ...aligned.map((each) => each[at])]));
    return items.includes(DIFFERENT) ? DIFFERENT : items;
  }

  const merged = merge(patterns);
  return merged === DIFFERENT ? undefined : (merged as Pattern);
}

function sharedWords(one: string, other: string): number {
  const words = new Set(one.split(/\W+/));
  return [...new Set(other.split(/\W+/))].filter((word) => words.has(word)).length;
}

/**
 * For a run and its replay, between which the model has changed nothing. A plain word that differs, such as a status, is
 * the app's decision and counts. So does an amount, where the date may have decided it.
 */
export function mergeWithReplay<Pattern>(own: Pattern, again: Pattern, isAtOtherDate: boolean): Pattern | undefined {
  const mayVary = (value: string | number) =>
    typeof value === 'string' ? /\d|[a-z][A-Z]/.test(value) : !isAtOtherDate || value > 1e9;
  return mergePatterns(
    [own, again],
    (values) => (values.some(mayVary) ? anyLike(values[0] ?? '', VARIES) : undefined),
    true,
  );
}
