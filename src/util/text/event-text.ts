import { parseJson } from '../json/parse-json';

/** Server-sent events: nothing but fields and comments up to the first `data`. */
const EVENTS = /^(?:(?:(?:event|id|retry)?:.*| *)\r?\n)*data:/;
/** The data stream of the Vercel AI SDK up to version 4, which has a code before the JSON of each line. */
const DATA_LINES = /^(?:[\da-k]:["[{].*(\r?\n|$))+$/;
/** Objects of JSON, one after another. */
const JSON_LINES = /^\s*\{".*?\}\s*\{"/;

/** How a text is cut into events, if it is. */
export function framingOf(text: string): 'events' | 'data lines' | 'json lines' | undefined {
  const head = text.slice(0, text.indexOf('\n', 10_000) + 1 || undefined);
  if (EVENTS.test(head)) return 'events';
  if (DATA_LINES.test(head)) return 'data lines';
  return JSON_LINES.test(text) && parseJson(text) === undefined ? 'json lines' : undefined;
}
