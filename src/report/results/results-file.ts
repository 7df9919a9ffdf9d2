import { parseChunked, stringifyChunked } from '@discoveryjs/json-ext';
import { dirname } from 'node:path';
import { TextDecoder } from 'node:util';
import { files } from '../../util/json/json-file';
import { makeOutputFolder } from '../../util/make-output-folder';

// In pieces, since a suite's results may be longer than the longest string.

const CHUNK = 1024 * 1024;
const END = 'the end';

/** A reader sees the old file or the new, and never a part of either. Returns its length in characters. */
export function writeResults(file: string, results: object): number {
  makeOutputFolder(dirname(file));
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

export async function parseResults(file: string): Promise<unknown> {
  // The parser closes whatever is open at the end, so a file that was cut between two scenarios would read as whole.
  const parsed = (await parseChunked(inList(file))) as unknown[];
  if (parsed.length !== 2 || parsed[1] !== END) throw new Error('It ends too early');
  return parsed[0];
}

/** The file's text as the first item of a list, with a mark after it. */
function* inList(file: string): Generator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const [handle, block] = [files.openSync(file, 'r'), Buffer.alloc(CHUNK)];
  try {
    yield '[';
    for (let size; (size = files.readSync(handle, block)) > 0;)
      yield decoder.decode(block.subarray(0, size), { stream: true });
    yield `${decoder.decode()},"${END}"]`;
  } finally {
    files.closeSync(handle);
  }
}
