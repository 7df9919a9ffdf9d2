import { kinds } from '../../../util/json/check-options';
import { copyJson } from '../../../util/json/copy-json';
import type { JsonObject } from '../../../util/json/json';
import { outsideAllRuns } from '../../../util/scope/context';
import { messageOf } from '../../../util/text/message-of';
import { UsageError } from '../../../util/text/usage-error';
import { guardOutsideRuns } from '../../outside-guard';
import type { OwnRun, OwnSeed, Store } from '../../../core/state/store';
import { currentWatcher } from '../../../core/world/watcher';
import { currentCopy, duringSetup } from '../current-copy';
import { isInstalled, loadDriver, PGLITE, requireInstalled, type Pool } from '../drivers';
import type { Hosting } from '../hosting';
import { storeWith } from '../own-store';
import { checkDatabaseOptions } from '../scripts/read-scripts';
import { setVariables, variablesFor, whyOtherDatabase, writtenOutsideRun, type EnvOption } from '../shared-address';
import type { TablesOf, UntypedTables } from '../tables';
import { KeptProxy } from './kept-proxy';
import { routedPool, type Reachable } from './pools';
import { PostgresCopy } from './postgres-copy';
import { newPassword, ProxyThread, type ProxyAccess } from './proxy-thread';
import { edited, setUp, type Recipe, type Template } from './set-up';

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
  const recipeOn = (at: ProxyAccess): Recipe => ({
    from,
    setup: typeof setup === 'function' ? (id) => callSetup(at, id) : setup,
    isEmbedded: !url,
    isOpenToApp: hasEnv && typeof setup === 'function',
  });
  const template = () => (base ??= setUp(proxy(), recipeOn(proxy())));

  function proxy(): ProxyThread {
    if (thread) return thread;
    // The store serves every run, and must not keep the async context of the one that first needed it.
    const started = (thread = outsideAllRuns(() => new ProxyThread(url, onWanted)));
    currentWatcher()?.onFileEnd(() => started.close());
    return started;
  }

  /** The user's `setup` may run the app's own migrations, on the app's own connection. */
  async function callSetup(at: ProxyAccess, id: string): Promise<unknown> {
    const run = setup as (client: Pool | undefined) => unknown;
    if (hasEnv) await at.call('lead', id);
    const reachable: Reachable = { urlFor: () => at.urlOf(id) };
    if (at !== thread && env) setVariables('postgresStore', env, at.sharedUrl);
    const stopGuarding = guardOutsideRuns(whyOther);
    try {
      // An app with another driver need not install pg for a function that takes no client.
      return await duringSetup(store, reachable, () =>
        run(isInstalled('pg') || run.length > 0 ? getClient() : undefined),
      );
    } finally {
      stopGuarding();
      if (at !== thread && env) setVariables('postgresStore', env, proxy().sharedUrl);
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

  const seedOf = (at: ProxyAccess, own: Template): OwnSeed => ({
    data: own.data,
    tables: own.tables,
    open: (run) => PostgresCopy.open(at, own, run as OwnRun, hasEnv),
  });
  const seed = async (wanted?: object) =>
    seedOf(proxy(), wanted ? await edited(proxy(), await template(), wanted as JsonObject) : await template());

  const hosting: Hosting<{ address: KeptProxy['address']; template: Template }> = {
    madeFrom: ['PostgreSQL', from, setup, url, String(env)],
    async setUp(keeper, startApp) {
      const kept = new KeptProxy(keeper, await keeper.stores.openPostgres(url));
      async function start(id: string): Promise<void> {
        await kept.call('lead', id);
        const reachable: Reachable = { urlFor: () => kept.urlOf(id) };
        const way = { variables: variablesFor('postgresStore', env ?? '', kept.sharedUrl), port: kept.port };
        await duringSetup(store, reachable, () => startApp(way));
      }
      const made = await setUp(kept, { ...recipeOn(kept), isOpenToApp: true, startApp: start });
      await kept.call('copy', newPassword(), made.id, true);
      return { address: kept.address, template: made };
    },
    resume(keeper, saved) {
      const kept = new KeptProxy(keeper, saved.address);
      const first = {
        ...saved.template,
        data: copyJson(saved.template.data, { subject: 'Its data', frozen: true }) as JsonObject,
      };
      return async (wanted) => {
        const own = wanted ? await edited(kept, first, wanted as JsonObject) : first;
        if (wanted) keeper.onFileEnd(() => kept.call('drop', own.id));
        return seedOf(kept, own);
      };
    },
  };

  const variables = hasEnv ? setVariables('postgresStore', env, proxy().sharedUrl) : [];
  const whyOther = whyOtherDatabase(PLACE, variables);
  if (hasEnv) guardOutsideRuns(whyOther);
  const store: Store & Ways = storeWith<Ways>(
    seed,
    { hosting: hasEnv ? hosting : undefined, database: { kind: 'PostgreSQL', whyOther } },
    { client: getClient, url: () => currentCopy<Reachable>(`The url of ${PLACE}`, store).urlFor('anyone') },
  );
  return store;
}
