import type { Database } from './database';

export type Row = Record<string, unknown>;
export type TableName = keyof Database;

/** Runs a statement whose values are marked by `?`. */
export type Query = (sql: string, values?: unknown[]) => Promise<Row[]>;

const of = (type: string, names: string) => Object.fromEntries(names.split(' ').map((name) => [name, type]));

// In the order of the benchmark's fields. Not jsonb, which would sort the keys that the recorded model read.
const COLUMNS: Record<TableName, Record<string, string>> = {
  flights: {
    ...of('text', 'flight_number origin destination scheduled_departure_time_est scheduled_arrival_time_est'),
    dates: 'json',
  },
  users: {
    user_id: 'text',
    ...of('json', 'name address'),
    ...of('text', 'email dob'),
    ...of('json', 'payment_methods saved_passengers'),
    membership: 'text',
    reservations: 'json',
  },
  reservations: {
    reservation_id: 'text',
    user_id: 'text references users',
    ...of('text', 'origin destination flight_type cabin'),
    ...of('json', 'flights passengers payment_history'),
    created_at: 'text',
    ...of('integer', 'total_baggages nonfree_baggages'),
    ...of('text', 'insurance status'),
  },
};

export const TABLES = Object.keys(COLUMNS) as TableName[];
const KEYS = { flights: 'flight_number', users: 'user_id', reservations: 'reservation_id' };

export async function createTables(query: Query, data: Database): Promise<void> {
  for (const table of TABLES) {
    const columns = Object.entries(COLUMNS[table]).map((column) => column.join(' '));
    await query(`create table ${table} (${columns.join()}, primary key (${KEYS[table]}))`);
    for (const [key, record] of Object.entries(data[table])) await save(query, table, key, record);
  }
}

export async function save(query: Query, table: TableName, key: string, record: object): Promise<void> {
  const row: Row = { ...record, [KEYS[table]]: key };
  const names = Object.keys(COLUMNS[table]);
  await query(
    `insert into ${table} values (${names.map(() => '?').join()})
     on conflict (${KEYS[table]}) do update set ${names.map((name) => `${name} = excluded.${name}`).join()}`,
    names.map((name) => (COLUMNS[table][name] === 'json' ? JSON.stringify(row[name]) : (row[name] ?? null))),
  );
}

/** The records that have one of the given values in one of the given columns, as the benchmark's files have them. */
export async function load(query: Query, table: TableName, wanted: [column: string, value: unknown][]) {
  const given = wanted.filter(([, value]) => value !== undefined);
  if (given.length === 0) return {};
  const condition = given.map(([column]) => `${column} = ?`).join(' or ');
  const values = given.map(([, value]) => value);
  const records = (await query(`select * from ${table} where ${condition} order by ${KEYS[table]}`, values)).map(
    (row) => {
      const fields = Object.entries(row)
        .filter(([name, value]) => value !== null && !(table === 'users' && name === 'user_id'))
        .map(([name, value]) => [
          name,
          COLUMNS[table][name] === 'json' && typeof value === 'string' ? JSON.parse(value) : value,
        ]);
      return [row[KEYS[table]], Object.fromEntries(fields)];
    },
  );
  return Object.fromEntries(records);
}
