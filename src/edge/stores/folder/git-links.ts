// Git has links of its own, by which a command in a copy would change the real repository.
import { posix, win32 } from 'node:path';
import { print } from '../../../util/json/print';

/** By the file that holds it: where a checkout's repository is, and where a repository's checkout is. */
const LINKS = [
  [/(^|\/)\.git$/, /^gitdir: *(.+?)\r?$/m],
  [/(^|\/)\.git\/(modules\/.+\/)?config$/, /^\s*worktree\s*=\s*"?(.+?)"?\s*$/im],
] as const;

/**
 * A copy has none of these: the list of a repository's other checkouts, which `git worktree repair` would tie to the copy,
 * and the two older ways to name a remote.
 */
export const leadsElsewhere = (path: string) =>
  /(^|\/)\.git\/(modules\/.+\/)?(worktrees(\/|$)|(remotes|branches)\/)/.test(path);

const CONFIG = /(^|\/)config(\.worktree)?$/;
/** A bare repository's config is known only by this. */
const IS_REPOSITORY = /^\s*repositoryformatversion\s*=/im;
/** The sections that name a remote, that rewrite a name into one, or that take such sections from another file. */
const OF_REMOTES = /^\s*\[(remote|remotes|url|include|includeif|svn-remote|lfs)[\s.\]]/i;
/** A branch may have a URL in place of a remote's name. */
const NAMES_REMOTE = /^\s*(push)?remote\s*=.*\n?/gim;

/** A push from a copy would rewrite the real remote. */
export function withoutRemotes(path: string, bytes: Buffer): Buffer {
  const text = CONFIG.test(path) ? bytes.toString('latin1') : '';
  if (!(path.includes('.git/') ? text : IS_REPOSITORY.test(text))) return bytes;
  const sections = text.split(/^(?=[ \t]*\[)/m).filter((section) => !OF_REMOTES.test(section));
  return Buffer.from(sections.join('').replace(NAMES_REMOTE, ''), 'latin1');
}

export function requireOwnRepository(path: string, bytes: Buffer): void {
  const [, target] = LINKS.find(([file]) => file.test(path))?.[1].exec(bytes.toString()) ?? [];
  if (target === undefined) return;
  if (!win32.isAbsolute(target) && posix.join(posix.dirname(path), target).split('/')[0] !== '..') return;
  throw new Error(
    `${print(path)} leads to ${print(target, 200)}, so git in a copy would change the real files there. Use a clone, and not a worktree or a submodule.`,
  );
}
