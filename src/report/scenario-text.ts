import type { Outcome, RunRecord, ScenarioRecord } from '../run/record/record';
import { isUnforgivable, tally } from '../run/record/verdict';
import { groupBy } from '../util/json/group-by';
import { count, numbered } from '../util/text/count';
import { oneLine } from '../util/text/one-line';
import { labelOf } from './doubts';
import { byImportance, findingLine, fit, formatEvidence, headline, indent, MAX_LINES, share } from './findings-text';

export const MARKS: Record<Outcome, string> = { passed: '✓', failed: '✗', errored: '!' };
export const MAX_MARKS = 20;
const MAX_GROUPS = 3;
const MAX_WARNINGS = 3;

/** "✓ ✗ ✓", or "97 ✓ 3 ✗" where there are too many to take in. */
export function formatMarks(runs: readonly RunRecord[]): string {
  if (runs.length <= MAX_MARKS) return runs.map((run) => MARKS[run.outcome]).join(' ');
  return Object.entries(tally(runs))
    .flatMap(([outcome, amount]) => (amount > 0 ? [`${amount} ${MARKS[outcome as Outcome]}`] : []))
    .join(' ');
}

/** Why a scenario did not pass. */
export function formatScenarioFailure(scenario: ScenarioRecord): string {
  const lines = scenario.problems.flatMap((problem) => problem.split('\n', 100)).map((line) => oneLine(line, 600));
  const problems = fit(lines, 20);
  if (scenario.runs.length === 0) return indent(problems).join('\n').trimStart();

  const groups = groupAlike(scenario.runs.filter((run) => run.outcome !== 'passed'));
  // A doubt often names the cause of a failure too. Under `strict`, doubts are already among the problems.
  const warnings = (scenario.warnings ?? [])
    .filter((warning) => !scenario.problems.some((problem) => problem.includes(warning)))
    .map((warning) => `${labelOf(warning)}: ${oneLine(warning, 600)}`);
  const opening = [...verdictLine(scenario).split('\n'), ...indent([...problems, ...fit(warnings, MAX_WARNINGS)])];
  const closing = formatOthers(groups.slice(MAX_GROUPS).flat());
  const shown = groups.slice(0, MAX_GROUPS);
  const inFull = shown.map((runs) => formatGroup(runs, MAX_LINES));
  const rooms = share(inFull, MAX_LINES - opening.length - closing.length);
  return [...opening, ...shown.flatMap((runs, index) => formatGroup(runs, rooms[index] ?? 0)), ...closing].join('\n');
}

function formatGroup(runs: readonly RunRecord[], room: number): string[] {
  const [first] = runs as [RunRecord];
  const whose = runs.length > 1 ? `   (run ${first.number} shown)` : '';
  const heading = `${numbered('Run', numbersOf(runs))}: ${headline(first.findings) || first.outcome}${whose}`;
  const { nextStep } = first;
  const closing = nextStep ? indent([`${nextStep.purpose}: ${oneLine(nextStep.command, 2000)}`]) : [];
  return ['', heading, ...formatEvidence(first, room - 2 - closing.length), ...closing];
}

function formatOthers(runs: readonly RunRecord[]): string[] {
  if (runs.length === 0) return [];
  const findings = runs.flatMap((run) => run.findings);
  const heading = `${numbered('Run', numbersOf(runs))}, not shown: ${headline(findings)}`;
  const gravest = byImportance(findings).slice(0, 1).map(findingLine);
  const others = findings.length > 1 ? `   (and ${findings.length - 1} more)` : '';
  return ['', heading, ...indent(gravest.map((line) => line + others))];
}

const numbersOf = (runs: readonly RunRecord[]) => runs.map((run) => run.number).sort((one, other) => one - other);

function verdictLine({ runs, problems, minPassRate, expectedToFail }: ScenarioRecord): string {
  const { failed, errored } = tally(runs);
  const total = count(runs.length, 'run');
  const marks = formatMarks(runs);
  if (failed + errored === 0 && problems.length > 0) return `Failed, although no run did  ${marks}`;
  if (failed === 0 && errored > 0) return `Errored in ${errored} of ${total}, which could not be judged  ${marks}`;
  const line = `Failed ${failed} of ${total}${errored > 0 ? `, and ${errored} errored` : ''}  ${marks}`;
  if (expectedToFail)
    return `${line}\nThis scenario is marked .failing, which needs it to fail, and by the agent's doing alone.`;
  if (minPassRate === 1) return line;
  const errors = errored > 0 ? 'no errored run' : '';
  const reason = runs.some(isUnforgivable) ? 'no violation, late call or mistake in the test' : errors;
  return `${line}   (minPassRate is ${minPassRate}${reason && `, and forgives ${reason}`})`;
}

/** Runs that failed in the same way, whatever path they took. The gravest and commonest come first. */
export function groupAlike(runs: readonly RunRecord[]): RunRecord[][] {
  const groups = groupBy(runs, ({ findings }) => {
    const lines = findings.map(({ kind, text, details }) => [kind, text, details].join('\n'));
    const all = lines.sort().join('\n');
    return all.replace(/\bcalls? [\d, ]+/g, 'call');
  });
  const gravity = (group: RunRecord[]) => Number(group.some(isUnforgivable));
  return [...groups.values()].sort((one, other) => gravity(other) - gravity(one) || other.length - one.length);
}
