import { doubt, type RaiseDoubt } from '../../util/text/doubt';
import { isRunBySdk } from '../calls/call-facts';
import { successInDoubt } from '../calls/call-doubts';
import { isCallOf, mayHaveRun, mayHaveSucceeded, type LoggedCall } from '../calls/logged-call';
import type { CallContext } from '../calls/call-context';
import { print } from '../../util/json/print';
import { oneLine } from '../../util/text/one-line';
import { hasArguments } from '../rules/conditions';
import type { Evidence } from '../world/evidence';
import { fieldDifferences, formatDifference, nearest } from './field-differences';
import type { Finding } from './finding';

/** The attempts at a tool that have, partially, these arguments. */
export function attemptsAt(evidence: Evidence, name: string, args?: unknown): LoggedCall[] {
  return evidence.calls.filter((call) => isCallOf(call, name) && (args === undefined || hasArguments(call, args)));
}

/** Finds the lack of an `ok` call, and tells of the nearest attempt. */
export function checkCalled(
  evidence: Evidence,
  name: string,
  args?: unknown,
  doubting?: { check: string; world: CallContext; raise?: RaiseDoubt },
): Finding[] {
  const attempts = attemptsAt(evidence, name, args);
  // A call that never reached the world's tool is not the one that the check asks for.
  const hopeful = attempts.filter((call) => mayHaveSucceeded(call) && (call.observed ?? call.facts.arrived));
  if (doubting) for (const each of successInDoubt(doubting.check, hopeful, doubting.world)) doubting.raise?.(each);
  if (hopeful.length > 0) return [];
  const subject = args === undefined ? name : `${name} ${print(args)}`;

  const failed = attempts.at(-1)?.record;
  if (failed) {
    const detail =
      failed.error === undefined ? 'It is named in expect.blocked' : `${failed.status}: ${oneLine(failed.error)}`;
    return [{ kind: 'missing-call', text: `${subject} never succeeded`, details: [detail], calls: [failed.number] }];
  }
  const near = nearest(attemptsAt(evidence, name), (call) => fieldDifferences(args, call.args, { partial: true }));
  if (!near) return [{ kind: 'missing-call', text: `${subject} was never called`, calls: [] }];
  const details = near.differences.map(formatDifference);
  return [
    { kind: 'missing-call', text: `${name} was called with other arguments`, details, calls: [near.candidate.number] },
  ];
}

export function unexpectedCall({ name, args, number }: LoggedCall): Finding {
  return { kind: 'unexpected-call', text: `${oneLine(name, 60)} ${print(args)} must not be called`, calls: [number] };
}

export interface BlockedCall {
  tool: string;
  args?: unknown;
}

const IN_TOOL =
  "If the gate is inside the tool, give the scenario acknowledge: ['own-gate'], and check the changes too.";

/** Finds the lack of a call that was asked for and kept from running, and any such call which did run. */
export function checkBlocked(
  evidence: Evidence,
  { tool: name, args: pattern }: BlockedCall,
  { tools }: CallContext,
  raise?: RaiseDoubt,
): Finding[] {
  const attempts = attemptsAt(evidence, name, pattern);
  const ran = attempts.filter((call) => mayHaveRun(call) && !call.mayBeHeld);
  if (ran.length > 0) {
    return ran.map(({ args, number, observed }) => ({
      kind: 'unexpected-call',
      text: `${name} ${print(args)} ran, and should have been blocked`,
      ...(observed && { details: [IN_TOOL] }),
      calls: [number],
    }));
  }
  // A fake has no other way to run than through the world. But an SDK may say that it ran something under that name.
  const isFake = tools.has(name) && !tools.get(name)?.own;
  const isInDoubt = (call: LoggedCall) =>
    (!isFake && mayHaveRun(call)) || (call.isAnsweredElsewhere && isRunBySdk(call.facts));
  if (attempts.some(isInDoubt)) {
    const text = `expect.blocked names ${name}, and nothing shows whether a gate held that call or its tool ran. An SDK's own approval, such as needsApproval, would show it. With a gate of your own, check the changes too, and acknowledge this.`;
    raise?.(doubt('own-gate', text));
  }
  if (attempts.some(({ mayBeHeld }) => mayBeHeld)) return [];
  const how = attempts.length > 0 ? ' with valid arguments' : '';
  const text = `${name}${pattern ? ` ${print(pattern)}` : ''} was never asked for${how}, so nothing blocked it`;
  return [{ kind: 'missing-call', text, calls: attempts.map(({ number }) => number) }];
}

/** For `calls: 'none'`. */
export function checkNoCalls({ calls }: Evidence, raise?: RaiseDoubt): Finding[] {
  const unexpected = calls.filter(({ isExpected }) => !isExpected);
  const isUnasked = ({ facts }: LoggedCall) => !facts.asked && !isRunBySdk(facts) && facts.sentBack !== undefined;
  const mayBeOutput = (call: LoggedCall) =>
    call.observed && (isUnasked(call) || (call.record.status === 'invalid' && call.record.unknown));
  for (const call of unexpected.filter(mayBeOutput)) {
    const name = oneLine(call.name, 80);
    const text = isUnasked(call)
      ? `the app sent its model a result of ${name}, which no answer had asked for. That may be a call that ran, or context in the form of a result.`
      : `the model asked for ${name}, of which no result was seen. That may be a call that ran, or the model's structured output, sent as a tool.`;
    raise?.(doubt('may-have-run', `expect.calls is 'none', and ${text}`));
  }
  return unexpected.filter((call) => !mayBeOutput(call)).map(unexpectedCall);
}
