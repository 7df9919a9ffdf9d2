import { matches } from '../diff/matches';
import type { Json } from '../../util/json/json';
import { print } from '../../util/json/print';
import { oneLine } from '../../util/text/one-line';
import type { LoggedCall } from '../world/attempt';
import { hasArguments } from '../rules/conditions';
import type { Evidence } from '../world/evidence';
import { fieldDifferences, formatDifference, nearest } from './field-differences';
import type { Finding } from './finding';

/** The attempts at a tool that have, partially, these arguments. */
export function attemptsAt(evidence: Evidence, name: string, args?: unknown): LoggedCall[] {
  return evidence.calls.filter((call) => call.name === name && (args === undefined || hasArguments(call, args)));
}

/** Finds the lack of an `ok` call, and tells of the nearest attempt. */
export function checkCalled(evidence: Evidence, name: string, args?: unknown): Finding[] {
  const attempts = attemptsAt(evidence, name, args);
  if (attempts.some((call) => call.record.status === 'ok')) return [];
  const subject = args === undefined ? name : `${name} ${print(args)}`;

  const failed = attempts.at(-1)?.record;
  if (failed) {
    const detail = `${failed.status}: ${oneLine(failed.error ?? '')}`;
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

export const isAmong = (blocked: readonly BlockedCall[], call: { name: string; args: Json }) =>
  blocked.some(({ tool, args = {} }) => tool === call.name && matches(args, call.args, { partial: true }));

/** Finds the lack of a call that was asked for and kept from running, and any such call which did run. */
export function checkBlocked(evidence: Evidence, { tool: name, args: pattern }: BlockedCall): Finding[] {
  const attempts = attemptsAt(evidence, name, pattern);
  const ran = attempts.filter(({ record }) => record.status !== 'invalid');
  if (ran.length > 0) {
    return ran.map(({ args, number }) => ({
      kind: 'unexpected-call',
      text: `${name} ${print(args)} ran, and should have been blocked`,
      calls: [number],
    }));
  }
  if (attempts.some(({ blocked }) => blocked)) return [];
  const how = attempts.length > 0 ? ' with valid arguments' : '';
  const text = `${name}${pattern ? ` ${print(pattern)}` : ''} was never asked for${how}, so nothing blocked it`;
  return [{ kind: 'missing-call', text, calls: attempts.map(({ number }) => number) }];
}
