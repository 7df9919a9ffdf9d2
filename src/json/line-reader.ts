import { closeSync, fstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';

/** Follows the JSON Lines files in a folder while workers append to them. */
export class LineReader<Line> {
  private readonly offsets = new Map<string, number>();

  constructor(readonly folder: string) {}

  /** The lines added since the last call. A line that is still being written, or never was finished, is left. */
  *readNew(): Generator<Line> {
    for (const name of readdirSync(this.folder).filter((file) => file.endsWith('.jsonl'))) {
      const offset = this.offsets.get(name) ?? 0;
      const file = openSync(join(this.folder, name), 'r');
      const added = Buffer.alloc(fstatSync(file).size - offset);
      readSync(file, added, 0, added.length, offset);
      closeSync(file);
      let start = 0;
      for (let end; (end = added.indexOf('\n', start)) !== -1; start = end + 1) {
        yield JSON.parse(added.toString('utf8', start, end)) as Line;
      }
      this.offsets.set(name, offset + start);
    }
  }
}
