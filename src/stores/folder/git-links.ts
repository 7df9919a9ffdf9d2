// Git has links of its own, by which a command in a copy would change the real repository.
import { posix, win32 } from 'node:path';
import { print } from '../../json/print';

/** By the file that holds it: where a checkout's repository is, and where a repository's checkout is. */
const LINKS = [
  [/(^|\/)\.git$/, /^gitdir: *(.+?)\r?$/m],
  [/(^|\/)\.git\/(modules\/.+\/)?config$/, /^\s*worktree\s*=\s*"?(.+?)"?\s*$/im],
] as const;

/** A repository's list of its other checkouts, which `git worktree repair` would tie to the copy. A copy has none. */
export const isOfOtherWorktree = (path: string) => /(^|\/)\.git\/(modules\/.+\/)?worktrees(\/|$)/.test(path);

export function requireOwnRepository(path: string, bytes: Buffer): void {
  const [, target] = LINKS.find(([file]) => file.test(path))?.[1].exec(bytes.toString()) ?? [];
  if (target === undefined) return;
  if (!win32.isAbsolute(target) && posix.join(posix.dirname(path), target).split('/')[0] !== '..') return;
  throw new Error(
    `${print(path)} leads to ${print(target, 200)}, so git in a copy would change the real files there. Use a clone, and not a worktree or a submodule.`,
  );
}
