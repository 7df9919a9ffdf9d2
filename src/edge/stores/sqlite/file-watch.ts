import { equalJson } from '../../../util/json/equal-json';
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { StoreWrite } from '../../../core/state/store';
import type { Image } from './memory-watch';
import type { SqliteFile } from './sqlite-file';
import { readSchema, readTable } from './sqlite-tables';

/** Finds what has been written to a file by any connection. The file is read again each time, so there is no log to miss anything. */
export class FileWatch {
  constructor(
    readonly file: SqliteFile,
    /** What the file held when it was last read. */
    private last: Image,
  ) {}

  /** `undefined` if the schema has changed. */
  takeWrites(): StoreWrite[] | undefined {
    const { schema, data: before } = this.last;
    const bytes = this.file.read();
    if (this.last.bytes.equals(bytes)) return [];
    const db = new this.file.driver(bytes);
    try {
      if (readSchema(db) !== schema.source) return undefined;
      const data = Object.fromEntries(schema.tables.map((table) => [table.name, readTable(db, table)]));
      this.last = { schema, data, bytes };
      return Object.entries(data).flatMap(([name, rows]) => writesBetween(name, before[name], rows));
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
