import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { disk } from '../util/disk';
import type { FileEffect } from '../core/world/effect';

/** More than any system follows for one path. */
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
export function realPath(path: string, follows = true, followed = { links: 0 }): string {
  const parent = dirname(path);
  if (parent === path) return path;
  try {
    if (follows || path.endsWith(sep)) return disk.realpathSync.native(path);
  } catch {
    // Nothing is there, or a link that leads nowhere, through which a write would still create a file.
  }
  const place = join(realPath(parent, true, followed), basename(path));
  const isLink = follows && statsOf(place)?.isSymbolicLink() && followed.links++ < MAX_LINKS;
  return isLink ? realPath(absolute(disk.readlinkSync(place), dirname(place)), true, followed) : place;
}
