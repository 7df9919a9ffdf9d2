import type { Extension } from '@electric-sql/pglite';
import type { QueryConfig } from 'pg';
import { messageOf } from '../../text/message-of';
import type { Pool } from '../drivers';
import { LEFT_OPEN } from '../tables';
import { ask, readSequenceNames, type PostgresTable } from './catalog';
import { SCHEMA_DIGEST } from './change-log';
import type { Driver, Host, Snapshot } from './database';
import { EmbeddedSession, NEEDS_SERVER, type EmbeddedBranch } from './embedded-session';
import { Overlay } from './overlay';
import { findExtension, startPglite } from './pglite';
import { answerQuery, isSubmittable } from './pools';
import { SharedConnection } from './shared-connection';

interface Session {
  query(config: QueryConfig): Promise<unknown>;
  end(): Promise<void>;
  refuse(message: string): never;
}

type Start = Omit<EmbeddedBranch, 'listener' | 'isClosed'> & { tables: readonly PostgresTable[] };

/** All runs in one PGlite, since another would take half a second and 100 MB. */
export class EmbeddedHost implements Host {
  private readonly extensions: Record<string, Extension> = {};
  private started: Awaited<ReturnType<typeof startPglite>> | undefined;

  constructor(private readonly driver: Driver) {}

  async create(fill: Parameters<Host['create']>[0]): Promise<Snapshot> {
    const { client } = (this.started = await startPglite(this.driver, this.extensions));
    // One at a time, as the driver wants.
    let queue: Promise<unknown> = Promise.resolve();
    const direct: Session = {
      query: (config) => (queue = queue.catch(() => {}).then(() => client.query(config))),
      end: async () => {},
      refuse(message) {
        throw new Error(message);
      },
    };
    let tables;
    try {
      tables = await fill(this.poolOf(() => direct));
    } catch (error) {
      await this.close();
      // An extension must be named as PGlite starts, and only the setup knows which it needs.
      const [, name] = /extension "([\w-]+)" is not available/.exec(messageOf(error)) ?? [];
      if (name === undefined) throw error;
      const extension = name in this.extensions ? undefined : findExtension(name);
      if (!extension) throw new Error(`PGlite lacks the extension "${name}". ${NEEDS_SERVER}`, { cause: error });
      this.extensions[name] = extension;
      return this.create(fill);
    }
    const connection = new SharedConnection(client, await readSequenceNames(client));
    const [sequences, schemaDigest] = [await connection.readSequences(), `${await ask(client, SCHEMA_DIGEST)}`];
    return this.snapshotOf({ connection, tables, sequences, schemaDigest, overlay: new Overlay(tables) });
  }

  async close(): Promise<void> {
    await this.started?.close();
    this.started = undefined;
  }

  private snapshotOf(start: Start): Snapshot {
    return {
      open: async (listener) => {
        const branch = { ...start, overlay: new Overlay(start.tables, start.overlay), listener, isClosed: false };
        const sessions: EmbeddedSession[] = [];
        const pool = this.poolOf(() => {
          const session = new EmbeddedSession(branch);
          sessions.push(session);
          const query = (config: QueryConfig) => listener.track(session.query(config));
          return { query, end: () => session.end(), refuse: (message) => session.refuse(message) };
        });
        const close = async () => {
          branch.isClosed = true;
          if (sessions.some(({ isInTransaction }) => isInTransaction)) listener.fail(LEFT_OPEN);
          await Promise.all(sessions.map((session) => session.end()));
        };
        const freeze = async () => {
          await close();
          const { connection } = branch;
          await connection.take({ branch, isStuck: false });
          const sequences = await connection.readSequences().finally(() => connection.release());
          return this.snapshotOf({ ...branch, sequences });
        };
        return { pool, close, freeze };
      },
    };
  }

  /** The driver's own pool, of clients that have a session in place of a socket. */
  private poolOf(newSession: () => Session): Pool {
    const { Client, Pool } = this.driver;
    function SessionClient() {
      const session = newSession();
      return Object.assign(new Client({ stream: () => ({}) as never }), {
        connect: (callback: () => void) => void Promise.resolve().then(() => callback()),
        end: (callback?: () => void) => session.end().finally(callback),
        ref() {},
        unref() {},
        query: (...args: unknown[]) =>
          isSubmittable(args[0])
            ? session.refuse(`With PGlite, a query cannot be a cursor or a stream. ${NEEDS_SERVER}`)
            : answerQuery(args, (config) => session.query(config)),
      });
    }
    return new Pool({ Client: SessionClient as never, idleTimeoutMillis: 0 });
  }
}
