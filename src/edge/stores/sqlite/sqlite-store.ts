import type { JsonObject } from '../../../util/json/json';
import type { OwnRun, OwnSeed, Store } from '../../../core/state/store';
import { currentCopy, duringSetup, findCopy } from '../current-copy';
import { loadDriver, type Database } from '../drivers';
import type { Hosting } from '../hosting';
import { storeWith } from '../own-store';
import { editsBetween } from '../row-edits';
import { checkDatabaseOptions, readScripts, scriptOfSetup } from '../scripts/read-scripts';
import { variablesFor, whyOtherDatabase, type EnvOption } from '../shared-address';
import type { TablesOf, UntypedTables } from '../tables';
import { writeEdits } from '../write-edits';
import { runFiles, runScript } from './run-script';
import { SharedFile } from './shared-file';
import { routedDatabase } from './sqlite-client';
import { SqliteCopy } from './sqlite-copy';
import { SqliteFile, type Driver } from './sqlite-file';
import { schemaOf, type Image } from './sqlite-schema';
import { readData, rowAccess } from './sqlite-tables';

const CLIENT = 'The client of sqliteStore()';

interface SqliteOptions {
  /** A dump, or a folder of migrations, relative to the working directory. */
  from?: string;
  /** The schema and the seed data, or what is to follow `from`. */
  setup?: string | ((client: Database) => unknown);
  /** The variable from which the app reads its database's path. It is set at once, so make the store before the app loads. */
  env?: EnvOption;
}

interface Ways {
  /** This client always reaches the current run's copy. */
  readonly client: Database;
  /** Read during a run: the file of that run's copy. */
  readonly path: string;
}

type Reachable = Pick<SqliteCopy, 'connection' | 'filePath'>;

/**
 * A SQLite database, of which each run gets its own copy. `Rows` gives the type of each table's row.
 *
 * @example
 * const db = sqliteStore({ setup: 'create table orders (id integer primary key, status text)', env: 'DATABASE_PATH' });
 * const shop = defineWorld({ stores: { db }, observe: 'all' });
 */
export function sqliteStore<Rows extends object = never>(
  options: SqliteOptions,
): Store<[Rows] extends [never] ? UntypedTables : TablesOf<Rows>> & Ways;
export function sqliteStore(options: SqliteOptions): Store & Ways {
  checkDatabaseOptions('sqliteStore', options);
  const { from, setup, env } = options;
  const driver = loadDriver<Driver>('sqliteStore()', 'better-sqlite3');
  const client = routedDatabase(driver.prototype as object, {
    find: () => findCopy<Reachable>(CLIENT, store)?.connection,
    current: () => currentCopy<Reachable>(CLIENT, store).connection,
  });
  const shared = env === undefined ? undefined : new SharedFile(new SqliteFile(driver));
  const variables = (env !== undefined && shared?.setVariables(env)) || [];
  const hosting: Hosting<{ folder: string; bytes: Buffer }> = {
    madeFrom: ['SQLite', from, setup, String(env)],
    async setUp(keeper, startApp) {
      const first = (from ?? setup) === undefined ? undefined : (await (base ??= setUp())).bytes;
      const file = new SqliteFile(driver, first, await keeper.stores.makeFolder());
      const { folder, path } = file;
      const start = () => startApp({ variables: variablesFor('sqliteStore', env ?? '', path), folder });
      const { bytes } = await imageAfter(file.connect(), start, new SharedFile(file)).finally(() => file.close());
      return { folder, bytes };
    },
    resume(keeper, { folder, bytes }) {
      const kept = new SharedFile(new SqliteFile(driver, undefined, folder));
      keeper.onFileEnd(async () => kept.file.close());
      const first = imageAfter(new driver(bytes), () => {});
      return async (wanted) => seedFrom(await first, wanted, kept);
    },
  };
  const store: Store & Ways = storeWith<Ways>(
    async (wanted) => seedFrom(await (base ??= setUp()), wanted, shared),
    {
      hosting: shared && hosting,
      database: { kind: 'SQLite', whyOther: whyOtherDatabase('sqliteStore()', variables) },
    },
    { client: () => client, path: () => currentCopy<Reachable>('The path of sqliteStore()', store).filePath },
  );
  let base: Promise<Image> | undefined;

  /** The image is made with no wait, unless `fill` does. */
  async function imageAfter(db: Database, fill: () => unknown, at?: SharedFile): Promise<Image> {
    const reachable: Reachable = {
      connection: { db, settingsApplied: 0 },
      get filePath() {
        if (at) return at.file.path;
        throw new Error('It can read the path of sqliteStore() only if the store has "env".');
      },
    };
    try {
      return await duringSetup(store, reachable, async () => {
        const filling = fill();
        if (typeof (filling as Partial<Promise<unknown>> | undefined)?.then === 'function') await filling;
        if (db.inTransaction) throw new Error('It left a transaction open. End it with COMMIT.');
        const schema = schemaOf(client);
        const image = { schema, data: readData(client, schema.tables), bytes: at?.file.read() ?? db.serialize() };
        at?.start(image);
        return image;
      });
    } finally {
      if (at) at.file.disconnect(db);
      else db.close();
    }
  }

  function setUp(): Promise<Image> {
    const db = shared?.file.connect().exec('pragma synchronous = off') ?? new driver(':memory:');
    function fill(): unknown {
      if (from !== undefined) runFiles(client, readScripts(from, 'sqlite'));
      return typeof setup === 'string' ? runScript(client, scriptOfSetup(setup)) : setup?.(client);
    }
    return imageAfter(db, fill, shared);
  }

  async function seedFrom(first: Image, wanted: object | undefined, file: SharedFile | undefined): Promise<OwnSeed> {
    const edits = editsBetween(first.schema.tables, first.data, (wanted ?? {}) as JsonObject);
    const edit = () => writeEdits(first.schema.tables, first.data, edits, rowAccess(client));
    const image = edits.length > 0 ? await imageAfter(new driver(first.bytes).exec(first.schema.pragmas), edit) : first;
    return {
      data: image.data,
      tables: image.schema.tables,
      open: (run) => new SqliteCopy(driver, image, run as OwnRun, file),
    };
  }

  // An app may prepare its statements as it loads. A failure is shown by each scenario.
  if (shared) (base = setUp()).catch(() => {});
  return store;
}
