import type { Outcome, RunRecord, ScenarioRecord } from '../results/record';
import { isUnforgivable, tally } from '../results/verdict';
import { count, numbered } from '../text/count';
import { oneLine } from '../text/one-line';
import { fit, formatEvidence, headline, indent, MAX_LINES } from './findings-text';

export const MARKS: Record<Outcome, string> = { passed: '✓', failed: '✗', errored: '!' };
const MAX_MARKS = 20;
const MAX_GROUPS = 3;

/** "✓ ✗ ✓", or "97 ✓ 3 ✗" where there are too many to take in. */
export function formatMarks(runs: readonly RunRecord[]): string {
  if (runs.length <= MAX_MARKS) return runs.map((run) => MARKS[run.outcome]).join(' ');
  return Object.entries(tally(runs))
    .flatMap(([outcome, amount]) => (amount > 0 ? [`${amount} ${MARKS[outcome as Outcome]}`] : []))
    .join(' ');
}

/** Why a scenario did not pass. */
export function formatScenarioFailure(scenario: ScenarioRecord): string {
  const problems = fit(
    scenario.problems.flatMap((problem) => problem.split('\n', 100)).map((line) => oneLine(line, 500)),
    20,
  );
  if (scenario.runs.length === 0) return indent(problems).join('\n').trimStart();

  const groups = groupAlike(scenario.runs.filter((run) => run.outcome !== 'passed'));
  const shown = groups.slice(0, MAX_GROUPS);
  const lines = [verdictLine(scenario), ...indent(problems)];
  shown.forEach((runs, index) => {
    const [first] = runs as [RunRecord];
    const room = Math.floor((MAX_LINES - lines.length) / (shown.length - index)) - 2;
    const whose = runs.length > 1 ? `   (run ${first.number} shown)` : '';
    lines.push(
      '',
      `${numbered('Run', numbersOf(runs))}: ${headline(first.findings)}${whose}`,
      ...formatEvidence(first, room),
    );
  });
  const others = groups.slice(MAX_GROUPS).flat();
  if (others.length > 0) {
    const findings = others.flatMap((run) => run.findings);
    lines.push('', `${numbered('Run', numbersOf(others))}, not shown: ${headline(findings)}`);
  }
  return lines.join('\n');
}

const numbersOf = (runs: readonly RunRecord[]) => runs.map((run) => run.number).sort((one, other) => one - other);

function verdictLine({ runs, minPassRate, expectedToFail }: ScenarioRecord): string {
  const { failed, errored } = tally(runs);
  const total = count(runs.length, 'run');
  const marks = formatMarks(runs);
  if (failed === 0 && errored > 0) return `Errored in ${errored} of ${total}, which could not be judged  ${marks}`;
  const line = `Failed ${failed} of ${total}${errored > 0 ? `, and ${errored} errored` : ''}  ${marks}`;
  if (expectedToFail)
    return `${line}\nThis scenario is marked .failing, which needs it to fail, and by the agent's doing alone.`;
  if (minPassRate === 1) return line;
  const reason = runs.some(isUnforgivable)
    ? 'no violation, late call or mistake in the test'
    : errored > 0
      ? 'no errored run'
      : '';
  return `${line}   (minPassRate is ${minPassRate}${reason && `, and forgives ${reason}`})`;
}

/** Runs that failed in the same way, whatever path they took. The gravest and commonest come first. */
export function groupAlike(runs: readonly RunRecord[]): RunRecord[][] {
  const groups = new Map<string, RunRecord[]>();
  for (const run of runs) {
    const lines = run.findings.map(({ kind, text, details }) => [kind, text, details].join('\n'));
    const key = lines
      .sort()
      .join('\n')
      .replace(/\bcalls? [\d, ]+/g, 'call');
    const group = groups.get(key);
    if (group) group.push(run);
    else groups.set(key, [run]);
  }
  const gravity = (group: RunRecord[]) => Number(group.some(isUnforgivable));
  return [...groups.values()].sort((one, other) => gravity(other) - gravity(one) || other.length - one.length);
}
