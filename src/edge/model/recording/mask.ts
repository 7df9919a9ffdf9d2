import type { Difference } from '../../../core/diff/change';
import { print } from '../../../util/json/print';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { commonLength } from '../../../util/text/common-length';

/** A pattern for text anywhere in a request, or the path of one of its fields, such as `metadata.traceId`. */
export type Mask = RegExp | string;

const MASKED = '[masked]';
const LEAD_LENGTH = 24;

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

/** How a request differs from its recording, and the masks that might cover that, the narrowest first. */
export interface Unmasked {
  text: string;
  masks: Mask[];
}

export function masksFor({ path, before, after }: Difference): Unmasked {
  const field = path.join('.');
  const [old, now] = [before, after].map((value) => (typeof value === 'string' ? value : ''));
  if (!old || !now || !/\s|"/.test(old + now))
    return { text: `${field} was ${print(after, 60)}, and not ${print(before, 60)}`, masks: [field] };

  const same = now.slice(0, commonLength(old, now));
  const start = same.length - (/[^\s"]*$/.exec(same.slice(-200))?.[0].length ?? 0);
  const [was, is] = [old, now].map((text) => print(text.slice(start).split('\n', 1)[0], 60));
  // The words before the difference tie a mask to its place. Any with a digit may be of the clock or an id.
  const lead = /(?:\d\S*|\n|^)([^\d\n]*)$/.exec(same.slice(Math.max(0, start - LEAD_LENGTH), start))?.[1] ?? '';
  const isTied = /\S/.test(lead) && !lead.includes(MASKED.slice(-3));
  const behind = `(?<=${lead.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')})`;
  const masks = isTied ? [String.raw`[^\s"]+`, '[^"\\n.]+', '.+'].map((pattern) => new RegExp(behind + pattern)) : [];
  return { text: `a request held ${is}, and not ${was}`, masks };
}
