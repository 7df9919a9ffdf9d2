import { resolve } from 'node:path';
import { checkOptions, kinds } from '../../../util/json/check-options';
import { tag } from '../../../util/realms';
import { UsageError } from '../../../util/text/usage-error';
import { spareFolder } from '../../../core/world/current-world';
import type { Seed, Store } from '../../../core/state/store';
import { currentWatcher } from '../../../core/world/watcher';
import { currentCopy, duringSetup, wasReached } from '../current-copy';
import type { Hosting } from '../hosting';
import { ENV, variablesFor, type EnvOption } from '../shared-address';
import { describeContent } from './files';
import { FolderCopy } from './folder-copy';
import { NO_FILES, readSource, withFiles, type FolderSeed } from './folder-seed';

type FolderOptions = {
  /** For a world with a server: the variable from which the app reads the folder's path. */
  env?: EnvOption;
} &
  /** Each file's content, by its path. */
  (
    | { files: Record<string, string | Uint8Array>; from?: undefined }
    /** A folder to copy. It is only read. */
    | { from: string; files?: undefined }
  );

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
  checkOptions('folderStore', options, { files: kinds.record, from: kinds.text, env: ENV });
  const { files, from, env } = options;
  if ((files === undefined) === (from === undefined))
    throw new UsageError('folderStore: give either "files" or "from". For an empty folder, write { files: {} }.');
  let base: FolderSeed | undefined;

  function source(): FolderSeed {
    if (!base && !files) currentWatcher()?.noteInput(resolve(from));
    return (base ??= files ? withFiles(NO_FILES, files) : readSource(from));
  }

  function seedFrom(first: FolderSeed, wanted?: object, shared?: string): Seed<Files> {
    const made = wanted ? withFiles(first, wanted) : first;
    const described = [...made.contents].map(([path, content]) => [path, describeContent(content)]);
    const data = Object.freeze(Object.fromEntries(described)) as Files;
    return { data, open: (run) => new FolderCopy(made, data, run, shared) };
  }

  async function seed(wanted?: Files): Promise<Seed<Files>> {
    if (env === undefined) return seedFrom(source(), wanted);
    throw new UsageError('Its "env" is only for a world with a server. In any other, read its "path" during a run.');
  }

  const hosting: Hosting<{ folder: string; made: FolderSeed }> = {
    madeFrom: ['folder', files, from, String(env)],
    async setUp(keeper, startApp) {
      const folder = await keeper.stores.makeFolder();
      const [copy, variables] = [
        new FolderCopy(source(), {}, { fail() {} }, folder),
        variablesFor('folderStore', env ?? '', folder),
      ];
      await duringSetup(store, copy, () => startApp({ variables, folder }));
      return { folder, made: readSource(folder) };
    },
    resume:
      (_, { folder, made }) =>
      async (wanted) =>
        seedFrom(made, wanted, folder),
  };

  const own =
    env === undefined ? { unreached: (copy: object) => (wasReached(copy) ? undefined : 'path') } : { hosting };
  const store: Store<Files> = tag({ seed }, 'own store', own);
  const get = () => spareFolder.get() ?? currentCopy<FolderCopy>('The path of folderStore()', store).path;
  return Object.defineProperty(store, 'path', { get }) as Store<Files> & { path: string };
}
