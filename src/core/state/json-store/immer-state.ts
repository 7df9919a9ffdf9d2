import { createDraft } from 'immer';

/** Under this key, any copy of immer asks a value whether it is a draft, and for that draft's inner state. */
export const IMMER_STATE = Symbol.for('immer-state');

/** What makes immer take a view for a draft, so that a tool can give it to `current`, `original` and `produce`. */
export function immerState(view: object, base: object, isModified: boolean): object {
  const blank = (createDraft(Array.isArray(base) ? [] : {}) as { [IMMER_STATE]: object })[IMMER_STATE];
  return { ...blank, base_: base, copy_: view, modified_: isModified };
}
