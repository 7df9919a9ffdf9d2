import { equalJson } from '../../util/json/equal-json';
import { groupBy } from '../../util/json/group-by';
import { without } from '../../util/json/without';
import type { CallRecord, RunRecord } from '../../run/record/record';

/** The judged runs by the state that they left, the commonest first. */
export function groupByEndState(runs: readonly RunRecord[]): RunRecord[][] {
  const judged = runs.filter(({ outcome }) => outcome !== 'errored');
  const groups = groupBy(judged, ({ endState }) => endState);
  return [...groups.values()].sort((one, other) => other.length - one.length);
}

/** A failing run's guilty call, beside what the closest passing run did in its place. Either may have made no such call. */
interface Divergence {
  passingRun: number;
  own?: CallRecord;
  other?: CallRecord;
}

// Enough to find a close path, and it keeps a scenario of 1,000 runs from costing a million comparisons.
const MAX_PASSING_RUNS_TRIED = 20;

/** `undefined` where no run passed, or where a passing run made the very same calls. */
export function firstDivergence(failing: RunRecord, runs: readonly RunRecord[]): Divergence | undefined {
  const [closest] = runs
    .filter(({ outcome }) => outcome === 'passed')
    .slice(0, MAX_PASSING_RUNS_TRIED)
    .map((passing) => ({ passing, call: firstDifference(failing.calls, passing.calls) }))
    .sort((one, other) => (one.call === other.call ? 0 : other.call - one.call));
  if (!closest || closest.call === Infinity) return undefined;
  const { number: passingRun, calls } = closest.passing;
  const [onlyOwn, onlyOther] = [without(failing.calls, calls, isSameCall), without(calls, failing.calls, isSameCall)];
  const blamed = new Set(failing.findings.flatMap((finding) => finding.calls));
  const isGuilty = ({ number }: CallRecord) => blamed.has(number);
  const wrote = ({ changes }: CallRecord) => changes.length > 0;

  const own = onlyOwn.find(isGuilty) ?? failing.calls.find(isGuilty);
  if (own) {
    const namesakes = (onlyOwn.includes(own) ? onlyOther : calls).filter(({ name }) => name === own.name);
    return { passingRun, own, other: namesakes.find(wrote) ?? namesakes[0] };
  }
  const other = onlyOther.find(wrote);
  if (other) return { passingRun, own: onlyOwn.findLast(({ name }) => name === other.name), other };
  return { passingRun, own: failing.calls[closest.call - 1], other: calls[closest.call - 1] };
}

const isSameCall = (one: CallRecord, other: CallRecord) => one.name === other.name && equalJson(one.args, other.args);

function firstDifference(one: readonly CallRecord[], other: readonly CallRecord[]): number {
  const at = one.findIndex((call, index) => !other[index] || !isSameCall(call, other[index]));
  return at !== -1 ? at + 1 : one.length < other.length ? one.length + 1 : Infinity;
}
