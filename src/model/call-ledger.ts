import { matches } from '../diff/matches';
import { equalJson } from '../json/equal-json';
import { isRecord, type Json } from '../json/json';
import type { AskedCalls } from '../world/engine';
import { readArguments } from '../world/read-arguments';
import type { Answer } from './protocols/protocol';

/** A call that the model asked for, and that has not reached the world. */
export interface AskedCall {
  id: string | undefined;
  /** The world's name for the tool, if it has that tool. */
  name: string;
  text: string;
  args: Json;
  offered: boolean;
  isWorldTool: boolean;
  response: Answer;
  /** The agent has returned without making it. */
  waiting?: boolean;
}

export const NOT_PASSED_ON = 'The model asked for this call, but the agent did not pass it on.';

const letters = (name: string) => name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
const overlaps = (one: Json, other: Json) => matches(one, other, { partial: true });

/** Holds the calls that a run's model asked for against those that its world received. */
export class CallLedger implements AskedCalls {
  private open: AskedCall[] = [];
  /** By each answer that is still coming: the calls that it has shown so far, and what brings it up to date. */
  private readonly streams = new Map<Answer, { calls: AskedCall[]; catchUp(): void }>();

  constructor(private readonly toolNames: readonly string[]) {}

  expect(response: Answer, offered: readonly string[]): void {
    this.add(response, offered, this.streams.get(response)?.calls ?? []);
    this.streams.delete(response);
  }

  /** A stream is read only when a call arrives, since most chunks lead to none. */
  follow(soFar: () => Answer, offered: readonly string[]): void {
    const calls: AskedCall[] = [];
    this.streams.set(soFar(), { calls, catchUp: () => this.add(soFar(), offered, calls) });
  }

  /** The calls of an answer that failed are not the agent's to pass on. */
  forget(response: Answer): void {
    this.streams.delete(response);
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
      };
      if (known[index]) Object.assign(known[index], call);
      else this.open.push((known[index] = call));
    }
  }

  /** The response behind a call that the world has received. On its way, an SDK may have added or stripped arguments. */
  claim(name: string, args: Json): Answer | undefined {
    this.catchUp();
    const candidates = this.open.filter((call) => call.name === name);
    const current = candidates.filter(({ waiting }) => !waiting);
    const found =
      candidates.find((call) => equalJson(call.args, args)) ??
      candidates.findLast((call) => isRecord(call.args) && overlaps(args, call.args)) ??
      candidates.findLast((call) => isRecord(call.args) && overlaps(call.args, args)) ??
      current.find((call) => isRecord(call.args)) ??
      current[0] ??
      this.underAnotherName(name, args);
    this.open = this.open.filter((call) => call !== found);
    return found?.response;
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

  /** The agent's own tool may wrap one of the world's, and an SDK may repair a name that the model got wrong. */
  private underAnotherName(name: string, args: Json): AskedCall | undefined {
    const others = this.open.filter(({ isWorldTool }) => !isWorldTool);
    const values = valuesOf(args);
    const within = (some: Json[], all: Json[]) => some.every((one) => all.some((other) => equalJson(one, other)));
    const sharesValues = (call: AskedCall) =>
      within(values, valuesOf(call.args)) || within(valuesOf(call.args), values);
    return (
      others.find((call) => letters(call.name).includes(letters(name)) && sharesValues(call)) ??
      others.find((call) => equalJson(call.args, args) && (values.length > 0 || !call.offered)) ??
      others.find(({ offered }) => !offered)
    );
  }
}

const valuesOf = (args: Json) => (isRecord(args) ? Object.values(args) : []);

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
