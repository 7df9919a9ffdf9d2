import { copyJson } from '../../util/json/copy-json';
import { isRecord, type Json, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { getOrInsert } from '../../util/memoize';
import { tagOf } from '../../util/realms';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { resolveState, startingFrom, STARTING_STATE, type Blueprint } from '../world/blueprint';
import { asStore, hostsOf, type Seed, type Store, type StoreTable } from './store';

/** By store, what is asked in place of its own `seed`. */
type Seeders = ReadonlyMap<Store, Store['seed']>;

/** By what has made each. */
const seeds = new WeakMap<object, Promise<Seed>>();

export function compileStores(stores: Record<string, unknown>, stateNames: readonly string[]): StoreTable {
  const all = Object.values(stores);
  return new Map(
    Object.entries(stores).map(([name, store], index) => {
      const refuse = (problem: string) => new UsageError(`defineWorld: ${print(name)} in "stores" ${problem}`);
      if (typeof (store as Partial<Store> | undefined)?.seed !== 'function')
        throw refuse(
          'is not a store. Give what postgresStore(), sqliteStore(), redisStore(), folderStore() or serviceStore() returns.',
        );
      if (stateNames.includes(name)) throw refuse('is a key of "state" too. Rename one of them.');
      if (all.indexOf(store) < index) throw refuse('is there under another name too. Make a store for each name.');
      const twice = hostsOf(store)?.find((host) => all.slice(0, index).some((other) => hostsOf(other)?.includes(host)));
      if (twice) throw refuse(`stands in for ${twice}, as another does. Make one store of the two.`);
      return [name, { store: store as Store }];
    }),
  );
}

/** Does what `startingFrom` does, for a world that may have stores. Their data is known only once they have been set up. */
export async function seedWorld(blueprint: Blueprint, state: unknown, seeders?: Seeders): Promise<Blueprint> {
  if (blueprint.stores.size === 0) return startingFrom(blueprint, state);
  const usual = (name: string, store: Store) =>
    getOrInsert(seeds, seeders?.get(store) ?? store, () =>
      seedOf(`The store ${print(name)} could not be set up`, store, seeders),
    );
  const base = await withSeeds(blueprint, blueprint.start, usual);
  const wanted = state === undefined ? base.start : resolveState(base, state);
  const seeded = await withSeeds(base, wanted, (name, store) => {
    const data = wanted[name];
    if (data === base.start[name]) return usual(name, store);
    if (!isRecord(data))
      throw new UsageError(`${STARTING_STATE} has ${print(data)} for the store ${print(name)}. Give it an object.`);
    return seedOf(`${STARTING_STATE} does not fit the store ${print(name)}`, store, seeders, data);
  });
  return startingFrom(seeded, undefined);
}

async function withSeeds(
  blueprint: Blueprint,
  state: JsonObject,
  seedFor: (name: string, store: Store) => Promise<Seed> | undefined,
): Promise<Blueprint> {
  const stores = new Map<string, { store: Store; seed?: Seed }>();
  const start: Record<string, Json> = { ...state };
  for (const [name, { store }] of blueprint.stores) {
    const seed = await seedFor(name, store);
    stores.set(name, { store, seed });
    start[name] = seed?.data as JsonObject;
  }
  return { ...blueprint, stores, start: Object.freeze(start) };
}

async function seedOf(failure: string, store: Store, seeders?: Seeders, wanted?: JsonObject): Promise<Seed> {
  const make = () => seeders?.get(store)?.(wanted) ?? store.seed(wanted);
  try {
    // Our own stores give frozen JSON, which may be large.
    if (tagOf(store, 'own store')) return await make();
    const seed = await asStore(make);
    if (!isRecord(seed.data)) throw new Error(`Its data must be an object, not ${print(seed.data)}.`);
    return {
      data: copyJson(seed.data, { subject: 'Its data', frozen: true }) as object,
      open: (run) => seed.open(run),
    };
  } catch (error) {
    throw new UsageError(`${failure}: ${messageOf(error)}`);
  }
}
