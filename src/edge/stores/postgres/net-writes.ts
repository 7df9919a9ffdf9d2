import { equalJson } from '../../../util/json/equal-json';
import type { Json, JsonObject } from '../../../util/json/json';
import { getOrInsert } from '../../../util/memoize';
import type { OwnWrite } from '../../../core/state/store';
import { keyOfRow } from '../tables';
import { parseRow, type PostgresTable } from './catalog';
import type { Rows } from './proxy/wire';

/** Turns a log into writes to the state. Entries are netted, since triggers do not fire in the order that rows were written. */
export class NetWrites {
  private readonly net = new Map<string, { table: PostgresTable; json: string; count: number; isByCall: boolean }>();
  /** The tables that have no key, as they now stand. */
  private readonly lists = new Map<string, Json[]>();
  /** By table, the keys that have been written to. */
  private readonly writtenKeys = new Map<string, Set<string>>();
  /** The tables that have been made anew since the last `take`. */
  private readonly renewed = new Set<PostgresTable>();

  constructor(
    private readonly tables: readonly PostgresTable[],
    private readonly start: JsonObject,
  ) {}

  /**
   * An entry has its table's index, 1 for a row that came or -1 for one that went, and the row. An update is one of each.
   * With 0, the table has been made anew, and all its rows have gone.
   */
  add(entries: Rows, isBesideCall = false): void {
    for (const [source, count, json] of entries) {
      const [id, table] = [`${source} ${json}`, this.tables[Number(source)] as PostgresTable];
      if (Number(count) === 0) {
        this.renewed.add(table);
        for (const [key, sum] of this.net) if (sum.table === table) this.net.delete(key);
        continue;
      }
      const sum = this.net.get(id) ?? { table, json: `${json}`, count: 0, isByCall: false };
      this.net.set(id, { ...sum, count: sum.count + Number(count), isByCall: sum.isByCall || !isBesideCall });
    }
  }

  take(): OwnWrite[] {
    const [gone, written]: [OwnWrite[], OwnWrite[]] = [[], []];
    const lists = new Map<string, { rows: (Json | undefined)[]; added: Json[] }>();
    // A row that a call wrote is the call's, whoever else wrote it too.
    const byCall = new Set<string>();
    for (const { name, key } of this.renewed) {
      if (key.length === 0) lists.set(name, { rows: [], added: [] });
      else
        for (const each of [...Object.keys(this.start[name] as JsonObject), ...(this.writtenKeys.get(name) ?? [])])
          gone.push({ path: [name, each] });
    }
    const renewed = new Set([...this.renewed].map(({ name }) => name));
    this.renewed.clear();
    for (const { table, json, count, isByCall } of this.net.values()) {
      if (count === 0) continue;
      const { name } = table;
      const row = parseRow(table, json);
      const path = table.key.length > 0 ? [name, keyOfRow(table, row)] : [name];
      if (isByCall) byCall.add(JSON.stringify(path));
      if (table.key.length > 0) {
        if (count < 0) gone.push({ path });
        else written.push({ path, value: row });
        getOrInsert(this.writtenKeys, name, () => new Set<string>()).add(path[1] as string);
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
      byCall.has(JSON.stringify(write.path)) || renewed.has(write.path[0] as string)
        ? write
        : { ...write, isBesideCall: true },
    );
  }
}
