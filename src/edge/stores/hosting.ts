// How a store serves an app that runs in its own process, and that outlives the test file which has started it.
import type { Seed, Store } from '../../core/state/store';
import { tagOf } from '../../util/realms';
import type { Remote } from '../app/channel';
import type { KeptStores } from '../app/kept-stores';
import type { DatabaseEvent } from './postgres/proxy-thread';

/** What the keeper offers the stores of one copy of the app. */
export interface Keeper {
  stores: Remote<KeptStores>;
  /** By database. */
  listeners: Map<string, (event: DatabaseEvent) => void>;
  /** For what this test file has made in the keeper. */
  onFileEnd(cleanUp: () => Promise<unknown>): void;
}

/** How the app reaches a store. */
export interface WayToStore {
  variables: Record<string, string>;
  port?: number;
  folder?: string;
}

/** `Saved` goes to other test files, so it is plain data. */
export interface Hosting<Saved = unknown> {
  /** All that the store's data and its variables depend on. */
  madeFrom: readonly unknown[];
  /** Fills the store, has the app start on it, and gives what it then holds. */
  setUp(keeper: Keeper, startApp: (way: WayToStore) => Promise<void>): Promise<Saved>;
  /** Gives what is to be asked in place of the store's own `seed`. */
  resume(keeper: Keeper, saved: Saved): (wanted?: object) => Promise<Seed>;
}

/** Only a store with `env` has one, since the app could not find any other. */
export const hostingOf = (store: Store) => tagOf<{ hosting?: Hosting }>(store, 'own store')?.hosting;
