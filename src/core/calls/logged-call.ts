import { equalJson } from '../../util/json/equal-json';
import { isRecord, type Json } from '../../util/json/json';
import type { WireFault } from '../tools/faults';
import type { Call } from '../world/types';
import type { ValidArguments } from './call-events';
import type { CallFacts, Moment } from './call-facts';

/** A row of the table of calls: what the log shows of a call, whoever ran it. */
export interface LoggedCall {
  number: number;
  name: string;
  /** The tool's name without its namespace, by which checks may name it too. */
  alias?: string;
  /** As sent. */
  args: Json;
  /** Set if the call may have run, and its arguments can be read. */
  valid?: ValidArguments;
  /** What tests and reports see. Its `unknown` says what is only the likeliest. */
  record: Call;
  /** The model asked for the call with valid arguments, and the call is not known to have run. */
  mayBeHeld: boolean;
  /** The scenario expects the agent to hold the call back, and the agent may have. No rule counts such a call. */
  isExpected: boolean;
  /** The call has reached the world, and waits for its turn or is running. */
  progress?: 'queued' | 'running';
  /** Set where the app or the provider runs the tool, and the world only sees that. `isOpen` until its result is seen. */
  observed?: { isOpen: boolean };
  /** Something other than the world's tool has answered the call, and nothing says that this was a gate. */
  isAnsweredElsewhere?: boolean;
  facts: Readonly<CallFacts>;
  began: Moment;
  finished?: Moment;
  /** Stands for the model's answer that asked for the call, where that is known. */
  response?: object;
  /** What the app gave the tool beside its arguments. It is never stored. */
  appContext?: unknown;
  /** When the tool ran, by the real clock. */
  ranBetween?: readonly [from: number, to: number];
  /** The call's tool sent something to another process. */
  leftProcess?: boolean;
  /** The faults that requests to services met while the call ran. */
  wireFaults?: readonly WireFault[];
  /** What is wrong with the world's `failed`, which gave no answer for this call. */
  mistake?: string;
}

export const isCallOf = ({ name, alias }: Pick<LoggedCall, 'name' | 'alias'>, tool: string) =>
  name === tool || alias === tool;

export const mayHaveRun = ({ record }: LoggedCall) => record.status !== 'invalid' || record.unknown === 'ran';

export const hasSucceeded = ({ record }: LoggedCall) => record.status === 'ok' && record.unknown === undefined;

/** The result of a call that the scenario expects to be held back is taken for its gate's. */
export const mayHaveSucceeded = ({ record, isExpected }: LoggedCall) =>
  !isExpected && (record.status === 'ok' || record.unknown !== undefined);

/** An observed call as its SDK says that it ran, where that differs from what the model asked for. */
export function withArgumentsOfSdk(call: LoggedCall): LoggedCall | undefined {
  const { started, returned, threw } = call.facts.reports;
  const { args } = started ?? returned ?? threw ?? {};
  if (!call.observed || !isRecord(args) || equalJson(args, call.valid?.asJson)) return undefined;
  return { ...call, args, valid: { args, asJson: args } };
}

export const endsAfterStartOf = ({ finished }: LoggedCall, { began }: LoggedCall) =>
  !finished || finished.index > began.index;
