import { createHash } from 'node:crypto';
import { equalJson } from '../../../util/json/equal-json';
import type { JsonObject } from '../../../util/json/json';
import { leavesOf } from '../../../util/json/leaves';
import type { ModelRequest } from '../model-request';
import type { Protocol } from '../protocols/protocol';
import { likeness, wordSetOf } from './align-lines';
import { CONTINUING, hunksOfSetups, type Hunk } from './hunks';
import { setupOf, talkOf } from './setup';
import { markerOfVarying } from './varying';

/** Two set-ups that share less of their words are taken for those of different agents. */
const ALIKE = 0.5;

/** A set-up that the app sends today, and the one that was recorded in its place. They may be the same. */
export interface Edit {
  api: string;
  old: JsonObject;
  now: JsonObject;
  hunks: Hunk[];
  /** The conversations that it was sent with, which tell apart two prompts that an edit has made equal. */
  talks: Talk[];
  /** Another recorded request had the same conversation, and may be the one that was edited. */
  hasRival?: true;
}

export type Talk = [opening: string, length: number];

export function talkIn(protocol: Protocol, request: JsonObject): Talk {
  const messages = protocol.messagesIn(talkOf(protocol, request));
  const opening = createHash('sha256').update(messages[0]?.text ?? '');
  return [opening.digest('hex').slice(0, 10), messages.length];
}

/** A set-up without the ids of its conversation, so that it is the same in another run. */
export const authoredIn = (protocol: Protocol, request: JsonObject): JsonObject => ({
  ...setupOf(protocol, request),
  ...Object.fromEntries(CONTINUING.filter((field) => Object.hasOwn(request, field)).map((field) => [field, null])),
});

/** A request as it was recorded, the same with today's values where they vary, and today's. All are masked. */
export interface Compared {
  recorded: JsonObject;
  old: JsonObject;
  now: JsonObject;
}

/**
 * Of the recorded requests that have this one's conversation, picks the one that it was edited from. That is the first in
 * their order that is like it, and not the most alike, since an edit may make one sub-agent's prompt more like another's.
 */
export function findEdit<T extends Compared>(
  { protocol, sent }: Pick<ModelRequest, 'protocol' | 'sent'>,
  candidates: readonly T[],
): (T & { edit: Edit }) | undefined {
  const wordsIn = (request: JsonObject) =>
    wordSetOf(
      leavesOf(authoredIn(protocol, request))
        .flatMap(([, leaf]) => (typeof leaf === 'string' ? leaf : []))
        .join(),
    );
  const shares = candidates.map(({ old, now }) => (candidates.length > 1 ? likeness(wordsIn(old), wordsIn(now)) : 1));
  const best = Math.max(...shares);
  const at = shares.findIndex((share) => share >= Math.min(ALIKE, best));
  const found = candidates[at];
  if (!found) return undefined;

  const mark = markerOfVarying(setupOf(protocol, found.recorded), setupOf(protocol, found.old));
  const [old, now] = [mark(authoredIn(protocol, found.old)), mark(authoredIn(protocol, found.now))];
  const hunks = hunksOfSetups(protocol, mark(setupOf(protocol, found.old)), mark(setupOf(protocol, found.now)), sent);
  const isRival = (other: T, nth: number) =>
    (nth < at || (shares[nth] ?? 0) > (shares[at] ?? 0)) && !equalJson(other.old, found.old);
  const edit = { api: protocol.name, old, now, hunks, talks: [talkIn(protocol, found.now)] };
  return { ...found, edit: { ...edit, ...(candidates.some(isRival) && { hasRival: true }) } };
}

/** Most requests of a scenario have one set-up, which is kept once. */
export function distinctEdits(edits: readonly Edit[]): Edit[] {
  const distinct = new Map<string, Edit>();
  for (const edit of edits) {
    const key = JSON.stringify([edit.api, edit.old, edit.now]);
    const earlier = distinct.get(key);
    distinct.set(key, { ...earlier, ...edit, talks: [...(earlier?.talks ?? []), ...edit.talks] });
  }
  return [...distinct.values()];
}
