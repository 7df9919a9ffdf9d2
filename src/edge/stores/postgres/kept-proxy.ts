import { storePorts } from '../../servers';
import type { Keeper } from '../hosting';
import type { Method } from './proxy/main';
import type { DatabaseProxy } from './proxy/proxy';
import { ProxyAccess, type Called } from './proxy-thread';

/** A proxy in the keeper. Its news has all come once any call of it has been answered. */
export class KeptProxy extends ProxyAccess {
  constructor(
    private readonly keeper: Keeper,
    readonly address: { port: number; sharedPassword: string },
  ) {
    super(address.sharedPassword, keeper.listeners);
    storePorts().add((this.port = address.port));
  }

  call<Name extends Method>(method: Name, ...args: Parameters<DatabaseProxy[Name]>): Called<Name> {
    return this.keeper.stores.postgres(this.port, method, args) as Called<Name>;
  }

  catchUp(): void {}
}
