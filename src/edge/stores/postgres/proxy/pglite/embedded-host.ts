import { OwnSession, type Database, type Host, type Listener, type Settings } from '../host';
import { Backend } from './backend';
import { NAMING_SETTINGS, SessionStates } from './session-states';
import { SharedSession } from './shared-session';
import { startPglite } from './start-pglite';

const PARAMETERS = `select name, setting from pg_settings where name in ('server_version', 'server_encoding', 'client_encoding',
  'DateStyle', 'IntervalStyle', 'TimeZone', 'integer_datetimes', 'standard_conforming_strings')`;

/** Before 0.4, PGlite sets its search path in its session, and a RESET would leave only pg_catalog there. */
const FIRST_SETTINGS = `select name, setting from pg_settings where source = 'session'`;

/** Emscripten remembers a library outside the image, so one that was first loaded in a run would be broken in the next. */
const LOAD_LIBRARIES = `do $$ declare library text; begin
  for library in select distinct probin from pg_catalog.pg_proc where probin is not null loop
    begin execute format('load %L', library); exception when others then null; end;
  end loop; end $$`;

/** All of a store's databases in one PGlite, whose memory goes with the thread. */
export const embeddedHost = (cacheFolder: string): Host => ({
  async create(listener, extensions, likely) {
    const backend = Backend.of(await startPglite(extensions, likely, cacheFolder));
    backend.ask(LOAD_LIBRARIES);
    const [parameters, settings] = backend.ask(`${PARAMETERS}; ${FIRST_SETTINGS}`) as unknown as [Settings, Settings];
    return databaseOn(backend, { parameters, settings }, [], listener);
  },
});

function databaseOn(
  backend: Backend,
  start: { parameters: Settings; settings: Settings },
  schemaTexts: readonly string[],
  listener: Listener,
): Database {
  const shared = new SharedSession(backend, new SessionStates(schemaTexts), listener);
  const connect: Database['connect'] = async (client) => ({
    ...shared.connect({ ...client, settings: [...start.settings, ...client.settings] }),
    parameters: start.parameters,
  });
  const own = new OwnSession(connect);
  return {
    ask: (sql, copied) => own.ask(sql, copied),
    connect,
    async freeze() {
      await own.close();
      backend.ask('discard all');
      backend.ask(LOAD_LIBRARIES);
      schemaTexts = backend.ask(NAMING_SETTINGS).flat(2) as string[];
    },
    copy: async (next) => databaseOn(backend.fork(), start, schemaTexts, next),
    async drop() {
      shared.close();
      backend.drop();
    },
  };
}
