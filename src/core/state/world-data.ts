import type { Json, JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { tagOf } from '../../util/realms';
import { cleanUp } from '../../util/scope/clean-up';
import type { RunScope } from '../../util/scope/run-scope';
import { messageOf } from '../../util/text/message-of';
import { applyWrites } from './apply-writes';
import type { Blueprint } from '../world/blueprint';
import type { WorldEvent } from '../world/events';
import type { OpenMemory, StoreCall } from './memory-store';
import {
  asStore,
  hostsOf,
  type OwnCopy,
  type OwnRun,
  type OwnStore,
  type OwnWrite,
  type Store,
  type StoreCopy,
  type StoreRun,
} from './store';
import { isOutOfTurn } from '../world/turns';
import type { Patch } from '../world/types';

/** What other code wrote to stores while a call ran, and the state after that alone. */
interface Beside {
  patches: Patch[];
  state: JsonObject;
}

export type CallOutcome = { patches: Patch[]; beside?: Beside } & ({ result: Json | undefined } | { thrown: unknown });

/** One world's data: its state in memory, and its own copy of each store. */
export class WorldData {
  state: JsonObject;
  private readonly memory: OpenMemory;
  private readonly copies = new Map<string, OwnCopy>();
  private readonly stored: Record<string, JsonObject> = {};
  private isOpen = true;

  constructor(
    private readonly blueprint: Blueprint,
    scope: RunScope<WorldEvent>,
    private readonly fail: StoreRun['fail'],
  ) {
    const { start, stores } = blueprint;
    const inMemory = Object.entries(start).filter(([name]) => !stores.has(name));
    for (const name of stores.keys()) this.stored[name] = start[name] as JsonObject;
    this.memory = blueprint.memory.open(stores.size > 0 ? Object.freeze(Object.fromEntries(inMemory)) : start, scope);
    this.state = start;
  }

  async open(isCurrent: (store: Store) => boolean, isBesideCall: () => boolean): Promise<void> {
    for (const [name, { store, seed }] of this.blueprint.stores) {
      const run: OwnRun = { isCurrent: () => isCurrent(store), fail: this.fail, isBesideCall };
      const copy = await asStore(() => seed?.open(run));
      if (!this.isOpen) return void (await asStore(() => copy?.close()));
      if (copy) this.copies.set(name, copy);
    }
    await this.lead();
  }

  copyOf(store: Store): StoreCopy | undefined {
    for (const [name, entry] of this.blueprint.stores) if (entry.store === store) return this.copies.get(name);
    return undefined;
  }

  get folders(): string[] {
    return [...this.copies.values()].flatMap(({ folder }) => folder ?? []);
  }

  /** Such as `db.client`, for each store, if the app can have reached none of them. */
  get unreached(): string[] {
    // A service needs no handing over.
    const stores = [...this.blueprint.stores].filter(([, { store }]) => !hostsOf(store));
    const found = stores.flatMap(([name, { store }]) => {
      const copy = this.copies.get(name);
      const field = copy && tagOf<OwnStore>(store, 'own store')?.unreached?.(copy);
      return field === undefined ? [] : `${name}.${field}`;
    });
    return found.length === stores.length ? found : [];
  }

  /** A store has no way back, so what a call wrote there stands even if it then threw. */
  async around(call: StoreCall): Promise<CallOutcome> {
    if (this.copies.size > 0) await this.lead(true);
    const outcome = await this.memory.around(call).catch((thrown: unknown) => ({ thrown, patches: [] }));
    if (this.copies.size === 0) {
      if (this.isOpen) this.state = this.memory.state;
      return outcome;
    }
    await this.settle();
    if (!this.isOpen) return outcome;
    for (const name of this.blueprint.stores.keys()) {
      if (!Object.hasOwn(this.memory.state, name)) continue;
      const remedy = 'which is the name of a store. Write to a store through its client or its path.';
      this.fail(`${call.tool.name} set ${print(name)} in the state, ${remedy}`);
    }
    const writes = this.collect();
    const patches = this.apply(writes, ({ isBesideCall }) => isBesideCall === true);
    const beside = patches.length > 0 && { patches, state: Object.freeze({ ...this.state, ...this.stored }) };
    const own = [...outcome.patches, ...this.apply(writes, ({ isBesideCall }) => isBesideCall !== true)];
    if (beside || own.length > 0) this.join();
    return { ...outcome, patches: own, ...(beside && { beside }) };
  }

  async settle(): Promise<void> {
    for (const copy of this.copies.values()) await asStore(() => copy.settle?.());
  }

  /** Brings the state up to date with the stores. */
  takeWrites(): Patch[] {
    if (!this.isOpen || this.copies.size === 0) return [];
    const found = this.apply(this.collect());
    if (found.length > 0) this.join();
    return found;
  }

  /** The state stays as it is from now on. Resolves to the errors of the stores that could not be closed. */
  close(): Promise<unknown[]> {
    this.isOpen = false;
    this.memory.close();
    return cleanUp([...this.copies.values()].map((copy) => () => asStore(() => copy.close())));
  }

  private async lead(isForCall = false): Promise<void> {
    if (isOutOfTurn()) throw new Error('Its run has ended, and another may now have the use of the stores.');
    for (const [name, { store }] of this.blueprint.stores)
      if (tagOf(store, 'own store')) await asStore(() => this.copies.get(name)?.lead?.(isForCall));
  }

  private collect(): Map<string, readonly OwnWrite[]> {
    const names = [...this.blueprint.stores.keys()];
    return new Map(names.map((name) => [name, this.reading(name, () => this.copies.get(name)?.takeWrites() ?? [])]));
  }

  private apply(writes: ReturnType<WorldData['collect']>, counts: (write: OwnWrite) => boolean = () => true): Patch[] {
    return [...writes].flatMap(([name, all]) =>
      this.reading(name, () => {
        const { data, patches } = applyWrites(this.stored[name] ?? {}, all.filter(counts), [name]);
        this.stored[name] = data;
        return patches;
      }),
    );
  }

  private reading<T>(name: string, read: () => readonly T[]): readonly T[] {
    try {
      return asStore(read);
    } catch (error) {
      this.fail(`The store ${print(name)} could not be read. ${messageOf(error)}`);
      return [];
    }
  }

  private join(): void {
    this.state = Object.freeze({ ...this.memory.state, ...this.stored });
  }
}
