import { isDraft } from 'immer';
import { copyJson } from '../../util/json/copy-json';
import { isRecord, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { UsageError } from '../../util/text/usage-error';
import { Draft, reuseUnmodified } from './draft';
import { guardDraft } from './guard-draft';

/** The state after a recipe. As in immer, a recipe may return the new state instead of writing to the old one. */
export function applyRecipe(
  base: JsonObject,
  recipe: (state: object) => unknown,
  subject: string,
  dialect?: 'expected',
): JsonObject {
  const draft = new Draft(base);
  // immer cannot tell `state.vip = true`, where that was so already, from the mistake `state.vip === true`.
  const assigned = new Set<unknown>();
  const given = guardDraft(draft.state, (value) => assigned.add(value));
  const returned = recipe(given);
  if (typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function') {
    Promise.resolve(returned).catch(() => {});
    throw new UsageError(`${subject} comes from an async recipe. Await what it needs first, and keep it synchronous.`);
  }
  const isNewObject = isRecord(returned) && !isDraft(returned);
  if (assigned.size === 0 && !isNewObject && returned !== undefined && returned !== given) {
    throw new UsageError(
      `${subject} comes from a recipe that changed nothing, and returned ${print(returned, 40)}. ` +
        'A recipe assigns to the state that it is given, as in (state) => { state.orders = state.orders.filter(…) }.',
    );
  }
  const options = { subject, frozen: true, dialect, reuse: reuseUnmodified };
  // `(state) => (state.user = { … })` returns an object by accident.
  const replacement = isNewObject && !assigned.has(returned) ? (copyJson(returned, options) as JsonObject) : undefined;
  const { state } = draft.finish(subject, dialect);
  if (!replacement) return state;
  // `{ ...state, list: state.list.sort() }` writes by accident.
  return state === base || Object.keys(state).every((key) => key in replacement) ? replacement : state;
}
