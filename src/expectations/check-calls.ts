import { print } from '../json/print';
import { oneLine } from '../text/one-line';
import type { LoggedCall } from '../world/attempt';
import { hasArguments } from '../world/conditions';
import type { Engine } from '../world/engine';
import { fieldDifferences, formatDifference, nearest } from './field-differences';
import type { Finding } from './finding';

/** The attempts at a tool that have, partially, these arguments. */
export function attemptsAt(engine: Engine, name: string, args?: unknown): LoggedCall[] {
  return engine.log.filter((call) => call.name === name && (args === undefined || hasArguments(call, args)));
}

/** Finds the lack of an `ok` call, and tells of the nearest attempt. */
export function checkCalled(engine: Engine, name: string, args?: unknown): Finding[] {
  const attempts = attemptsAt(engine, name, args);
  if (attempts.some((call) => call.record.status === 'ok')) return [];
  const subject = args === undefined ? name : `${name} ${print(args)}`;

  const failed = attempts.at(-1)?.record;
  if (failed) {
    const detail = `${failed.status}: ${oneLine(failed.error ?? '')}`;
    return [{ kind: 'missing-call', text: `${subject} never succeeded`, details: [detail], calls: [failed.number] }];
  }
  const near = nearest(attemptsAt(engine, name), (call) => fieldDifferences(args, call.args, { partial: true }));
  if (!near) return [{ kind: 'missing-call', text: `${subject} was never called`, calls: [] }];
  const details = near.differences.map(formatDifference);
  return [
    { kind: 'missing-call', text: `${name} was called with other arguments`, details, calls: [near.candidate.number] },
  ];
}

export function unexpectedCall({ name, args, number }: LoggedCall): Finding {
  return { kind: 'unexpected-call', text: `${oneLine(name, 60)} ${print(args)} must not be called`, calls: [number] };
}
