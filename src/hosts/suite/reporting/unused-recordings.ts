import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { RECORDINGS_FOLDER, recordingPath } from '../../../edge/model/recording/recording-file';
import { SHARED_FOLDER, SharedParts } from '../../../edge/model/recording/shared-parts';
import type { FileResult } from '../host';
import type { Project } from '../journal';

/** The recordings, beside the test files that ran, whose scenario or whole test file is gone. */
export function unusedRecordings(ran: readonly { result: FileResult; project: Project }[]): string[] {
  // A runner lists skipped and filtered tests too. What it could not load, or ran in other projects only, it cannot list.
  const listed = ran.filter(({ result }) => !result.testExecError);
  const used = new Set(
    listed.flatMap(({ result, project }) =>
      result.testResults.map(({ fullName }) => recordingPath(result.testFilePath, fullName, project.displayName?.name)),
    ),
  );
  const accountedFor = new Set([...used].map((file) => dirname(file)));
  const testFiles = new Set(listed.map(({ result }) => result.testFilePath));

  return [...new Set([...testFiles].map((file) => dirname(file)))].flatMap((folder) =>
    entriesOf(join(folder, RECORDINGS_FOLDER), 'folders').flatMap((own) => {
      const testFile = join(folder, basename(own));
      if (!testFiles.has(testFile) && (existsSync(testFile) || !/\.[cm]?[jt]sx?$/.test(testFile))) return [];
      const ownFolders = [own, ...entriesOf(own, 'folders')].filter(
        (each) => accountedFor.has(each) || !testFiles.has(testFile),
      );
      return ownFolders
        .filter((each) => basename(each) !== SHARED_FOLDER)
        .flatMap((each) => {
          const unused = entriesOf(each, 'files').filter((file) => file.endsWith('.json') && !used.has(file));
          return [...unused, ...new SharedParts(each).unused(undefined, unused)];
        });
    }),
  );
}

function entriesOf(folder: string, kind: 'folders' | 'files'): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries
    .filter((entry) => entry.isDirectory() === (kind === 'folders'))
    .map(({ name }) => join(folder, name))
    .sort();
}
