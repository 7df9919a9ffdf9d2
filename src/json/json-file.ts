import { TextDecoder } from 'node:util';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import type { Json } from './json';

const { appendFileSync, existsSync, readFileSync } = process.getBuiltinModule('node:fs');

/** The real file system, in a test file that mocks `fs` or spies on it. */
export const files = { appendFileSync, existsSync, readFileSync };

export function readJsonFile(file: string): Json {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(files.readFileSync(file))) as Json;
  } catch (error) {
    throw new UsageError(`${file} cannot be read as JSON in UTF-8: ${messageOf(error)}`);
  }
}
