import type { StoreCopy, StoreRun, StoreWrite } from '../../world/store';
import type { Database } from '../drivers';
import { keyOf, keyOfRow, LEFT_OPEN, quoted, repeatedKey, SCHEMA_CHANGED } from '../tables';
import type { Connection } from './sqlite-client';
import { fromSqlite, readTable, rowReader, type SqliteTable } from './sqlite-tables';

const REPLACE = /\breplace\b(?!\s*\()/i;

/** What the copies of one store share. */
export interface Schema {
  tables: readonly SqliteTable[];
  triggers: string;
  mayReplace: boolean;
}

/** The triggers are temporary, so that a tool which lists the schema sees only the app's. */
export function schemaOf(db: Database, tables: readonly SqliteTable[]): Schema {
  const triggers = tables.flatMap(({ name, key }, index) =>
    Object.entries({ insert: ['new'], update: ['old', 'new'], delete: ['old'] }).map(([event, sides]) => {
      const notes = sides.map((side) => [index, ...key.map((column) => `${side}.${quoted(column)}`)].join());
      const body = notes.map((note) => `agent_scenarios_wrote(${note})`).join();
      return `create temp trigger agent_scenarios_${event}_${index} after ${event} on main.${quoted(name)} begin select ${body}; end;`;
    }),
  );
  const source = db.prepare('select sql from sqlite_master').pluck().all().join();
  return { tables, triggers: triggers.join(''), mayReplace: REPLACE.test(source) };
}

/** One run's database. Triggers note the keys that were written to, and those rows are then read again. */
export class SqliteCopy implements StoreCopy, Connection {
  settingsApplied = 0;
  private readonly written = new Map<SqliteTable, unknown[][]>();
  private readonly readers = new Map<SqliteTable, ReturnType<typeof rowReader>>();
  private readonly readVersion: () => string;
  private readonly version: string;
  private mayReplace: boolean;

  constructor(
    readonly db: Database,
    { tables, triggers, mayReplace }: Schema,
    private readonly run: StoreRun,
  ) {
    this.mayReplace = mayReplace;
    db.function('agent_scenarios_wrote', { varargs: true, safeIntegers: true }, (index: unknown, ...key: unknown[]) => {
      const table = tables[Number(index)] as SqliteTable;
      (this.written.get(table) ?? this.written.set(table, []).get(table))?.push(key);
      return null;
    });
    db.exec(triggers);
    const version = db.prepare('pragma schema_version').pluck();
    this.readVersion = () => String(version.get());
    this.version = this.readVersion();
  }

  noteSql(sql: string): void {
    this.mayReplace ||= REPLACE.test(sql);
  }

  takeWrites(): StoreWrite[] {
    // This connection would see what is not yet committed.
    if (this.db.inTransaction) return [];
    if (this.readVersion() !== this.version) return (this.run.fail(SCHEMA_CHANGED), []);
    const written = [...this.written];
    this.written.clear();
    return written.flatMap(([table, keys]) => this.readAgain(table, keys));
  }

  close(): void {
    if (this.db.inTransaction) this.run.fail(LEFT_OPEN);
    this.db.close();
  }

  private readAgain(table: SqliteTable, keys: readonly unknown[][]): StoreWrite[] {
    // REPLACE deletes the rows in its way, and fires no trigger for them.
    if (table.key.length === 0 || (this.mayReplace && table.hasUniqueIndex))
      return [{ path: [table.name], value: readTable(this.db, table) }];
    const read = this.readers.get(table) ?? rowReader(this.db, table, table.key);
    this.readers.set(table, read);
    const distinct = new Map(keys.map((values) => [keyOf(values.map((value) => fromSqlite(value))), values]));
    return [...distinct].map(([key, values]) => {
      // Under a collation such as NOCASE, the row that is found may have another key.
      const [value, another] = read(values).filter((row) => keyOfRow(table, row) === key);
      if (another) throw repeatedKey(table, key);
      return { path: [table.name, key], value };
    });
  }
}
