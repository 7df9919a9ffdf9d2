import { createHash, randomBytes } from 'node:crypto';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { unguarded } from '../../../core/world/guard';
import { disk } from '../../../util/disk';
import { isRunning } from '../../../util/text/processes';

/** A replay knows a run's folder by the form of its name. The first eight digits are the process, and the next its machine. */
const NAME = /^agent-scenarios-([\da-f]{8})([\da-f]{8})[\da-f]{16}$/;

let hasSwept = false;

/** Containers may share a folder, and each has its own process ids. */
const machine = () => createHash('sha1').update(hostname()).digest('hex').slice(0, 8);

/** An empty folder that only this user can open. Those that a killed process left are removed first. */
export function makeRunFolder(): string {
  const root = disk.realpathSync(tmpdir());
  for (const name of hasSwept ? [] : disk.readdirSync(root)) {
    const [, pid = '', place] = NAME.exec(name) ?? [];
    // Another worker may be removing the same one, and one of another user's cannot be.
    if (place === machine() && !isRunning(parseInt(pid, 16))) void removeFolder(join(root, name)).catch(() => {});
  }
  hasSwept = true;
  const id = process.pid.toString(16).padStart(8, '0') + machine() + randomBytes(8).toString('hex');
  const path = join(root, `agent-scenarios-${id}`);
  unguarded(() => disk.mkdirSync(path, { mode: 0o700 }));
  return path;
}

/** Tidying is no doing of the run that is going meanwhile. */
export const removeFolder = (path: string) =>
  unguarded(() => disk.promises.rm(path, { recursive: true, force: true, maxRetries: 2 }));
