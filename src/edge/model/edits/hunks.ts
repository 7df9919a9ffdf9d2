import { createHash } from 'node:crypto';
import { equalJson } from '../../../util/json/equal-json';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { Path } from '../../../util/json/path';
import type { Protocol } from '../protocols/protocol';
import { nameOf, partOf, setupOf, type Part } from './setup';
import { canUndo, hidesAnything, textEdits, type TextEdit } from './text-edits';

/** The least part of an edit to a request's set-up that can be undone alone. */
export interface Hunk {
  /** The id is the same in every request and scenario that has this change. */
  id: string;
  part: Part;
  /** The place in the set-up. A tool is given by its name. */
  path: Path;
  tool?: string;
  /** Set for an edit within a text. Any other value is replaced whole, from `before` to `after`. */
  text?: TextEdit;
  before?: Json;
  after?: Json;
  /** The kind of request that the edit was seen in. */
  scope: string;
  undoable: boolean;
}

/** The app reads the answer by these fields, and would not understand an answer to the old ones. */
const FOR_THE_APP = new Set([
  ...['stream', 'stream_options'],
  ...['previous_response_id', 'previous_interaction_id', 'conversation', 'thread'],
  ...['response_format', 'responseFormat', 'text', 'format', 'output_format'],
]);

/** Tells the agent's requests from a judge's, or from one for a title. */
export const scopeOf = (protocol: Protocol, request: JsonObject) =>
  JSON.stringify([protocol.name, request.model, protocol.toolsIn(request).length > 0]);

type Change = Pick<Hunk, 'path' | 'tool' | 'text' | 'before' | 'after'>;

/** `sent` is the body as it left the app, which lacks a model that is named in the address. */
export function hunksBetween(protocol: Protocol, recorded: JsonObject, request: JsonObject, sent = request): Hunk[] {
  const [old, now] = [setupOf(protocol, recorded), setupOf(protocol, request)];
  const scope = scopeOf(protocol, request);
  return keysOf(old, now).flatMap((field) => {
    const [before, after] = [ownField(old, field), ownField(now, field)];
    if (equalJson(before, after)) return [];
    const part = [before, after].map((value) => partOf(protocol, field, value)).find((each) => each !== 'options');
    const isInBody = part === 'model' ? Object.hasOwn(sent, field) : !FOR_THE_APP.has(field);
    return changesIn(before, after, { path: [field] }, part ?? 'options').map((change): Hunk => {
      const { path, text } = change;
      const what = [part === 'instructions' ? part : path, text?.before, text?.after, change.before, change.after];
      const id = createHash('sha256').update(JSON.stringify(what)).digest('hex').slice(0, 10);
      const isKnown = text ? canUndo(text) : !hidesAnything([change.before, change.after]);
      const undoable = isKnown && isInBody && !protocol.isAside && (part !== 'tools' || leavesToolsWorking(change));
      return { id, part: part ?? 'options', ...change, scope, undoable };
    });
  });
}

/** The app no longer has a tool that was removed, and checks arguments by its new schema. */
function leavesToolsWorking({ path, tool, text, before, after }: Change): boolean {
  const isWords = text !== undefined || typeof (before ?? after) === 'string';
  return (path.at(-1) === 'description' && isWords) || (path.at(-1) === tool && before === undefined);
}

const keysOf = (one: JsonObject, other: JsonObject) => [...new Set([...Object.keys(one), ...Object.keys(other)])];

function changesIn(before: Json | undefined, after: Json | undefined, at: Change, part: Part): Change[] {
  if (equalJson(before, after)) return [];
  const { path } = at;
  const inside = (step: string | number, one: Json | undefined, other: Json | undefined, tool = at.tool) =>
    changesIn(one, other, { path: [...path, step], ...(tool !== undefined && { tool }) }, part);
  const isProse =
    part === 'instructions' ? !['role', 'type'].includes(`${path.at(-1)}`) : path.at(-1) === 'description';
  if (typeof before === 'string' && typeof after === 'string' && isProse)
    return textEdits(before, after).map((text) => ({ ...at, text }));
  if (isRecord(before) && isRecord(after))
    return keysOf(before, after).flatMap((key) => inside(key, ownField(before, key), ownField(after, key)));
  if (!isList(before) || !isList(after)) return [{ ...at, before, after }];

  const [old, now] = part === 'tools' ? [byName(before), byName(after)] : [];
  if (old && now) {
    const changes = [...new Set([...old.keys(), ...now.keys()])].flatMap((name) =>
      inside(name, old.get(name), now.get(name), name),
    );
    const [order, newOrder] = [
      [...old.keys()].filter((name) => now.has(name)),
      [...now.keys()].filter((name) => old.has(name)),
    ];
    return equalJson(order, newOrder) ? changes : [...changes, { ...at, before: order, after: newOrder }];
  }
  if (before.length !== after.length) return [{ ...at, before, after }];
  return before.flatMap((item, position) => inside(position, item, after[position]));
}

function byName(items: readonly Json[]): Map<string, Json> | undefined {
  const named = new Map(items.map((item) => [nameOf(item), item]));
  return named.size === items.length && !named.has(undefined) ? (named as Map<string, Json>) : undefined;
}
