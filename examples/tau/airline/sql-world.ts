import { defineWorld, type AnyTools, type ToolBuilder } from 'agent-scenarios';
import { postgresStore, sqliteStore, type Store } from 'agent-scenarios/stores';
import type { Database, RequestedLeg } from './database';
import { readingTools } from './reading-tools';
import { createTables, load, save, TABLES, type Query, type Row } from './tables';
import { writingTools } from './writing-tools';

type Args = Partial<Record<'reservation_id' | 'user_id' | 'origin' | 'destination', string>> & {
  flights?: RequestedLeg[];
};

interface ToolOptions {
  run(args: Args, context: { state: Database }): unknown;
}

/** The same airline, with its tables in a database. `where` is "sqlite", "pglite" or a PostgreSQL server's URL. */
export function sqlAirline(where: string, data: Database) {
  const { db, query } = where === 'sqlite' ? onSqlite(data) : onPostgres(where, data);
  return defineWorld({
    stores: { db },
    tools(tool): AnyTools {
      const onRows = (options: ToolOptions) =>
        tool({ ...options, run: (args: Args) => runOnRows(query, options, args) });
      const builder = onRows as unknown as ToolBuilder<Database>;
      return { ...readingTools(builder), ...writingTools(builder) };
    },
  });
}

function onSqlite(data: Database): { db: Store; query: Query } {
  const db = sqliteStore({ setup: () => createTables(query, data) });
  const query: Query = async (sql, values = []) => {
    const statement = db.client.prepare(sql);
    return statement.reader ? (statement.all(values) as Row[]) : (statement.run(values), []);
  };
  return { db, query };
}

function onPostgres(where: string, data: Database): { db: Store; query: Query } {
  const db = postgresStore({ setup: () => createTables(query, data), url: where === 'pglite' ? undefined : where });
  const query: Query = async (sql, values) => {
    let marks = 0;
    const numbered = sql.replaceAll('?', () => `$${++marks}`);
    return (await db.client.query<Row>(numbered, values)).rows;
  };
  return { db, query };
}

/** Selects the rows that a call may need, applies the tool's rules to them, and writes back those that it changed. */
async function runOnRows(query: Query, { run }: ToolOptions, args: Args): Promise<unknown> {
  const each = (column: string, values: unknown[]) => values.map((value): [string, unknown] => [column, value]);
  const ids = [args.reservation_id, ...(args.user_id ? ['HATHAT', 'HATHAU'] : [])];
  const reservations = await load(query, 'reservations', each('reservation_id', ids));
  const users = await load(query, 'users', [
    ['user_id', args.user_id ?? reservations[args.reservation_id ?? '']?.user_id],
  ]);
  const flights = await load(query, 'flights', [
    ['origin', args.origin],
    ['destination', args.destination],
    ...each('flight_number', args.flights?.map((leg) => leg.flight_number) ?? []),
  ]);

  const state: Database = { flights, reservations, users };
  const before = structuredClone(state);
  const result = run(args, { state });
  for (const table of TABLES) {
    for (const [key, record] of Object.entries(state[table]))
      if (JSON.stringify(record) !== JSON.stringify(before[table][key])) await save(query, table, key, record);
  }
  return result;
}
