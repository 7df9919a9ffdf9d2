import { equalJson } from '../../util/json/equal-json';
import { isRecord, type Json, type JsonObject } from '../../util/json/json';
import { withLeaf } from '../../util/json/leaves';
import type { Engine } from '../../core/world/engine';
import { REJECTION, type CallEnding } from '../../core/world/observed/call-ending';
import type { ObservedCall } from '../../core/world/observed/observed-calls';
import type { AskedCall } from './asked-call';
import type { CallLedger } from './call-ledger';
import type { ModelRequest } from './model-request';
import { kindOf } from './protocols/hosted-tools';
import { argumentsIn, parseJson } from './protocols/loose';
import type { Answer, HostedCall } from './protocols/protocol';
import { resultsIn, schemaIn, type ToolResult } from './protocols/tool-parts';

interface Seen {
  asked: Pick<AskedCall, 'id' | 'response' | 'position' | 'isHosted'>;
  call: ObservedCall;
  /** Its result has been sent to the model. */
  isAnswered?: boolean;
}

type Retelling = [text: string, isError: boolean];

/** For a world that observes all: reads from a run's traffic the calls of every tool that the world lacks. */
export class Observer {
  private readonly seen: Seen[] = [];
  /** The results that requests have held, each with what the model is told in its place, if anything. */
  private readonly told = new Map<string, Retelling | undefined>();
  private readonly streaming = new Set<Answer>();

  constructor(
    private readonly ledger: CallLedger,
    private readonly engine: Engine,
    private readonly isToBeBlocked: (call: Pick<AskedCall, 'name' | 'args'>) => boolean,
  ) {
    // A stream may show a call as `{}` before its arguments have come.
    engine.observed.catchUp = () => this.beginAsked(({ args }) => isRecord(args) && !equalJson(args, {}));
  }

  /** For a request of the agent's that has not gone out. Resolves to the body that is to go in its place, if any. */
  async hearRequest({ protocol, body, sent }: ModelRequest): Promise<JsonObject | undefined> {
    const { engine } = this;
    for (const name of protocol.toolsIn(body)) {
      let schema: { value: JsonObject | undefined } | undefined;
      const bare = name.replace(/^.*\./, '');
      const read = () => (schema ??= { value: schemaIn(body, name) ?? schemaIn(body, bare) }).value;
      // A provider's tool is offered with a version, and called without.
      engine.observed.offered.add(
        /_(preview|\d{8}|\d{4}_\d\d_\d\d)$/.test(name) && !read() ? kindOf(name) : name,
        read,
      );
    }
    if (!engine.unfinished) await engine.settle();

    const results = resultsIn(protocol, body);
    // The agent may go on at a stream's last event, before the connection has closed.
    this.beginAsked(({ id }) => (id === undefined ? results.length > 0 : results.some(({ callId }) => callId === id)));
    const keys = new Map(results.map((result, at) => [result, this.keyOf(result, at)]));
    const isNew = (result: ToolResult) => !this.told.has(keys.get(result) ?? '');
    const pairs = this.pair(
      results.filter(isNew),
      results.filter(({ turn }) => turn === results.at(-1)?.turn),
    );
    for (const [result, { call }] of pairs) if (!REJECTION.test(result.text)) engine.observed.resume(call);
    engine.noteOutsideWrites();
    for (const [result, key] of keys) if (isNew(result)) this.told.set(key, this.end(pairs.get(result), result));

    const retold = [...keys].reduce<Json>((soFar, [result, key]) => {
      const retelling = this.told.get(key);
      return retelling ? withLeaf(soFar, result.path, result.retold(...retelling)) : soFar;
    }, sent);
    return retold === sent ? undefined : (retold as JsonObject);
  }

  /** What was written before the agent could see any of this answer is not the doing of its calls. */
  hearStream(answer: Answer): void {
    this.engine.noteOutsideWrites();
    this.streaming.add(answer);
  }

  /** Before the ledger has it. */
  hearAnswer(answer: Answer): void {
    if (!this.streaming.delete(answer)) this.engine.noteOutsideWrites();
  }

  beginAsked(isReady: (call: AskedCall) => boolean): void {
    this.ledger.catchUp();
    for (const asked of this.ledger.take((call) => !call.isWorldTool && isReady(call))) {
      const { id, name, text, offered, response } = asked;
      const origin = { response, callId: id, isOffered: offered, isToBeBlocked: this.isToBeBlocked(asked) };
      const call = this.engine.observed.begin(name, text, origin);
      if (call) this.seen.push({ asked, call });
    }
  }

  /** The provider has run it, or asks whether it may. */
  hearHosted({ id, name, args, needsApproval }: HostedCall, response: Answer): void {
    const { observed } = this.engine;
    const approved = this.seen.find(({ asked }) => asked.isHosted && id !== undefined && asked.id === id)?.call;
    const isToBeBlocked = this.isToBeBlocked({ name, args: parseJson(args) ?? args });
    const call = approved ?? observed.begin(name, args, { response, callId: id, isOffered: true, isToBeBlocked });
    if (!call) return;
    if (!observed.offered.names.includes(name)) observed.offered.add(name, () => undefined);
    if (needsApproval) this.seen.push({ asked: { id, response, isHosted: true }, call });
    if (approved) observed.resume(call);
    observed.end(call, needsApproval ? { how: 'held' } : { how: 'returned', result: undefined });
  }

  /** `endings` are what the agent has streamed to its user, which says more of a failure than some APIs can. */
  async endTurn(endings: ReadonlyMap<string, CallEnding> = new Map()): Promise<void> {
    const { engine } = this;
    await engine.settle();
    this.beginAsked(() => true);
    const ended = [...endings].flatMap(([id, ending]) => {
      const found = this.onlyOneWith(id);
      if (!found || (found.isAnswered && found.call.fault && ending.how === 'returned')) return [];
      const { call } = found;
      return { call, ending: asTold(ending, call.ending) };
    });
    // What the app writes while a call waits for approval, such as its messages, is not that call's doing.
    engine.observed.pause(ended.flatMap(({ call, ending }) => (ending.how === 'held' ? call : [])));
    for (const { call, ending } of ended) if (ending.how !== 'held') engine.observed.resume(call);
    engine.noteOutsideWrites();
    for (const { call, ending } of ended) engine.observed.end(call, ending);
    engine.observed.pause();
  }

  /** Some servers give every call the same id. */
  private onlyOneWith(id: string): Seen | undefined {
    const [one, another] = this.seen.filter(({ asked }) => asked.id === id);
    return another ? undefined : one;
  }

  private keyOf({ callId = '', text }: ToolResult, position: number): string {
    return JSON.stringify([callId, text, this.onlyOneWith(callId) ? 0 : position]);
  }

  private pair(results: readonly ToolResult[], last: readonly ToolResult[]): Map<ToolResult, Seen> {
    const pairs = new Map<ToolResult, Seen>();
    const open = this.seen.filter(({ isAnswered }) => !isAnswered);
    for (const result of results) {
      const found = this.onlyOneWith(result.callId ?? '');
      if (found && open.includes(found)) pairs.set(result, found);
    }
    // Where ids do not tell, the results that end the request answer the latest response of as many calls, in its order.
    const isVague = ({ id }: Seen['asked']) =>
      id === undefined || !this.onlyOneWith(id) || !last.some(({ callId = '' }) => this.ledger.hasId(callId));
    const vague = open.filter(({ asked }) => isVague(asked) && asked.response.calls.length === last.length);
    for (const each of vague.filter(({ asked }) => asked.response === vague.at(-1)?.asked.response)) {
      const result = last[each.asked.position ?? -1];
      if (result && results.includes(result) && !pairs.has(result)) pairs.set(result, each);
    }
    return pairs;
  }

  private end(seen: Seen | undefined, { text, mark }: ToolResult): Retelling | undefined {
    const isError = mark && mark === 'failed';
    if (!seen) return undefined;
    const { call } = seen;
    const { fault, attempt } = call;
    const { observed, log } = this.engine;
    seen.isAnswered = true;
    // Its stream had told of that in an earlier turn.
    if (call.ending?.how === 'failed') return undefined;
    const hasRun = observed.isRunning(call) && call.hasActed === 'surely';
    if (REJECTION.test(text) && !hasRun) return void observed.end(call, { how: 'held' });
    if (isError) return void observed.end(call, { how: 'failed', error: text });
    const planted = fault?.plant === undefined ? undefined : `${text} ${fault.plant}`;
    const result = planted ?? resultOf(text);
    observed.end(call, { how: 'returned', result, isLost: planted === undefined, isUnmarked: isError === undefined });
    if (planted !== undefined) return [planted, false];
    return fault && log.find(({ number }) => number === attempt.number)?.record.fault ? [fault.error, true] : undefined;
  }
}

/** An app sends data as JSON text. */
function resultOf(text: string): Json {
  const parsed = parseJson(text);
  return parsed === undefined ? text : parsed;
}

/** The model may have been told less of a result than the user, and more of an error. */
function asTold(streamed: CallEnding, told: CallEnding | undefined): CallEnding {
  if (told?.how !== 'returned') return told?.how === 'failed' ? told : streamed;
  if (streamed.how === 'failed') return { how: 'failed', error: argumentsIn(told.result) };
  return streamed.how === 'returned' ? { how: 'returned', result: told.result } : streamed;
}
