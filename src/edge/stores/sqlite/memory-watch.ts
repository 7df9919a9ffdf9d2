import { groupBy } from '../../../util/json/group-by';
import type { OwnWrite } from '../../../core/state/store';
import type { Database } from '../drivers';
import { keyOf, keyOfRow, quoted, repeatedKey, valueAt } from '../tables';
import { writesSince } from './changed-rows';
import type { Image, Schema, SqliteTable } from './sqlite-schema';
import { cellReader, fromSqlite, readTable, rowOf, whereClause } from './sqlite-tables';

const REPLACE = /\breplace\b(?!\s*\()/i;
const STOPS_TRIGGERS = /\braise\s*\(\s*(ignore|fail)\b/i;
const ROWID = /\b(_?rowid_?|oid)\b/i;
/** A statement with one of these would see temporary triggers. */
const LISTS_TEMP = /\bsqlite_temp_|\btemp\W+sqlite_/i;

/** After one of these SQLite may read the schema again, and it then skips the triggers on a virtual table's storage. */
const RELOADS_SCHEMA = /(^|;|\n|\*\/)\s*(create|alter|drop|vacuum|analyze|reindex|pragma|attach|detach)\b/i;

/** By name, the SQL that makes each. */
type Triggers = ReadonlyMap<string, string>;

const triggersBySchema = new WeakMap<Schema, [plain: Triggers, virtual: Triggers]>();

/** They are temporary, so that a tool which lists the schema sees only the app's. */
function triggersOf({ tables }: Schema, ofVirtual: boolean): Triggers {
  const triggers = tables.flatMap(({ watched, uniqueBy, virtual }, index) => {
    if (!watched || !!virtual !== ofVirtual) return [];
    const { key } = watched;
    const table = `main.${quoted(watched.name)}`;
    const note = (isCounted: 0 | 1, ...rows: string[]) =>
      `select agent_scenarios_wrote(${[index, isCounted, ...rows.flatMap((row) => key.map((column) => `${row}.${quoted(column)}`))].join()})`;
    const bodies: Record<string, string> = {
      'after insert': note(1, 'new'),
      'after update': note(1, 'old', 'new'),
      'after delete': note(1, 'old'),
    };
    // REPLACE deletes the rows in its way, and fires no trigger for them.
    const inTheWay = uniqueBy.map((parts) => {
      const same = parts.map(([column, by]) => `r.${quoted(column)} = new.${quoted(column)} collate ${quoted(by)}`);
      return `${note(0, 'r')} from ${table} r where ${same.join(' and ')}`;
    });
    if (key.length > 0 && inTheWay.length > 0) bodies['before insert'] = bodies['before update'] = inTheWay.join(';');
    return Object.entries(bodies).map(([event, body]) => {
      const trigger = `agent_scenarios_${event.replace('after ', '').replace(' ', '_')}_${index}`;
      return [
        trigger,
        `create temp trigger if not exists ${trigger} ${event} on ${table} begin ${body}; end;`,
      ] as const;
    });
  });
  return new Map(triggers);
}

interface Noted {
  table: SqliteTable;
  key: unknown[];
  isBesideCall: boolean;
}

/**
 * Finds what has been written to a database in memory. Triggers note the keys, and those rows are then read again.
 * Where they may have missed a write, the database's pages are compared.
 */
export class MemoryWatch {
  private readonly triggers: Triggers;
  private virtualTriggers: Triggers;
  private readonly written: Noted[] = [];
  /** The paths of the writes that were taken since the pages were last compared. */
  private sinceLast: (readonly string[])[] = [];
  /** What SQLite itself has counted, which does not depend on the triggers. */
  private readonly count: () => [rows: number, schemaVersion: number];
  private counted: [rows: number, schemaVersion: number];
  private rowsNoted = 0;
  private mayReplace = false;
  /** A virtual table's index adds to the count of rows. That is then no sign of a missed write, unless one is possible. */
  private heedsCount: boolean;
  private mustCompare = false;

  constructor(
    readonly db: Database,
    /** What the database held when its pages were last compared. */
    public last: Image,
    isBesideCall: () => boolean,
  ) {
    const { schema } = last;
    [this.triggers, this.virtualTriggers] = triggersBySchema.get(schema) ?? [
      triggersOf(schema, false),
      triggersOf(schema, true),
    ];
    triggersBySchema.set(schema, [this.triggers, this.virtualTriggers]);
    this.heedsCount = schema.virtualTables.length === 0 || schema.tables.some(({ watched }) => !watched);
    for (const sql of schema.definitions.values()) this.noteWords(sql);
    const note = (index: unknown, isCounted: unknown, ...values: unknown[]) => {
      const table = schema.tables[Number(index)] as SqliteTable;
      // An update gives its old key, and then its new one.
      do this.written.push({ table, key: values.splice(0, table.key.length), isBesideCall: isBesideCall() });
      while (values.length > 0);
      this.rowsNoted += Number(isCounted);
      return null;
    };
    db.function('agent_scenarios_wrote', { varargs: true, safeIntegers: true }, note);
    db.exec(schema.pragmas);
    this.add(this.triggers);
    // Only in this mode does SQLite allow a trigger on a table that stores a virtual one.
    db.unsafeMode(true);
    this.add(this.virtualTriggers);
    db.unsafeMode(false);
    const counts = db.prepare('select total_changes(), schema_version from pragma_schema_version').raw();
    this.count = () => counts.safeIntegers(false).get() as [number, number];
    this.counted = this.count();
  }

  /** Is told of each statement before it runs. */
  noteSql(sql: string): void {
    this.noteWords(sql);
    this.mustCompare ||= REPLACE.test(sql) && ROWID.test(sql);
    const listsTemp = LISTS_TEMP.test(sql);
    if (listsTemp) this.drop(this.triggers);
    if (listsTemp || RELOADS_SCHEMA.test(sql)) this.stopWatchingVirtual();
  }

  takeWrites(): OwnWrite[] {
    const { db, rowsNoted } = this;
    // This connection would see what is not yet committed.
    if (db.inTransaction) return [];
    const [rowsBefore, versionBefore] = this.counted;
    const [rows, version] = (this.counted = this.count());
    const rowsWritten = rows - rowsBefore;
    const written = this.written.splice(0);
    this.rowsNoted = 0;
    // A pragma can drop the triggers, one of the app's can keep them from firing, and some tables can have none.
    this.mustCompare ||=
      version !== versionBefore ||
      (this.heedsCount && rowsWritten !== rowsNoted) ||
      (this.mayReplace && written.some(({ table }) => table.hasOtherUnique)) ||
      (rowsWritten > 0 && !this.hasTriggers());
    const isBesideCall = written.length > 0 && written.every((each) => each.isBesideCall);
    const compared = this.mustCompare ? this.comparePages().map((write) => ({ ...write, isBesideCall })) : [];
    if (this.mustCompare) return [];
    const noted = [...groupBy(written, ({ table }) => table)].flatMap(([table, keys]) => this.readAgain(table, keys));
    for (const { path } of noted) this.sinceLast.push(path);
    return [...compared, ...noted];
  }

  /** Gives no writes while a table has another definition. */
  comparePages(): OwnWrite[] {
    const { db } = this;
    if (!this.hasTriggers()) this.stopWatchingVirtual();
    const found = writesSince(this.last, { db, bytes: db.serialize() });
    this.mustCompare = !found;
    if (!found) return [];
    this.last = found.image;
    this.add(this.triggers);
    // A row that has been put back as it was is on no changed page.
    const again = this.sinceLast.splice(0).map((path) => ({ path, value: valueAt(found.image.data, path) }));
    return [...again, ...found.writes];
  }

  private noteWords(sql: string): void {
    this.mayReplace ||= REPLACE.test(sql);
    this.heedsCount ||= STOPS_TRIGGERS.test(sql);
  }

  private add(triggers: Triggers): void {
    this.db.exec([...triggers.values()].join(''));
  }

  private drop(triggers: Triggers): void {
    this.db.exec([...triggers.keys()].map((name) => `drop trigger if exists temp.${name};`).join(''));
  }

  private stopWatchingVirtual(): void {
    if (this.virtualTriggers.size === 0) return;
    this.drop(this.virtualTriggers);
    [this.virtualTriggers, this.heedsCount] = [new Map(), true];
  }

  private hasTriggers(): boolean {
    const names = new Set(this.db.prepare('select name from sqlite_temp_master').pluck().all());
    return [...this.triggers.keys(), ...this.virtualTriggers.keys()].every((name) => names.has(name));
  }

  private readAgain(table: SqliteTable, keys: readonly Noted[]): OwnWrite[] {
    if (table.key.length === 0)
      return [
        { path: [table.name], value: readTable(this.db, table), isBesideCall: keys.every((each) => each.isBesideCall) },
      ];
    const read = cellReader(this.db, table, table.virtual ? ' where rowid = ?' : whereClause(table.key));
    return [...groupBy(keys, ({ key }) => keyOf(key.map((value) => fromSqlite(value))))].map(([key, noted]) => {
      const rows = read(noted.at(-1)?.key).map((cells) => rowOf(table, cells));
      // Under a collation such as NOCASE, the row that is found may have another key.
      const [value, another] = rows.filter((row) => keyOfRow(table, row) === key);
      if (another) throw repeatedKey(table, key);
      return { path: [table.name, key], value, isBesideCall: noted.every((each) => each.isBesideCall) };
    });
  }
}
