import { equalJson } from '../../../util/json/equal-json';
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';

/**
 * A request as it differs from an earlier one. Each request of a conversation repeats all before it, so whole
 * requests would grow with the square of its length.
 */
export interface RequestDelta {
  /** The number of the earlier request, from 1. */
  after?: number;
  set?: JsonObject;
  /** Lists that begin with the first `keep` items of the earlier request's. */
  extend?: Record<string, { keep: number; add: readonly Json[] }>;
  drop?: string[];
}

// An agent may hold several conversations at once, as with sub-agents.
const THREADS = 4;

/** Turns a series of requests into deltas. */
export class DeltaWriter {
  private threads: { number: number; request: JsonObject }[] = [];
  private written = 0;

  next(request: JsonObject): RequestDelta {
    const [best] = this.threads
      .map((thread) => ({ thread, ...between(thread.request, request) }))
      .sort((one, other) => other.kept - one.kept);
    const others = this.threads.filter((thread) => !(thread === best?.thread && best.continues));
    this.threads = [{ number: ++this.written, request }, ...others].slice(0, THREADS);
    return best ? { after: best.thread.number, ...best.delta } : { set: request };
  }
}

function between(earlier: JsonObject, request: JsonObject) {
  const set: [string, Json][] = [];
  const extend: [string, { keep: number; add: Json[] }][] = [];
  let kept = 0;
  let continues = true;
  for (const [field, value] of Object.entries(request)) {
    const old = ownField(earlier, field);
    if (isList(old) && isList(value)) {
      let keep = 0;
      while (keep < value.length && equalJson(old[keep], value[keep])) keep++;
      kept += keep;
      continues &&= keep === old.length;
      if (keep < value.length || keep < old.length) extend.push([field, { keep, add: value.slice(keep) }]);
    } else if (!equalJson(old, value)) set.push([field, value]);
  }
  const drop = Object.keys(earlier).filter((field) => !Object.hasOwn(request, field));
  const delta: RequestDelta = {
    ...(set.length > 0 && { set: Object.fromEntries(set) }),
    ...(extend.length > 0 && { extend: Object.fromEntries(extend) }),
    ...(drop.length > 0 && { drop }),
  };
  return { delta, kept, continues };
}

/** Only what the delta adds, in the shape of a request. */
export function addedBy({ set, extend = {} }: RequestDelta): JsonObject {
  return { ...set, ...Object.fromEntries(Object.entries(extend).map(([field, { add }]) => [field, add])) };
}

/** The whole requests again. They share their common parts. */
export function rebuildRequests(deltas: readonly RequestDelta[]): JsonObject[] {
  const requests: JsonObject[] = [];
  for (const { after = 0, set, extend = {}, drop = [] } of deltas) {
    const earlier = requests[after - 1] ?? {};
    const lists = Object.entries(extend).map(([field, { keep, add }]) => {
      const old = ownField(earlier, field);
      return [field, [...(isList(old) ? old.slice(0, keep) : []), ...add]] as const;
    });
    const kept = Object.entries(earlier).filter(([field]) => !drop.includes(field));
    requests.push({ ...Object.fromEntries(kept), ...set, ...Object.fromEntries(lists) });
  }
  return requests;
}
