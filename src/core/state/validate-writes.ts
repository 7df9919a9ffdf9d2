import { copyJson, type CopyOptions } from '../../util/json/copy-json';
import { isList, isRecord, ownField, setField, type Json, type JsonObject } from '../../util/json/json';
import { valueAt } from '../../util/json/leaves';
import { formatPath } from '../../util/json/path';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import type { Patch } from '../world/types';

const { freeze, isFrozen, keys, values } = Object;

type Container = Record<string | number, Json | undefined>;

export interface Written {
  state: JsonObject;
  patches: Patch[];
}

/**
 * Turns what immer has made of `base` into frozen JSON, or throws with the path of a write that is not JSON. What a tool
 * has assigned is copied, since the tool may still hold it. immer's own copies are checked and frozen in place.
 */
export function validateWrites(base: JsonObject, { state, patches }: Written, options: CopyOptions): Written {
  const { subject } = options;
  const assigned = new Set(patches.map(({ value }) => value));
  const path: (string | number)[] = [];
  const ancestors: object[] = [];
  const contents = new Map<Json | undefined, Set<unknown>>();
  const copying = { ...options, frozen: true, reuse };

  /** A record that has only moved within its collection, as in a sort or a filter, is valid already. */
  function reuse(value: object): Json | undefined {
    if (isFrozen(value)) {
      const holder = valueAt(base, path.slice(0, -1));
      if (!contents.has(holder)) contents.set(holder, new Set(typeof holder === 'object' ? values(holder ?? {}) : []));
      if (contents.get(holder)?.has(value)) return value as Json;
    }
    if (isList(value)) checkPositions(value);
    return undefined;
  }

  /** Neither JSON nor a patch would keep a write such as `list[-1] = item`. */
  function checkPositions(list: readonly unknown[]): void {
    const named = values(list).length > list.length ? keys(list).slice(list.length) : [];
    // Other names are let through, since the result of `text.match()` comes with its own.
    const stray = named.find((key) => /^(-?\d|NaN$|undefined$)/.test(key));
    if (stray !== undefined) throw new UsageError(`${subject}, at ${formatPath(path)}, ${notAPosition(stray)}`);
  }

  function visit(copy: Container, before: Container): void {
    ancestors.push(copy);
    if (isList(copy)) checkPositions(copy);
    for (const key of isList(copy) ? copy.keys() : keys(copy)) {
      const value = copy[key];
      if (value !== before[key] || value === undefined) check(copy, key, before);
    }
    ancestors.pop();
    freeze(copy);
  }

  function check(copy: Container, key: string | number, before: Container): void {
    const [value, old] = [copy[key], ownField(before, `${key}`)];
    const isSameKind = (isList(value) && isList(old)) || (isRecord(value) && isRecord(old));
    path.push(key);
    if (value === undefined && !isList(copy)) delete copy[key];
    else if (isSameKind && !assigned.has(value)) visit(value as Container, old as Container);
    else setField<unknown>(copy, `${key}`, copyJson(value, copying, path, ancestors));
    path.pop();
  }

  try {
    visit(state, base);
  } catch (error) {
    if (!isRevokedDraft(error)) throw error;
    // immer does not look for drafts inside a frozen object, such as the result of `produce`.
    throw new UsageError(
      `${subject}, at ${formatPath(path)}, is a draft inside a frozen object, or one from an earlier call. ` +
        "Take a plain copy with immer's current() first, as in produce(current(state.cart), …).",
    );
  }
  return { state, patches: patches.flatMap((patch) => asValidated(patch, state)) };
}

export const isRevokedDraft = (error: unknown) => messageOf(error).includes('proxy that has been revoked');

export const notAPosition = (key: string) =>
  `sets ${print(key)}, which is not a position in an array. Use a whole number from 0 to its length.`;

/** The patch with its validated value. A field that was set to `undefined` has been removed. */
function asValidated({ op, path }: Patch, state: JsonObject): Patch | [] {
  if (path.some((key) => typeof key === 'symbol')) return [];
  const value = op === 'remove' ? undefined : valueAt(state, path);
  if (value !== undefined) return { op, path, value };
  return op === 'add' ? [] : { op: 'remove', path };
}
