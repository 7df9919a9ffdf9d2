// Logs of raw events, and the tables of calls that they give.
import type { CallContext } from '../../src/core/calls/call-context';
import type { Arrived, Asked, CallEvent, Ended, SentBack } from '../../src/core/calls/call-events';
import { deriveCalls, type CallTable } from '../../src/core/calls/derive-calls';
import type { LoggedCall } from '../../src/core/calls/logged-call';
import type { SdkReport } from '../../src/core/calls/sdk-report';
import type { CompiledTool, ToolTable } from '../../src/core/tools/compile-tools';
import type { OwnTool } from '../../src/core/tools/own-tool';
import { compileParameters } from '../../src/core/tools/parameters';
import type { Json, JsonObject } from '../../src/util/json/json';

export type Events = readonly (CallEvent | Events)[];

export const REMOTE: Partial<OwnTool> = { mode: 'observed', isRemote: true };
export const NAMED: Partial<OwnTool> = { ...REMOTE, isNamedOnly: true };

/** A tool with no `own` is a fake. */
export function toolsOf(owns: Record<string, Partial<OwnTool> | undefined>): ToolTable {
  const parameters = compileParameters('', undefined);
  const tools = Object.entries(owns).map(([name, own]): [string, CompiledTool] => [
    name,
    { name, parameters, run() {}, own: own && { mode: 'real', allowHosts: [], ...own } },
  ]);
  return new Map(tools);
}

const worldOf = (tools: ToolTable): CallContext => ({ tools, start: { paid: 0 }, blocked: [] });

/** Four ways to have the tools `refund` and `verify`. Only `ALL` sees other tools too. */
export const FAKES = worldOf(toolsOf({ refund: undefined, verify: undefined }));
export const REAL = worldOf(toolsOf({ refund: {}, verify: {} }));
export const OBSERVED = worldOf(toolsOf({ refund: NAMED, verify: NAMED }));
export const ALL = worldOf(Object.assign(toolsOf({}), { observesAll: true as const }));

export const failed: CallContext['failed'] = ({ result }) => JSON.stringify(result).includes('no');

/** Each call is from an answer of its own, unless one is given. */
export function asked(name: string, args: Json = {}, more: Partial<Asked> = {}): Asked {
  return { kind: 'asked', name, args, answer: {}, position: 0, isOffered: true, ...more };
}

export function inOneAnswer(...calls: Asked[]): Asked[] {
  const answer = {};
  return calls.map((call, position) => ({ ...call, answer, position }));
}

export const UNREADABLE = { problem: 'No JSON.' };

export function sentBack(name: string | undefined, args: Json | undefined, text: string, more: Partial<SentBack> = {}) {
  return { kind: 'sent-back', name, args, text, isLatest: true, occurrence: 1, ...more } satisfies SentBack;
}

export type Told = { callId?: string; answer?: object; result?: Json; error?: string; denied?: true };

export function told(kind: SdkReport['kind'], name: string, args?: Json, { answer, ...more }: Told = {}): CallEvent {
  return { kind: 'reported', name, args, callId: more.callId, answer, report: { kind, name, ...more } as SdkReport };
}

/** An SDK's listener tells of a call's start and of its result. */
export function ran(name: string, args: Json, result: Json, more: Told = {}): Events {
  return [told('started', name, args, more), told('returned', name, args, { result, ...more })];
}

/** The three events of a call that reaches one of the world's tools. */
export function made(name: string, args: JsonObject = {}, more: Partial<Pick<Arrived, 'callId'> & Ended> = {}) {
  const { callId, ...ending } = more;
  const call: Arrived = { kind: 'arrived', name, args, callId };
  const checked = { kind: 'checked', call, valid: { args, asJson: args, isJson: true } } as const;
  return [call, checked, { kind: 'ended', call, ...ending }] satisfies [Arrived, CallEvent, Ended];
}

/** The model has asked for a call whose arguments the world's schema refuses. */
export function misfit(call: Asked): Events {
  return [call, { kind: 'checked', call, problem: 'Bad amount.' }];
}

export const user = (content = 'Hello'): CallEvent => ({ kind: 'message', message: { role: 'user', content } });
export const replied: CallEvent = { kind: 'message', message: { role: 'assistant', content: 'Done' } };
export const requested: CallEvent = { kind: 'requested' };
export const closed: CallEvent = { kind: 'closed' };
export const connected = (name: string): CallEvent => ({ kind: 'connected', name });
export const brokeOff = ({ answer }: Asked): CallEvent => ({ kind: 'answer-failed', answer });

export function wrote(calls: number[], state: JsonObject = { paid: 1 }): CallEvent {
  return { kind: 'wrote', calls, state, changes: [], patches: [] };
}

export const flat = (events: Events): CallEvent[] => events.flatMap((each) => ('kind' in each ? [each] : flat(each)));

/** An event's time is its index times 10. Each table is also derived event by event, which must give the same. */
export function tableOf(context: CallContext, ...events: Events): CallTable {
  const whole = flat(events).map((event, at) => ({ event, time: at * 10 }));
  const growing: typeof whole = [];
  for (const entry of whole) {
    deriveCalls(growing, context);
    growing.push(entry);
  }
  const table = deriveCalls(whole, context);
  expect(JSON.stringify(deriveCalls(growing, context))).toBe(JSON.stringify(table));
  return table;
}

/** The calls of a run that has ended. */
export const callsOf = (context: CallContext, ...events: Events) => tableOf(context, events, closed).calls;

/** Such as "refund 900 ok (outcome unknown) = done". Of the arguments, only the values are given. */
export function inBrief({ name, args, record: { status, unknown, result } }: LoggedCall): string {
  const values = typeof args === 'object' ? Object.values(args ?? {}) : [args];
  const ending = [status, ...(unknown ? [`(${unknown} unknown)`] : []), ...(result === undefined ? [] : ['=', result])];
  return [name, ...values, ...ending].join(' ');
}
