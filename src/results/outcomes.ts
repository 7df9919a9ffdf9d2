import { equalJson } from '../json/equal-json';
import type { CallRecord, RunRecord } from './record';

/** The judged runs by the state that they left, the commonest first. */
export function groupByEndState(runs: readonly RunRecord[]): RunRecord[][] {
  const groups = new Map<string, RunRecord[]>();
  for (const run of runs) {
    if (run.outcome !== 'errored')
      (groups.get(run.endState) ?? groups.set(run.endState, []).get(run.endState))?.push(run);
  }
  return [...groups.values()].sort((one, other) => other.length - one.length);
}

/** Where a failing run first did something else than the passing run that it followed longest. */
interface Divergence {
  passingRun: number;
  /** The number of the first call that differs. Either run may have stopped short of it. */
  call: number;
}

// Enough to find a close path, and it keeps a scenario of 1,000 runs from costing a million comparisons.
const MAX_PASSING_RUNS_TRIED = 20;

/** `undefined` where no run passed, or where a passing run made the very same calls. */
export function firstDivergence(failing: RunRecord, runs: readonly RunRecord[]): Divergence | undefined {
  const [closest] = runs
    .filter(({ outcome }) => outcome === 'passed')
    .slice(0, MAX_PASSING_RUNS_TRIED)
    .map((passing) => ({ passingRun: passing.number, call: firstDifference(failing.calls, passing.calls) }))
    .sort((one, other) => (one.call === other.call ? 0 : other.call - one.call));
  return closest?.call === Infinity ? undefined : closest;
}

function firstDifference(one: readonly CallRecord[], other: readonly CallRecord[]): number {
  const at = one.findIndex(
    ({ name, args }, index) => name !== other[index]?.name || !equalJson(args, other[index].args),
  );
  return at !== -1 ? at + 1 : one.length < other.length ? one.length + 1 : Infinity;
}
