import type { JsonObject } from '../../../util/json/json';
import { messageOf } from '../../../util/text/message-of';
import { applyWrites } from '../../../core/state/apply-writes';
import { editsBetween } from '../row-edits';
import { writeEdits } from '../write-edits';
import { isSupabase } from '../scripts/migration-files';
import { readScripts, scriptOfSetup } from '../scripts/read-scripts';
import { advanceSequences, forcing, readData, readTables, type PostgresTable } from './catalog';
import { installLog } from './change-log';
import { NetWrites } from './net-writes';
import { newPassword, type ProxyAccess } from './proxy-thread';
import type { Settings } from './proxy/host';
import { rowAccess } from './row-access';
import { runScript } from './run-script';
import { literal, NEEDS_SERVER, type Ask } from './sql';
import { SUPABASE, SUPABASE_ONLY } from './supabase';
import { takeBaseline, type Baseline } from './witness';

/** A database that is frozen, and that runs start from. */
export interface Template {
  id: string;
  tables: readonly PostgresTable[];
  data: JsonObject;
  baseline: Baseline;
  takeLog: string;
  settings: Settings;
  isEmbedded: boolean;
}

export interface Recipe {
  from: string | undefined;
  /** SQL, or what runs the user's function on the database with this id. */
  setup: string | ((database: string) => Promise<unknown>) | undefined;
  /** Starts an app on the database with this id, once that has been filled. */
  startApp?(database: string): Promise<void>;
  isEmbedded: boolean;
  /** The app's own connection takes part, and would not send its statements again for a second try. */
  isOpenToApp?: boolean;
}

/** The extensions that TypeORM creates by itself. It says nothing if that fails. */
const MADE_ON_CONNECTING = ['uuid-ossp', 'pgcrypto', 'citext', 'hstore', 'cube', 'ltree', 'btree_gist', 'vector'];

/** What ALTER DATABASE has set. A copy does not inherit that, and PGlite has no new session to give it to. */
const SETTINGS = `
  select split_part(setting, '=', 1), substring(setting from '=(.*)') from pg_db_role_setting, unnest(setconfig) setting
  where setdatabase = (select oid from pg_database where datname = current_database()) and setrole = 0`;

/** PGlite's one role is a superuser, whom no policy binds. It stays the owner, and may still take any role. */
const GIVE_UP_SUPERUSER = `
  do $$ declare name text; begin
    for name in select rolname from pg_roles where oid >= 16384 loop
      begin execute format('grant %I to current_user with inherit false', name);
      exception when invalid_grant_operation then null; end;
    end loop;
  end $$;
  grant pg_read_all_settings to current_user;
  update pg_authid set rolsuper = false, rolbypassrls = false where rolname = current_user`;

const IS_OWNER_BOUND = `select bool_or(row_security_active(oid)) or not bool_or(relrowsecurity) from pg_class where relforcerowsecurity`;

/** `extensions` has, by name, the error with which the setup asked for each. */
export async function setUp(
  proxy: ProxyAccess,
  recipe: Recipe,
  extensions = new Map<string, string>(),
): Promise<Template> {
  const id = newPassword();
  const ask = proxy.askOn(id);
  await proxy
    .call('create', id, [...extensions.keys()], recipe.isOpenToApp ? MADE_ON_CONNECTING : [])
    .catch((error: unknown) => {
      throw new Error([...[...extensions.values()].slice(-1), messageOf(error)].join(' '));
    });
  try {
    await fill(proxy, id, recipe);
    await recipe.startApp?.(id);
    const [isOpen] = (await ask('select pg_current_xact_id_if_assigned()')).flat(2);
    if (isOpen || (await proxy.call('hangUp', id))) throw new Error('It left a transaction open. End it with COMMIT.');
    // A dump clears the search path.
    await ask('discard temp; reset session authorization; reset role; reset all');
    const tables = await readTables(ask);
    const data = await unforced(ask, tables, () => readData(ask, tables));
    const takeLog = await installLog(ask, tables);
    if (recipe.isEmbedded && forcing(tables, true) !== '') await bindOwner(ask);
    const settings = (await ask(SETTINGS)).flat() as unknown as Settings;
    return await freeze(proxy, { id, tables, data, takeLog, settings, isEmbedded: recipe.isEmbedded });
  } catch (error) {
    await proxy.call('drop', id);
    // An extension must be named as PGlite starts, and only the setup knows which it needs.
    const messages = `${messageOf(error)} ${messageOf((error as Error | undefined)?.cause)}`;
    const [, name] = /extension "([\w-]+)" is not available/.exec(messages) ?? [];
    if (!recipe.isEmbedded || name === undefined || extensions.has(name)) throw error;
    return setUp(proxy, recipe, extensions.set(name, messageOf(error)));
  }
}

async function fill(proxy: ProxyAccess, id: string, { from, setup }: Recipe): Promise<void> {
  const runner = { ask: proxy.askOn(id), isStoreRole: (name: string) => proxy.call('isStoreRole', name) };
  if (from !== undefined) {
    const [first, leftOut] = isSupabase(from) ? [[SUPABASE], [SUPABASE_ONLY]] : [[], []];
    for (const script of [...first, ...readScripts(from, 'postgres')]) {
      await runScript(runner, script, leftOut);
      // Each file, and then `setup`, starts as on a new connection.
      await runner.ask(
        `reset role; reset all; select set_config(name, value, false) from (${SETTINGS}) own(name, value)`,
      );
    }
  }
  if (typeof setup === 'string') await runScript(runner, scriptOfSetup(setup));
  else await setup?.(id);
}

async function bindOwner(ask: Ask): Promise<void> {
  await ask(GIVE_UP_SUPERUSER);
  if (`${await ask(IS_OWNER_BOUND)}` === 't') return;
  throw new Error(`Before 0.4, PGlite ignores FORCE ROW LEVEL SECURITY. Install a newer one, or else: ${NEEDS_SERVER}`);
}

/** Sequences move past the keys that are then in use. */
async function unforced<T>(ask: Ask, tables: readonly PostgresTable[], work: () => Promise<T>): Promise<T> {
  await ask(forcing(tables, false));
  const result = await work();
  await advanceSequences(ask, tables);
  await ask(forcing(tables, true));
  return result;
}

async function freeze(proxy: ProxyAccess, template: Omit<Template, 'baseline'>): Promise<Template> {
  const baseline = await takeBaseline(proxy.askOn(template.id), template.tables, template.isEmbedded);
  await proxy.call('freeze', template.id, template.takeLog, template.settings);
  return { ...template, baseline };
}

/** The data that a scenario starts from is written as the app would write it, with defaults, triggers and constraints. */
export async function edited(proxy: ProxyAccess, template: Template, wanted: JsonObject): Promise<Template> {
  const { tables, takeLog, settings } = template;
  const edits = editsBetween(tables, template.data, wanted);
  const id = newPassword();
  const ask = proxy.askOn(id);
  await proxy.call('copy', id, template.id);
  try {
    await ask(`select ${settings.map((setting) => `set_config(${setting.map(literal).join()}, false)`).join()}`);
    await unforced(ask, tables, () => writeEdits(tables, template.data, edits, rowAccess(ask)));
    await ask('reset all');
    const net = new NetWrites(tables, template.data);
    net.add((await ask(takeLog)).flat());
    return await freeze(proxy, { ...template, id, data: applyWrites(template.data, net.take()).data });
  } catch (error) {
    await proxy.call('drop', id);
    throw error;
  }
}
