import type { Pool } from '../drivers';
import type { LogEntry, PostgresTable } from './catalog';

export type Driver = typeof import('pg');

/** Where the copies of a store are kept: in PGlite, or on a server. */
export interface Host {
  /** Runs `fill` on a new database. It gives the tables that it has had watched. */
  create(fill: (pool: Pool) => Promise<readonly PostgresTable[]>): Promise<Snapshot>;
  close(): Promise<void>;
}

export interface Snapshot {
  open(listener: Listener): Promise<Branch>;
}

export interface Listener {
  /** Hears of committed rows before the statement that committed them resolves. */
  committed(entries: readonly LogEntry[]): void;
  /** Is told of each statement as it starts. */
  track<T>(work: Promise<T>): Promise<T>;
  fail(message: string): void;
}

/** A database that started as a snapshot. */
export interface Branch {
  pool: Pool;
  /** Reports what has been committed by any statement that did not, such as a COPY stream. */
  catchUp?(): Promise<void>;
  /** Closes it, and keeps its data for other branches to start from. */
  freeze(): Promise<Snapshot>;
  close(): Promise<void>;
}
