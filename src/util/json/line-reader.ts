import { join } from 'node:path';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import { files } from './json-file';

const BLOCK_BYTES = 256 * 1024;

/** Follows a JSON Lines file while others append to it. No more than a line is held in memory. */
export class LineTail<Line> {
  private offset = 0;

  constructor(readonly file: string) {}

  /** The lines added since the last call. A line that is still being written, or never was finished, is left. */
  *readNew(): Generator<Line> {
    const { size = 0 } = files.statSync(this.file, { throwIfNoEntry: false }) ?? {};
    if (size <= this.offset) return;
    const handle = files.openSync(this.file, 'r');
    try {
      const pieces: Buffer<ArrayBuffer>[] = [];
      for (let position = this.offset; position < size; position += BLOCK_BYTES) {
        const block = Buffer.alloc(Math.min(BLOCK_BYTES, size - position));
        files.readSync(handle, block, 0, block.length, position);
        let start = 0;
        for (let end; (end = block.indexOf('\n', start)) !== -1; start = end + 1) {
          this.offset = position + end + 1;
          yield this.parse(Buffer.concat([...pieces.splice(0), block.subarray(start, end)]));
        }
        pieces.push(block.subarray(start));
      }
    } finally {
      files.closeSync(handle);
    }
  }

  private parse(line: Buffer): Line {
    try {
      return JSON.parse(line.toString()) as Line;
    } catch (error) {
      throw new UsageError(`${this.file} has a line that is not JSON: ${messageOf(error)}`);
    }
  }
}

/** Follows all the JSON Lines files in a folder. */
export class LineReader<Line> {
  private readonly tails = new Map<string, LineTail<Line>>();

  constructor(readonly folder: string) {}

  *readNew(): Generator<Line> {
    for (const name of files.readdirSync(this.folder).filter((file) => file.endsWith('.jsonl'))) {
      const tail = this.tails.get(name) ?? new LineTail(join(this.folder, name));
      this.tails.set(name, tail);
      yield* tail.readNew();
    }
  }
}
