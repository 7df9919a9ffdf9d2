import { dirname } from 'node:path';
import { TextDecoder } from 'node:util';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import type { Json } from './json';

const fs = process.getBuiltinModule('node:fs');

/** The real file system, in a test file that mocks `fs` or spies on it. */
export const files = {
  appendFileSync: fs.appendFileSync,
  closeSync: fs.closeSync,
  existsSync: fs.existsSync,
  mkdirSync: fs.mkdirSync,
  openSync: fs.openSync,
  readdirSync: fs.readdirSync,
  readFileSync: fs.readFileSync,
  readSync: fs.readSync,
  renameSync: fs.renameSync,
  rmSync: fs.rmSync,
  statSync: fs.statSync,
  writeFileSync: fs.writeFileSync,
};

export function readJsonFile(file: string): Json {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(files.readFileSync(file))) as Json;
  } catch (error) {
    throw new UsageError(`${file} cannot be read as JSON in UTF-8: ${messageOf(error)}`);
  }
}

/** A reader sees the old content or the new, and never a part of either. */
export function writeAtomically(file: string, text: string): void {
  files.mkdirSync(dirname(file), { recursive: true });
  (require('write-file-atomic') as typeof import('write-file-atomic')).sync(file, text);
  // The library goes through the test file's `fs`, and a mock of that writes nothing.
  if (!files.existsSync(file)) throw new UsageError(`${file} could not be written, because this test file mocks "fs".`);
}
