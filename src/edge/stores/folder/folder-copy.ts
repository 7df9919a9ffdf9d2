import type { BigIntStats } from 'node:fs';
import { dirname, join } from 'node:path';
import { disk } from '../../../util/disk';
import { equalJson } from '../../../util/json/equal-json';
import type { Json, JsonObject } from '../../../util/json/json';
import { messageOf } from '../../../util/text/message-of';
import { realNow } from '../../../util/text/real-now';
import type { OwnCopy, StoreRun, StoreWrite } from '../../../core/state/store';
import { writtenLate } from '../tables';
import { describeContent, listFolder, readContent, unlessGone } from './files';
import type { FolderSeed } from './folder-seed';
import { makeRunFolder, removeFolder } from './run-folders';

/** The same in every run, so that a listing replays. It is long past, so that any write shows in a file's time. */
const SEEDED_AT = Date.UTC(2020, 0, 1) / 1000;
/** A file system may count time in steps as long as this, and so give two writes the same time. */
const TIME_STEP_MS = 2000;

const stampOf = ({ size, mtimeNs, ctimeNs, ino }: BigIntStats) => `${size} ${mtimeNs} ${ctimeNs} ${ino}`;

/** A run's folder. Any process may write to it, so it is looked through each time. */
export class FolderCopy implements OwnCopy {
  readonly path: string;
  readonly folder: string;
  /** By path, each file as it was last reported, and what tells that it is unchanged. A file with no stamp is read again. */
  private known = new Map<string, { value: Json | undefined; stamp: string | undefined }>();

  constructor(
    { contents, folders }: FolderSeed,
    data: JsonObject,
    private readonly run: Pick<StoreRun, 'fail'>,
    /** The folder that a server's runs have in turn. */
    private readonly shared?: string,
  ) {
    this.path = this.folder = shared ?? makeRunFolder();
    for (const name of disk.readdirSync(this.path))
      disk.rmSync(join(this.path, name), { recursive: true, force: true });
    for (const folder of new Set([...folders, ...[...contents.keys()].map((path) => dirname(path))]))
      disk.mkdirSync(join(this.path, folder), { recursive: true });
    for (const [path, content] of contents) {
      const file = join(this.path, path);
      if ('link' in content) disk.symlinkSync(content.link, file);
      else disk.writeFileSync(file, content.bytes, { mode: content.mode, flag: 'wx' });
      disk.lutimesSync(file, SEEDED_AT, SEEDED_AT);
      this.known.set(path, { value: data[path], stamp: stampOf(disk.lstatSync(file, { bigint: true })) });
    }
  }

  takeWrites(): StoreWrite[] {
    const settledBefore = realNow() - TIME_STEP_MS;
    const { files } = listFolder(this.path);
    const writes: StoreWrite[] = [...this.known.keys()].flatMap((path) => (files.has(path) ? [] : { path: [path] }));
    const known: typeof this.known = new Map();
    for (const [path, stats] of files) {
      const [old, stamp] = [this.known.get(path), stampOf(stats)];
      const value =
        old?.stamp === stamp ? old.value : unlessGone(() => describeContent(readContent(join(this.path, path), stats)));
      if (!equalJson(old?.value, value)) writes.push({ path: [path], value });
      known.set(path, { value, stamp: stats.mtimeMs < settledBefore ? stamp : undefined });
    }
    this.known = known;
    return writes;
  }

  async close(): Promise<void> {
    try {
      const late = this.takeWrites().flatMap(({ path }) => path);
      if (late.length > 0) this.run.fail(writtenLate(late));
    } catch (error) {
      this.run.fail(`The run's folder could not be read. ${messageOf(error)}`);
    }
    if (this.shared === undefined) await removeFolder(this.path);
  }
}
