// The virtual tables that come with SQLite and store data: full-text tables, and R*Trees.
import { TOKEN, unquoted } from '../../hooks/read-sql';
import type { Database } from '../drivers';
import { quoted } from '../tables';
import { bytesOf, withCopy, type PageDiff } from './pages';

const SHADOWS = {
  fts5: ['data', 'idx', 'docsize', 'config'],
  fts4: ['segments', 'segdir', 'docsize', 'stat'],
  rtree: ['node', 'rowid', 'parent'],
};

export interface VirtualTable {
  name: string;
  module: keyof typeof SHADOWS;
  /** Whether it keeps its rows, is an index of another table's, or keeps only their words. */
  content: 'own' | 'external' | 'none';
  /** The tables in which SQLite stores it. */
  shadows: string[];
  /** The one of those that has a row for each of its own, with the same rowid. */
  rowsIn: string | undefined;
  columns: { name: string; type: string }[];
}

/** Gives nothing for a module whose rows cannot be read. The tables in which it stores them are then read instead. */
export function readVirtualTable(db: Database, name: string, sql: string): VirtualTable | undefined {
  const tokens = (sql.toLowerCase().match(TOKEN) ?? []).filter((token) => !/^(--|\/\*)/.test(token));
  const using = unquoted(tokens[tokens.indexOf('using') + 1] ?? '');
  const module = /^fts[34]$/.test(using) ? 'fts4' : /^(rtree|geopoly)/.test(using) ? 'rtree' : using;
  if (module !== 'fts5' && module !== 'fts4' && module !== 'rtree') return undefined;
  const source = tokens.find((_, at) => using !== 'fts3' && tokens[at - 2] === 'content' && tokens[at - 1] === '=');
  const content = source === undefined ? 'own' : /^[,)]?$/.test(unquoted(source)) ? 'none' : 'external';
  if (content === 'none' && module === 'fts4') return undefined;
  const suffixes = [...SHADOWS[module], ...(content === 'own' && module !== 'rtree' ? ['content'] : [])];
  const columns = db.prepare('select name, type from pragma_table_info(?)').all(name) as VirtualTable['columns'];
  const rowsIn = content === 'own' ? `${name}_${module === 'rtree' ? 'rowid' : 'content'}` : undefined;
  return { name, module, content, columns, rowsIn, shadows: suffixes.map((suffix) => `${name}_${suffix}`) };
}

/** For each row in an FTS5 index: its rowid, and the words of each column. */
export function readWords(db: Database, { name, columns }: VirtualTable): unknown[][] {
  const names = columns.map((column) => column.name);
  // An index with detail=none does not know a word's column.
  const words = names.map(
    (_, at) => `group_concat(term, ' ') filter (where col = ?${at === 0 ? ' or col is null' : ''})`,
  );
  return withCopy(db, bytesOf(db), (copy) =>
    copy.db
      .exec(`create virtual table temp.words using fts5vocab(main, ${quoted(name)}, instance)`)
      .prepare(`select doc, ${words.join()} from (select * from temp.words order by doc, "offset", term) group by doc`)
      .raw()
      .safeIntegers()
      .all(...names),
  ) as unknown[][];
}

/** Whether the table's index has been changed by anything but the changes to its rows. */
export function isOutOfStep(diff: PageDiff, table: VirtualTable): boolean {
  const { before, after } = diff;
  if (!diff.touches(table.shadows)) return false;
  if (withCopy(after.db, after.bytes, ({ db }) => passesCheck(db, table))) return false;
  if (passesCheck(before.db, table)) return true;
  if (table.content !== 'external') return false;

  // The index did not cover all of its table at the start. Its entry for a row may then change only with that row.
  const [old, now] = [entriesOf(before.db, table), entriesOf(after.db, table)];
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter((rowid) => old.get(rowid) !== now.get(rowid));
  const [oldRow, newRow] = [before, after].map(({ db }) =>
    db
      .prepare(`select * from main.${quoted(table.name)} where rowid = ?`)
      .raw()
      .safeIntegers(),
  );
  return changed.some((rowid) => `${oldRow?.get(rowid)}` === `${newRow?.get(rowid)}`);
}

function entriesOf(db: Database, table: VirtualTable): Map<unknown, string> {
  // FTS4 does not list a row's words, but it counts them.
  const sizes = () => db.prepare(`select docid, hex(size) from main.${quoted(`${table.name}_docsize`)}`);
  const rows = table.module === 'fts5' ? readWords(db, table) : (sizes().raw().safeIntegers().all() as unknown[][]);
  return new Map(rows.map(([rowid, ...entry]) => [rowid, JSON.stringify(entry)]));
}

/** SQLite's own comparison of an index with its rows. */
function passesCheck(db: Database, { name, module, content }: VirtualTable): boolean {
  const table = quoted(name);
  try {
    if (module === 'rtree') return db.prepare('select rtreecheck(?)').pluck().get(name) === 'ok';
    const [rank, withRows] = module === 'fts5' && content === 'external' ? [', rank', ', 1'] : ['', ''];
    db.exec(`insert into ${table} (${table}${rank}) values ('integrity-check'${withRows})`);
    return true;
  } catch {
    return false;
  }
}
