import { equalJson } from '../../../util/json/equal-json';
import { groupBy } from '../../../util/json/group-by';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { Path } from '../../../util/json/path';
import type { ModelRequest } from '../model-request';
import { scopeOf, type Hunk } from './hunks';
import { nameOf, setupOf, withSetup } from './setup';
import { undoInText } from './text-edits';

/** The body as it would be without these hunks, or `undefined` if it has none of them. */
export function undo(
  { protocol, body, sent }: Pick<ModelRequest, 'protocol' | 'body' | 'sent'>,
  hunks: readonly Hunk[],
): JsonObject | undefined {
  const scope = scopeOf(protocol, body);
  // A text is known by its words. A value, or the lack of one, could be any request's.
  const own = hunks.filter((hunk) => hunk.text !== undefined || hunk.scope === scope);
  const setup = setupOf(protocol, sent);
  let undone: Json = setup;
  for (const atPath of groupBy(own, ({ path }) => JSON.stringify(path)).values())
    undone = changedAt(undone, atPath[0]?.path ?? [], (value) => undoneValue(value, atPath)) as Json;
  return equalJson(undone, setup) ? undefined : withSetup(protocol, sent, undone as JsonObject);
}

function undoneValue(value: Json | undefined, hunks: readonly Hunk[]): Json | undefined {
  const whole = hunks.find(({ text, after }) => !text && equalJson(after, value));
  if (whole) return whole.before;
  const edits = hunks.flatMap(({ text }) => text ?? []);
  return typeof value === 'string' ? undoInText(value, edits) : value;
}

type Changer = (value: Json | undefined) => Json | undefined;

/** What is changed to `undefined` is removed. */
function changedAt(value: Json | undefined, [step, ...rest]: Path, change: Changer): Json | undefined {
  if (step === undefined) return change(value);
  if (isList(value))
    return value.flatMap((item, at) => {
      const changed = at === step || nameOf(item) === step ? changedAt(item, rest, change) : item;
      return changed === undefined ? [] : [changed];
    });
  if (!isRecord(value)) return value;
  const fields = Object.entries({ ...value, [step]: changedAt(ownField(value, `${step}`), rest, change) });
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined)) as JsonObject;
}
