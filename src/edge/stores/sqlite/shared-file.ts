import { currentWatcher } from '../../../core/world/watcher';
import { setVariables, watchVariables, writtenOutsideRun, type EnvOption } from '../shared-address';
import { FileWatch } from './file-watch';
import type { SqliteFile } from './sqlite-file';
import type { Image } from './sqlite-schema';

const neverRead = (names: readonly string[]) =>
  `Tools ran, and nothing read ${names.join(' or ')} after sqliteStore() had set it, so the app may have used your own database. ` +
  `Import the file that makes the store before the app. If the app only had no need of it, or a child inherits it, read process.env.${names[0]} in the test file.`;

/** The one file that the app opens for all runs. Each copy that is open has it in turn, and keeps its bytes meanwhile. */
export class SharedFile {
  hasSeenCall = false;
  /** Something has written to it, or has asked the store for it. */
  wasFound = false;
  /** The last has the file. */
  private holders: { copy: object; bytes: Buffer; beforeLeaving(): void }[] = [];
  private base: Image | undefined;
  /** While no copy has the file. */
  private spare: FileWatch | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly file: SqliteFile) {}

  /** For an app in this process. Returns the names of the variables that now hold the file's path. */
  setVariables(env: EnvOption): string[] {
    currentWatcher()?.onFileEnd(() => this.inOrder(async () => this.checkSpare()).finally(() => this.file.remove()));
    const names = setVariables('sqliteStore', env, this.file.path);
    const wasRead = watchVariables(names);
    // Not before the end, since an app may open its database only when a tool needs it.
    currentWatcher()?.onFileEnd(() => {
      if (this.hasSeenCall && !this.wasFound && !wasRead()) currentWatcher()?.failFile(neverRead(names));
    });
    return names;
  }

  /** For a store whose setup has just left this in the file. */
  start(base: Image): void {
    this.base = base;
    this.spare = new FileWatch(this.file, base);
  }

  isWith(copy: object): boolean {
    return this.holders.at(-1)?.copy === copy;
  }

  /** `start` is what the copy holds when it first gets the file. */
  hand(copy: object, start: Buffer, beforeLeaving: () => void): Promise<void> | undefined {
    if (this.isWith(copy)) return undefined;
    return this.inOrder(async () => {
      const last = this.holders.at(-1);
      last?.beforeLeaving();
      if (last) last.bytes = this.file.read();
      else this.checkSpare();
      const next = this.holders.find((each) => each.copy === copy) ?? { copy, bytes: start, beforeLeaving };
      await this.file.write(next.bytes);
      this.holders = [...this.holders.filter((each) => each !== next), next];
    });
  }

  giveBack(copy: object): Promise<void> {
    return this.inOrder(async () => {
      const hadIt = this.isWith(copy);
      this.holders = this.holders.filter((each) => each.copy !== copy);
      if (!hadIt || !this.base) return;
      const last = this.holders.at(-1);
      await this.file.write(last?.bytes ?? this.base.bytes);
      if (!last) this.start(this.base);
    });
  }

  private checkSpare(): void {
    const tables = this.spare?.takeWrites().map(({ path: [table = ''] }) => table) ?? [];
    const objects = this.spare?.changedObjects() ?? [];
    if (objects.length > 0) tables.push(`its schema (${objects[0]})`);
    this.spare = undefined;
    if (tables.length > 0) currentWatcher()?.failFile(writtenOutsideRun('sqliteStore()', [...new Set(tables)]));
  }

  private inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }
}
