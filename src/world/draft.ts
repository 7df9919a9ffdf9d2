import { enablePatches, Immer } from 'immer';
import { copyJson } from '../json/copy-json';
import { isRecord, type Json, type JsonObject } from '../json/json';
import { print } from '../json/print';
import { UsageError } from '../text/usage-error';
import { guard, unguard } from './guard';
import type { Patch } from './types';

enablePatches();
// A private instance that freezes nothing: what a tool stores may be the user's own object, so it is copied instead.
const immer = new Immer({ autoFreeze: false });

interface Draft {
  /** What a tool or recipe mutates. */
  state: object;
  /** Anything was assigned or deleted, whether or not that changed it. */
  readonly touched: boolean;
  /** The state after the writes, validated and frozen. */
  finish(subject: string, dialect?: 'expected'): { state: JsonObject; patches: Patch[] };
}

export function openDraft(base: JsonObject): Draft {
  const draft = immer.createDraft(base as object);
  let touched = false;
  return {
    state: guard(draft, () => (touched = true)),
    get touched() {
      return touched;
    },
    finish(subject, dialect) {
      let patches: Patch[] = [];
      const written = immer.finishDraft(draft, (made) => (patches = made));
      const state = copyJson(written, { subject, frozen: true, previous: base, dialect }) as JsonObject;
      for (const patch of patches) {
        // As with the state, the log must not hold on to an object that its owner can still change.
        if (patch.op !== 'remove') patch.value = valueAtPosition(state, patch.path);
      }
      return { state, patches };
    },
  };
}

function valueAtPosition(state: Json, path: Patch['path']): Json | undefined {
  return path.reduce<Json | undefined>((value, step) => (value as JsonObject | undefined)?.[step], state);
}

/** The state after a recipe. As in immer, a recipe that writes nothing may return the new state instead. */
export function applyRecipe(
  base: JsonObject,
  recipe: (state: object) => unknown,
  subject: string,
  dialect?: 'expected',
): JsonObject {
  const draft = openDraft(base);
  const returned = recipe(draft.state);
  if (typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function') {
    Promise.resolve(returned).catch(() => {});
    throw new UsageError(`${subject} comes from an async recipe. Await what it needs first, and keep it synchronous.`);
  }
  const isNewObject = unguard(returned) === returned && isRecord(returned);
  if (!draft.touched && !isNewObject && returned !== undefined && returned !== draft.state) {
    throw new UsageError(
      `${subject} comes from a recipe that changed nothing, and returned ${print(returned, 40)}. ` +
        'A recipe assigns to the state that it is given, as in (state) => { state.orders = state.orders.filter(…) }.',
    );
  }
  const replacement = isNewObject ? copyJson(returned, { subject, frozen: true, dialect }) : undefined;
  const { state } = draft.finish(subject, dialect);
  return state === base && replacement ? (replacement as JsonObject) : state;
}
