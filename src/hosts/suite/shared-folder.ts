import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { files } from '../../util/json/json-file';
import { isRunning, runnerProcessId } from '../../util/text/processes';

/** Where the workers of a runner with no reporter meet. With nothing to clear up after it, each removes those of ended ones. */
export function folderWithoutReporter(): string {
  const parent = join(tmpdir(), `agent-scenarios-shared-${process.getuid?.() ?? 'user'}`);
  const pid = runnerProcessId();
  const folder = join(parent, `${pid}-${startOf(pid)}`);
  files.mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of files.readdirSync(parent)) {
    if (!isRunning(parseInt(name))) files.rmSync(join(parent, name), { recursive: true, force: true });
  }
  return folder;
}

/** True for only one caller in all of a runner's workers. They share nothing but the disk, where one can create a file. */
export function isFirstTo(action: string, folder = folderWithoutReporter()): boolean {
  try {
    files.writeFileSync(join(folder, action), '', { flag: 'wx' });
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EEXIST';
  }
}

/** Containers give each runner the same process id. Only Linux says when a process began. */
function startOf(pid: number): string {
  const file = `/proc/${pid}/stat`;
  return files.existsSync(file) ? (files.readFileSync(file, 'utf8').split(') ').at(-1)?.split(' ')[19] ?? '') : '';
}
