import { equalJson } from '../../../util/json/equal-json';
import { ownField, type JsonObject } from '../../../util/json/json';
import type { ModelRequest } from '../model-request';
import { authoredIn, talkIn, type Edit } from './edit';
import { hunksOfSetups, withoutHunks } from './hunks';
import { setupOf, withSetup } from './setup';
import { describeHunks, formatStaleness } from './staleness';
import { isSameButForVarying } from './varying';

export interface Undone {
  /** What to send in place of the app's body, if the request has any of the hunks. */
  body?: JsonObject;
  /** Why the request is not known to be the recorded one, where it should be. */
  doubt?: string;
}

/**
 * Undoes the hunks that have these ids, but only in a request whose set-up the replay has seen with them.
 * `hide` masks and redacts a request, as for a recording.
 */
export function undo(
  { protocol, body, sent }: Pick<ModelRequest, 'protocol' | 'body' | 'sent'>,
  edits: readonly Edit[],
  ids: ReadonlySet<string>,
  hide: (request: JsonObject) => JsonObject,
): Undone {
  if (protocol.isAside) return {};
  const hidden = hide(body);
  const setup = authoredIn(protocol, hidden);
  const known = edits.filter(({ api }) => api === protocol.name);
  const differing = (candidates: readonly JsonObject[], from: JsonObject) => {
    const [nearest = []] = candidates
      .map((candidate) => hunksOfSetups(protocol, candidate, from, sent))
      .sort((one, other) => one.length - other.length);
    return describeHunks(nearest.slice(0, 1)).flatMap(formatStaleness).join(' ');
  };

  const fitting = known.filter(({ now }) => isSameButForVarying(now, setup));
  if (fitting.length === 0) {
    const difference = differing(
      known.map(({ now }) => now),
      setup,
    );
    return {
      doubt: `A request is like none in the recording, so its old form is unknown. If this varies by run, give the scenario a mask. ${difference}`,
    };
  }
  const [opening, length] = talkIn(protocol, hidden);
  const [edit] =
    [
      fitting,
      fitting.filter(({ talks }) => talks.some((talk) => talk[0] === opening)),
      fitting.filter(({ talks }) => talks.some((talk) => equalJson(talk, [opening, length]))),
    ].find(([first, ...others]) => first && others.every(({ old }) => equalJson(old, first.old))) ?? [];
  if (!edit) return { doubt: 'The edit has made two prompts equal, so a request could have had either.' };
  const own = edit.hunks.filter(({ id }) => ids.has(id));
  if (own.length === 0) return {};

  const undone = withSetup(protocol, body, withoutHunks(protocol, [edit.old, edit.now, setupOf(protocol, body)], ids));
  const result = { body: asSent(undone, body, sent) };
  if (own.length < edit.hunks.length) return result;
  const outcome = authoredIn(protocol, hide(undone));
  if (isSameButForVarying(edit.old, outcome)) return result;
  return {
    ...result,
    doubt: `With the edit undone, a request is not the recorded one. ${differing([edit.old], outcome)}`,
  };
}

/** A protocol adds to a `body` what the address and the headers say, and leaves out some of what was `sent`. */
function asSent(undone: JsonObject, body: JsonObject, sent: JsonObject): JsonObject {
  const fields = Object.keys({ ...undone, ...sent }).map((key) => {
    const value = ownField(undone, key);
    return [key, equalJson(value, ownField(body, key)) ? ownField(sent, key) : value] as const;
  });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as JsonObject;
}
