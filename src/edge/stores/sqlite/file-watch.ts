import type { StoreWrite } from '../../../core/state/store';
import { changedObjects } from '../tables';
import { writesSince } from './changed-rows';
import { withCopy, type Snapshot } from './pages';
import type { SqliteFile } from './sqlite-file';
import { readDefinitions, type Image } from './sqlite-schema';

/** Finds what has been written to a file by any connection. The file's pages are compared, so there is no log to miss anything. */
export class FileWatch {
  /** What the file held when it was last read. Another copy may have the file since. */
  private bytes: Buffer;

  constructor(
    readonly file: SqliteFile,
    /** What the writes that have been taken lead to. */
    public last: Image,
  ) {
    this.bytes = last.bytes;
  }

  takeWrites(): StoreWrite[] {
    const bytes = this.file.read();
    const isSame = bytes === this.bytes || bytes.equals(this.bytes);
    this.bytes = bytes;
    if (isSame) return [];
    const found = this.reading((now) => writesSince(this.last, now));
    this.last = found?.image ?? this.last;
    return found?.writes ?? [];
  }

  changedObjects(): string[] {
    return this.reading(({ db }) => changedObjects(this.last.schema.definitions, readDefinitions(db)));
  }

  reading<Result>(work: (now: Snapshot) => Result): Result {
    return withCopy(this.file.driver, this.bytes, work);
  }
}
