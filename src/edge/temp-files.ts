// A run may make its own files in the temporary folder. What else is there belongs to someone, as a project may.
import { createHash } from 'node:crypto';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, sep } from 'node:path';
import { disk } from '../util/disk';
import type { Policy } from '../core/world/effect';
import { isInside, realPath, statsOf } from './paths';

/** The names of this package's own folders, among them those of other runs' stores. */
const OURS = 'agent-scenarios-';
/** Runners and compilers share these among all their processes. */
const CACHES =
  /^(tsx(-cache)?-\w+|jest_[\da-z]{1,6}|v8-compile-cache(-\d+)?|node-compile-cache|(node-)?jiti|pytest-of-.+)$/;
/** An entry that was born later than this after its claim was made by someone else. */
const CLAIM_MS = 10_000;

/** Taken at load, since a test may fake the clock afterwards. */
export const systemTime = Date.now;

const swept = new Set<string>();

/** Claims are files, since an app that writes to a fixed name finds it again in a child, or on the next day. */
const claimsIn = (root: string) => join(root, `${OURS}claims-${process.getuid?.() ?? 'user'}`);
const claimOf = (root: string, name: string) => join(claimsIn(root), createHash('sha1').update(name).digest('hex'));

const rootsOf = (temp: string) => [...new Set([temp, tmpdir(), '/tmp'])].map((root) => realPath(root));

/** Whether a real path is in an entry of the temporary folder that is free, or that a run has made. It claims that entry. */
export function takesTempFile(path: string, { temp, since }: Policy): boolean {
  return rootsOf(temp).some((root) => {
    const [name = ''] = isInside(path, root) ? relative(root, path).split(sep) : [];
    if (name === '' || name.startsWith(OURS)) return false;
    if (CACHES.test(name)) return true;
    const bornAt = statsOf(join(root, name))?.birthtimeMs;
    const claimedAt = statsOf(claimOf(root, name))?.mtimeMs ?? -Infinity;
    if (bornAt !== undefined && bornAt <= since && bornAt > claimedAt + CLAIM_MS) return false;
    // A file that is replaced is born again.
    if (systemTime() - claimedAt > CLAIM_MS / 2) claim(root, name);
    return true;
  });
}

/** For a folder that has just been made under a random name. */
export function claimTempFolder(path: string): void {
  const folder = realPath(path);
  if (rootsOf(tmpdir()).includes(dirname(folder))) claim(dirname(folder), basename(folder));
}

function claim(root: string, name: string): void {
  try {
    disk.mkdirSync(claimsIn(root), { recursive: true, mode: 0o700 });
    disk.writeFileSync(claimOf(root, name), name);
    if (!swept.has(root)) sweep(root);
  } catch {
    // With no claim, the entry is still the run's own by the time of its birth.
  }
}

function sweep(root: string): void {
  swept.add(root);
  for (const file of disk.readdirSync(claimsIn(root)).map((each) => join(claimsIn(root), each))) {
    const isOld = (statsOf(file)?.mtimeMs ?? Infinity) < systemTime() - CLAIM_MS;
    if (isOld && !statsOf(join(root, disk.readFileSync(file, 'utf8')))) disk.rmSync(file, { force: true });
  }
}
