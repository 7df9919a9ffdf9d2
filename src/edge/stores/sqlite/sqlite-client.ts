import type { Database } from '../drivers';

/** The database that a client reaches at the moment. */
export interface Connection {
  db: Database;
  /** How many of the client's settings it has been given. */
  settingsApplied: number;
  /** The functions and tables that its own run has registered. */
  ownNames?: Set<unknown>;
  noteSql?(sql: string): void;
}

interface Routes {
  find(): Connection | undefined;
  /** Throws where `find` gives nothing. */
  current(): Connection;
}

/** What an app sets once on its connection, and what every copy therefore needs. */
const SETTINGS = ['function', 'aggregate', 'table', 'loadExtension', 'defaultSafeIntegers', 'unsafeMode'];

const invoke = (target: object, method: string, args: unknown[]): unknown =>
  Reflect.apply(Reflect.get(target, method) as () => unknown, target, args);

/** A `Database` that reaches the current run's copy, as do the statements and transactions that are made from it. */
export function routedDatabase(prototype: object, routes: Routes): Database {
  const client = Object.create(prototype) as Database;
  const settings: { method: string; args: unknown[]; by?: Connection['ownNames'] }[] = [];

  function open(sql?: string): Database {
    const connection = routes.current();
    const { ownNames } = connection;
    for (const { method, args, by } of settings.slice(connection.settingsApplied))
      if (by === ownNames || !ownNames?.has(args[0])) invoke(connection.db, method, args);
    connection.settingsApplied = settings.length;
    if (sql !== undefined) connection.noteSql?.(sql);
    return connection.db;
  }

  function transaction(work: (...args: unknown[]) => unknown) {
    const begun = (kind: 'default' | 'deferred' | 'immediate' | 'exclusive') =>
      function (this: unknown, ...args: unknown[]) {
        return open().transaction(work)[kind].apply(this, args);
      };
    const kinds = (['default', 'deferred', 'immediate', 'exclusive'] as const).map((kind) => [kind, begun(kind)]);
    return Object.assign(begun('default'), Object.fromEntries(kinds) as object, { database: client });
  }

  const methods: Record<string, (...args: never[]) => unknown> = {
    prepare: (sql: string) => routedStatement(client, sql, open, routes.find() !== undefined),
    transaction,
    exec(sql: string) {
      open(sql).exec(sql);
      return client;
    },
    pragma(...args: unknown[]) {
      if (routes.find()) return invoke(open(), 'pragma', args);
      settings.push({ method: 'pragma', args });
      return [];
    },
    serialize: (...args: unknown[]) => invoke(open(), 'serialize', args),
    backup: (...args: unknown[]) => invoke(open(), 'backup', args),
    // Other runs still need it.
    close: () => client,
  };
  for (const method of SETTINGS) {
    // An app may register a function only in the first run that needs it, so others get it too, unless they have their own.
    methods[method] = (...args: unknown[]) => {
      const connection = routes.find();
      const by = connection && (connection.ownNames ??= new Set());
      if (typeof args[0] === 'string') by?.add(args[0]);
      settings.push({ method, args, by });
      return client;
    };
  }
  for (const [name, value] of Object.entries({
    ...methods,
    open: true,
    memory: true,
    readonly: false,
    name: ':memory:',
  }))
    Object.defineProperty(client, name, { value, writable: true, configurable: true });
  return Object.defineProperty(client, 'inTransaction', { get: () => routes.find()?.db.inTransaction ?? false });
}

/** An app may prepare a statement as it loads, or keep one from an earlier run. */
function routedStatement(
  database: Database,
  source: string,
  open: (sql?: string) => Database,
  isInRun: boolean,
): object {
  const modes = new Map<string, unknown[]>();
  let last: { db: Database; statement: object } | undefined;

  function prepared(): object {
    const db = open(source);
    if (last?.db === db) return last.statement;
    const statement = db.prepare(source);
    for (const mode of modes) invoke(statement, ...mode);
    return (last = { db, statement }).statement;
  }

  const routed: Record<string, unknown> = { database, source };
  for (const method of ['run', 'get', 'all', 'iterate', 'columns'])
    routed[method] = (...args: unknown[]) => invoke(prepared(), method, args);
  for (const method of ['pluck', 'expand', 'raw', 'safeIntegers', 'bind']) {
    routed[method] = (...args: unknown[]) => {
      if (last?.db.open) invoke(last.statement, method, args);
      // The last of pluck, expand and raw wins.
      modes.delete(method);
      modes.set(method, args);
      return routed;
    };
  }
  for (const name of ['reader', 'readonly', 'busy'])
    Object.defineProperty(routed, name, { get: () => Reflect.get(prepared(), name) as unknown });
  // So that bad SQL throws here, as it does with the driver.
  if (isInRun) prepared();
  return routed;
}
