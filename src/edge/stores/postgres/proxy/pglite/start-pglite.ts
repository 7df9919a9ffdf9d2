import { createHash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Extension, PGlite } from '@electric-sql/pglite';
import writeFileAtomic from 'write-file-atomic';
import { isInstalled, PGLITE } from '../../../drivers';
import { NEEDS_SERVER } from '../../sql';

/** Small buffers and a small log keep a copy small. The files are in memory anyway. */
const EMPTY = {
  options: { initDbStartParams: ['--wal-segsize=1'] },
  sql: [`alter system set shared_buffers = '2MB'`, `alter system set full_page_writes = off`],
};

const packageOf = (id: string) => `${PGLITE}-${id === 'vector' ? 'pgvector' : id}`;
const load = () => (require(PGLITE) as typeof import('@electric-sql/pglite')).PGlite;

/** An empty database, which is able to create these extensions. */
export async function startPglite(
  needed: readonly string[],
  likely: readonly string[],
  cacheFolder: string,
): Promise<PGlite> {
  const names = [...needed, ...likely.filter(findExtension)];
  const extensions = Object.fromEntries(names.map((name) => [name, findExtension(name) ?? lacks(name)]));
  return load().create({ extensions, loadDataDir: new Blob([await emptyDatabase(cacheFolder)]) });
}

/** An extension that comes with PGlite, or with a package of its makers'. */
function findExtension(name: string): Extension | undefined {
  const id = name.replaceAll('-', '_');
  for (const from of [`${PGLITE}/contrib/${id}`, `${PGLITE}/${id}`, packageOf(id)]) {
    if (!isInstalled(from)) continue;
    const extension = (require(from) as Record<string, Extension | undefined>)[id];
    if (extension) return extension;
  }
  return undefined;
}

function lacks(name: string): never {
  const remedy = ['vector', 'postgis'].includes(name)
    ? `Install it with: npm install --save-dev ${packageOf(name)}`
    : NEEDS_SERVER;
  throw new Error(`PGlite lacks the extension "${name}". ${remedy}`);
}

/** Making its files takes seconds, so they are kept. Nothing of the user's is in them, and so nothing can be stale. */
async function emptyDatabase(cacheFolder: string): Promise<Uint8Array<ArrayBuffer>> {
  const manifest = await readFile(join(dirname(require.resolve(PGLITE)), '../package.json'));
  const key = createHash('sha256').update(manifest).update(JSON.stringify(EMPTY)).digest('hex').slice(0, 16);
  const file = join(cacheFolder, `pglite-${key}.tar.gz`);
  try {
    return gunzipSync(await readFile(file));
  } catch {
    // The file is not there, or its checksum is wrong.
  }
  const db = await load().create(EMPTY.options);
  for (const sql of EMPTY.sql) await db.exec(sql);
  await db.exec('checkpoint');
  const bytes = new Uint8Array(await (await db.dumpDataDir('none')).arrayBuffer());
  await db.close();
  // A project that cannot be written to only starts more slowly.
  await mkdir(cacheFolder, { recursive: true })
    .then(() => writeFileAtomic(file, gzipSync(bytes, { level: 1 })))
    .catch(() => {});
  return bytes;
}
