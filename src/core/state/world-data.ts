import type { JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { tagOf } from '../../util/realms';
import { cleanUp } from '../../util/scope/clean-up';
import { messageOf } from '../../util/text/message-of';
import { Shape } from '../diff/shape';
import { MemoryState } from './memory-state';
import { applyWrites } from './apply-writes';
import type { Blueprint } from '../world/blueprint';
import { asStore, hostsOf, type OwnCopy, type OwnRun, type OwnStore, type Store, type OwnWrite } from './store';
import { isOutOfTurn } from '../world/turns';
import type { Patch } from '../world/types';

/** Some of what has been written to stores, with the state before and after it. */
interface StoreWrites {
  /** Code that is no part of a call wrote it while a call ran. */
  isBesideCall: boolean;
  before: JsonObject;
  patches: Patch[];
  after: JsonObject;
}

/** A world's data: its state in memory, and its own copy of each store. */
export class WorldData {
  state: JsonObject;
  readonly memory: MemoryState;
  /** The part of `state` that is in no store. */
  private inMemory: JsonObject;
  private readonly copies = new Map<string, OwnCopy>();
  private isOpen = true;
  /** How often code has been led to a store by its async context. */
  uses = 0;
  /** From the end until the stores are closed: the state with the late writes. */
  private late: JsonObject | undefined;

  constructor(
    private readonly blueprint: Blueprint,
    private readonly fail: OwnRun['fail'],
  ) {
    const { start, stores } = blueprint;
    const inMemory = Object.entries(start).filter(([name]) => !stores.has(name));
    this.inMemory = stores.size > 0 ? Object.freeze(Object.fromEntries(inMemory)) : start;
    this.memory = new MemoryState(this.inMemory);
    this.state = start;
  }

  async open(isCurrent: (store: Store) => boolean, isBesideCall: () => boolean): Promise<void> {
    const shape = new Shape(this.blueprint.shape);
    for (const [name, { store, seed }] of this.blueprint.stores) {
      const ignores: OwnRun['ignores'] = (path) => shape.ignoresChange({ kind: 'updated', path: [name, ...path] });
      const run: OwnRun = { isCurrent: () => isCurrent(store), fail: this.fail, isBesideCall, ignores };
      const copy = await asStore(() => seed?.open(run));
      if (!this.isOpen) {
        await asStore(() => copy?.close());
        return;
      }
      if (copy) this.copies.set(name, copy);
    }
    await this.lead();
  }

  copyOf(store: Store): OwnCopy | undefined {
    this.uses++;
    for (const [name, entry] of this.blueprint.stores) if (entry.store === store) return this.copies.get(name);
    return undefined;
  }

  get folders(): string[] {
    return [...this.copies.values()].flatMap(({ folder }) => folder ?? []);
  }

  /** A closed world's code can still use its stores while the work that it has left is finished. */
  get isReachable(): boolean {
    return this.isOpen || this.late !== undefined;
  }

  /** Whether code can write to a store by its address, which does not tell whose code that is. */
  get isExposed(): boolean {
    return [...this.copies.values()].some((copy) => copy.isExposed === true || copy.folder !== undefined);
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

  /** Brings the state up to date with what a tool has written to `memory`. Returns whether it wrote anything. */
  takeMemory(tool: string): boolean {
    const { memory, blueprint } = this;
    if (!this.isOpen || memory.state === this.inMemory) return false;
    this.inMemory = memory.state;
    for (const name of blueprint.stores.keys()) {
      if (!Object.hasOwn(memory.state, name)) continue;
      const remedy = 'which is the name of a store. Write to a store through its client or its path.';
      this.fail(`${tool} set ${print(name)} in the state, ${remedy}`);
    }
    const stored = [...blueprint.stores.keys()].map((name) => [name, this.state[name] as JsonObject] as const);
    this.state = stored.length > 0 ? Object.freeze({ ...memory.state, ...Object.fromEntries(stored) }) : memory.state;
    return true;
  }

  async settle(): Promise<void> {
    for (const copy of this.copies.values()) await asStore(() => copy.settle?.());
  }

  /** Brings the state up to date with the stores. A store has no way back, so what a call wrote stands even if it threw. */
  takeWrites(): StoreWrites[] {
    return this.isOpen ? this.readCopies() : [];
  }

  /** As `takeWrites`, between `end` and `close`. */
  takeLateWrites(): StoreWrites[] {
    const { state, late } = this;
    if (!late) return [];
    this.state = late;
    const writes = this.readCopies();
    [this.late, this.state] = [this.state, state];
    return writes;
  }

  private readCopies(): StoreWrites[] {
    if (this.copies.size === 0) return [];
    const taken = [...this.copies].map(([name, copy]) => ({
      name,
      all: this.reading(name, () => copy.takeWrites() ?? []),
    }));
    return [true, false].map((isBesideCall) => {
      const before = this.state;
      const counts = (write: OwnWrite) => (write.isBesideCall ?? false) === isBesideCall;
      const patches = taken.flatMap(({ name, all }) => this.reading(name, () => this.apply(name, all.filter(counts))));
      return { isBesideCall, before, patches, after: this.state };
    });
  }

  /** The state stays as it is from now on. */
  end(): void {
    this.isOpen = false;
    this.late = this.state;
    this.memory.close();
    for (const copy of this.ownCopies) asStore(() => copy.interrupt?.());
  }

  /** Resolves to the errors of the stores that could not be closed. */
  close(): Promise<unknown[]> {
    this.late = undefined;
    return cleanUp([...this.copies.values()].map((copy) => () => asStore(() => copy.close())));
  }

  async lead(isForCall = false): Promise<void> {
    if (isOutOfTurn()) throw new Error('Its run has ended, and another may now have the use of the stores.');
    for (const copy of this.ownCopies) await asStore(() => copy.lead?.(isForCall));
  }

  /** A user's own copy may have a method of the same name as one of ours. */
  private get ownCopies(): OwnCopy[] {
    const own = [...this.blueprint.stores].filter(([, { store }]) => tagOf(store, 'own store'));
    return own.flatMap(([name]) => this.copies.get(name) ?? []);
  }

  private apply(name: string, writes: readonly OwnWrite[]): Patch[] {
    const { data, patches } = applyWrites(this.state[name] as JsonObject, writes, [name]);
    if (patches.length > 0) this.state = Object.freeze({ ...this.state, [name]: data });
    return patches;
  }

  private reading<T>(name: string, read: () => readonly T[]): readonly T[] {
    try {
      return asStore(read);
    } catch (error) {
      this.fail(`The store ${print(name)} could not be read. ${messageOf(error)}`);
      return [];
    }
  }
}
