import { tag } from '../realms';
import type { OwnStore, Store } from '../world/store';
import { wasReached } from './current-copy';

/** A store whose `client` tells whether anything has ever asked for it. */
export function storeWith<Client>(client: Client, seed: Store['seed']): Store & { client: Client } {
  let isHandedOver = false;
  const own: OwnStore = { unreached: (copy) => (isHandedOver || wasReached(copy) ? undefined : 'client') };
  const store = {
    seed,
    get client() {
      isHandedOver = true;
      return client;
    },
  };
  return tag(store, 'own store', own);
}
