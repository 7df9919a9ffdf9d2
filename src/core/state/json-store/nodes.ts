import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { immerState } from './immer-state';
import { nodeOf, viewOf, type Viewed } from './view';

const { hasOwn, keys } = Object;

// `splice` and `unshift` write past the end as they make room. A write further out would cost a step for each hole.
const MAX_GAP = 100_000;

/** The key of an item that was moved before anything asked for it, and so is in place nowhere. */
const MOVED = -1;

/** What a key holds: a primitive, a node, or a part of the frozen state that nothing has asked for yet. */
type Slot = unknown;

/** What the nodes of one draft share. */
export interface Tree {
  onWrite(): void;
  assigned: Map<object, Node>;
}

/** An object or array as a tool sees it. Writes are kept here until the call has succeeded. */
export abstract class Node<Base extends object = object> implements Viewed {
  /** It, or something inside it, was written to. */
  touched = false;
  readonly depth: number;
  readonly view: object;

  constructor(
    readonly base: Base,
    protected readonly tree: Tree,
    readonly parent?: Node,
    readonly key?: string | number,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.view = parent || isList(base) || isRecord(base) ? viewOf(this, isList(base)) : base;
  }

  abstract has(key: string): boolean;
  abstract read(key: string): unknown;
  abstract keys(): string[];
  /** In an object, `undefined` removes the key. */
  protected abstract store(key: string, value: unknown): void;

  write(key: string, value: unknown): void {
    this.tree.onWrite();
    if (key === '__proto__' && !this.has(key)) throw new TypeError('"__proto__" cannot be a key in the state.');
    if (isList(this.base) && key !== 'length' && !(positionOf(key) <= (this.read('length') as number) + MAX_GAP))
      throw new TypeError(`${print(key)} is not a position in an array.`);
    this.touch();
    this.store(key, value);
  }

  asImmerDraft(): object {
    return immerState(this.view, this.base, this.touched);
  }

  protected touch(): void {
    if (!this.touched) this.parent?.touch();
    this.touched = true;
  }

  /** The slot for a value that a tool has given. */
  protected slotFor(value: unknown): Slot {
    if (typeof value !== 'object' || value === null) return value;
    const node = nodeOf(value) ?? this.tree.assigned.get(value);
    return node ?? this.tree.assigned.set(value, new AssignedNode(value, this.tree)).get(value);
  }

  protected childFor(value: object, key: string | number): Node {
    return isList(value)
      ? new ListNode(value as Json[], this.tree, this, key)
      : new RecordNode(value as JsonObject, this.tree, this, key);
  }
}

function positionOf(key: string): number {
  const position = +key;
  return position >>> 0 === position && `${position}` === key ? position : NaN;
}

export class RecordNode extends Node<JsonObject> {
  /** Laid over the base, so that a wide table is copied only once, when the call ends. */
  slots: Map<string, Slot> | undefined;
  /** The keys that were absent when they were set, and so come last. */
  added: Set<string> | undefined;

  private slot(key: string): Slot {
    return this.slots?.has(key) ? this.slots.get(key) : ownField(this.base, key);
  }

  has(key: string): boolean {
    return this.slot(key) !== undefined;
  }

  read(key: string): unknown {
    let slot = this.slot(key);
    if (typeof slot !== 'object' || slot === null) return slot;
    if (!(slot instanceof Node)) (this.slots ??= new Map()).set(key, (slot = this.childFor(slot, key)));
    return (slot as Node).view;
  }

  keys(): string[] {
    if (!this.touched) return keys(this.base);
    const names = [...keys(this.base).filter((key) => !this.added?.has(key)), ...(this.added ?? [])];
    // By way of an object, which puts keys that are integers first.
    return keys(Object.fromEntries(names.filter((key) => this.has(key)).map((key) => [key, true])));
  }

  protected store(key: string, value: unknown): void {
    const slots = (this.slots ??= new Map());
    if (!this.has(key)) {
      slots.delete(key);
      (this.added ??= new Set()).delete(key);
      this.added.add(key);
    }
    slots.set(key, this.slotFor(value));
  }
}

export class ListNode extends Node<readonly Json[]> {
  private copy: Slot[] | undefined;

  get slots(): Slot[] {
    return (this.copy ??= [...this.base]);
  }

  has(key: string): boolean {
    return hasOwn(this.slots, key);
  }

  read(key: string): unknown {
    const { slots } = this;
    if (key === 'length') return slots.length;
    const position = positionOf(key);
    let slot = slots[position];
    if (typeof slot !== 'object' || slot === null) return slot;
    if (!(slot instanceof Node))
      slots[position] = slot = this.childFor(slot, slot === this.base[position] ? position : MOVED);
    return (slot as Node).view;
  }

  keys(): string[] {
    return Object.getOwnPropertyNames(this.slots);
  }

  protected store(key: string, value: unknown): void {
    if (key === 'length') this.slots.length = value as number;
    else this.slots[+key] = this.slotFor(value);
  }
}

/** An object of the tool's own, which it may still hold. It is written to in place, and copied when the call ends. */
export class AssignedNode extends Node {
  /** It has no earlier version. */
  override asImmerDraft(): object {
    return immerState(this.view, this.view, true);
  }

  has(key: string): boolean {
    return hasOwn(this.base, key);
  }

  read(key: string): unknown {
    const slot = this.slotFor(ownField(this.base as Record<string, unknown>, key));
    return slot instanceof Node ? slot.view : slot;
  }

  keys(): string[] {
    return Object.getOwnPropertyNames(this.base);
  }

  protected store(key: string, value: unknown): void {
    const own = this.base as Record<string, unknown>;
    if (value === undefined && !isList(own)) delete own[key];
    else own[key] = value;
  }
}
