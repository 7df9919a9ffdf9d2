import { join } from 'node:path';
import { disk } from '../../../util/disk';
import type { Database } from '../drivers';
import { makeRunFolder, removeFolder } from '../folder/run-folders';
import { bytesOf } from './pages';

export type Driver = typeof import('better-sqlite3');

/**
 * A database on disk, which the app opens by itself. If it does so with another build of SQLite in this process, such as
 * libSQL, neither build sees the other's locks, and the last to close takes the write-ahead log away. So one connection
 * of ours stays open, which cannot write, and is opened anew when the log is another.
 */
export class SqliteFile {
  readonly path: string;

  private kept: { reader: Database; log: bigint | undefined; last?: { version: unknown; bytes: Buffer } } | undefined;
  private readonly writers = new Set<Database>();

  constructor(
    readonly driver: Driver,
    bytes: Buffer = Buffer.alloc(0),
    readonly folder = makeRunFolder(),
  ) {
    this.path = join(folder, 'database.sqlite');
    if (!disk.existsSync(this.path)) disk.writeFileSync(this.path, bytes);
  }

  /** All that has been committed, as a database in memory takes it. */
  read(): Buffer {
    const reader = this.reader();
    const [kept, version] = [
      this.kept as NonNullable<typeof this.kept>,
      reader.pragma('data_version', { simple: true }),
    ];
    if (!kept.last || kept.last.version !== version) kept.last = { version, bytes: bytesOf(reader) };
    return kept.last.bytes;
  }

  /** By way of SQLite, so that the app's open connections see it. */
  async write(bytes: Buffer): Promise<void> {
    if (this.isBeingWritten())
      throw new Error("A connection of the app's has a transaction open, from an earlier run.");
    const source = new this.driver(bytes);
    await source.backup(this.path, { progress: () => 2 ** 31 - 1 }).finally(() => source.close());
  }

  /** A connection for the store's client. */
  connect(): Database {
    this.reader();
    const db = new this.driver(this.path);
    this.writers.add(db);
    return db;
  }

  disconnect(db: Database): void {
    this.writers.delete(db);
    this.reader();
    db.close();
  }

  /** Whether a transaction has written, and not ended. */
  isBeingWritten(): boolean {
    if (disk.statSync(`${this.path}-journal`, { throwIfNoEntry: false })?.size && this.hasLiveJournal()) return true;
    const db = this.connect().exec('pragma busy_timeout = 0');
    try {
      db.exec('begin immediate; rollback');
      return false;
    } catch (error) {
      if (!String((error as { code?: unknown }).code).startsWith('SQLITE_BUSY')) throw error;
      return true;
    } finally {
      this.disconnect(db);
    }
  }

  close(): void {
    this.kept?.reader.close();
    this.kept = undefined;
  }

  remove(): Promise<void> {
    this.close();
    return removeFolder(this.folder);
  }

  /** In the mode PERSIST the journal stays, with all of its head set to zero. A live one has its page size there. */
  private hasLiveJournal(): boolean {
    return disk
      .readFileSync(`${this.path}-journal`)
      .subarray(0, 28)
      .some((byte) => byte !== 0);
  }

  private reader(): Database {
    const logNow = () => disk.statSync(`${this.path}-wal`, { bigint: true, throwIfNoEntry: false })?.ino;
    if (this.kept?.log !== undefined && this.kept.log !== logNow()) {
      if (this.writers.size > 0)
        throw new Error("The app's driver has closed the database under the store's client. Use only one of the two.");
      this.kept.reader.close();
      this.kept = undefined;
    }
    const reader = this.kept?.reader ?? new this.driver(this.path, { readonly: true, timeout: 1000 });
    this.kept ??= { reader, log: undefined };
    // A connection joins the log at its first read.
    reader.pragma('schema_version');
    this.kept.log = logNow();
    return reader;
  }
}
