import type { Difference } from '../../../core/diff/change';
import { print } from '../../../util/json/print';
import { pairWords, splitWords } from '../../../util/text/words';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { maskAfter } from '../../../util/text/mask-code';

/** A pattern for text anywhere in a request, or the path of one of its fields, such as `metadata.traceId`. */
type Mask = RegExp | string;

const MASKED = '[masked]';

/** A function that hides the volatile parts of a request. Applying it twice is the same as applying it once. */
export function compileMasks(masks: readonly Mask[]): (request: JsonObject) => JsonObject {
  if (masks.length === 0) return (request) => request;
  const patterns = masks.flatMap((mask) =>
    typeof mask === 'string' ? [] : [new RegExp(mask, `${mask.flags.replace(/[gy]/g, '')}g`)],
  );
  const paths = masks.flatMap((mask) => (typeof mask === 'string' ? [mask.split('.')] : []));

  const hide = (text: string, pattern: RegExp) =>
    text
      .split(MASKED)
      .map((part) => part.replace(pattern, (found) => found && MASKED))
      .join(MASKED);

  function masked(value: Json, ahead: readonly string[][]): Json {
    if (ahead.some((path) => path.length === 0)) return MASKED;
    if (typeof value === 'string') return patterns.reduce(hide, value);
    const inside = (key: string | number) =>
      ahead.filter(([step]) => step === '*' || step === `${key}`).map((path) => path.slice(1));
    if (isList(value)) return value.map((item, position) => masked(item, inside(position)));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, masked(field, inside(key))]));
  }
  return (request) => masked(request, paths) as JsonObject;
}

/** How a request differs from its recording, and the code of a mask that would cover it. */
export function maskFor({ path, before, after }: Difference): { text: string; mask: string } {
  const [pair] = (typeof before === 'string' && typeof after === 'string' && pairWords(before, after)) || [];
  if (!pair) {
    const field = path.join('.');
    return { text: `${field} was ${print(after, 60)}, and not ${print(before, 60)}`, mask: JSON.stringify(field) };
  }
  const parts = splitWords(after as string);
  return {
    text: `a request held ${print(pair[1])}, and not ${print(pair[0])}`,
    mask: maskAfter(parts.slice(0, parts.indexOf(pair[1])).join(''), String.raw`[\w:.-]+`),
  };
}
