import { enablePatches, Immer } from 'immer';
import { copyJson, type CopyOptions } from '../../json/copy-json';
import { isRecord, type Json, type JsonObject } from '../../json/json';
import { print } from '../../json/print';
import { UsageError } from '../../text/usage-error';
import type { Patch } from '../types';
import { AssignedNode, ListNode, Node, RecordNode } from './nodes';
import { nodeOf } from './view';

enablePatches();
// A private instance, since the user's own may have been told not to freeze.
const immer = new Immer({ autoFreeze: true });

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
  private isOpen = true;
  /** Anything was assigned or deleted, whether or not that changed it. */
  touched = false;

  constructor(base: JsonObject, beforeWrite?: () => void) {
    const onWrite = () => {
      if (!this.isOpen) throw new TypeError('The state was written to after its call had ended. Await that work.');
      beforeWrite?.();
      this.touched = true;
    };
    this.root = new RecordNode(base, { onWrite, assigned: new Map() });
  }

  get state(): object {
    return this.root.view;
  }

  finish(subject: string, dialect?: 'expected'): { state: JsonObject; patches: Patch[] } {
    this.isOpen = false;
    const { root } = this;
    if (!root.touched) return { state: root.base, patches: [] };
    const options = { subject, dialect, frozen: true, reuse: reuseUnwritten };
    const [state, patches] = immer.produceWithPatches(root.base as Container, (draft) => commit(root, draft, options));
    return { state: state as JsonObject, patches };
  }
}

function commit(root: RecordNode, rootDraft: Container, options: CopyOptions): void {
  const path: (string | number)[] = [];
  const ancestors: object[] = [];

  function copy(slot: unknown): Json {
    if (slot instanceof Node)
      return copyJson(slot instanceof AssignedNode ? slot.base : slot.view, options, path, ancestors);
    return typeof slot === 'object' ? (slot as Json) : copyJson(slot, options, path);
  }

  const isInPlace = (slot: unknown, holder: Node, key: string | number): slot is Node =>
    slot instanceof Node && slot.parent === holder && slot.key === key;

  /** With no `holder`, the draft lacks the key. */
  function write(holder: Node | undefined, draft: Container, key: string | number, slot: unknown): void {
    path.push(key);
    if (!holder || !isInPlace(slot, holder, key)) draft[key] = copy(slot);
    else if (slot instanceof ListNode && slot.touched) writeList(slot, draft, key);
    else if (slot.touched) writeRecord(slot as RecordNode, draft[key] as Container);
    path.pop();
  }

  function writeRecord(node: RecordNode, draft: Container): void {
    ancestors.push(node.view);
    for (const [key, slot] of node.slots ?? []) {
      const isAdded = node.added?.has(key);
      if (slot === undefined || isAdded) delete draft[key];
      if (slot !== undefined) write(isAdded ? undefined : node, draft, key, slot);
    }
    ancestors.pop();
  }

  function writeList(node: ListNode, outer: Container, key: string | number): void {
    const { slots, base } = node;
    const written: number[] = [];
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at];
      if (isInPlace(slot, node, at) ? slot.touched : slot !== base[at] || slot === undefined) written.push(at);
    }
    ancestors.push(node.view);
    if (written.length > MAX_MOVES) {
      const items: Json[] = [];
      for (let at = 0; at < slots.length; at++) {
        path.push(at);
        items.push(copy(slots[at]));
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

/** The state after a recipe. As in immer, a recipe that writes nothing may return the new state instead. */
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
  return state === base && replacement ? replacement : state;
}
