import { basename, dirname, join, relative, resolve } from 'node:path';
import { TextDecoder } from 'node:util';
import { disk } from '../../../util/disk';
import { checkOptions, kinds, type OptionKind } from '../../../util/json/check-options';
import { print } from '../../../util/json/print';
import { UsageError } from '../../../util/text/usage-error';
import { ENV } from '../shared-address';

const MAX_MEGABYTES = 200;

/** SQL, and what to call it in an error. */
export interface Script {
  name: string;
  text: string;
}

const SETUP: OptionKind = ['SQL, or a function of a client', (value) => ['string', 'function'].includes(typeof value)];

export function checkDatabaseOptions(
  place: string,
  options: { from?: unknown } | undefined,
  more: Record<string, OptionKind> = {},
): void {
  const from: OptionKind = [
    'the path of a dump, or of a folder of migrations',
    kinds.text[1],
    ['migrations', 'dump', 'schema'],
  ];
  checkOptions(place, options, { setup: SETUP, from, env: ENV, ...more }, options?.from === undefined ? ['setup'] : []);
}

export function scriptOfSetup(setup: string): Script {
  // SQLite would stop reading there, and say nothing.
  if (setup.includes('\0')) throw new Error('"setup" holds a NUL character. If it is from a file, save that as UTF-8.');
  // An editor may have saved the file with a byte order mark.
  return { name: '"setup"', text: setup.replace(/^\uFEFF/, '') };
}

/** Supabase's own tools know its migrations by this place. */
export const isSupabase = (from: string) => resolve(from).split(/[\\/]/).slice(-2).join('/') === 'supabase/migrations';

/** A dump, or the migrations in a folder in the order that their tool would run them. */
export function readScripts(from: string): Script[] {
  const stats = disk.statSync(from, { throwIfNoEntry: false });
  if (!stats)
    throw new UsageError(
      `There is nothing at ${resolve(from)}. A relative "from" starts where the test runner was started.`,
    );
  if (!stats.isDirectory()) return [readScript(from)];
  const ofDrizzle = listedByDrizzle(from);
  const files = ofDrizzle ?? foundIn(from);
  if (files.length === 0)
    throw new UsageError(
      `${shown(from)} has no .sql file, and no folder with a migration.sql. To run migrations that are code, give "setup" a function.`,
    );
  // dbmate, goose and node-pg-migrate keep the way back in the same file.
  const down = /^--\s*(migrate:down|\+goose down|down migration)\b[^]*/im;
  // Drizzle ends a statement at its mark, whether or not a semicolon stands there.
  const up = (text: string) => (ofDrizzle ? text.replaceAll('--> statement-breakpoint', ';') : text.replace(down, ''));
  return files.map(readScript).map(({ name, text }) => ({ name, text: up(text) }));
}

const shown = (path: string) => relative(process.cwd(), path) || '.';

function listedByDrizzle(folder: string): string[] | undefined {
  const journal = join(folder, 'meta', '_journal.json');
  if (!disk.existsSync(journal)) return undefined;
  const { name, text } = readScript(journal);
  try {
    return (JSON.parse(text) as { entries: { tag: string }[] }).entries.map(({ tag }) => join(folder, `${tag}.sql`));
  } catch {
    throw new UsageError(`${name} is not a journal of Drizzle's. If a merge left a conflict in it, resolve that.`);
  }
}

function foundIn(folder: string): string[] {
  // By number first, so that 10 comes after 9, and then by code point, as these tools sort.
  const numberOf = (name: string) => BigInt(/^\d+(?=\D)/.exec(name.replace(/^V/, ''))?.[0] ?? 0);
  const names = disk
    .readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort();
  const inFolders = names.flatMap((name) =>
    ['migration.sql', 'up.sql'].map((file) => join(folder, name, file)).filter(disk.existsSync),
  );
  if (inFolders.length > 0) return inFolders;
  return names
    .filter((name) => /\.sql$/i.test(name) && !/[._]down\.sql$/i.test(name))
    .sort((one, other) => Number(numberOf(one) - numberOf(other)))
    .map((name) => join(folder, name));
}

/** By the bytes with which each begins. */
const NOT_SQL: [start: string, remedy: string][] = [
  ['PGDMP', 'is an archive of pg_dump. Make it SQL with: pg_restore --file dump.sql'],
  ['SQLite format 3\0', 'is a database of SQLite. Make it SQL with the .dump command of sqlite3'],
  ['\x1f\x8b', 'is compressed. Unpack it with gunzip'],
];

function readScript(file: string): Script {
  const name = shown(file);
  const stats = disk.statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`${print(basename(file))} is in the journal, but not in ${shown(dirname(file))}.`);
  if (stats.size > MAX_MEGABYTES * 2 ** 20)
    throw new UsageError(`${name} is past the limit of ${MAX_MEGABYTES} MB. Keep in it only what scenarios need.`);
  const bytes = disk.readFileSync(file);
  const [, remedy] = NOT_SQL.find(([start]) => bytes.toString('latin1', 0, start.length) === start) ?? [];
  if (remedy) throw new UsageError(`${name} ${remedy}.`);
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return { name, text };
  } catch {
    // As for a NUL, which is what UTF-16 decodes to.
  }
  throw new UsageError(`${name} is not text in UTF-8. Save it as that. With pg_dump, add --encoding UTF8 and --file.`);
}
