import { dirname } from 'node:path';
import { TextDecoder } from 'node:util';
import { disk } from '../disk';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import type { Json } from './json';

export { disk as files };

export function readJsonFile(file: string): Json {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(disk.readFileSync(file))) as Json;
  } catch (error) {
    throw new UsageError(`${file} cannot be read as JSON in UTF-8: ${messageOf(error)}`);
  }
}

/** A reader sees the old content or the new, and never a part of either. */
export function writeAtomically(file: string, text: string): void {
  disk.mkdirSync(dirname(file), { recursive: true });
  (require('write-file-atomic') as typeof import('write-file-atomic')).sync(file, text);
  // The library goes through the test file's `fs`, and a mock of that writes nothing.
  if (!disk.existsSync(file)) throw new UsageError(`${file} could not be written, because this test file mocks "fs".`);
}
