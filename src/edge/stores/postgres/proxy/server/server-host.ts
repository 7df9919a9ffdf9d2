import { randomBytes } from 'node:crypto';
import type { Client as DriverClient, ClientConfig } from 'pg';
import { messageOf } from '../../../../../util/text/message-of';
import { OwnSession, type Client, type Database, type Host, type Listener, type Session } from '../host';
import { sqlOf, type SqlError } from '../wire';
import { ServerRoles } from './server-roles';
import { openSession, type Hooks } from './server-session';

const CONNECT_MS = 5000;
const IN_USE = '55006';

/** Ours by name and owner, and made by a process whose connection is gone. */
const ABANDONED = `
  select datname from pg_database made
  where datname ~ '^agent_scenarios_[0-9a-f]{24}_[0-9]+$' and pg_get_userbyid(datdba) = current_user
    and not exists (select from pg_stat_activity where application_name = regexp_replace(made.datname, '_[0-9]+$', ''))`;

const POOLER = 'If "url" is that of a pooler, such as PgBouncer, give the address of the server itself.';

/** A database for each run, copied from a template. The one in the URL is only connected to. */
export class ServerHost implements Host {
  private readonly prefix = `agent_scenarios_${randomBytes(12).toString('hex')}`;
  private readonly databases = new Set<string>();
  private readonly admin = new OwnSession((client) => this.connect(client));
  private readonly roles = new ServerRoles(this.admin);
  private made = 0;
  private started: Promise<void> | undefined;
  private isConnected = false;

  constructor(private readonly url: string) {}

  async create(listener: Listener): Promise<Database> {
    await (this.started ??= this.start());
    const watch = await this.roles.watch();
    const onSend: Hooks['onSend'] = (messages) => messages.forEach((message) => watch.hear(sqlOf(message) ?? ''));
    const database = await this.createDatabase('template0', listener, onSend);
    await database.ask('').catch((error: unknown) => {
      throw new Error(`A database was made on ${this.place}, but gave no connection (${messageOf(error)}). ${POOLER}`);
    });
    return {
      ...database,
      freeze: () => database.freeze().then(watch.end),
      drop: () => database.drop().then(watch.end),
    };
  }

  isStoreRole(name: string): Promise<boolean> {
    return this.roles.isOurs(name);
  }

  async close(): Promise<void> {
    if (!this.isConnected) return;
    const left: string[] = [];
    for (const name of this.databases)
      await this.drop(name).catch((error: unknown) => left.push(`  ${name}: ${messageOf(error)}`));
    // First, so that of two that end together, one finds itself alone.
    await this.admin.ask('reset application_name');
    await this.roles.dropUnused();
    await this.admin.close();
    if (left.length > 0)
      throw new Error([`postgresStore() left databases on ${this.place}. Drop them by hand.`, ...left].join('\n'));
  }

  private get place(): string {
    const { host, port } = this.newClient(this.url);
    return `${host}:${port}`;
  }

  private async start(): Promise<void> {
    await this.admin.ask(`set application_name = '${this.prefix}'`).catch((error: unknown) => {
      const cause = messageOf(error) || String((error as { code?: string }).code);
      throw new Error(`The server at ${this.place} gave no connection (${cause}). Start it, or correct "url".`);
    });
    this.isConnected = true;
    // Another worker may be dropping the same one, so one that resists is tried again at the end, and reported then.
    for (const name of (await this.admin.ask(ABANDONED)).flat(2) as string[])
      await this.drop(name).catch(() => this.databases.add(name));
    await this.roles.dropUnused();
  }

  private async createDatabase(template: string, listener: Listener, onSend?: Hooks['onSend']): Promise<Database> {
    const name = `${this.prefix}_${this.made++}`;
    this.databases.add(name);
    await this.admin.ask(`create database ${name} template ${template}`).catch((error: unknown) => {
      // We have closed every connection to the template, so something has kept one open.
      throw (error as SqlError).code === IN_USE ? new Error(`${messageOf(error)}. ${POOLER}`) : error;
    });
    // Our own session sees only what has been committed.
    const own = new OwnSession((client) => this.connect(client, name, { onSend }));
    let isClosed = false;

    async function readLog(client: number): Promise<void> {
      try {
        const entries = listener.takeLog === undefined ? [] : (await own.ask(listener.takeLog)).flat();
        if (entries.length > 0) listener.committed(entries, client);
      } catch (error) {
        if (!isClosed) listener.fail(`The run's writes could not be read: ${messageOf(error)}`);
      }
    }
    // As on any server, a client is not told whether that worked.
    const cancel = (backend: number) => void this.admin.ask(`select pg_cancel_backend(${backend})`).catch(() => {});
    function freeze(): Promise<void> {
      isClosed = true;
      return own.close();
    }
    return {
      ask: (sql, copied) => own.ask(sql, copied),
      connect: (client) => this.connect(client, name, { onIdle: () => readLog(client.id), onSend, cancel }),
      freeze,
      copy: (next) => this.createDatabase(name, next),
      drop: () => freeze().then(() => this.drop(name)),
    };
  }

  private connect(client: Client, database?: string, hooks: Hooks = {}): Promise<Session> {
    const parsed = this.newClient(this.url) as DriverClient & { connectionParameters: ClientConfig };
    const { user, password, host, port, ssl } = parsed;
    const settings = client.settings.map((setting) => `-c ${setting.join('=').replace(/[\s\\]/g, '\\$&')}`);
    const options = [parsed.connectionParameters.options ?? [], settings].flat().join(' ');
    const config = { user, password, host, port, ssl, options, database: database ?? parsed.database };
    return openSession(this.newClient({ ...config, connectionTimeoutMillis: CONNECT_MS }), client, hooks);
  }

  private newClient(config: string | ClientConfig): DriverClient {
    // A lost connection fails the statement that needs it.
    return new (require('pg') as typeof import('pg')).Client(config).on('error', () => {});
  }

  private async drop(name: string): Promise<void> {
    const sql = `drop database if exists ${name}`;
    // FORCE is refused while autovacuum, which is no process of our role's, is there. A plain DROP stops that itself.
    await this.admin.ask(`${sql} with (force)`).catch(() => this.admin.ask(sql));
    this.databases.delete(name);
  }
}
