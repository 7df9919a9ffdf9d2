import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { disk } from '../util/disk';
import type { FileEffect } from '../core/world/effect';

/** More than any system follows. */
const MAX_LINKS = 64;

/** Not by `resolve`, which would drop a `..` that follows a link. */
export const absolute = (path: string, cwd = process.cwd()) => (isAbsolute(path) ? path : cwd + sep + path);

export const isInside = (path: string, folder: string) =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

export function statsOf(path: string) {
  try {
    return disk.lstatSync(path, { throwIfNoEntry: false });
  } catch {
    // A step of the path is a file, or may not be entered.
    return undefined;
  }
}

/** The file that an effect acts on. */
export const placeOf = ({ path, action }: FileEffect) => realPath(path, action !== 'delete' && action !== 'move');

/** Where an absolute path leads, even if nothing is there yet. With `follows`, a link at its end is followed too. */
export function realPath(path: string, follows = true, links = 0): string {
  const parent = dirname(path);
  if (parent === path) return path;
  try {
    if (follows || path.endsWith(sep)) return disk.realpathSync.native(path);
  } catch {
    // Nothing is there, or a link that leads nowhere, through which a write would still create a file.
  }
  const place = join(realPath(parent, true, links), basename(path));
  const isLink = follows && links < MAX_LINKS && statsOf(place)?.isSymbolicLink();
  return isLink ? realPath(resolve(dirname(place), disk.readlinkSync(place)), true, links + 1) : place;
}
