import { setImmediate } from 'node:timers/promises';
import { equalJson } from '../../json/equal-json';
import type { Json, JsonObject } from '../../json/json';
import type { StoreCopy, StoreWrite } from '../../world/store';
import type { Pool } from '../drivers';
import { keyOfRow } from '../tables';
import { parseRow, type LogEntry, type PostgresTable } from './catalog';
import type { Branch, Listener, Snapshot } from './database';

/** One run's database, whose log it turns into writes to the state. */
export class PostgresCopy implements StoreCopy, Listener {
  branch!: Branch;
  private entries: LogEntry[] = [];
  private readonly statements = new Set<Promise<unknown>>();
  /** The tables that have no key, as they now stand. */
  private readonly lists = new Map<string, Json[]>();

  private constructor(
    private readonly tables: readonly PostgresTable[],
    private readonly start: JsonObject,
    readonly fail: (message: string) => void,
  ) {}

  static async open(snapshot: Snapshot, ...parts: [readonly PostgresTable[], JsonObject, Listener['fail']]) {
    const copy = new PostgresCopy(...parts);
    copy.branch = await snapshot.open(copy);
    return copy;
  }

  get pool(): Pool {
    return this.branch.pool;
  }

  committed(entries: readonly LogEntry[]): void {
    for (const entry of entries) this.entries.push(entry);
  }

  track<T>(work: Promise<T>): Promise<T> {
    const forget = () => void this.statements.delete(settled);
    const settled: Promise<void> = work.then(forget, forget);
    this.statements.add(settled);
    return work;
  }

  async settle(): Promise<void> {
    while (this.statements.size > 0) {
      await Promise.all(this.statements);
      // What nobody awaited may go on with another statement.
      await setImmediate();
    }
    await this.branch.catchUp?.();
  }

  takeWrites(): StoreWrite[] {
    // Netted, since triggers do not fire in the order that rows were written, and keys may have been swapped.
    const net = new Map<string, { table: PostgresTable; json: string; count: number }>();
    for (const [source, count, , json] of this.entries.splice(0)) {
      const table = this.tables[Number(source)] as PostgresTable;
      const id = `${source} ${json}`;
      net.set(id, { table, json, count: (net.get(id)?.count ?? 0) + Number(count) });
    }

    const [gone, written]: [StoreWrite[], StoreWrite[]] = [[], []];
    const lists = new Map<string, { rows: (Json | undefined)[]; added: Json[] }>();
    for (const { table, json, count } of net.values()) {
      if (count === 0) continue;
      const { name } = table;
      const row = parseRow(table, json);
      if (table.key.length > 0) {
        const path = [name, keyOfRow(table, row)];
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
    for (const [name, { rows, added }] of lists) {
      // A new row takes the place of one that went, so that an update shows as one.
      const value = [...rows.flatMap((row) => [row ?? added.shift() ?? []].flat()), ...added];
      this.lists.set(name, value);
      written.push({ path: [name], value });
    }
    return [...gone, ...written];
  }

  close(): Promise<void> {
    return this.branch.close();
  }
}
