import { parseChunked, stringifyChunked } from '@discoveryjs/json-ext';
import { dirname } from 'node:path';
import { TextDecoder } from 'node:util';
import { files } from '../json/json-file';
import type { Results } from './record';

// In pieces, since a suite's results may be longer than the longest string.

const CHUNK = 1024 * 1024;

/** A reader sees the old file or the new, and never a part of either. Returns its length in characters. */
export function writeResults(file: string, results: Results): number {
  files.mkdirSync(dirname(file), { recursive: true });
  const draft = `${file}.${process.pid}`;
  let length = 0;
  try {
    files.writeFileSync(draft, '');
    for (const chunk of stringifyChunked(results, { highWaterMark: CHUNK })) {
      files.appendFileSync(draft, chunk);
      length += chunk.length;
    }
    files.appendFileSync(draft, '\n');
    files.renameSync(draft, file);
  } finally {
    files.rmSync(draft, { force: true });
  }
  return length;
}

export function parseResults(file: string): Promise<unknown> {
  return parseChunked(textOf(file));
}

function* textOf(file: string): Generator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const [handle, block] = [files.openSync(file, 'r'), Buffer.alloc(CHUNK)];
  try {
    for (let size; (size = files.readSync(handle, block)) > 0;)
      yield decoder.decode(block.subarray(0, size), { stream: true });
    yield decoder.decode();
  } finally {
    files.closeSync(handle);
  }
}
