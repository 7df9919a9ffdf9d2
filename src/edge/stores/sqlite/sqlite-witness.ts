import type { Database } from '../drivers';

const SCHEMA = `select json_group_array(sql) from (select sql from main.sqlite_master where name not glob 'sqlite_*' order by name)`;

/** Without SQLite's own tables, which ANALYZE makes. */
export const readSchema = (db: Database) => db.prepare(SCHEMA).pluck().get() as string;

/** What SQLite itself has counted, which owes nothing to our triggers. */
export class SqliteWitness {
  private readonly read: () => [rows: number, schemaVersion: number];
  private last: [rows: number, schemaVersion: number];

  constructor(db: Database) {
    const statement = db.prepare('select total_changes(), schema_version from pragma_schema_version').raw();
    this.read = () => statement.safeIntegers(false).get() as [number, number];
    this.last = this.read();
  }

  /** Since it was last asked. */
  take(): { rowsWritten: number; wasRebuilt: boolean } {
    const [[rows, version], [rowsBefore, versionBefore]] = [this.read(), this.last];
    this.last = [rows, version];
    return { rowsWritten: rows - rowsBefore, wasRebuilt: version !== versionBefore };
  }
}
