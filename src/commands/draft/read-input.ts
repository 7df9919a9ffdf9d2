import { readFileSync, statSync } from 'node:fs';
import { TextDecoder } from 'node:util';
import type { Json } from '../../util/json/json';
import { parseJson } from '../../util/json/parse-json';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { withoutCredentials } from './redact';

const MAX_BYTES = 100 * 1024 * 1024;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

/** JSON, or JSON Lines as a list. Integers that a number cannot hold, as some span ids are, become text, and are added to `quoted`. */
export function readInput(file: string, quoted = new Set<string>()): Json {
  if (statSync(file).size > MAX_BYTES) throw new UsageError('it is larger than the limit of 100 MB. Export one trace.');
  const decoded = new TextDecoder().decode(readFileSync(file));
  if (decoded.includes('\0')) throw new UsageError('it is not text in UTF-8. Save it as that.');
  if (decoded.trim() === '') throw new UsageError('it is empty.');
  const text = decoded.replace(STRING_OR_NUMBER, (token) => {
    if (!/^-?\d{16,}$/.test(token) || Number.isSafeInteger(Number(token))) return token;
    quoted.add(token);
    return `"${token}"`;
  });
  const lines = text
    .split('\n')
    .map((line, at) => ({ line: line.trim(), at }))
    .filter(({ line }) => line !== '');
  const isLines = lines.length > 1 && parseJson(lines[0]?.line ?? '') !== undefined;
  return isLines ? lines.map(({ line, at }) => parse(line, `line ${at + 1}`)) : parse(text, 'it');
}

function parse(text: string, subject: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    // The parser quotes the file.
    throw new UsageError(`${subject} is not valid JSON: ${withoutCredentials(messageOf(error))}. Export it again.`);
  }
}
