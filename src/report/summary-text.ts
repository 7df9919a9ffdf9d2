import type { Results, ScenarioRecord } from '../run/record/record';
import { groupBy } from '../util/json/group-by';
import { count, grouped } from '../util/text/count';
import { oneLine } from '../util/text/one-line';
import { list, quote, section, type Block } from './document/document';
import { printBlocks } from './document/terminal';
import { formatChance, formatRunRate, formatScore, formatSpend, shownKs } from './figures';
import { isOnlyEdited } from './results/stale';
import { formatMarks } from './scenario-text';
import * as suite from './subjects/suite';

/** A larger suite is folded, so that its summary fits a screen or two. */
const MAX_UNFOLDED = 40;
const MAX_FOLDED_SCENARIOS = 20;
const MAX_FOLDED_ITEMS = 5;

/** The closing summary for a terminal. The runner has already printed each failure. */
export function formatSummary(results: Results, options: { coverage?: boolean } = {}): string {
  const { scenarios, summary, gates } = results;
  const isLarge = scenarios.length > MAX_UNFOLDED;
  const most = isLarge ? MAX_FOLDED_ITEMS : Infinity;
  const chances = shownKs(results).map((k) => `pass^${k} ${formatChance(summary.passHatK[k])}`);
  return printBlocks([
    suite.title(results),
    suite.causes(results),
    ...(isLarge ? foldedByFile(scenarios) : byFile(scenarios)),
    suite.stale(scenarios),
    list([
      formatScore(summary),
      chances.join('   '),
      chances.length > 0 && formatRunRate(summary),
      ...formatSpend(summary),
    ]),
    suite.sideBySide(scenarios, !isLarge),
    options.coverage && suite.coverage(results),
    suite.flaky(scenarios, most),
    suite.doubts(scenarios, most),
    suite.unusedRecordings(results, most),
    suite.problems(results),
    suite.gates(gates.filter(({ met }) => !met)),
  ]);
}

function byFile(scenarios: readonly ScenarioRecord[]): Block[] {
  const width = scenarios.reduce((widest, { runs }) => Math.max(widest, formatMarks(runs).length), 0);
  const files = groupBy(scenarios, ({ file, project }) => (project === undefined ? file : `${file} (${project})`));
  const lineOf = (scenario: ScenarioRecord) => formatScenarioLine(scenario, width);
  return [...files].map(([file, own]) => section(quote(file), own.map(lineOf)));
}

function foldedByFile(scenarios: readonly ScenarioRecord[]): Block[] {
  const listed = scenarios.filter((each) => each.status !== 'passed' && !isOnlyEdited(each));
  const more = listed.length - MAX_FOLDED_SCENARIOS;
  const passed = scenarios.filter(({ status }) => status === 'passed').length;
  return [
    ...byFile(listed.slice(0, MAX_FOLDED_SCENARIOS)),
    more > 0 && `… and ${grouped(more)} more, in the report`,
    passed > 0 && `${count(passed, 'passing scenario')} not listed`,
  ];
}

export function formatScenarioLine({ name, runs, status, expectedToFail }: ScenarioRecord, width = 0): string {
  const verdict = status === 'passed' ? 'pass ' : status === 'failed' ? 'FAIL ' : 'ERROR';
  return `${verdict} ${formatMarks(runs).padEnd(width)}  ${oneLine(name)}${expectedToFail ? '  (expected to fail)' : ''}`;
}
