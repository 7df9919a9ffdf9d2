import type { JsonObject } from '../../../util/json/json';

/** LangChain numbers its tools for a structured answer by how many the process has made, which `-t` changes. */
const NUMBERED = /\bextract-\d+\b/g;

const namesIn = ({ tools, toolConfig }: JsonObject) =>
  JSON.stringify(tools ?? toolConfig ?? null).match(NUMBERED) ?? [];

/** Gives a part of a recording the numbers that the `sent` request has in place of the `recorded` one's. */
export function renumber<T>(part: T, recorded: JsonObject, sent: JsonObject): T {
  const old: string[] = namesIn(recorded);
  if (old.length === 0) return part;
  const now = namesIn(sent);
  return JSON.parse(JSON.stringify(part).replace(NUMBERED, (name) => now[old.indexOf(name)] ?? name)) as T;
}
