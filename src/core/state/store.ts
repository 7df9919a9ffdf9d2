import { guards, openGuard } from '../world/guard';
import type { Json } from '../../util/json/json';
import { tagOf } from '../../util/realms';

/**
 * Data that lives outside the world's `state`, such as a database, of which each run gets a copy.
 *
 * @example
 * const cache: Store<Record<string, string>> = {
 *   seed: async (wanted = { greeting: 'hello' }) => ({ data: wanted, open: (run) => openCopy(wanted, run) }),
 * };
 */
export interface Store<Data extends object = object> {
  /**
   * Makes what runs start from. It is called once in a test file with no argument, and once more for each scenario that
   * changes the data, with the data that it wants.
   */
  seed(wanted?: Data): Promise<Seed<Data>>;
}

export interface Seed<Data extends object = object> {
  /** As JSON. It stands in the state under the store's name. */
  data: Data;
  /** A copy that no other run can reach. */
  open(run: StoreRun): StoreCopy | Promise<StoreCopy>;
}

/** What a copy may ask of the run that it belongs to. */
export interface StoreRun {
  /** Whether the code that asks is a part of this run. */
  isCurrent(): boolean;
  /** Fails the run, for what the store cannot do or show. An error that is only thrown may be caught by the agent. */
  fail(message: string): void;
}

export interface StoreCopy {
  /** What has been written since this was last called. */
  takeWrites(): readonly StoreWrite[];
  /** Waits for writes that have begun. */
  settle?(): Promise<void>;
  close(): unknown;
}

/** The value that now stands at a path of the data. With none, what stood there is gone. */
export interface StoreWrite {
  path: readonly string[];
  value?: Json;
}

/** What this package's stores tell of themselves. */
export interface OwnStore {
  /** The name of the field that leads to this copy, if nothing has read that field. */
  unreached?(copy: StoreCopy): string | undefined;
  /** Of a service: those that it stands in for. */
  hosts?: readonly string[];
  /** Of a database: its kind, and why the app might use another of that kind. */
  database?: { kind: 'PostgreSQL' | 'SQLite'; whyOther: string };
}

export const hostsOf = (store: unknown) => tagOf<OwnStore>(store, 'own store')?.hosts;
export const databaseOf = (store: unknown) => tagOf<OwnStore>(store, 'own store')?.database;

const OF_STORE = openGuard({ isStore: true });

/** A store's own code is not the run's. A run may go on using a connection that it opens. */
export const asStore = <Result>(work: () => Result) => guards().run(OF_STORE, work);

/** By their names in the state. A seed is there once the stores have been seeded. */
export type StoreTable = ReadonlyMap<string, { store: Store; seed?: Seed }>;

export type AnyStores = Record<string, Store>;

/** The whole state, as rules and expectations see it. */
export type WithStores<State, Stores extends AnyStores> = [keyof Stores] extends [never]
  ? State
  : State & { [Name in keyof Stores]: Stores[Name] extends Store<infer Data> ? Data : never };

/** Marks the type of a database's data. The field is private so that it is no key of that type. */
export declare class Tables {
  private readonly areTables: true;
}

/** What the seeds of this package's databases have besides. */
export interface OwnSeed extends Seed {
  tables?: readonly { name: string; key: readonly string[] }[];
}

/** What this package's stores are given besides. */
export interface OwnRun extends StoreRun {
  /** Whether a call is in progress, and the code that asks is no part of it. */
  isBesideCall(): boolean;
  /** Whether the world's `ignore` covers this path of the store's data. */
  ignores(path: readonly string[]): boolean;
}

/** What the copies of this package's stores may have besides. */
export interface OwnCopy extends StoreCopy {
  takeWrites(): readonly OwnWrite[];
  /** Where its files are, which its run may write to. */
  readonly folder?: string;
  /** Code may be using the copy by some other way than the store's client. Any copy with a `folder` is so. */
  readonly isExposed?: boolean;
  /** Ends the answers that are being held back or streamed, as the run ends. */
  interrupt?(): void;
  /** Makes the address that runs share lead to this copy. */
  lead?(isForCall: boolean): Promise<void> | undefined;
}

export type OwnWrite = StoreWrite & { isBesideCall?: boolean };
