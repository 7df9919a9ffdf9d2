import { kinds } from '../../../util/json/check-options';
import type { JsonObject } from '../../../util/json/json';
import { outsideAllRuns } from '../../../util/scope/context';
import { messageOf } from '../../../util/text/message-of';
import { UsageError } from '../../../util/text/usage-error';
import { guardOutsideRuns } from '../../outside-guard';
import type { OwnRun, OwnSeed, Store } from '../../../core/state/store';
import { currentWatcher } from '../../../core/world/watcher';
import { currentCopy, duringSetup } from '../current-copy';
import { isInstalled, loadDriver, PGLITE, requireInstalled, type Pool } from '../drivers';
import { storeWith } from '../own-store';
import { checkDatabaseOptions } from '../scripts/read-scripts';
import { setVariables, whyOtherDatabase, writtenOutsideRun, type EnvOption } from '../shared-address';
import type { TablesOf, UntypedTables } from '../tables';
import { routedPool, type Reachable } from './pools';
import { PostgresCopy } from './postgres-copy';
import { newPassword, ProxyThread } from './proxy-thread';
import { edited, setUp, type Template } from './set-up';

const PLACE = 'postgresStore()';

interface PostgresOptions {
  /** A dump, or a folder of migrations, relative to the working directory. */
  from?: string;
  /** The schema and the seed data, or what is to follow `from`. */
  setup?: string | ((client: Pool) => unknown);
  /** The variable from which the app reads its database's URL. It is set at once, so make the store before the app loads. */
  env?: EnvOption;
  /** A server on which to make the runs' databases. Default: PGlite, in this process. */
  url?: string;
}

interface Ways {
  /** This pool always reaches the current run's copy. */
  readonly client: Pool;
  /** Read during a run: the address of that run's copy. */
  readonly url: string;
}

/**
 * A PostgreSQL database, of which each run gets its own copy. `Rows` gives the type of each table's row.
 *
 * @example
 * // Make the store before the app loads, since it sets DATABASE_URL.
 * const db = postgresStore({ from: 'prisma/migrations', env: 'DATABASE_URL' });
 * const shop = defineWorld({ stores: { db }, observe: 'all' });
 */
export function postgresStore<Rows extends object = never>(
  options: PostgresOptions,
): Store<[Rows] extends [never] ? UntypedTables : TablesOf<Rows>> & Ways;
export function postgresStore(options: PostgresOptions): Store & Ways {
  checkDatabaseOptions('postgresStore', options, { url: kinds.anything });
  const { from, setup, env, url } = options;
  // The URL is not quoted, since it may hold a password.
  if (url !== undefined && !(typeof url === 'string' && /^postgres(ql)?:\/\//.test(url)))
    throw new UsageError('postgresStore: "url" must start with postgres://. For PGlite, leave it undefined.');
  requireInstalled(url === undefined ? `${PLACE} with no "url"` : PLACE, url === undefined ? PGLITE : 'pg');
  const hasEnv = env !== undefined;
  let client: Pool | undefined;
  let thread: ProxyThread | undefined;
  let base: Promise<Template> | undefined;
  let spare: Promise<void> | undefined;

  const getClient = () =>
    (client ??= routedPool(loadDriver(`The client of ${PLACE}`, 'pg'), () =>
      currentCopy(`The client of ${PLACE}`, store),
    ));
  const template = () =>
    (base ??= setUp(proxy(), {
      from,
      setup: typeof setup === 'function' ? callSetup : setup,
      isEmbedded: !url,
      isOpenToApp: hasEnv && typeof setup === 'function',
    }));

  function proxy(): ProxyThread {
    if (thread) return thread;
    // The store serves every run, and must not keep the async context of the one that first needed it.
    const started = (thread = outsideAllRuns(() => new ProxyThread(url, onWanted)));
    currentWatcher()?.onFileEnd(() => started.close());
    return started;
  }

  /** The user's `setup` may run the app's own migrations, on the app's own connection. */
  async function callSetup(id: string): Promise<unknown> {
    const run = setup as (client: Pool | undefined) => unknown;
    if (hasEnv) await proxy().call('lead', id);
    const reachable: Reachable = { urlFor: () => proxy().urlOf(id) };
    const stopGuarding = guardOutsideRuns(whyOther);
    try {
      // An app with another driver need not install pg for a function that takes no client.
      return await duringSetup(store, reachable, () =>
        run(isInstalled('pg') || run.length > 0 ? getClient() : undefined),
      );
    } finally {
      stopGuarding();
    }
  }

  /** Something has connected outside any run, as an app does when it loads. It gets a copy that no run sees. */
  function onWanted(): void {
    const tell = (failure?: string) =>
      proxy()
        .call('answerWanted', failure)
        .catch(() => {});
    void tell();
    (spare ??= openSpare()).catch((error: unknown) =>
      tell(`The database of ${PLACE} could not be set up: ${messageOf(error)}`),
    );
  }

  async function openSpare(): Promise<void> {
    const [{ id, tables }, own] = [await template(), newPassword()];
    proxy().listeners.set(own, (event) => {
      const names = event.kind === 'committed' && event.entries.map(([source]) => tables[Number(source)]?.name ?? '');
      if (names) currentWatcher()?.failFile(writtenOutsideRun(PLACE, [...new Set(names)]));
    });
    await proxy().call('copy', own, id, true);
  }

  async function seed(wanted?: object): Promise<OwnSeed> {
    const own = wanted ? await edited(proxy(), await template(), wanted as JsonObject) : await template();
    return {
      data: own.data,
      tables: own.tables,
      open: (run) => PostgresCopy.open(proxy(), own, run as OwnRun, hasEnv),
    };
  }

  const variables = hasEnv ? setVariables('postgresStore', env, proxy().urlOf(proxy().sharedPassword)) : [];
  const whyOther = whyOtherDatabase(PLACE, variables);
  if (hasEnv) guardOutsideRuns(whyOther);
  const store: Store & Ways = storeWith<Ways>(
    seed,
    { hasEnv, database: { kind: 'PostgreSQL', whyOther } },
    { client: getClient, url: () => currentCopy<Reachable>(`The url of ${PLACE}`, store).urlFor('anyone') },
  );
  return store;
}
