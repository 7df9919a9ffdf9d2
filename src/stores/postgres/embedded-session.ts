import type { QueryConfig, QueryResult } from 'pg';
import { realNow } from '../../text/real-now';
import { UsageError } from '../../text/usage-error';
import { SCHEMA_CHANGED } from '../tables';
import { ask, type LogEntry } from './catalog';
import { LOG, LOG_COLUMNS, mayChangeSchema, SCHEMA_DIGEST } from './change-log';
import type { Listener } from './database';
import type { Overlay } from './overlay';
import type { Holder, Sequences, SharedConnection } from './shared-connection';
import { setsSession, splitStatements, type Statement } from './statements';

const STUCK_AFTER_MS = 3000;
const IN_FAILED_TRANSACTION = '25P02';
/** As for VACUUM, and for a procedure that commits. */
const NEEDS_NO_TRANSACTION = ['25001', '2D000'];

export const NEEDS_SERVER = 'Give postgresStore() the "url" of a server.';
const STUCK =
  'A query waited for a transaction that its own run had left open, and PGlite has only one connection. End that ' +
  `transaction, or make the query through its client. If it is meant to run beside it: ${NEEDS_SERVER}`;

/** What the sessions of one run share. */
export interface EmbeddedBranch {
  connection: SharedConnection;
  overlay: Overlay;
  sequences: Sequences;
  schemaDigest: string;
  listener: Listener;
  isClosed: boolean;
}

const answerTo = (command: string): QueryResult => ({ command, rowCount: null, oid: 0, rows: [], fields: [] });
const codeOf = (error: unknown) => String((error as { code?: unknown }).code);

/**
 * What the app takes for a connection. Each of its transactions is a real one, which first puts the run's own rows in
 * place, and is in the end rolled back. To commit is to add what it logged to those rows.
 */
export class EmbeddedSession implements Holder {
  private queue: Promise<unknown> = Promise.resolve();
  private transaction: { settings: QueryConfig[]; checksSchema?: boolean; mayRestart?: boolean } | undefined;
  private idleSince: number | undefined;
  /** What it has set for the session, which each rollback undoes. */
  private readonly settings: QueryConfig[] = [];

  constructor(readonly branch: EmbeddedBranch) {}

  get isStuck(): boolean {
    return this.idleSince !== undefined && realNow() - this.idleSince > STUCK_AFTER_MS;
  }

  get isInTransaction(): boolean {
    return this.transaction !== undefined && this.idleSince !== undefined;
  }

  query(config: QueryConfig): Promise<QueryResult | QueryResult[]> {
    return this.inTurn(async () => {
      const statements = splitStatements(config.text);
      if (!statements.some(({ control }) => control)) return this.run(config, statements);
      const results: QueryResult[] = [];
      for (const statement of statements) {
        const own = { ...config, name: undefined, text: statement.text };
        results.push(await (statement.control ? this.control(statement) : this.run(own, [statement])));
      }
      return results.length > 1 ? results : (results[0] as QueryResult);
    });
  }

  end(): Promise<void> {
    return this.inTurn(() => this.rollBack());
  }

  refuse(message: string): never {
    this.branch.listener.fail(message);
    throw new UsageError(message);
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(() => ((this.idleSince = undefined), work()));
    const rest = () => (this.idleSince = realNow());
    this.queue = done.then(rest, rest);
    return done;
  }

  private async run(config: QueryConfig, statements: readonly Statement[]): Promise<QueryResult> {
    const standsAlone = !this.transaction;
    const transaction = this.transaction ?? (await this.begin());
    let result: QueryResult;
    try {
      result = await this.branch.connection.client.query(config);
    } catch (error) {
      if (standsAlone) await this.rollBack();
      if (standsAlone && NEEDS_NO_TRANSACTION.includes(codeOf(error)))
        this.refuse(
          `In PGlite every statement runs in a transaction, but ${(error as Error).message}. ${NEEDS_SERVER}`,
        );
      throw error;
    }
    // Its rows fire no trigger, and would be rolled back.
    if ([result].flat().some(({ command }) => command === 'REFRESH')) {
      if (standsAlone) await this.rollBack();
      this.refuse(`With PGlite, a materialized view cannot be refreshed during a run. ${NEEDS_SERVER}`);
    }
    transaction.checksSchema ||= mayChangeSchema(config.text, result);
    transaction.mayRestart ||= /\brestart\b/i.test(config.text);
    for (const { text } of statements)
      if (setsSession(text)) transaction.settings.push({ text, values: config.values });
    if (standsAlone) await this.commit();
    return result;
  }

  private async control({ control, text }: Statement): Promise<QueryResult> {
    if (control === 'prepare') this.refuse(`PGlite has no two-phase commit. ${NEEDS_SERVER}`);
    if (control === 'begin' || control === 'mode') {
      if (control === 'begin' && !this.transaction) await this.begin();
      // With one connection, every level of isolation is the same.
      if (this.transaction && /\bread\s+only\b/i.test(text))
        await ask(this.branch.connection.client, 'set transaction read only');
      return answerTo(control === 'begin' ? 'BEGIN' : 'SET');
    }
    const isCommitted = control === 'commit' ? await this.commit() : (await this.rollBack(), false);
    if (/\band\s+chain$/i.test(text)) await this.begin();
    return answerTo(isCommitted ? 'COMMIT' : 'ROLLBACK');
  }

  private async begin(): Promise<NonNullable<EmbeddedSession['transaction']>> {
    const { connection, overlay } = this.branch;
    if (!(await connection.take(this))) this.refuse(STUCK);
    const transaction = (this.transaction = { settings: [] });
    try {
      if (this.branch.isClosed) throw new Error('The connection was closed, because its run had ended.');
      await ask(connection.client, `begin; ${overlay.restoring}`);
      for (const setting of this.settings) await connection.client.query(setting);
    } catch (error) {
      await this.rollBack();
      throw error;
    }
    return transaction;
  }

  /** Resolves to false for a transaction that had failed, which a COMMIT rolls back. */
  private async commit(): Promise<boolean> {
    const { transaction, branch } = this;
    const { connection, overlay, listener } = branch;
    if (!transaction) return true;
    try {
      const read = `set constraints all immediate; select ${LOG_COLUMNS} from ${LOG} order by id`;
      const [, entries = []] = await ask<LogEntry>(connection.client, read);
      if (transaction.checksSchema && `${await ask(connection.client, SCHEMA_DIGEST)}` !== branch.schemaDigest)
        this.refuse(SCHEMA_CHANGED);
      // Unlike all else that is done to a sequence, a restart is rolled back.
      if (transaction.mayRestart) connection.resetSequences(branch, await connection.readSequences());
      overlay.add(entries);
      listener.committed(entries);
      this.settings.push(...transaction.settings);
      return true;
    } catch (error) {
      if (codeOf(error) === IN_FAILED_TRANSACTION) return false;
      throw error;
    } finally {
      await this.rollBack();
    }
  }

  private async rollBack(): Promise<void> {
    if (!this.transaction) return;
    this.transaction = undefined;
    const { connection } = this.branch;
    await ask(connection.client, 'rollback').finally(() => connection.release());
  }
}
