// Pairs each result in a request with the call that precedes it there.
import type { JsonObject } from '../../../util/json/json';
import type { Path } from '../../../util/json/path';
import { memoizeWeakly } from '../../../util/memoize';
import { asCall, chatEntriesIn, readCall } from './call-parts';
import { itemsIn, type Item } from './conversation';
import type { Protocol, RequestedCall } from './protocol';
import type { ResultPart } from './result-parts';

export { schemaIn } from './offered-tools';

/** What an app has told its model of how a call ended. */
export interface ToolResult extends Omit<ResultPart, 'isHosted' | 'isPartial'> {
  /** The path to the result's part of the request. */
  path: Path;
  /** The call as the app sent it back. Absent where the server holds the history. */
  call?: RequestedCall;
  /** The index in the conversation of the assistant's turn that holds `call`. A turn of several entries has that of its first call. */
  turn?: number;
  /** The index of `call` among the calls that the turn asked the app to run. Absent for a hosted call that was denied. */
  position?: number;
}

type OpenCall = { call: RequestedCall; turn: number; position?: number };

const callsIn = memoizeWeakly(({ given, parts }: Item) => [
  ...[given, ...parts].flatMap((part) => readCall(part) ?? []),
  ...chatEntriesIn(given).map((entry) => ({ call: asCall(entry), isHosted: false })),
]);

const endingsIn = memoizeWeakly(({ results }: Item) =>
  results.flatMap(({ isHosted: _, isPartial, ...result }) => (isPartial ? [] : result)),
);

/** The results that end a call, in order. One that says that its call is still running is left out. */
export function resultsIn({ conversation }: Protocol, request: JsonObject): ToolResult[] {
  const results: ToolResult[] = [];
  /** By turn, the calls that have no result yet. */
  const turns: OpenCall[][] = [];
  let current: { turn: number; asked: number } | undefined;
  for (const [at, item] of itemsIn(request, conversation).entries()) {
    if (item.results.length > 0 || (item.role && item.role !== 'assistant')) current = undefined;
    for (const { call, isHosted } of callsIn(item)) {
      if (!current) turns.push([]);
      current ??= { turn: at, asked: 0 };
      turns.at(-1)?.push({ call, turn: current.turn, ...(!isHosted && { position: current.asked++ }) });
    }
    for (const result of endingsIn(item)) {
      const open = takeCall(turns, result);
      // An app can deny a hosted call. Any other result of one is the provider's own, which the app only sends back.
      if (!open || open.position !== undefined || result.mark === 'denied')
        results.push(Object.assign({}, result, open));
    }
  }
  return results;
}

/** The nearest turn that has the result's id decides. With no id on either side, only the preceding turn can. */
function takeCall(turns: OpenCall[][], { callId, name }: Pick<ToolResult, 'callId' | 'name'>): OpenCall | undefined {
  const hasId = ({ call }: OpenCall) => callId !== undefined && call.id === callId;
  const hasName = ({ call }: OpenCall) => name === undefined || call.name === name;
  const couldBe = ({ call, position }: OpenCall) => position !== undefined && !(callId && call.id);
  const turn = turns.findLast((calls) => calls.some(hasId)) ?? turns.at(-1) ?? [];
  const found = turn.filter(hasId).find(hasName) ?? turn.find(hasId) ?? turn.filter(couldBe).find(hasName);
  if (found) turn.splice(turn.indexOf(found), 1);
  return found;
}
