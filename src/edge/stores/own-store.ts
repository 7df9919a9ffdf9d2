import { tag } from '../../util/realms';
import type { OwnStore, Store } from '../../core/state/store';
import { wasReached } from './current-copy';
import type { Hosting } from './hosting';

/** A database's store, with these getters. It tells whether anything has ever asked for the way to it. */
export function storeWith<Getters extends { readonly client: unknown }>(
  seed: Store['seed'],
  { hosting, database }: { hosting: Hosting | undefined } & Pick<OwnStore, 'database'>,
  getters: { [Name in keyof Getters]: () => Getters[Name] },
): Store & Getters {
  let isHandedOver = hosting !== undefined;
  const own = {
    database,
    hosting,
    unreached: (copy: object) => (isHandedOver || wasReached(copy) ? undefined : 'client'),
  };
  const store = tag({ seed }, 'own store', own);
  for (const [name, read] of Object.entries<() => unknown>(getters)) {
    function get(): unknown {
      isHandedOver ||= name === 'client';
      return read();
    }
    // An address can be read only in a run, so printing or spreading the store must not read it.
    Object.defineProperty(store, name, { enumerable: name === 'client', get });
  }
  return store as Store & Getters;
}
