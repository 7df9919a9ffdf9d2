import { basename, dirname, join, resolve } from 'node:path';
import { TextDecoder } from 'node:util';
import { disk } from '../../../util/disk';
import { checkOptions, kinds, type OptionKind } from '../../../util/json/check-options';
import { print } from '../../../util/json/print';
import { UsageError } from '../../../util/text/usage-error';
import { currentWatcher } from '../../../core/world/watcher';
import { ENV } from '../shared-address';
import { layoutOf, notCertain, shown, type Layout } from './migration-files';
import type { Dialect, Script } from './split-statements';
import { toolOf, upSections } from './up-sections';

const MAX_MEGABYTES = 200;

const SETUP: OptionKind = ['SQL, or a function of a client', (value) => ['string', 'function'].includes(typeof value)];

export function checkDatabaseOptions(
  place: string,
  options: { from?: unknown; env?: unknown } | undefined,
  more: Record<string, OptionKind> = {},
): void {
  const from: OptionKind = [
    'the path of a dump, or of a folder of migrations',
    kinds.text[1],
    ['migrations', 'dump', 'schema'],
  ];
  // An app that is given the address may make its own tables as it starts.
  const required = (options?.from ?? options?.env) === undefined ? ['setup'] : [];
  checkOptions(place, options, { setup: SETUP, from, env: ENV, ...more }, required);
}

export function scriptOfSetup(setup: string): Script {
  // SQLite would stop reading there, and say nothing.
  if (setup.includes('\0')) throw new Error('"setup" holds a NUL character. If it is from a file, save that as UTF-8.');
  // An editor may have saved the file with a byte order mark.
  return { name: '"setup"', text: setup.replace(/^\uFEFF/, '') };
}

/** A dump, or the migrations in a folder in the order that their tool would run them. */
export function readScripts(from: string, dialect: Dialect): Script[] {
  currentWatcher()?.noteInput(resolve(from));
  const stats = disk.statSync(from, { throwIfNoEntry: false });
  if (!stats)
    throw new UsageError(
      `There is nothing at ${resolve(from)}. A relative "from" starts where the test runner was started.`,
    );
  if (!stats.isDirectory()) {
    const script = readScript(from);
    // A dump may hold any line in its data, so only a file that begins as a migration is read as one.
    const start = script.text.slice(0, script.text.search(/^[ \t]*[^-\s]|$(?![^])/m));
    return [toolOf({ ...script, text: start }) ? upSections(script, dialect) : script];
  }
  const ofDrizzle = listedByDrizzle(from);
  const { files, tool }: Layout = ofDrizzle ? { files: ofDrizzle, tool: 'other' } : layoutOf(from);
  if (files.length === 0) throw notCertain(`${shown(from)} has no migration in SQL`);
  const scripts = files.map((file) => readScript(join(from, file)));
  const withPlaceholder = scripts.find(({ text }) => tool === 'Flyway' && /\$\{.+\}/.test(text));
  if (withPlaceholder) throw notCertain(`${withPlaceholder.name} has a placeholder of Flyway's`);
  // Drizzle ends a statement at its mark, whether or not a semicolon stands there.
  if (tool) return scripts.map(({ name, text }) => ({ name, text: text.replaceAll('--> statement-breakpoint', ';') }));
  // dbmate alone sorts by name, so that 10 comes before 2.
  if (scripts.some((script) => toolOf(script) === 'dbmate'))
    scripts.sort((one, next) => (one.name < next.name ? -1 : 1));
  return scripts.map((script) => upSections(script, dialect));
}

function listedByDrizzle(folder: string): string[] | undefined {
  const journal = join(folder, 'meta', '_journal.json');
  if (!disk.existsSync(journal)) return undefined;
  const { name, text } = readScript(journal);
  try {
    return (JSON.parse(text) as { entries: { tag: string }[] }).entries.map(({ tag }) => `${tag}.sql`);
  } catch {
    throw new UsageError(`${name} is not a journal of Drizzle's. If a merge left a conflict in it, resolve that.`);
  }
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
  // SQLite would take all that follows the first comment for a part of it.
  if (bytes.includes('\r') && !bytes.includes('\n'))
    throw new UsageError(`${name} ends its lines with CR alone. Save it with LF or CRLF.`);
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return { name, text };
  } catch {
    // As for a NUL, which is what UTF-16 decodes to.
  }
  throw new UsageError(`${name} is not text in UTF-8. Save it as that. With pg_dump, add --encoding UTF8 and --file.`);
}
