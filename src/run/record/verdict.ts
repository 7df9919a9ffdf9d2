import type { FindingKind } from '../../core/expectations/finding';
import type { Outcome, RunRecord, ScenarioRecord } from './record';

export function tally(runs: readonly RunRecord[]): Record<Outcome, number> {
  const counts = { passed: 0, failed: 0, errored: 0 };
  for (const { outcome } of runs) counts[outcome]++;
  return counts;
}

export function hasFinding({ findings }: Pick<RunRecord, 'findings'>, ...kinds: FindingKind[]): boolean {
  return findings.some(({ kind }) => kinds.includes(kind));
}

/** `minPassRate` does not forgive this run. */
export function isUnforgivable(run: Pick<RunRecord, 'findings'>): boolean {
  return hasFinding(run, 'violation', 'refused', 'author', 'draft', 'late-call');
}

/** What was refused, with its remedy, unless the run has broken a rule and so is wrong whatever it would have done. */
export function refusalIn(run: Pick<RunRecord, 'findings'>): string | undefined {
  const found = hasFinding(run, 'violation') ? undefined : run.findings.find(({ kind }) => kind === 'refused');
  return found && [found.text, ...(found.details ?? [])].join(' ');
}

/** The test must be mended before this run can say anything of the agent. */
export const isMistaken = (run: Pick<RunRecord, 'findings'>) =>
  hasFinding(run, 'author', 'draft') || refusalIn(run) !== undefined;

export function outcomeOf(run: Pick<RunRecord, 'findings'>): Outcome {
  if (run.findings.length === 0) return 'passed';
  return hasFinding(run, 'provider') && !isUnforgivable(run) ? 'errored' : 'failed';
}

export function statusOf({ runs, problems, minPassRate, expectedToFail }: Omit<ScenarioRecord, 'status'>): Outcome {
  if (problems.length > 0 || runs.some(isMistaken)) return 'failed';
  const { passed, errored } = tally(runs);
  // Errored runs stay out of the rate, but a scenario has failed only if their passing could not have saved it.
  const failed = runs.some(isUnforgivable) || (passed + errored) / runs.length < minPassRate - 1e-9;
  if (expectedToFail) return errored > 0 ? 'errored' : failed ? 'passed' : 'failed';
  return failed ? 'failed' : errored > 0 ? 'errored' : 'passed';
}

export function isFlaky({ runs }: ScenarioRecord): boolean {
  const { passed, failed } = tally(runs);
  return passed > 0 && failed > 0;
}
