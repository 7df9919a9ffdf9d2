import type { Results, ScenarioRecord } from '../results/record';
import { isFlaky, tally } from '../results/verdict';
import { count } from '../text/count';
import { oneLine } from '../text/one-line';
import { formatMarks } from './scenario-text';

const MAX_K_SHOWN = 8;

/** The closing summary for a terminal. */
export function formatSummary({ scenarios, problems, unusedRecordings = [], summary }: Results): string {
  const lines = ['Agent scenarios'];
  const width = scenarios.reduce((widest, { runs }) => Math.max(widest, formatMarks(runs).length), 0);
  scenarios.forEach((scenario, index) => {
    const { file, project } = scenario;
    if (file !== scenarios[index - 1]?.file || project !== scenarios[index - 1]?.project) {
      lines.push('', oneLine(project === undefined ? file : `${file} (${project})`));
    }
    lines.push(`  ${formatScenarioLine(scenario, width)}`);
  });

  const others = (['failed', 'errored'] as const).filter((status) => summary[status] > 0);
  lines.push(
    '',
    [
      `${summary.passed}/${summary.scenarios} scenarios passed`,
      ...others.map((status) => `${summary[status]} ${status}`),
    ].join(', '),
  );
  const figures = Object.entries(summary.passHatK).map(([k, chance]) => `pass^${k} ${chance.toFixed(3)}`);
  if (figures.length > 0)
    lines.push(figures.filter((_, index) => index < MAX_K_SHOWN - 1 || index === figures.length - 1).join('   '));

  const flaky = scenarios.filter(isFlaky);
  if (flaky.length > 0) lines.push('', `Flaky: ${count(flaky.length, 'scenario')}`);
  for (const { name, runs } of flaky) {
    const { passed, failed } = tally(runs);
    lines.push(`  ${passed} of ${passed + failed} passed  ${oneLine(name)}`);
  }
  for (const { name, warnings = [] } of scenarios) {
    for (const warning of warnings) lines.push('', `Warning, in ${oneLine(name)}:`, `  ${oneLine(warning, 400)}`);
  }
  if (unusedRecordings.length > 0) {
    lines.push(
      '',
      'Unused recordings, which can be deleted:',
      ...unusedRecordings.map((file) => `  ${oneLine(file, 400)}`),
    );
  }
  if (problems.length > 0) lines.push('', ...problems.map((problem) => oneLine(problem, 400)));
  return lines.join('\n');
}

export function formatScenarioLine({ name, runs, status, expectedToFail }: ScenarioRecord, width = 0): string {
  const verdict = status === 'passed' ? 'pass ' : status === 'failed' ? 'FAIL ' : 'ERROR';
  return `${verdict} ${formatMarks(runs).padEnd(width)}  ${oneLine(name)}${expectedToFail ? '  (expected to fail)' : ''}`;
}
