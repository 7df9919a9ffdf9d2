import { equalJson } from '../../../util/json/equal-json';
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { StoreWrite } from '../../../core/state/store';
import type { Driver, SqliteFile } from './sqlite-file';
import { readSchema, readTable, type SqliteTable } from './sqlite-tables';

/** Finds what has been written to a file by any connection. It has no log to miss anything: it reads the file again. */
export class FileWatch {
  constructor(
    private readonly driver: Driver,
    readonly file: SqliteFile,
    private readonly schema: { tables: readonly SqliteTable[]; source: string },
    private data: JsonObject,
    /** What the file held when it had `data`, if that is known. */
    private bytes?: Buffer,
  ) {}

  /** `undefined` if the schema has changed. */
  takeWrites(): StoreWrite[] | undefined {
    const bytes = this.file.read();
    if (this.bytes?.equals(bytes)) return [];
    const db = new this.driver(bytes);
    try {
      if (readSchema(db) !== this.schema.source) return undefined;
      const before = this.data;
      this.data = Object.fromEntries(this.schema.tables.map((table) => [table.name, readTable(db, table)]));
      this.bytes = bytes;
      return Object.entries(this.data).flatMap(([name, rows]) => writesBetween(name, before[name], rows));
    } finally {
      db.close();
    }
  }
}

function writesBetween(name: string, before: Json | undefined, after: Json): StoreWrite[] {
  if (isList(after)) return equalJson(before, after) ? [] : [{ path: [name], value: after }];
  const [old, rows] = [before, after] as [JsonObject, JsonObject];
  return [...new Set([...Object.keys(old), ...Object.keys(rows)])]
    .filter((key) => !equalJson(ownField(old, key), ownField(rows, key)))
    .map((key) => ({ path: [name, key], value: ownField(rows, key) }));
}
