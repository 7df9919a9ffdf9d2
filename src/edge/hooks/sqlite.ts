// SQLite writes its files natively, so its drivers are hooked below their JavaScript, which each test file loads anew.
import { isBuiltin } from 'node:module';
import { intercept } from '../../util/intercept';
import { absolute, statsOf } from '../paths';
import { check, currentGuard } from './checkpoint';
import { pathOf } from './files';
import { readSql } from './read-sql';

const RUNS_STATEMENT = ['run', 'get', 'all', 'each', 'iterate'];
const REMOTE = /^(libsql|https?|wss?):\/\//;
/** Stands for a file whose name SQL computes. Nothing declares it. */
const UNKNOWN_FILE = '/(a file that the statement computes)';

/** By connection: its database and those attached to it, each a path, or for libSQL the URL of a server. */
const databases = new WeakMap<object, string[]>();
const statements = new WeakMap<object, { connection: object; sql: string }>();

/** `undefined` for a database in memory. */
function placeOf(name: unknown): string | undefined {
  if (typeof name !== 'string') return pathOf(name);
  if (REMOTE.test(name)) return name.replace(/^(libsql|wss)/, 'https').replace(/^ws/, 'http');
  const [, uri, query = ''] = /^file:(?:\/\/(?:localhost)?)?([^?]*)(.*)/.exec(name) ?? [];
  const path = uri?.replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString());
  return ['', ':memory:'].includes(path ?? name) || /mode=memory|vfs=memdb/.test(query)
    ? undefined
    : absolute(path ?? name);
}

function checkUse(place: string | undefined, writes = true): void {
  if (place === undefined) return;
  if (REMOTE.test(place)) check({ kind: 'network', url: place, method: writes ? 'POST' : 'GET' });
  else if (writes) check({ kind: 'file', path: place, action: 'write to', isSqlite: true });
}

/** Opening a database only reads it, unless that creates it. */
function checkOpening(names: readonly unknown[]): string[] {
  const places = names.flatMap((name) => placeOf(name) ?? []);
  for (const place of places) checkUse(place, !REMOTE.test(place) && !statsOf(place));
  return places;
}

function databasesOf(connection: object): string[] {
  // A connection from before the hooks, as of a global set-up, can only be asked.
  const { name, location } = connection as { name?: unknown; location?(): unknown };
  if (!databases.has(connection)) databases.set(connection, [placeOf(location?.call(connection) ?? name) ?? []].flat());
  return databases.get(connection) ?? [];
}

function checkSql(connection: object, sql: unknown, bound: unknown[] = []): void {
  if (typeof sql !== 'string') return;
  const isUnguarded = () => !currentGuard() || (databasesOf(connection).length === 0 && !/vacuum/i.test(sql));
  if (isUnguarded() && !/attach/i.test(sql)) return;
  const { writes, attaches, creates } = readSql(sql);
  const [parameter = UNKNOWN_FILE] = bound.flat().filter((value) => typeof value === 'string');
  const places = [...databasesOf(connection), ...checkOpening(attaches.map((name) => name ?? parameter))];
  for (const place of places) checkUse(place, writes);
  for (const name of creates) checkUse(placeOf(name ?? parameter));
  databases.set(connection, [...new Set(places)]);
}

/** Whether SQLite itself keeps a new connection from writing. Such a connection may still have temporary tables. */
type IsReadOnly = (connection: object, args: unknown[]) => boolean;

/** By default a connection may write, since a driver ignores an option that it does not know. */
function hookOpening(owner: object, name: string, nameCount = 1, isReadOnly?: IsReadOnly): void {
  intercept(owner, name, (call, args) => {
    const places = checkOpening(args.slice(0, nameCount));
    const connection = call() as object;
    databases.set(connection, isReadOnly?.(connection, args) ? [] : places);
    return connection;
  });
}

function hookPreparing(owner: object, name: string): void {
  intercept(owner, name, (call, [sql], connection) => {
    // Some pragmas take effect as they are prepared.
    if (typeof sql === 'string' && /^\s*pragma/i.test(sql)) checkSql(connection, sql);
    const note = (statement: unknown) => {
      statements.set(statement as object, { connection, sql: sql as string });
      return statement;
    };
    const made = call();
    return typeof (made as Partial<Promise<unknown>>).then === 'function'
      ? (made as Promise<unknown>).then(note)
      : note(made);
  });
}

/** `before` throws for what must not happen. */
function hookUse(owner: object, names: readonly string[], before: (receiver: object, args: unknown[]) => void): void {
  for (const name of names) {
    intercept(owner, name, (call, args, receiver) => {
      before(receiver, args);
      return call();
    });
  }
}

const checkScript = (connection: object, [sql]: unknown[]) => checkSql(connection, sql);
const checkWrite = (connection: object) => databasesOf(connection).forEach((place) => checkUse(place));

function checkStatement(statement: object, args: unknown[]): void {
  const known = statements.get(statement);
  // A statement of better-sqlite3's that was prepared before the hooks can still tell.
  const { database, source } = known ? {} : (statement as { database?: object; source?: string });
  if (known) checkSql(known.connection, known.sql, args);
  else if (database) checkSql(database, source, args);
}

const prototypeOf = (driver: object, name: string) => (Reflect.get(driver, name) as { prototype: object }).prototype;

function hookClasses(driver: object, database: string, statement: string, isReadOnly?: IsReadOnly): void {
  hookOpening(driver, database, 1, isReadOnly);
  hookPreparing(prototypeOf(driver, database), 'prepare');
  hookUse(prototypeOf(driver, database), ['exec'], checkScript);
  hookUse(prototypeOf(driver, statement), RUNS_STATEMENT, checkStatement);
}

/** An addon is known by what it exports, since its file has many names. */
function hookAddon(addon: unknown): void {
  if (typeof addon !== 'object' || addon === null) return;
  if ('Database' in addon && 'Statement' in addon && 'StatementIterator' in addon) {
    // better-sqlite3
    hookClasses(addon, 'Database', 'Statement', (connection) => Reflect.get(connection, 'readonly') === true);
    hookUse(prototypeOf(addon, 'Database'), ['backup'], (_, args) => checkUse(placeOf(args[2])));
  } else if ('Database' in addon && 'Statement' in addon && 'OPEN_SHAREDCACHE' in addon) {
    // sqlite3
    hookClasses(addon, 'Database', 'Statement');
    intercept(addon, 'Statement', (call, [connection, sql]) => {
      const statement = call() as object;
      statements.set(statement, { connection: connection as object, sql: sql as string });
      return statement;
    });
    hookUse(addon, ['Backup'], (_, [connection, file, , , isToFile]) =>
      isToFile ? checkUse(placeOf(file)) : checkWrite(connection as object),
    );
  } else if ('databaseOpen' in addon && 'databaseExecSync' in addon) {
    // libSQL
    hookOpening(addon, 'databaseOpen');
    hookOpening(addon, 'databaseOpenWithSync', 2);
    for (const name of ['databasePrepareSync', 'databasePrepareAsync']) hookPreparing(addon, name);
    hookUse(addon, ['databaseExecSync', 'databaseExecAsync'], checkScript);
    hookUse(
      addon,
      ['databaseSyncSync', 'databaseSyncAsync', 'databaseSyncUntilSync', 'databaseSyncUntilAsync'],
      checkWrite,
    );
    hookUse(addon, ['statementRun', 'statementGet', 'statementRowsSync', 'statementRowsAsync'], checkStatement);
  }
}

function hookBuiltIn(): void {
  // Node warns that the module is experimental, and a project that does not use it is not to hear that.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const driver = process.getBuiltinModule('node:sqlite') as object;
  process.emitWarning = emitWarning;
  // Node ignores `readOnly` before 22.12. The method `location` came later, in 22.16.
  const isReadOnly: IsReadOnly = (connection, [, options]) =>
    'location' in connection && (options as { readOnly?: unknown } | undefined)?.readOnly === true;
  hookClasses(driver, 'DatabaseSync', 'StatementSync', isReadOnly);
  hookUse(driver, ['backup'], (_, [, file]) => checkUse(placeOf(file)));
  const connections = prototypeOf(driver, 'DatabaseSync');
  hookUse(connections, ['applyChangeset'], checkWrite);
  intercept(connections, 'createTagStore', (call, _, connection) => {
    const store = call() as object;
    hookUse(store, RUNS_STATEMENT, (__, [parts, ...bound]) =>
      checkSql(connection, (parts as string[]).join('?'), bound),
    );
    return store;
  });
}

export function hookSqlite(): void {
  for (const [file, loaded] of Object.entries(require.cache)) if (file.endsWith('.node')) hookAddon(loaded?.exports);
  intercept(process, 'dlopen', (call, [loaded]) => {
    const result = call();
    hookAddon((loaded as NodeJS.Module).exports);
    return result;
  });
  if (isBuiltin('node:sqlite')) hookBuiltIn();
}
