import { isList, isRecord, ownField, type Json } from '../../../util/json/json';
import { mapTexts } from '../../../util/text/map-texts';
import { replaceWords, wordsOf } from '../../../util/text/words';

// A request that a replay has seen has a mark in each place that is known to differ from run to run.

export const VARIES = '[varies]';
const MARK = /\[masked\]|\[redacted\]|\[varies\]/;
/** A mask can be applied to any later request, so its mark must be met there. These others cannot. */
const OPEN_MARK = /\[redacted\]|\[varies\]/;

export const hasMark = (value: unknown) => MARK.test(JSON.stringify(value) ?? '');
export const countMarks = (text: string) => text.split(MARK).length - 1;
export const fillMarks = (text: string, values: readonly string[]) =>
  text.split(MARK).reduce((filled, part, at) => filled + (values[at - 1] ?? '') + part);

/** Returns a function that marks the words which a replay has put in place of recorded ones, such as a run's folder. */
export function markerOfVarying(recorded: Json, withTodaysValues: Json): <T extends Json>(value: T) => T {
  const known = new Set(wordsOf(recorded));
  const fresh = new Set(wordsOf(withTodaysValues).filter((word) => !known.has(word)));
  const mark = (text: string) => replaceWords(text, (word) => (fresh.has(word) ? VARIES : word));
  return (value) => (fresh.size === 0 ? value : mapTexts(value, mark));
}

/** Whether `sent`, which has been masked, is `known` but for what varies. */
export function isSameButForVarying(known: Json | undefined, sent: Json | undefined): boolean {
  if (known === sent) return true;
  if (isList(known))
    return (
      isList(sent) && known.length === sent.length && known.every((item, at) => isSameButForVarying(item, sent[at]))
    );
  if (isRecord(known))
    return (
      isRecord(sent) &&
      Object.keys({ ...known, ...sent }).every((key) => isSameButForVarying(ownField(known, key), ownField(sent, key)))
    );
  if (typeof known !== 'string' || (typeof sent !== 'string' && typeof sent !== 'number')) return false;
  return valuesIn(known, `${sent}`, OPEN_MARK)?.every((value) => !value.includes('\n')) ?? false;
}

/** What `text` has in the place of each mark of `known`, if all else is the same. */
export function valuesIn(known: string, text: string, mark = MARK): string[] | undefined {
  const [first = '', ...rest] = known.split(mark);
  if (!text.startsWith(first)) return undefined;
  const values: string[] = [];
  let at = first.length;
  for (const [nth, part] of rest.entries()) {
    const end = nth === rest.length - 1 ? text.length - part.length : text.indexOf(part, at);
    if (end < at || !text.startsWith(part, end)) return undefined;
    values.push(text.slice(at, end));
    at = end + part.length;
  }
  return at === text.length ? values : undefined;
}
