import { messageOf } from '../../../util/text/message-of';
import type { Database } from '../drivers';
import { placeIn, splitStatements, type Script } from '../scripts/split-statements';

/** `.schema` lists tables that SQLite makes by itself: its own, and those behind a virtual table. */
const NAMES_TABLE = /^create\s+table\s+(?:if\s+not\s+exists\s+)?['"`[]?([^'"`\]\s(]+)/i;
const IS_SHADOW = `select 1 from pragma_table_list(?) where type = 'shadow'`;

/** Statement by statement, so that an error has its line. */
export function runScript(db: Database, script: Script): void {
  for (const { text, at, isCommand } of splitStatements(script.text, 'sqlite')) {
    try {
      if (isCommand) throw new Error('A line that starts with a dot is for the sqlite3 program, and must go');
      db.exec(text);
    } catch (error) {
      const [, table] = NAMES_TABLE.exec(text) ?? [];
      if (table !== undefined && (table.startsWith('sqlite_') || db.prepare(IS_SHADOW).get(table))) continue;
      throw new Error(`${messageOf(error)}${placeIn(script, at)}.`, { cause: error });
    }
  }
}

/** A dump writes its virtual tables straight into the schema, and turns foreign keys off. */
export function runFiles(db: Database, scripts: readonly Script[]): void {
  db.unsafeMode(true);
  for (const script of scripts) runScript(db, script);
  if (!db.inTransaction) db.exec('pragma writable_schema = reset; pragma foreign_keys = on');
  db.unsafeMode(false);
}
