import { quoted } from '../tables';
import { literal, type LogEntry, type PostgresTable } from './catalog';
import { RESTORING } from './change-log';

/** The rows by which one run's data differs from that which all runs share. */
export class Overlay {
  /** By table and by a row's text, how many more of it there are. */
  private readonly counts = new Map<PostgresTable, Map<string, number>>();
  private sql: string | undefined;

  constructor(
    private readonly tables: readonly PostgresTable[],
    start?: Overlay,
  ) {
    for (const [table, rows] of start?.counts ?? []) this.counts.set(table, new Map(rows));
  }

  add(entries: readonly LogEntry[]): void {
    for (const [source, count, text] of entries) {
      const table = this.tables[Number(source)] as PostgresTable;
      const rows = this.counts.get(table) ?? new Map<string, number>();
      const sum = (rows.get(text) ?? 0) + Number(count);
      if (sum === 0) rows.delete(text);
      else this.counts.set(table, rows.set(text, sum));
      this.sql = undefined;
    }
  }

  /** Statements that put it in place, in a transaction. No trigger fires, since what triggers did is in it already. */
  get restoring(): string {
    if (this.sql !== undefined) return this.sql;
    const statements = [...this.counts].map(([table, rows]) => deleting(table, rows) + inserting(table, rows)).join('');
    const switching = (role: string, logging: string) =>
      `set local session_replication_role = ${role}; set local ${RESTORING} = ${logging};`;
    return (this.sql = statements && switching('replica', 'on') + statements + switching('origin', 'off'));
  }
}

const rowsOf = ({ sqlName }: PostgresTable, texts: readonly string[]) =>
  `unnest(array[${texts.map(literal).join()}]::${sqlName}[])`;

function deleting(table: PostgresTable, rows: ReadonlyMap<string, number>): string {
  const { sqlName, key } = table;
  const gone = [...rows].filter(([, count]) => count < 0);
  if (gone.length === 0) return '';
  if (key.length > 0) {
    const isSame = key.map((column) => `t.${quoted(column)} = gone.${quoted(column)}`).join(' and ');
    return `delete from only ${sqlName} t using ${rowsOf(
      table,
      gone.map(([text]) => text),
    )} gone where ${isSame};`;
  }
  // The log's texts were written in UTC. Equal rows are told apart by their places.
  const wanted = gone.map(([text, count]) => `((${literal(text)}::${sqlName})::text, ${-count})`).join();
  const numbered = `select ctid, (t.*)::text, row_number() over (partition by (t.*)::text) from only ${sqlName} t`;
  return `delete from only ${sqlName} where ctid in (
    select place from (${numbered}) kept(place, text, number) join (values ${wanted}) gone(text, count) using (text) where number <= count);`;
}

function inserting(table: PostgresTable, rows: ReadonlyMap<string, number>): string {
  const texts = [...rows].flatMap(([text, count]) => Array.from({ length: count }, () => text));
  const columns = table.columns.flatMap(({ name, isGenerated }) => (isGenerated ? [] : quoted(name))).join();
  if (texts.length === 0) return '';
  return `insert into ${table.sqlName} (${columns}) overriding system value select ${columns} from ${rowsOf(table, texts)};`;
}
