import { resolve } from 'node:path';
import { checkOptions, kinds } from '../../../util/json/check-options';
import { tag } from '../../../util/realms';
import { UsageError } from '../../../util/text/usage-error';
import { spareFolder } from '../../../core/world/current-world';
import type { OwnStore, Seed, Store } from '../../../core/state/store';
import { currentWatcher } from '../../../core/world/watcher';
import { currentCopy, wasReached } from '../current-copy';
import { describeContent } from './files';
import { FolderCopy } from './folder-copy';
import { NO_FILES, readSource, withFiles, type FolderSeed } from './folder-seed';

type FolderOptions =
  /** Each file's content, by its path. */
  | { files: Record<string, string | Uint8Array>; from?: undefined }
  /** A folder to copy. It is only read. */
  | { from: string; files?: undefined };

type Files = Record<string, string | { sha256: string; size: number } | { link: string }>;

/**
 * A real folder, of which each run gets its own copy. Read `path` during a run.
 *
 * @example
 * const notes = folderStore({ files: { 'a.txt': 'one' } });
 * const desk = defineWorld({
 *   stores: { notes },
 *   tools: (tool) => ({ clear: tool({ run: () => rm(join(notes.path, 'a.txt')) }) }),
 * });
 */
export function folderStore(options: FolderOptions): Store<Files> & { readonly path: string } {
  checkOptions('folderStore', options, { files: kinds.record, from: kinds.text });
  const { files, from } = options;
  if ((files === undefined) === (from === undefined))
    throw new UsageError('folderStore: give either "files" or "from". For an empty folder, write { files: {} }.');
  let base: FolderSeed | undefined;

  async function seed(wanted?: Files): Promise<Seed<Files>> {
    if (!base && !files) currentWatcher()?.noteInput(resolve(from));
    base ??= files ? withFiles(NO_FILES, files) : readSource(from);
    const made = wanted ? withFiles(base, wanted) : base;
    const described = [...made.contents].map(([path, content]) => [path, describeContent(content)]);
    const data = Object.freeze(Object.fromEntries(described)) as Files;
    return { data, open: (run) => new FolderCopy(made, data, run) };
  }

  const own: OwnStore = { unreached: (copy) => (wasReached(copy) ? undefined : 'path') };
  const store: Store<Files> = tag({ seed }, 'own store', own);
  const get = () => spareFolder.get() ?? currentCopy<FolderCopy>('The path of folderStore()', store).path;
  return Object.defineProperty(store, 'path', { get }) as Store<Files> & { path: string };
}
