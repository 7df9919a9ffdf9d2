// Which files of a folder its migration tool would run, and in what order. What is not certain is refused.
import { join, relative, resolve } from 'node:path';
import { disk } from '../../../util/disk';
import { UsageError } from '../../../util/text/usage-error';

export const shown = (path: string) => relative(process.cwd(), path) || '.';

export const notCertain = (why: string, command = 'npm run migrate') =>
  new UsageError(
    `"from" cannot be sure of the schema: ${why}.\nIn its place, run the project's own migrator: ` +
      `{ env: 'DATABASE_URL', setup: () => execSync('${command}') }. Or give "from" a dump.`,
  );

/** Supabase's own tools know its migrations by this place. */
export const isSupabase = (from: string) => resolve(from).split(/[\\/]/).slice(-2).join('/') === 'supabase/migrations';

const isSql = (name: string) => /\.sql$/i.test(name);
const has = (...parts: string[]) => disk.existsSync(join(...parts));
const namesIn = (folder: string) => disk.readdirSync(folder).filter((name) => !name.startsWith('.'));

/** Files that hold a tool's own order or choice of migrations. */
const PLANS = /^(sqitch\.plan|.*changelog.*\.(xml|ya?ml|json)|.*\.sql\.conf)$/i;
const FLYWAY = /^(?:[VUB]\d[\d._]*|R)__/;

/** `files` are paths in the folder. */
export interface Layout {
  files: string[];
  /** With none, the files may have the marks of a tool that keeps the way back in the same file. */
  tool?: 'Flyway' | 'other';
}

export function layoutOf(folder: string): Layout {
  const names = namesIn(folder).sort();
  const refuse = (name: string, why: string) => notCertain(`${shown(join(folder, name))} ${why}`);
  if (isSupabase(folder)) return { files: names.filter((name) => /^\d+_.*\.sql$/.test(name)), tool: 'other' };

  const folders = names.filter((name) => disk.statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory());
  const below = folders.flatMap((name) => [name, ...namesIn(join(folder, name)).map((each) => join(name, each))]);
  const ofPrisma = below.find((name) => has(folder, name, 'ops.json'));
  if (ofPrisma !== undefined)
    throw notCertain(
      `${shown(join(folder, ofPrisma))} is a migration of Prisma 8`,
      'npx prisma db migrate --no-advance-ref',
    );
  if (folders.length > 0 && names.includes('migration_lock.toml')) return inFolders(folders, 'migration.sql');

  const plan = has(folder, '..', 'sqitch.plan') ? '../sqitch.plan' : names.find((name) => PLANS.test(name));
  if (plan !== undefined) throw refuse(plan, 'decides what is run');
  const code = names.find(
    (name) => /^(V?\d|R__)/.test(name) && !/\.(sql|md|txt)$/i.test(name) && !folders.includes(name),
  );
  if (code !== undefined) throw refuse(code, 'is not SQL');

  const sql = names.filter(isSql);
  const [first] = folders;
  if (first !== undefined) {
    const file = ['migration.sql', 'up.sql'].find((each) => folders.some((name) => has(folder, name, each)));
    if (file === undefined) throw refuse(first, 'is a folder, which some tools search and others do not');
    if (sql[0] !== undefined) throw refuse(sql[0], 'lies beside folders of migrations');
    // Diesel and Drizzle sort by name, and Hasura by number.
    const misplaced = byVersion(folders, (name) => /^\d+(-\d+)*/.exec(name)?.[0]).find(
      (name, at) => name !== folders[at],
    );
    if (misplaced !== undefined) throw refuse(misplaced, 'has one place by its number, and another by its name');
    return inFolders(folders, file);
  }
  if (sql.some((name) => FLYWAY.test(name))) return ofFlyway();
  // A name such as 3_scale_down.sql is no way back.
  const hasUp = (name: string) => /[_-]down\.sql$/i.test(name) && sql.includes(name.replace(/down(?=\.sql$)/i, 'up'));
  const ups = sql.filter((name) => !/\.down\.sql$/i.test(name) && !hasUp(name));
  // Atlas sorts by name.
  return {
    files: ups.length > 1 && !names.includes('atlas.sum') ? byVersion(ups, (name) => /^\d+/.exec(name)?.[0]) : ups,
  };

  function inFolders(all: string[], file: string): Layout {
    const lacking = all.find((name) => !has(folder, name, file));
    if (lacking !== undefined) throw refuse(lacking, `has no ${file}`);
    return { files: all.map((name) => join(name, file)), tool: 'other' };
  }

  /** Versions come first, and then the repeatable migrations, by their descriptions. Undo migrations are not run. */
  function ofFlyway(): Layout {
    const other = sql.find((name) => !FLYWAY.test(name) || name.startsWith('B'));
    if (other !== undefined) throw refuse(other, "is none of Flyway's V, R and U files");
    const description = (name: string) => name.slice(0, -'.sql'.length).replaceAll('_', ' ');
    const starting = (letter: string) => sql.filter((name) => name.startsWith(letter));
    const repeatable = starting('R').sort((one, next) => (description(one) < description(next) ? -1 : 1));
    return {
      files: [...byVersion(starting('V'), (name) => /^V(.*?)__/.exec(name)?.[1]), ...repeatable],
      tool: 'Flyway',
    };
  }

  /** Each part of a version is a number, so that 1.10 comes after 1.9. */
  function byVersion(all: string[], versionOf: (name: string) => string | undefined): string[] {
    const byKey = new Map<string, string>();
    for (const name of all) {
      const parts = versionOf(name)?.match(/\d+/g);
      if (!parts) throw refuse(name, 'has no number to give it a place');
      const key = parts
        .map((part) => part.padStart(40, '0'))
        .join()
        .replace(/(,0+)+$/, '');
      if (byKey.has(key)) throw refuse(name, `has the same number as ${byKey.get(key)}`);
      byKey.set(key, name);
    }
    return [...byKey.keys()].sort().flatMap((key) => byKey.get(key) ?? []);
  }
}
