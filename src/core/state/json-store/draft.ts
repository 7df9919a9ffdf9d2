import { enablePatches, Immer } from 'immer';
import { copyJson, type CopyOptions } from '../../../util/json/copy-json';
import { isRecord, setField, type Json, type JsonObject } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { keysOfFrozen, WIDE, withRows } from '../../../util/json/tables';
import { UsageError } from '../../../util/text/usage-error';
import type { Patch } from '../../world/types';
import { AssignedNode, ListNode, Node, RecordNode } from './nodes';
import { nodeOf } from './view';

enablePatches();
// Its own freezing would look at every record of a table that was written to.
const immer = new Immer({ autoFreeze: false });

/** An array in which more items than this have moved is written whole, as one patch. */
const MAX_MOVES = 1000;

type Container = Record<string | number, unknown>;

/** A part of the state that nothing wrote to is valid already, unless it has been put deeper than it was. */
export const reuseUnwritten: CopyOptions['reuse'] = (value, depth) => {
  const node = nodeOf(value) as Node | undefined;
  return node?.parent && !node.touched && depth <= node.depth ? (node.base as Json) : undefined;
};

/** The state as one call or recipe sees it. Its writes are validated where they were made, and then given to immer. */
export class Draft {
  private readonly root: RecordNode;
  private readonly assigned = new Map<object, Node>();
  private isOpen = true;
  /** Anything was assigned or deleted, whether or not that changed it. */
  touched = false;

  constructor(base: JsonObject, beforeWrite?: () => void) {
    const onWrite = () => {
      if (!this.isOpen) throw new TypeError('The state was written to after its call had ended. Await that work.');
      beforeWrite?.();
      this.touched = true;
    };
    this.root = new RecordNode(base, { onWrite, assigned: this.assigned });
  }

  get state(): object {
    return this.root.view;
  }

  wasAssigned(value: object): boolean {
    return this.assigned.has(value);
  }

  finish(subject: string, dialect?: 'expected'): { state: JsonObject; patches: Patch[] } {
    this.isOpen = false;
    const { root } = this;
    if (!root.touched) return { state: root.base, patches: [] };
    const options = { subject, dialect, frozen: true, reuse: reuseUnwritten };
    const start = narrowed(root) as Container;
    const [written, patches] = immer.produceWithPatches(start, (draft) => commit(root, draft, options));
    return { state: written === start ? root.base : (widened(root, written) as JsonObject), patches };
  }
}

const isTable = (node: RecordNode) => keysOfFrozen(node.base).length >= WIDE;

/** The written objects and arrays that are still where they were in this one. */
function writtenIn(node: RecordNode | ListNode): Node[] {
  const found: Node[] = [];
  node.slots?.forEach((slot, key) => isInPlace(slot, node, key) && slot.touched && found.push(slot));
  return found;
}

const isInPlace = (slot: unknown, holder: Node, key: string | number): slot is Node =>
  slot instanceof Node &&
  slot.parent === holder &&
  slot.key === key &&
  !(holder instanceof RecordNode && holder.added?.has(key as string));

/** What immer starts from. Of a table it gets only the rows that the tool has seen, since it is slow to copy the rest. */
function narrowed(node: Node): object {
  if (!(node instanceof RecordNode)) return node.base;
  const names = isTable(node)
    ? [...(node.slots?.keys() ?? [])].filter((key) => Object.hasOwn(node.base, key))
    : Object.keys(node.base);
  const inner = new Map(writtenIn(node).map((child) => [child.key, narrowed(child)]));
  return Object.fromEntries(names.map((key) => [key, inner.get(key) ?? node.base[key]]));
}

/** What immer has made, frozen and with its tables whole again. All else that is new was frozen as it was copied. */
function widened(node: Node, made: Container, isNarrowed = true): object {
  if (Object.isFrozen(made)) return made;
  const inRecord = isNarrowed && node instanceof RecordNode;
  for (const child of writtenIn(node as RecordNode | ListNode)) {
    const key = child.key as string;
    setField<unknown>(made, key, widened(child, made[key] as Container, inRecord));
  }
  if (!inRecord || !isTable(node)) return Object.freeze(made);
  const removed = [...(node.slots ?? [])].flatMap(([key, slot]) =>
    slot === undefined || node.added?.has(key) ? key : [],
  );
  return withRows(node.base, made as JsonObject, removed);
}

function commit(root: RecordNode, rootDraft: Container, options: CopyOptions): void {
  const path: (string | number)[] = [];
  const ancestors: object[] = [];

  function copy(slot: unknown): Json {
    if (slot instanceof Node)
      return copyJson(slot instanceof AssignedNode ? slot.base : slot.view, options, path, ancestors);
    return typeof slot === 'object' ? (slot as Json) : copyJson(slot, options, path);
  }

  function write(holder: Node, draft: Container, key: string | number, slot: unknown): void {
    path.push(key);
    if (!isInPlace(slot, holder, key)) draft[key] = copy(slot);
    else if (slot instanceof ListNode && slot.touched) writeList(slot, draft, key);
    else if (slot.touched) writeRecord(slot as RecordNode, draft[key] as Container);
    path.pop();
  }

  function writeRecord(node: RecordNode, draft: Container): void {
    ancestors.push(node.view);
    for (const [key, slot] of node.slots ?? []) {
      const isAdded = node.added?.has(key);
      if (slot === undefined || isAdded) delete draft[key];
      if (slot !== undefined) write(node, draft, key, slot);
    }
    ancestors.pop();
  }

  function writeList(node: ListNode, outer: Container, key: string | number): void {
    const { slots, base } = node;
    const written: number[] = [];
    for (let at = 0; at < slots.length && written.length <= MAX_MOVES; at++) {
      const slot = slots[at];
      if (isInPlace(slot, node, at) ? slot.touched : slot !== base[at] || slot === undefined) written.push(at);
    }
    ancestors.push(node.view);
    if (written.length > MAX_MOVES) {
      const items: Json[] = [];
      for (let at = 0; at < slots.length; at++) {
        const slot = slots[at];
        path.push(at);
        items.push(slot instanceof Node && slot.parent === node && !slot.touched ? (slot.base as Json) : copy(slot));
        path.pop();
      }
      outer[key] = Object.freeze(items);
    } else {
      const draft = outer[key] as Container;
      for (const at of written) write(node, draft, at, slots[at]);
      if (slots.length < base.length) draft.length = slots.length;
    }
    ancestors.pop();
  }

  writeRecord(root, rootDraft);
}

/** The state after a recipe. As in immer, a recipe may return the new state instead of writing to the old one. */
export function applyRecipe(
  base: JsonObject,
  recipe: (state: object) => unknown,
  subject: string,
  dialect?: 'expected',
): JsonObject {
  const draft = new Draft(base);
  const returned = recipe(draft.state);
  if (typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function') {
    Promise.resolve(returned).catch(() => {});
    throw new UsageError(`${subject} comes from an async recipe. Await what it needs first, and keep it synchronous.`);
  }
  const isNewObject = isRecord(returned) && !nodeOf(returned);
  if (!draft.touched && !isNewObject && returned !== undefined && returned !== draft.state) {
    throw new UsageError(
      `${subject} comes from a recipe that changed nothing, and returned ${print(returned, 40)}. ` +
        'A recipe assigns to the state that it is given, as in (state) => { state.orders = state.orders.filter(…) }.',
    );
  }
  const options = { subject, frozen: true, dialect, reuse: reuseUnwritten };
  const replacement = isNewObject ? (copyJson(returned, options) as JsonObject) : undefined;
  const { state } = draft.finish(subject, dialect);
  if (!replacement) return state;
  // `(state) => (state.user = { … })` returns an object by accident, and `{ ...state, list: state.list.sort() }` writes by accident.
  const isWhole = !draft.wasAssigned(returned as object) && Object.keys(state).every((key) => key in replacement);
  return state === base || isWhole ? replacement : state;
}
