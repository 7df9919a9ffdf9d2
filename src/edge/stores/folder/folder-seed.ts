import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { disk } from '../../../util/disk';
import { equalJson } from '../../../util/json/equal-json';
import { print } from '../../../util/json/print';
import type { Json } from '../../../util/json/json';
import { checkSize, describeContent, listFolder, readContent, type Content } from './files';
import { leadsElsewhere, requireOwnRepository, withoutRemotes } from './git-links';

/** What each run's folder is made from. It is held in memory, so that no run has a way to the source. */
export interface FolderSeed {
  contents: ReadonlyMap<string, Content>;
  folders: readonly string[];
}

export const NO_FILES: FolderSeed = { contents: new Map(), folders: [] };

export function readSource(from: string): FolderSeed {
  if (!disk.statSync(from, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(
      `There is no folder at ${resolve(from)}. A relative path starts where the test runner was started.`,
    );
  const root = disk.realpathSync(from);
  const { files, folders } = listFolder(root);
  const contents = [...files]
    .filter(([path]) => !leadsElsewhere(path))
    .map(([path, stats]): [string, Content] => {
      const content = readContent(join(root, path), stats);
      if ('link' in content) return [path, { link: linkWithin(root, path, content.link) }];
      requireOwnRepository(path, content.bytes);
      return [path, { ...content, bytes: withoutRemotes(path, content.bytes) }];
    });
  return { contents: new Map(contents), folders: folders.filter((path) => !leadsElsewhere(path)) };
}

/** A write through a link that led out, or back to the source by its full path, would change real files. */
function linkWithin(root: string, path: string, link: string): string {
  const file = join(root, path);
  const target = disk.existsSync(file) ? disk.realpathSync.native(file) : resolve(dirname(file), link);
  const inRoot = relative(root, target);
  if (inRoot.split(sep)[0] !== '..' && !isAbsolute(inRoot)) return relative(dirname(file), target) || '.';
  throw new Error(`The link ${print(path)} leads out of the folder. Remove it, or put a copy in its place.`);
}

/** The seed that has just these files. One that is given as it stands in the state is kept as it is. */
export function withFiles(base: FolderSeed, wanted: object): FolderSeed {
  const contents = new Map(
    Object.entries(wanted).map(([path, value]: [string, unknown]): [string, Content] => {
      const old = base.contents.get(path);
      if (old && equalJson(describeContent(old), value as Json)) return [path, old];
      if (path.split(/[\\/]/).some((step) => ['', '.', '..'].includes(step)) || isAbsolute(path))
        throw new Error(`${print(path)} is not a path inside the folder. Write it as "notes/a.txt".`);
      if (typeof value !== 'string' && !ArrayBuffer.isView(value))
        throw new Error(`${print(path)} must be given its text, not ${print(value)}.`);
      return [path, { bytes: Buffer.from(value as string), mode: old && 'mode' in old ? old.mode : undefined }];
    }),
  );
  let size = 0;
  for (const [path, content] of contents) {
    size += 'bytes' in content ? content.bytes.length : 0;
    const steps = path.split('/');
    const outer = steps.map((_, depth) => steps.slice(0, depth).join('/')).find((each) => contents.has(each));
    if (outer) throw new Error(`${print(path)} is inside ${print(outer)}, which is not a folder.`);
  }
  checkSize(contents.size, size);
  return { contents, folders: base.folders.filter((folder) => !contents.has(folder)) };
}
