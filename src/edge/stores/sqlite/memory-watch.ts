import { groupBy } from '../../../util/json/group-by';
import type { JsonObject } from '../../../util/json/json';
import type { OwnWrite, StoreWrite } from '../../../core/state/store';
import type { Database } from '../drivers';
import { keyOf, keyOfRow, quoted, repeatedKey } from '../tables';
import { fromSqlite, readSchema, readTable, rowReader, valueOf, type SqliteTable } from './sqlite-tables';

const REPLACE = /\breplace\b(?!\s*\()/i;

/** Settings of a connection, which its file does not keep. Not `foreign_keys`, which dumps and migrations turn off. */
const PRAGMAS = {
  recursive_triggers: 'pragma recursive_triggers',
  reverse_unordered_selects: 'pragma reverse_unordered_selects',
  trusted_schema: 'pragma trusted_schema',
  case_sensitive_like: `select 'a' not like 'A'`,
};

/** What the copies of one store share. */
export interface Schema {
  tables: readonly SqliteTable[];
  source: string;
  /** By name, the SQL that makes each. */
  triggers: ReadonlyMap<string, string>;
  pragmas: string;
}

/** What runs start from. */
export interface Image {
  bytes: Buffer;
  data: JsonObject;
  schema: Schema;
}

/** The triggers are temporary, so that a tool which lists the schema sees only the app's. */
export function schemaOf(db: Database, tables: readonly SqliteTable[]): Schema {
  const triggers = tables.flatMap(({ name, key }, index) =>
    Object.entries({ insert: ['new'], update: ['old', 'new'], delete: ['old'] }).map(([event, sides]) => {
      const values = sides.flatMap((side) => key.map((column) => `${side}.${quoted(column)}`));
      const trigger = `agent_scenarios_${event}_${index}`;
      const body = `agent_scenarios_wrote(${[index, ...values].join()})`;
      const sql = `create temp trigger if not exists ${trigger} after ${event} on main.${quoted(name)} begin select ${body}; end;`;
      return [trigger, sql] as const;
    }),
  );
  const pragmas = Object.entries(PRAGMAS).map(([name, read]) => `pragma ${name} = ${Number(valueOf(db, read))};`);
  return { tables, source: readSchema(db), triggers: new Map(triggers), pragmas: pragmas.join('') };
}

interface Noted {
  table: SqliteTable;
  key: unknown[];
  isBesideCall: boolean;
}

/** Finds what has been written to a database in memory. Triggers note the keys, and those rows are then read again. */
export class MemoryWatch {
  private readonly written: Noted[] = [];
  /** What SQLite itself has counted, which does not depend on the triggers. */
  private readonly count: () => [rows: number, schemaVersion: number];
  private counted: [rows: number, schemaVersion: number];
  private rowsNoted = 0;
  private mayReplace: boolean;

  constructor(
    private readonly db: Database,
    private readonly schema: Schema,
    isBesideCall: () => boolean,
  ) {
    this.mayReplace = REPLACE.test(schema.source);
    const note = (index: unknown, ...values: unknown[]) => {
      const table = schema.tables[Number(index)] as SqliteTable;
      // An update gives its old key, and then its new one.
      do this.written.push({ table, key: values.splice(0, table.key.length), isBesideCall: isBesideCall() });
      while (values.length > 0);
      this.rowsNoted++;
      return null;
    };
    db.function('agent_scenarios_wrote', { varargs: true, safeIntegers: true }, note);
    db.exec(schema.pragmas);
    this.addTriggers();
    const counts = db.prepare('select total_changes(), schema_version from pragma_schema_version').raw();
    this.count = () => counts.safeIntegers(false).get() as [number, number];
    this.counted = this.count();
  }

  noteSql(sql: string): void {
    this.mayReplace ||= REPLACE.test(sql);
  }

  /** `undefined` if the schema has changed. */
  takeWrites(): StoreWrite[] | undefined {
    const { db, schema, rowsNoted } = this;
    // This connection would see what is not yet committed.
    if (db.inTransaction) return [];
    const [rowsBefore, versionBefore] = this.counted;
    const [rows, version] = (this.counted = this.count());
    const [rowsWritten, wasRebuilt] = [rows - rowsBefore, version !== versionBefore];
    const written = [...groupBy(this.written.splice(0), ({ table }) => table)];
    this.rowsNoted = 0;
    if (wasRebuilt && readSchema(db) !== schema.source) return undefined;
    if (!wasRebuilt && rowsWritten === rowsNoted && (rowsWritten === 0 || this.hasTriggers()))
      return written.flatMap(([table, keys]) => this.readAgain(table, keys));
    // A pragma can drop the triggers, and one of the app's can keep them from firing.
    this.addTriggers();
    return schema.tables.map((table) => ({ path: [table.name], value: readTable(db, table) }));
  }

  private addTriggers(): void {
    this.db.exec([...this.schema.triggers.values()].join(''));
  }

  private hasTriggers(): boolean {
    const names = new Set(this.db.prepare('select name from sqlite_temp_master').pluck().all());
    return [...this.schema.triggers.keys()].every((name) => names.has(name));
  }

  private readAgain(table: SqliteTable, keys: readonly Noted[]): OwnWrite[] {
    // REPLACE deletes the rows in its way, and fires no trigger for them.
    if (table.key.length === 0 || (this.mayReplace && table.hasUniqueIndex))
      return [
        { path: [table.name], value: readTable(this.db, table), isBesideCall: keys.every((each) => each.isBesideCall) },
      ];
    const read = rowReader(this.db, table, table.key);
    return [...groupBy(keys, ({ key }) => keyOf(key.map((value) => fromSqlite(value))))].map(([key, noted]) => {
      // Under a collation such as NOCASE, the row that is found may have another key.
      const [value, another] = read(noted.at(-1)?.key).filter((row) => keyOfRow(table, row) === key);
      if (another) throw repeatedKey(table, key);
      return { path: [table.name, key], value, isBesideCall: noted.every((each) => each.isBesideCall) };
    });
  }
}
