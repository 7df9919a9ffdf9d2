import { randomBytes } from 'node:crypto';
import type { Client, ClientConfig, QueryConfig, QueryResult } from 'pg';
import { messageOf } from '../../text/message-of';
import type { Pool } from '../drivers';
import { LEFT_OPEN, SCHEMA_CHANGED } from '../tables';
import { ask, type LogEntry } from './catalog';
import { LOG, LOG_COLUMNS, mayChangeSchema, SCHEMA_DIGEST } from './change-log';
import type { Branch, Driver, Host, Listener, Snapshot } from './database';
import { answerQuery, isSubmittable } from './pools';

const CONNECT_MS = 5000;

/** Ours by name and owner, and made by a process whose connection is gone. */
const ABANDONED = `
  select datname from pg_database made
  where datname ~ '^agent_scenarios_[0-9a-f]{24}_[0-9]+$' and pg_get_userbyid(datdba) = current_user
    and not exists (select from pg_stat_activity where application_name = regexp_replace(made.datname, '_[0-9]+$', ''))`;

/** A database for each run, copied from a template. The one in the URL is only connected to. */
export class ServerHost implements Host {
  private readonly prefix = `agent_scenarios_${randomBytes(12).toString('hex')}`;
  private readonly config: ClientConfig;
  private readonly databases = new Set<string>();
  private made = 0;
  private admin: Client | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly driver: Driver,
    url: string,
  ) {
    const { user, password, host, port, ssl, database } = new driver.Client(url);
    this.config = { user, password, host, port, ssl, database, connectionTimeoutMillis: CONNECT_MS };
  }

  async create(fill: Parameters<Host['create']>[0]): Promise<Snapshot> {
    const { host, port, database } = this.config;
    this.admin = await this.connect(database).catch((error: unknown) => {
      const cause = messageOf(error) || String((error as { code?: string }).code);
      throw new Error(`The server at ${host}:${port} gave no connection (${cause}). Start it, or correct "url".`);
    });
    await this.command(`set application_name = '${this.prefix}'`);
    // Another worker may be dropping the same one.
    for (const name of (await this.command(ABANDONED)).flat(2)) await this.drop(name).catch(() => {});

    const name = await this.createDatabase('template0');
    const { pool, close } = this.poolOf(name);
    const digest = await fill(pool)
      .then(() => ask(pool, SCHEMA_DIGEST))
      .finally(close);
    return this.snapshotOf(name, `${digest}`);
  }

  async close(): Promise<void> {
    for (const name of this.databases) await this.drop(name).catch(() => {});
    await this.admin?.end();
  }

  private snapshotOf(template: string, digest: string): Snapshot {
    return { open: async (listener) => this.branchOf(await this.createDatabase(template), digest, listener) };
  }

  private async branchOf(name: string, digest: string, listener: Listener): Promise<Branch> {
    // A connection of its own, which sees only what has been committed.
    const reader = await this.connect(name);
    let [checksSchema, hasStreamed, isClosed] = [false, false, false];
    let reading = Promise.resolve();
    async function read(): Promise<void> {
      const taking = `with taken as (delete from ${LOG} returning *) select ${LOG_COLUMNS} from taken order by id`;
      const [entries = [], found] = await ask<LogEntry>(reader, checksSchema ? `${taking}; ${SCHEMA_DIGEST}` : taking);
      if (found && `${found}` !== digest) listener.fail(SCHEMA_CHANGED);
      else listener.committed(entries);
    }
    const failed = (error: unknown) =>
      void (isClosed || listener.fail(`The run's writes could not be read: ${messageOf(error)}`));
    const catchUp = () => (reading = reading.then(read).catch(failed));

    const inTransaction = new Set<Client>();
    const { pool, close } = this.poolOf(name, (client) => {
      client.on('end', () => inTransaction.delete(client));
      client.connection.on('readyForQuery', ({ status }: { status: string }) =>
        status === 'I' ? inTransaction.delete(client) : inTransaction.add(client),
      );
      const own = client.query.bind(client) as (...args: unknown[]) => Promise<QueryResult>;
      const send = async (config: QueryConfig) => {
        // Of several statements that end in an error, the first may have been committed.
        const result = await own(config).catch(async (error: unknown) => {
          checksSchema = true;
          await catchUp();
          throw error;
        });
        checksSchema ||= mayChangeSchema(config.text, result);
        await catchUp();
        return result;
      };
      const query = (...args: unknown[]) =>
        isSubmittable(args[0])
          ? ((hasStreamed = true), own(...args))
          : answerQuery(args, (config) => listener.track(send(config)));
      Object.assign(client, { query });
    });
    const disconnect = () => ((isClosed = true), Promise.all([close(), reader.end()]));
    return {
      pool,
      catchUp: async () => (hasStreamed ? catchUp() : undefined),
      freeze: () => disconnect().then(() => this.snapshotOf(name, digest)),
      close: () => {
        if (inTransaction.size > 0) listener.fail(LEFT_OPEN);
        return disconnect().then(() => this.drop(name));
      },
    };
  }

  /** The pool's own `end` would wait for ever for a client that the app has not released. */
  private poolOf(database: string, adapt?: (client: Client) => void): { pool: Pool; close: () => Promise<unknown> } {
    const clients: Client[] = [];
    const newClient = () => this.newClient(database);
    function PooledClient() {
      const client = newClient();
      clients.push(client);
      adapt?.(client);
      return client;
    }
    const pool = new this.driver.Pool({ Client: PooledClient as never, idleTimeoutMillis: 0 }).on('error', () => {});
    const close = () => (void pool.end(), Promise.all(clients.map((client) => client.end())));
    return { pool, close };
  }

  private newClient(database: string | undefined): Client {
    // A lost connection fails the statement that needs it.
    return new this.driver.Client({ ...this.config, database }).on('error', () => {});
  }

  private async connect(database: string | undefined): Promise<Client> {
    const client = this.newClient(database);
    await client.connect();
    return client;
  }

  private async createDatabase(template: string): Promise<string> {
    const name = `${this.prefix}_${this.made++}`;
    this.databases.add(name);
    await this.command(`create database ${name} template ${template}`);
    return name;
  }

  private async drop(name: string): Promise<void> {
    await this.command(`drop database if exists ${name} with (force)`);
    this.databases.delete(name);
  }

  private command(sql: string): Promise<string[][][]> {
    const done = this.queue.then(() => ask(this.admin as Client, sql));
    this.queue = done.catch(() => {});
    return done;
  }
}
