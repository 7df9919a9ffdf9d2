import { checkOptions, kinds } from '../../json/check-options';
import type { JsonObject } from '../../json/json';
import { print } from '../../json/print';
import { messageOf } from '../../text/message-of';
import { UsageError } from '../../text/usage-error';
import { applyWrites } from '../../world/apply-writes';
import type { Seed, Store } from '../../world/store';
import { currentWatcher } from '../../world/watcher';
import { currentCopy, duringSetup } from '../current-copy';
import { loadDriver, requireInstalled, type Pool } from '../drivers';
import { storeWith } from '../own-store';
import { applyEdits, editsBetween } from '../row-edits';
import { scriptOf, SETUP, type TablesOf, type UntypedTables } from '../tables';
import { applyEdit } from './apply-edit';
import { advanceSequences, ask, readData, readTables, type PostgresTable } from './catalog';
import { installLog } from './change-log';
import type { Driver, Snapshot } from './database';
import { EmbeddedHost } from './embedded-host';
import { PGLITE } from './pglite';
import { routedPool, type PoolHolder } from './pools';
import { PostgresCopy } from './postgres-copy';
import { ServerHost } from './server-host';

interface PostgresOptions {
  /** The schema and the seed data. */
  setup: string | ((client: Pool) => unknown);
  /** A server on which to make the runs' databases. Default: PGlite, in this process. */
  url?: string;
}

interface Image {
  snapshot: Snapshot;
  tables: readonly PostgresTable[];
  data: JsonObject;
}

/** A PostgreSQL database, of which each run gets its own copy. `Rows` gives the type of each table's row. */
export function postgresStore<Rows extends object = never>(
  options: PostgresOptions,
): Store<[Rows] extends [never] ? UntypedTables : TablesOf<Rows>> & { readonly client: Pool };
export function postgresStore(options: PostgresOptions): Store & { client: Pool } {
  checkOptions('postgresStore', options, { setup: SETUP, url: kinds.anything }, ['setup']);
  const { setup, url } = options;
  // It is not quoted, since it may hold a password.
  if (url !== undefined && !(typeof url === 'string' && /^postgres(ql)?:\/\//.test(url)))
    throw new UsageError('postgresStore: "url" must start with postgres://. For PGlite, leave it undefined.');
  const driver = loadDriver<Driver>('postgresStore()', 'pg');
  if (url === undefined) requireInstalled('postgresStore() with no "url"', PGLITE);
  const client = routedPool(driver, () => currentCopy<PoolHolder>('The client of postgresStore()', store));
  let base: Promise<Image> | undefined;

  async function setUp(): Promise<Image> {
    const host = url === undefined ? new EmbeddedHost(driver) : new ServerHost(driver, url);
    currentWatcher()?.onFileEnd(() => host.close());
    let [tables, data]: [PostgresTable[], JsonObject] = [[], {}];
    const snapshot = await host.create(async (pool) => {
      await duringSetup(store, { pool }, () =>
        typeof setup === 'string' ? runScript(pool, scriptOf(setup)) : setup(client),
      );
      await requireCommitted(pool);
      // A dump clears the search path.
      await ask(pool, 'discard temp; reset all; reset role');
      tables = await readTables(pool);
      data = await readData(pool, tables);
      await advanceSequences(pool, tables);
      await installLog(pool, tables);
      return tables;
    });
    return { snapshot, tables, data };
  }

  async function seed(wanted?: object): Promise<Seed> {
    const first = await (base ??= setUp());
    const { snapshot, tables, data } = wanted ? await edited(first, wanted as JsonObject) : first;
    return { data, open: (run) => PostgresCopy.open(snapshot, tables, data, (message) => run.fail(message)) };
  }

  const store: Store & { client: Pool } = storeWith(client, seed);
  return store;
}

async function runScript(pool: Pool, script: string): Promise<void> {
  await pool.query(script).catch((error: unknown) => {
    const { position, detail } = error as { position?: string; detail?: string };
    const line = [...script].slice(0, Number(position) - 1).filter((character) => character === '\n').length;
    const text = script.split('\n')[line]?.trim() ?? '';
    const place = position === undefined ? '' : `, in line ${line + 1} of "setup": ${print(text)}`;
    const remedy = text.startsWith('\\') ? 'A line that starts with a backslash is for psql. Remove it.' : detail;
    throw new Error(`${messageOf(error)}${place}. ${remedy ?? ''}`.trim());
  });
}

async function requireCommitted(pool: Pool): Promise<void> {
  const [rows] = await ask(pool, 'select pg_current_xact_id_if_assigned()');
  if (rows?.[0]?.[0]) throw new Error('It left a transaction open. End it with COMMIT.');
}

/** The data that a scenario starts from is written as the app would write it, with defaults, triggers and constraints. */
async function edited({ snapshot, tables, data }: Image, wanted: JsonObject): Promise<Image> {
  const edits = editsBetween(tables, data, wanted);
  const copy = await PostgresCopy.open(snapshot, tables, data, () => {});
  try {
    await applyEdits(edits, (edit) => applyEdit(copy.pool, edit));
    await advanceSequences(copy.pool, tables);
  } catch (error) {
    await copy.close();
    throw error;
  }
  return { tables, data: applyWrites(data, copy.takeWrites()).data, snapshot: await copy.branch.freeze() };
}
