// LangChain puts two things in a request that differ from one process to the next, though the app has not changed.
import type { JsonObject } from '../../../util/json/json';
import { mapTexts } from '../../../util/text/map-texts';

/** A tool for a structured answer is numbered by how many the process has made, which `-t` changes. */
const NUMBERED = /\bextract-\d+\b/g;
/** A message on bad arguments ends in a stack, which has the machine's paths. */
const STACK = /(?:\n {4}at .*)+(?=\n Please fix the error and try again\.$)/;

const namesIn = ({ tools, toolConfig }: JsonObject) =>
  JSON.stringify(tools ?? toolConfig ?? null).match(NUMBERED) ?? [];

/** Gives a part of a recording the numbers that the `sent` request has in place of the `recorded` one's. */
export function renumber<T>(part: T, recorded: JsonObject, sent: JsonObject): T {
  const old: string[] = namesIn(recorded);
  if (old.length === 0) return part;
  const now = namesIn(sent);
  return JSON.parse(JSON.stringify(part).replace(NUMBERED, (name) => now[old.indexOf(name)] ?? name)) as T;
}

export const withoutStacks = (request: JsonObject) => mapTexts(request, (text) => text.replace(STACK, ''));
