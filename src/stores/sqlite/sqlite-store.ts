import { checkOptions } from '../../json/check-options';
import type { JsonObject } from '../../json/json';
import type { Seed, Store } from '../../world/store';
import { currentCopy, duringSetup, findCopy } from '../current-copy';
import { loadDriver, type Database } from '../drivers';
import { storeWith } from '../own-store';
import { applyEdits, editsBetween } from '../row-edits';
import { scriptOf, SETUP, type TablesOf, type UntypedTables } from '../tables';
import { routedDatabase, type Connection } from './sqlite-client';
import { schemaOf, SqliteCopy, type Schema } from './sqlite-copy';
import { applyEdit, readData, readTables } from './sqlite-tables';

const CLIENT = 'The client of sqliteStore()';

interface SqliteOptions {
  /** The schema and the seed data. */
  setup: string | ((client: Database) => unknown);
}

interface Image {
  bytes: Buffer;
  data: JsonObject;
  schema: Schema;
}

/** A SQLite database, of which each run gets its own copy. `Rows` gives the type of each table's row. */
export function sqliteStore<Rows extends object = never>(
  options: SqliteOptions,
): Store<[Rows] extends [never] ? UntypedTables : TablesOf<Rows>> & { readonly client: Database };
export function sqliteStore(options: SqliteOptions): Store & { client: Database } {
  checkOptions('sqliteStore', options, { setup: SETUP }, ['setup']);
  const { setup } = options;
  const Driver = loadDriver<typeof import('better-sqlite3')>('sqliteStore()', 'better-sqlite3');
  const client = routedDatabase(Driver.prototype as object, {
    find: () => findCopy<Connection>(CLIENT, store),
    current: () => currentCopy<Connection>(CLIENT, store),
  });
  let base: Promise<Image> | undefined;

  async function imageAfter(db: Database, fill: () => unknown): Promise<Image> {
    try {
      return await duringSetup(store, { db, settingsApplied: 0 }, async () => {
        await fill();
        if (db.inTransaction) throw new Error('It left a transaction open. End it with COMMIT.');
        const tables = readTables(client);
        return { data: readData(client, tables), schema: schemaOf(db, tables), bytes: db.serialize() };
      });
    } finally {
      db.close();
    }
  }

  async function seed(wanted?: object): Promise<Seed> {
    const run = () => (typeof setup === 'string' ? client.exec(scriptOf(setup)) : setup(client));
    const first = await (base ??= imageAfter(new Driver(':memory:'), run));
    const edits = editsBetween(first.schema.tables, first.data, (wanted ?? {}) as JsonObject);
    const edit = () => applyEdits(edits, (each) => applyEdit(client, each));
    const { bytes, data, schema } = edits.length > 0 ? await imageAfter(new Driver(first.bytes), edit) : first;
    return { data, open: (storeRun) => new SqliteCopy(new Driver(bytes), schema, storeRun) };
  }

  const store: Store & { client: Database } = storeWith(client, seed);
  return store;
}
