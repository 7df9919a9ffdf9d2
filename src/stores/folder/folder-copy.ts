import { randomBytes } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { realNow } from '../../text/real-now';
import type { StoreCopy, StoreWrite } from '../../world/store';
import { describeContent, disk, listFolder, readContent } from './files';
import type { FolderSeed } from './folder-seed';

/** The same in every run, so that a listing replays. It is long past, so that any write shows in a file's time. */
const SEEDED_AT = Date.UTC(2020, 0, 1) / 1000;
/** A file system may count time in steps as long as this, and so give two writes the same time. */
const TIME_STEP_MS = 2000;

const stampOf = ({ size, mtimeNs, ctimeNs, ino }: BigIntStats) => `${size} ${mtimeNs} ${ctimeNs} ${ino}`;

/** One run's folder. Any process may write to it, so it is looked through each time. */
export class FolderCopy implements StoreCopy {
  /** A replay knows the folder by the form of this name. */
  readonly path = join(disk.realpathSync(tmpdir()), `agent-scenarios-${randomBytes(16).toString('hex')}`);
  /** By path, what tells that a file is unchanged. One with none is read again. */
  private stamps = new Map<string, string | undefined>();

  constructor({ contents, folders }: FolderSeed) {
    disk.mkdirSync(this.path, { mode: 0o700 });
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
    return [...gone, ...written];
  }

  close(): Promise<void> {
    return disk.promises.rm(this.path, { recursive: true, force: true, maxRetries: 2 });
  }
}
