import { equalJson } from '../../../util/json/equal-json';
import type { Json, JsonObject } from '../../../util/json/json';
import type { OwnWrite } from '../../../core/state/store';
import { keyOfRow } from '../tables';
import { parseRow, type PostgresTable } from './catalog';
import type { Rows } from './proxy/wire';

/** Turns a log into writes to the state. Entries are netted, since triggers do not fire in the order that rows were written. */
export class NetWrites {
  private readonly net = new Map<string, { table: PostgresTable; json: string; count: number; isByCall: boolean }>();
  /** The tables that have no key, as they now stand. */
  private readonly lists = new Map<string, Json[]>();

  constructor(
    private readonly tables: readonly PostgresTable[],
    private readonly start: JsonObject,
  ) {}

  /** An entry has its table's index, 1 for a row that came or -1 for one that went, and the row. An update is one of each. */
  add(entries: Rows, isBesideCall = false): void {
    for (const [source, count, json] of entries) {
      const [id, table] = [`${source} ${json}`, this.tables[Number(source)] as PostgresTable];
      const sum = this.net.get(id) ?? { table, json: `${json}`, count: 0, isByCall: false };
      this.net.set(id, { ...sum, count: sum.count + Number(count), isByCall: sum.isByCall || !isBesideCall });
    }
  }

  take(): OwnWrite[] {
    const [gone, written]: [OwnWrite[], OwnWrite[]] = [[], []];
    const lists = new Map<string, { rows: (Json | undefined)[]; added: Json[] }>();
    // A row that a call wrote is the call's, whoever else wrote it too.
    const byCall = new Set<string>();
    for (const { table, json, count, isByCall } of this.net.values()) {
      if (count === 0) continue;
      const { name } = table;
      const row = parseRow(table, json);
      const path = table.key.length > 0 ? [name, keyOfRow(table, row)] : [name];
      if (isByCall) byCall.add(JSON.stringify(path));
      if (table.key.length > 0) {
        if (count < 0) gone.push({ path });
        else written.push({ path, value: row });
        continue;
      }
      const list = lists.get(name) ?? { rows: [...(this.lists.get(name) ?? (this.start[name] as Json[]))], added: [] };
      lists.set(name, list);
      for (let left = count; left > 0; left--) list.added.push(row);
      for (let left = -count; left > 0; left--)
        list.rows[list.rows.findIndex((old) => equalJson(old, row))] = undefined;
    }
    this.net.clear();
    for (const [name, { rows, added }] of lists) {
      // A new row takes the place of one that went, so that an update shows as one.
      const value = [...rows.flatMap((row) => [row ?? added.shift() ?? []].flat()), ...added];
      this.lists.set(name, value);
      written.push({ path: [name], value });
    }
    return [...gone, ...written].map((write) =>
      byCall.has(JSON.stringify(write.path)) ? write : { ...write, isBesideCall: true },
    );
  }
}
