import { dirname, join } from 'node:path';
import { files, readJsonFile } from '../../../util/json/json-file';
import { memoize } from '../../../util/memoize';

export type Manifest = { type?: string } & Partial<
  Record<'dependencies' | 'devDependencies' | 'peerDependencies' | 'optionalDependencies', Record<string, string>>
>;

/** A damaged package.json may be no part of the project, as in a home folder. If it is, Jest says so. */
function read(file: string): Manifest {
  try {
    return (readJsonFile(file) ?? {}) as Manifest;
  } catch {
    return {};
  }
}

/** Each package.json at or above a folder, the nearest first. */
const manifestsFrom = memoize((folder: string): Manifest[] => {
  const file = join(folder, 'package.json');
  const above = dirname(folder) === folder ? [] : manifestsFrom(dirname(folder));
  return files.existsSync(file) ? [read(file), ...above] : above;
});

export const isModuleForNode = (file: string): boolean =>
  /\.m[jt]s$/.test(file) || (!/\.c[jt]s$/.test(file) && manifestsFrom(dirname(file))[0]?.type === 'module');

/** The packages that the code in a folder has asked for, as opposed to those that others have brought along. */
export const declaredPackages = (folder: string): string[] =>
  manifestsFrom(folder).flatMap((manifest) =>
    Object.keys({
      ...manifest.dependencies,
      ...manifest.devDependencies,
      ...manifest.peerDependencies,
      ...manifest.optionalDependencies,
    }),
  );
