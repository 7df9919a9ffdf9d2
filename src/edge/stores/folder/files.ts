import { createHash } from 'node:crypto';
import { isUtf8 } from 'node:buffer';
import type { BigIntStats } from 'node:fs';
import { join } from 'node:path';
import { disk } from '../../../util/disk';
import type { Json } from '../../../util/json/json';
import { grouped } from '../../../util/text/count';

const MAX_FILES = 10_000;
const MAX_MEGABYTES = 100;

export type Content = { bytes: Buffer; mode?: number } | { link: string };

/** A file as it stands in the state. */
export function describeContent(content: Content): Json {
  if ('link' in content) return Object.freeze({ link: content.link });
  const { bytes } = content;
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  return Object.freeze({ sha256: createHash('sha256').update(bytes).digest('hex'), size: bytes.length });
}

export function readContent(file: string, stats: BigIntStats): Content {
  if (stats.isSymbolicLink()) return { link: disk.readlinkSync(file) };
  return { bytes: disk.readFileSync(file), mode: Number(stats.mode) };
}

/** A process that is still at work may have removed what was just listed. */
export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** The files, links and folders in a folder, by their paths with `/`. No link is followed, and no file is read. */
export function listFolder(root: string): { files: Map<string, BigIntStats>; folders: string[] } {
  const files = new Map<string, BigIntStats>();
  const folders: string[] = [];
  let size = 0;
  function visit(path: string): void {
    const stats = disk.lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false });
    if (stats?.isDirectory()) {
      folders.push(path);
      for (const name of unlessGone(() => disk.readdirSync(join(root, path)))?.sort() ?? [])
        visit(path === '' ? name : `${path}/${name}`);
    } else if (path !== '' && (stats?.isFile() || stats?.isSymbolicLink())) {
      files.set(path, stats);
      checkSize(files.size, (size += Number(stats.size)));
    }
  }
  visit('');
  return { files, folders };
}

export function checkSize(files: number, bytes: number): void {
  if (files <= MAX_FILES && bytes <= MAX_MEGABYTES * 2 ** 20) return;
  const limit = files > MAX_FILES ? `${grouped(MAX_FILES)} files` : `${MAX_MEGABYTES} MB`;
  throw new Error(`It is past the limit of ${limit}. Keep in it only what scenarios need.`);
}
