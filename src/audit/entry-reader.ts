import { LineReader } from '../json/line-reader';
import type { EntryLine } from './entry-files';
import type { AuditEntry } from './record';

/** Gathers the entries in a folder while workers append to it, parsing each once. */
export class EntryReader {
  private readonly lines: LineReader<EntryLine>;
  private readonly entries: AuditEntry[] = [];
  private declared = 0;

  constructor(folder: string) {
    this.lines = new LineReader(folder);
  }

  countDone(): number {
    this.catchUp();
    return this.entries.length;
  }

  /** `skipped` counts the scenarios that were declared and left no entry. */
  readAll(): { entries: AuditEntry[]; skipped: number } {
    this.catchUp();
    const entries = this.entries.toSorted((one, other) => (one.file < other.file ? -1 : Number(one.file > other.file)));
    return { entries, skipped: this.declared - entries.length };
  }

  private catchUp(): void {
    for (const line of this.lines.readNew()) {
      if (line === 'declared') this.declared++;
      else this.entries.push(line);
    }
  }
}
