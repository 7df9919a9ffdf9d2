import { files } from '../../util/json/json-file';

/** Differs after any write to a file, or to a folder's list of entries. It needs no clock, which a mount may not share. */
export function stampOf(path: string): string | undefined {
  try {
    const { ino, size, mtimeMs } = files.statSync(path);
    return `${ino} ${size} ${mtimeMs}`;
  } catch {
    return undefined;
  }
}
