import { doubt, type Doubt } from '../../util/text/doubt';
import { oneLine } from '../../util/text/one-line';
import type { CallContext } from './call-context';
import { looksLikeFailure } from './fate';
import { hasSucceeded, type LoggedCall } from './logged-call';

const GIVE_FAILED = 'Give defineWorld() failed: ({ result }) => …, to say which results are errors.';

/** For a check that turns on the status of a call of which that is not known. No text quotes a run, so a cause is told once. */
export function unknownStatus(check: string, { name, record }: LoggedCall): Doubt {
  const tool = oneLine(name, 80);
  if (record.result !== undefined && record.unknown === 'outcome')
    return doubt(
      'unknown-outcome',
      `${check} needs to know how a call of ${tool} ended. Only its result was seen, and an app sends back a tool's error in the same way. ${GIVE_FAILED}`,
    );
  return doubt(
    record.unknown === 'ran' ? 'may-have-run' : 'unknown-outcome',
    `${check} needs to know whether a call of ${tool} succeeded, and nothing shows that it ran to its end. Check its changes instead.`,
  );
}

/**
 * A guess about an observed call that counts as ok. Predicates see only what the model was told. That may be a thrown
 * error in an SDK's words, or less than the tool returned.
 */
export function mayHideError({ observed, record: { result }, facts: { reports } }: LoggedCall): boolean {
  if (!observed) return false;
  if (!reports.returned) return typeof result === 'string' && looksLikeFailure(result);
  return !looksLikeFailure(result) && looksLikeFailure(reports.returned.report.result);
}

/** For a check that needs any one of these calls to have succeeded, as each may have. */
export function successInDoubt(check: string, calls: readonly LoggedCall[], { tools, failed }: CallContext): Doubt[] {
  const isReal = ({ name }: LoggedCall) => !tools.has(name) || (tools.get(name)?.own?.mode ?? 'fake') !== 'fake';
  const mayBeError = (call: LoggedCall) =>
    (!failed && isReal(call) && looksLikeFailure(call.record.result)) || mayHideError(call);
  const last = calls.findLast(({ record }) => record.status === 'ok') ?? calls.at(-1);
  if (!last || calls.some((call) => hasSucceeded(call) && !mayBeError(call))) return [];
  if (last.record.unknown) return [unknownStatus(check, last)];
  const text = `${check} names ${oneLine(last.name, 80)}, whose result looks like an error, and counts as ok. ${GIVE_FAILED}`;
  return [doubt('unknown-outcome', text)];
}
