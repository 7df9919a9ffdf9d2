import { messageOf } from '../../../util/text/message-of';
import { UsageError } from '../../../util/text/usage-error';
import { asStore, type OwnCopy, type OwnRun, type OwnWrite } from '../../../core/state/store';
import { currentWatcher } from '../../../core/world/watcher';
import { wasReached } from '../current-copy';
import { LEFT_OPEN, SCHEMA_CHANGED, writtenLate } from '../tables';
import { FileWatch } from './file-watch';
import { MemoryWatch, type Image } from './memory-watch';
import type { SharedFile } from './shared-file';
import type { Connection } from './sqlite-client';
import { SqliteFile, type Driver } from './sqlite-file';
import { readData } from './sqlite-tables';

/** A run's database, which is in memory unless the app is to open it by its path. */
export class SqliteCopy implements OwnCopy {
  private watch: MemoryWatch | FileWatch;
  private own: Connection | undefined;
  /** What was written before it moved to a file, or before another copy took the shared one. */
  private readonly untaken: OwnWrite[] = [];
  private readonly outwait = currentWatcher()?.followRun();

  constructor(
    private readonly driver: Driver,
    private readonly image: Image,
    private readonly run: OwnRun,
    private readonly shared: SharedFile | undefined,
  ) {
    if (shared) this.watch = new FileWatch(shared.file, image);
    else {
      const db = new driver(image.bytes);
      const watch = (this.watch = new MemoryWatch(db, image.schema, () => run.isBesideCall()));
      this.own = { db, settingsApplied: 0, noteSql: (sql) => watch.noteSql(sql) };
    }
  }

  /** For the store's client. */
  get connection(): Connection {
    return (this.own ??= {
      db: (this.watch as FileWatch).file.connect().exec(this.image.schema.pragmas),
      settingsApplied: 0,
    });
  }

  /** Not `path`, which a run's folder has. */
  get filePath(): string {
    return this.watch instanceof FileWatch ? this.watch.file.path : asStore(() => this.moveToFile());
  }

  get folder(): string | undefined {
    return this.watch instanceof FileWatch ? this.watch.file.folder : undefined;
  }

  private moveToFile(): string {
    const { db, ownNames } = this.connection;
    if (db.inTransaction)
      throw new UsageError('Read the path of sqliteStore() before its client begins a transaction.');
    const { schema } = this.image;
    this.untaken.push(...this.takeWrites());
    const bytes = db.serialize();
    const file = new SqliteFile(this.driver, bytes);
    this.watch = new FileWatch(file, { schema, bytes, data: readData(db, schema.tables) });
    this.own = { db: file.connect().exec(schema.pragmas), settingsApplied: 0, ownNames };
    db.close();
    return file.path;
  }

  lead(isForCall: boolean): Promise<void> | undefined {
    if (this.shared && isForCall) this.shared.hasSeenCall = true;
    return this.shared?.hand(this, this.image.bytes, () => this.untaken.push(...this.takeWrites()));
  }

  takeWrites(): OwnWrite[] {
    const writes = !this.shared || this.shared.isWith(this) ? this.watch.takeWrites() : [];
    if (!writes) this.run.fail(SCHEMA_CHANGED);
    if (this.shared && (writes?.length !== 0 || wasReached(this))) this.shared.wasFound = true;
    return [...this.untaken.splice(0), ...(writes ?? [])];
  }

  async close(): Promise<void> {
    const { watch, shared, run } = this;
    if (this.own?.db.inTransaction) {
      run.fail(LEFT_OPEN);
      this.own.db.exec('rollback');
    }
    if (watch instanceof MemoryWatch) {
      this.own?.db.close();
      return;
    }
    try {
      await this.outwait?.();
      if (this.own) watch.file.disconnect(this.own.db);
      const isLeftOpen = (!shared || shared.isWith(this)) && watch.file.isBeingWritten();
      const late = isLeftOpen ? [] : this.takeWrites().map(({ path }) => path.join('/'));
      if (isLeftOpen || late.length > 0) run.fail(isLeftOpen ? LEFT_OPEN : writtenLate(late));
    } catch (error) {
      run.fail(`The run's writes could not be checked: ${messageOf(error)}`);
    }
    await (shared ? shared.giveBack(this) : watch.file.remove());
  }
}
