import type { BigIntStats } from 'node:fs';
import { dirname, join } from 'node:path';
import { disk } from '../../../util/disk';
import { equalJson } from '../../../util/json/equal-json';
import type { Json, JsonObject } from '../../../util/json/json';
import { messageOf } from '../../../util/text/message-of';
import { realNow } from '../../../util/text/real-now';
import type { OwnCopy, StoreRun, StoreWrite } from '../../../core/state/store';
import { currentWatcher } from '../../../core/world/watcher';
import { writtenLate } from '../tables';
import { describeContent, listFolder, readContent } from './files';
import type { FolderSeed } from './folder-seed';
import { makeRunFolder, removeFolder } from './run-folders';

/** The same in every run, so that a listing replays. It is long past, so that any write shows in a file's time. */
const SEEDED_AT = Date.UTC(2020, 0, 1) / 1000;
/** A file system may count time in steps as long as this, and so give two writes the same time. */
const TIME_STEP_MS = 2000;

const stampOf = ({ size, mtimeNs, ctimeNs, ino }: BigIntStats) => `${size} ${mtimeNs} ${ctimeNs} ${ino}`;

/** One run's folder. Any process may write to it, so it is looked through each time. */
export class FolderCopy implements OwnCopy {
  readonly path = makeRunFolder();
  readonly folder = this.path;
  private readonly outwait = currentWatcher()?.followRun();
  /** By path, what tells that a file is unchanged. A file with none is read again. */
  private stamps = new Map<string, string | undefined>();

  /** By path, each file as it was last reported. */
  private readonly reported: Map<string, Json | undefined>;

  constructor(
    { contents, folders }: FolderSeed,
    data: JsonObject,
    private readonly run: Pick<StoreRun, 'fail'>,
  ) {
    this.reported = new Map(Object.entries(data));
    for (const folder of new Set([...folders, ...[...contents.keys()].map((path) => dirname(path))]))
      disk.mkdirSync(join(this.path, folder), { recursive: true });
    for (const [path, content] of contents) {
      const file = join(this.path, path);
      if ('link' in content) disk.symlinkSync(content.link, file);
      else disk.writeFileSync(file, content.bytes, { mode: content.mode, flag: 'wx' });
      disk.lutimesSync(file, SEEDED_AT, SEEDED_AT);
      this.stamps.set(path, stampOf(disk.lstatSync(file, { bigint: true })));
    }
  }

  takeWrites(): StoreWrite[] {
    const settledBefore = realNow() - TIME_STEP_MS;
    const { files } = listFolder(this.path);
    const gone = [...this.stamps.keys()].filter((path) => !files.has(path)).map((path) => ({ path: [path] }));
    const written = [...files]
      .filter(([path, stats]) => this.stamps.get(path) !== stampOf(stats))
      .map(([path, stats]) => ({ path: [path], value: describeContent(readContent(join(this.path, path), stats)) }));
    this.stamps = new Map(
      [...files].map(([path, stats]) => [path, stats.mtimeMs < settledBefore ? stampOf(stats) : undefined]),
    );
    const writes: StoreWrite[] = [...gone, ...written];
    const news = writes.filter(({ path: [path = ''], value }) => !equalJson(this.reported.get(path), value));
    for (const { path, value } of news) this.reported.set(path[0] ?? '', value);
    return news;
  }

  /** A timer, a stream or a child that nobody awaited may still write. */
  async close(): Promise<void> {
    await this.outwait?.();
    try {
      const late = this.takeWrites().flatMap(({ path }) => path);
      if (late.length > 0) this.run.fail(writtenLate(late));
    } catch (error) {
      this.run.fail(`The run's folder could not be read. ${messageOf(error)}`);
    }
    await removeFolder(this.path);
  }
}
