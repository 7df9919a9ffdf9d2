import { messageOf } from '../../../util/text/message-of';
import { UsageError } from '../../../util/text/usage-error';
import { asStore, type OwnCopy, type OwnRun, type OwnWrite } from '../../../core/state/store';
import { wasReached } from '../current-copy';
import { LEFT_OPEN, writtenLate } from '../tables';
import { FileWatch } from './file-watch';
import { MemoryWatch } from './memory-watch';
import type { SharedFile } from './shared-file';
import type { Connection } from './sqlite-client';
import { SqliteFile, type Driver } from './sqlite-file';
import type { Image } from './sqlite-schema';
import { checkCopy } from './witness';

const SETS_COUNTER = /\b(update|into)\W+(\w+\W+)?sqlite_sequence\b/i;

/** A run's database, which is in memory unless the app is to open it by its path. */
export class SqliteCopy implements OwnCopy {
  private watch: MemoryWatch | FileWatch;
  private own: Connection | undefined;
  /** What was written before it moved to a file, or before another copy took the shared one. */
  private readonly untaken: OwnWrite[] = [];
  private readonly taken: OwnWrite[][] = [];
  private maySetCounters = false;
  private readonly noteSql = (sql: string) => {
    this.maySetCounters ||= SETS_COUNTER.test(sql);
    if (this.watch instanceof MemoryWatch) this.watch.noteSql(sql);
  };

  constructor(
    private readonly driver: Driver,
    private readonly image: Image,
    private readonly run: OwnRun,
    private readonly shared: SharedFile | undefined,
  ) {
    if (shared) this.watch = new FileWatch(shared.file, image);
    else {
      const db = new driver(image.bytes);
      this.watch = new MemoryWatch(db, image, () => run.isBesideCall());
      this.own = { db, settingsApplied: 0, noteSql: this.noteSql };
    }
  }

  /** For the store's client. */
  get connection(): Connection {
    return (this.own ??= {
      db: (this.watch as FileWatch).file.connect().exec(this.image.schema.pragmas),
      settingsApplied: 0,
      noteSql: this.noteSql,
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
    this.untaken.push(...this.watch.takeWrites(), ...(this.watch as MemoryWatch).comparePages());
    const file = new SqliteFile(this.driver, db.serialize());
    this.watch = new FileWatch(file, this.watch.last);
    this.own = {
      db: file.connect().exec(this.image.schema.pragmas),
      settingsApplied: 0,
      ownNames,
      noteSql: this.noteSql,
    };
    db.close();
    return file.path;
  }

  lead(isForCall: boolean): Promise<void> | undefined {
    if (this.shared && isForCall) this.shared.hasSeenCall = true;
    return this.shared?.hand(this, this.image.bytes, () => this.untaken.push(...this.takeWrites()));
  }

  takeWrites(): OwnWrite[] {
    const writes = !this.shared || this.shared.isWith(this) ? this.watch.takeWrites() : [];
    if (this.shared && (writes.length > 0 || wasReached(this))) this.shared.wasFound = true;
    this.taken.push([...this.untaken.splice(0), ...writes]);
    return this.taken.at(-1) ?? [];
  }

  async close(): Promise<void> {
    const { watch, shared, run } = this;
    if (this.own?.db.inTransaction) {
      run.fail(LEFT_OPEN);
      this.own.db.exec('rollback');
    }
    try {
      const problems = watch instanceof MemoryWatch ? this.checkMemory(watch) : await this.checkFile(watch);
      for (const problem of problems) run.fail(problem);
    } catch (error) {
      run.fail(`The run's writes could not be checked: ${messageOf(error)}`);
    }
    if (watch instanceof MemoryWatch) watch.db.close();
    else await (shared ? shared.giveBack(this) : watch.file.remove());
  }

  private checkMemory({ db }: MemoryWatch): string[] {
    // A transaction that was left open has kept earlier writes from being taken.
    this.takeWrites();
    return checkCopy(this.image, { db, bytes: db.serialize() }, this.taken.flat(), this.maySetCounters);
  }

  private async checkFile(watch: FileWatch): Promise<string[]> {
    if (this.own) watch.file.disconnect(this.own.db);
    if ((!this.shared || this.shared.isWith(this)) && watch.file.isBeingWritten()) return [LEFT_OPEN];
    const late = this.takeWrites().map(({ path }) => path.join('/'));
    if (late.length > 0) return [writtenLate(late)];
    const problems = watch.reading((now) => checkCopy(this.image, now, this.taken.flat(), this.maySetCounters));
    if (this.shared && problems.length > 0) this.shared.wasFound = true;
    return problems;
  }
}
