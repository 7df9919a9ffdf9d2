import { isList, type Json, type JsonObject } from '../../../util/json/json';
import { valueAt, withLeaf } from '../../../util/json/leaves';
import type { Path } from '../../../util/json/path';
import { itemsIn } from '../protocols/conversation';
import type { Protocol } from '../protocols/protocol';

/** Results that stand side by side in one list, each known by its call's id or, in an API with no ids, its tool. */
interface Group {
  list: Path;
  first: number;
  calls: (string | undefined)[];
}

function groupsIn({ conversation }: Protocol, request: JsonObject): Group[] {
  const groups: Group[] = [];
  for (const { path, callId, name } of itemsIn(request, conversation).flatMap(({ results }) => results)) {
    const [list, at, last] = [path.slice(0, -1), Number(path.at(-1)), groups.at(-1)];
    if (last?.list.join() === list.join() && last.first + last.calls.length === at) last.calls.push(callId ?? name);
    else groups.push({ list, first: at, calls: [callId ?? name] });
  }
  return groups.filter(({ calls }) => calls.length > 1);
}

/** An app may send the results of parallel calls in the order in which they ended, which no replay keeps. */
export function inRecordedOrder(protocol: Protocol, recorded: JsonObject, sent: JsonObject): JsonObject {
  const groups = groupsIn(protocol, sent);
  const wanted = groups.length > 0 ? groupsIn(protocol, recorded) : [];
  let ordered: Json = sent;
  for (const [nth, { list, first, calls }] of groups.entries()) {
    const left = new Map(calls.entries());
    const order = (wanted[nth]?.calls ?? []).map((call) => {
      const [at = -1] = [...left].find(([, other]) => other === call) ?? [];
      left.delete(at);
      return at;
    });
    const items = valueAt(ordered, list);
    if (left.size > 0 || order.includes(-1) || order.every((at, place) => at === place) || !isList(items)) continue;
    ordered = withLeaf(
      ordered,
      list,
      items.toSpliced(first, calls.length, ...order.map((at) => items[first + at] ?? null)),
    );
  }
  return ordered as JsonObject;
}
