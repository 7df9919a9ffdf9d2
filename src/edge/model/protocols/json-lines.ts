import type { StreamEvent } from './event-stream';
import { parseJson, recordIn, textOf } from './loose';
import type { Bytes } from './protocol';

// Ollama's streams: one JSON object on each line.

export const JSON_LINES_CONTENT_TYPE = 'application/x-ndjson';

/** A plain answer of another API may be one line too, but only Ollama's lines say whether they are the last. */
export function isJsonLines(bytes: Bytes): boolean {
  const end = bytes[0] === '{'.charCodeAt(0) ? bytes.indexOf('\n'.charCodeAt(0)) : -1;
  const line = textOf(bytes.subarray(0, end + 1));
  return line.includes('"done"') && typeof recordIn(parseJson(line)).done === 'boolean';
}

export function readJsonLines(bytes: Bytes): StreamEvent[] {
  return textOf(bytes)
    .split('\n')
    .flatMap((line) => (line.trim() === '' ? [] : { data: line.trim() }));
}

export const writeJsonLines = (events: readonly StreamEvent[]) => events.map(({ data }) => `${data}\n`).join('');
