import { createHash } from 'node:crypto';
import { equalJson } from '../../../util/json/equal-json';
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { Path } from '../../../util/json/path';
import { recordsIn } from '../protocols/loose';
import type { Protocol } from '../protocols/protocol';
import { undoInProse, type ProseChange, type Versions } from './prose';
import { nameOf, partOf, setupOf, type Part } from './setup';
import { hasMark } from './varying';

/** The least part of an edit to a request's set-up that can be undone alone: a line, or else a whole value. */
export interface Hunk extends Pick<ProseChange, 'lines' | 'aspect' | 'before' | 'after'> {
  /** The id is the same in every request and scenario that has this change. */
  id: string;
  part: Part;
  /** The place in the set-up. A tool is given by its name. */
  path: Path;
  tool?: string;
  undoable: boolean;
}

/** By these fields, a request goes on with a conversation that the server holds. Each run has its own values. */
export const CONTINUING = ['previous_response_id', 'previous_interaction_id', 'conversation', 'thread', 'container'];
/** The app reads the answer by these fields, and would not understand an answer to the old ones. */
const FOR_THE_APP = new Set([
  ...['stream', 'stream_options', ...CONTINUING],
  ...['response_format', 'responseFormat', 'text', 'format', 'output_format'],
]);

type Place = Pick<Hunk, 'part' | 'path' | 'tool'>;
type IsUndone = (place: Place, change: ProseChange) => boolean;

/** `sent` is the body as it left the app, which lacks a model that is named in the address. */
export function hunksBetween(protocol: Protocol, recorded: JsonObject, request: JsonObject, sent = request): Hunk[] {
  return hunksOfSetups(protocol, setupOf(protocol, recorded), setupOf(protocol, request), sent);
}

export function hunksOfSetups(protocol: Protocol, old: JsonObject, now: JsonObject, sent: JsonObject): Hunk[] {
  const hunks: Hunk[] = [];
  undoInSetup(protocol, [old, now, now], (place, change) => {
    const { key: _, isKnown, ...shown } = change;
    const { part, path, tool } = place;
    const isInBody = part === 'model' ? Object.hasOwn(sent, `${path[0]}`) : !FOR_THE_APP.has(`${path[0]}`);
    // The app no longer has a tool that was removed, and checks arguments by its new schema.
    const leavesToolsWorking =
      Boolean(shown.lines ?? shown.aspect) ||
      path.includes('cache_control') ||
      (path.at(-1) === tool && shown.before === undefined);
    const undoable = isKnown && isInBody && !protocol.isAside && (part !== 'tools' || leavesToolsWorking);
    hunks.push({ id: idOf(place, change), ...place, ...shown, undoable });
    return false;
  });
  return hunks;
}

/** The set-up that is sent, without the hunks that have these ids. */
export function withoutHunks(protocol: Protocol, setups: Setups, ids: ReadonlySet<string>): JsonObject {
  return undoInSetup(protocol, setups, (place, change) => ids.has(idOf(place, change)));
}

type Setups = [old: JsonObject, now: JsonObject, sent: JsonObject];

const idOf = ({ path }: Place, { key }: ProseChange) =>
  createHash('sha256')
    .update(JSON.stringify([path, key]))
    .digest('hex')
    .slice(0, 10);

/** One walk both lists the hunks and undoes them, so no hunk has to be found again. */
function undoInSetup(protocol: Protocol, setups: Setups, isUndone: IsUndone): JsonObject {
  const [old, now] = setups;
  const partAt = (field: string) =>
    [old, now].map((setup) => partOf(protocol, field, ownField(setup, field))).find((part) => part !== 'options');
  // The instructions are read as one prompt, since an edit may take a line from one field to another.
  const fields = keysOf(old, now)
    .filter((field) => partAt(field) === 'instructions' && !equalJson(ownField(old, field), ownField(now, field)))
    .sort((one, other) => Number(one === protocol.conversation) - Number(other === protocol.conversation));
  const prose = setups.map((setup) => {
    const held = fields.filter((field) => !equalJson(ownField(setup, field) ?? [], []));
    return held.length > 0 ? held.map((field) => ({ field, value: setup[field] ?? null })) : undefined;
  }) as Versions;
  const undone = recordsIn(undoInProse(prose, (change) => isUndone({ part: 'instructions', path: [] }, change)));
  return mapFields(setups, (field, versions) => {
    if (!fields.includes(field)) return undoIn(versions, { part: partAt(field) ?? 'options', path: [field] }, isUndone);
    return undone.find((each) => each.field === field)?.value ?? (field === protocol.conversation ? [] : undefined);
  });
}

const keysOf = (...records: JsonObject[]) => [...new Set(records.flatMap((record) => Object.keys(record)))];

/** A field that is changed to `undefined` is left out. */
function mapFields(records: Setups, change: (key: string, versions: Versions) => Json | undefined): JsonObject {
  const fields = keysOf(...records).map((key) => [
    key,
    change(key, records.map((record) => ownField(record, key)) as Versions),
  ]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as JsonObject;
}

function undoIn(versions: Versions, place: Place, isUndone: IsUndone): Json | undefined {
  const [before, after, sent] = versions;
  if (equalJson(before, after)) return sent;
  const inside = (step: string | number, inner: Versions, tool = place.tool) =>
    undoIn(inner, { ...place, path: [...place.path, step], ...(tool !== undefined && { tool }) }, isUndone);
  const isWholeUndone = (one: Json | undefined, other: Json | undefined) =>
    isUndone(place, { key: [one, other], before: one, after: other, isKnown: !hasMark([one, other]) });

  if (place.path.at(-1) === 'description' && [before, after].every((value) => typeof (value ?? '') === 'string'))
    return undoInProse(versions, (change) => isUndone(place, change));
  if (isRecord(before) && isRecord(after) && isRecord(sent)) return mapFields([before, after, sent], inside);
  if (isList(before) && isList(after) && isList(sent)) {
    const [old, now] = place.part === 'tools' ? [byName(before), byName(after)] : [];
    if (old && now) {
      const [oldNames, names] = [[...old.keys()], [...now.keys()]];
      const tools = [...new Set([...names, ...oldNames])].map((name, at) =>
        inside(name, [old.get(name), now.get(name), sent[at]], name),
      );
      const [order, newOrder] = [oldNames.filter((name) => now.has(name)), names.filter((name) => old.has(name))];
      // A new order is listed, and cannot be undone.
      if (!equalJson(order, newOrder)) isWholeUndone(order, newOrder);
      return tools.filter((tool) => tool !== undefined);
    }
    if (before.length === after.length)
      return before.map((item, at) => inside(at, [item, after[at], sent[at]]) ?? null);
  }
  return isWholeUndone(before, after) ? before : sent;
}

function byName(items: readonly Json[]): Map<string, Json> | undefined {
  const named = new Map(items.map((item) => [nameOf(item), item]));
  return named.size === items.length && !named.has(undefined) ? (named as Map<string, Json>) : undefined;
}
