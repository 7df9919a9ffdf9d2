import { join, posix } from 'node:path';
import { disk } from './disk';
import { orElse } from './or-else';

/** Keeps a folder of data from holding a command up. */
const MAX_FILES = 20_000;

/** The files below `root`, as paths from there, but for those in `skipped` folders. The nearest come first. */
export function listFiles(root: string, skipped: RegExp): string[] {
  const paths: string[] = [];
  const folders = ['.'];
  for (const folder of folders) {
    if (paths.length >= MAX_FILES) break;
    for (const entry of orElse(() => disk.readdirSync(join(root, folder), { withFileTypes: true }), [])) {
      if (!entry.isDirectory()) paths.push(posix.join(folder, entry.name));
      else if (!skipped.test(entry.name)) folders.push(posix.join(folder, entry.name));
    }
  }
  return paths;
}
