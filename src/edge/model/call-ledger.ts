import type { Json } from '../../util/json/json';
import type { AskedCalls } from '../../core/world/engine';
import { readArguments } from '../../core/tools/read-arguments';
import type { AskedCall } from './asked-call';
import { pairWithoutId } from './pair-without-id';
import type { Answer, RequestedCall, SentMessage } from './protocols/protocol';

export const NOT_PASSED_ON = 'The model asked for this call, but the agent did not pass it on.';

/** Holds the calls that a run's model asked for against those that its world received. */
export class CallLedger implements AskedCalls {
  private open: AskedCall[] = [];
  /** Those of all calls that the model has asked for. */
  private readonly ids = new Set<string | undefined>();
  /** The answers with calls, until their results are sent. */
  private unanswered: Answer[] = [];
  private readonly arrived = new Map<string, Answer | undefined>();
  /** By each answer that is still coming: the calls that it has shown so far, and what brings it up to date. */
  private readonly streams = new Map<Answer, { calls: AskedCall[]; catchUp(): void }>();

  constructor(private readonly toolNames: readonly string[]) {}

  expect(response: Answer, offered: readonly string[]): void {
    this.add(response, offered, this.streams.get(response)?.calls ?? []);
    this.streams.delete(response);
  }

  expectHosted({ id, name, args: text }: RequestedCall, response: Answer): void {
    // It may have been made while its answer was still streaming.
    if (this.arrived.has(arrivalKey(id, name))) return;
    const { args } = readArguments(text);
    this.ids.add(id);
    this.open.push({ id, name, text, args, offered: true, isWorldTool: true, isHosted: true, response });
  }

  /** A stream is read only when a call arrives, since most chunks lead to none. */
  follow(soFar: () => Answer, offered: readonly string[]): void {
    const calls: AskedCall[] = [];
    this.streams.set(soFar(), { calls, catchUp: () => this.add(soFar(), offered, calls) });
  }

  /** The calls of an answer that failed are not the agent's to pass on. */
  forget(response: Answer): void {
    this.streams.delete(response);
    this.unanswered = this.unanswered.filter((each) => each !== response);
    this.take((call) => call.response === response);
  }

  catchUp(): void {
    for (const stream of this.streams.values()) stream.catchUp();
  }

  private add(response: Answer, offered: readonly string[], known: AskedCall[]): void {
    for (const [index, { id, name: bare, namespace, args: text }] of response.calls.entries()) {
      // Not every server says which namespace it means.
      const candidates = namespace
        ? [`${namespace}.${bare}`, bare]
        : [bare, offered.find((other) => other.endsWith(`.${bare}`))];
      const name = candidates.find((candidate) => candidate !== undefined && offered.includes(candidate)) ?? bare;
      const tool = worldToolFor(name, this.toolNames, offered);
      const call = {
        id,
        name: tool ?? name,
        text,
        args: readArguments(text).args,
        offered: offered.includes(name),
        isWorldTool: tool !== undefined,
        response,
        position: index,
      };
      this.ids.add(id);
      if (known.length === 0) this.unanswered.push(response);
      if (known[index]) Object.assign(known[index], call);
      else this.open.push((known[index] = call));
    }
  }

  /** The response behind a call that the world has received. */
  claim(name: string, args: Json, callId?: string): Answer | undefined {
    this.catchUp();
    // An SDK may put an id of its own in place of the model's, and that one says nothing.
    const hasId = callId !== undefined && this.ids.has(callId);
    const found = hasId ? this.withId(callId, name, args) : pairWithoutId(this.open, name, args);
    this.open = this.open.filter((call) => call !== found);
    if (callId === undefined) return found?.response;
    // A call that is made again, as after an interrupt, is still the one that was asked for.
    const key = arrivalKey(callId, name);
    const response = found?.response ?? this.arrived.get(key);
    this.arrived.set(key, response);
    return response;
  }

  private withId(id: string, name: string, args: Json): AskedCall | undefined {
    const calls = this.open.filter((call) => call.id === id);
    const named = calls.filter((call) => call.name === name);
    // Some servers give every call the same id.
    if (named.length > 0) return pairWithoutId(named, name, args) ?? named[0];
    // The name was repaired, or is the app's own. But a gate may hand its id to another tool, and then hold its call back.
    return calls.find(({ isWorldTool, offered }) => !isWorldTool || !offered);
  }

  /** The calls that these new messages of a request answer, and that so will never arrive, each with its result. */
  takeAnswered(sent: readonly SentMessage[]): { call: AskedCall; result: string | undefined }[] {
    // An agent may go on at a stream's last event, before the connection has closed.
    this.catchUp();
    const byId = new Map(sent.flatMap(({ callId, text }) => (callId && this.ids.has(callId) ? [[callId, text]] : [])));
    // Gemini and Ollama pair results by their order, which tells only where one answer alone can be meant.
    const inOrder = byId.size > 0 ? [] : sent.slice(sent.findLastIndex(({ role }) => role !== 'tool') + 1);
    const fitting = this.unanswered.filter(({ calls }) => calls.length === inOrder.length);
    const meant = fitting.length === 1 ? fitting[0] : undefined;
    this.unanswered = this.unanswered.filter(
      (each) => each !== meant && !each.calls.some(({ id = '' }) => byId.has(id)),
    );

    const resultOf = ({ id = '', response, position }: AskedCall) =>
      response === meant && position !== undefined ? inOrder[position]?.text : byId.get(id);
    return this.take((call) => resultOf(call) !== undefined).map((call) => ({ call, result: resultOf(call) }));
  }

  hasId(id: string): boolean {
    return this.ids.has(id);
  }

  awaits(name: string): boolean {
    this.catchUp();
    return this.open.some((call) => call.name === name);
  }

  get waiting(): AskedCalls['waiting'] {
    return this.open.filter(({ waiting }) => waiting).map(({ name, args }) => ({ name, args, error: NOT_PASSED_ON }));
  }

  /** Marks the calls that may still arrive, as after an approval. */
  markWaiting(): void {
    for (const call of this.open) call.waiting = call.offered && call.isWorldTool;
  }

  take(isWanted: (call: AskedCall) => boolean): AskedCall[] {
    const taken = this.open.filter(isWanted);
    this.open = this.open.filter((call) => !taken.includes(call));
    return taken;
  }
}

const arrivalKey = (id: string | undefined, name: string) => JSON.stringify([id, name]);

const plain = (name: string) => name.replace(/\W/g, '_');

/** The world's tool that a model means. SDKs replace punctuation, and MCP clients put their server's name in front. */
function worldToolFor(name: string, tools: readonly string[], offered: readonly string[]): string | undefined {
  if (tools.includes(name)) return name;
  const exact = tools.find((tool) => plain(name) === plain(tool) || name.endsWith(`__${tool}`));
  const inNamespace = tools.find((tool) => name.endsWith(`.${tool}`) && !offered.includes(tool));
  // `transfer_to_refund` is no refund. A server's name is known by standing before the world's other tools too.
  const isOffered = (each: string) => offered.some((other) => plain(other) === plain(each));
  return (
    exact ??
    inNamespace ??
    tools.find((tool) => {
      const prefix = name.slice(0, -tool.length);
      if (!plain(name).endsWith(`_${plain(tool)}`) || isOffered(tool)) return false;
      return tools.some((other) => other !== tool && isOffered(prefix + other));
    })
  );
}
