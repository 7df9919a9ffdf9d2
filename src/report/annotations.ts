import { posix } from 'node:path';
import type { Results, ScenarioRecord } from '../run/record/record';
import { count } from '../util/text/count';
import { oneLine } from '../util/text/one-line';
import { printBlocks } from './document/terminal';
import { groupWarnings } from './doubts';
import { redactReport } from './redact-report';
import { groupStale, isOnlyEdited, stalenessOf } from './results/stale';
import { formatScenarioFailure } from './scenario-text';
import { firstNames, notPassed, staleGroups } from './subjects/suite';

/** GitHub shows no more errors than this for a step. */
const MAX_ANNOTATIONS = 10;

const escape = (text: string, special: RegExp) => text.replace(special, (char) => encodeURIComponent(char));
const asMessage = (text: string) => escape(text, /[%\r\n]/g);
const asProperty = (text: string) => escape(oneLine(text, 1000), /[%:,]/g);

/** GitHub Actions commands, a line each, that mark the scenarios which did not pass, and each doubt or piece of advice. */
export function formatAnnotations(results: Results): string[] {
  const { scenarios, root = '' } = redactReport(results);
  const annotate = (level: string, scenario: ScenarioRecord | undefined, lines: readonly string[]) =>
    scenario
      ? `::${level} ${placeOf(scenario, root)}::${asMessage(lines.map((line) => oneLine(line, Infinity)).join('\n'))}`
      : [];
  const failures = notPassed(scenarios)
    .slice(0, MAX_ANNOTATIONS)
    .flatMap((scenario) => annotate('error', scenario, formatScenarioFailure(scenario).split('\n')));
  const edits = groupStale(scenarios.filter(isOnlyEdited), stalenessOf).flatMap((group) =>
    annotate('error', group.scenarios[0], printBlocks([staleGroups([group])]).split('\n')),
  );
  const warnings = groupWarnings(scenarios).flatMap(([text, affected]) => {
    const names = printBlocks([['In ', firstNames(affected), `. It affects ${count(affected.length, 'scenario')}.`]]);
    return annotate('warning', affected[0], affected.length > 1 ? [text, names] : [text]);
  });
  return [...[...failures, ...edits].slice(0, MAX_ANNOTATIONS), ...warnings];
}

function placeOf({ file, line, name }: ScenarioRecord, root: string): string {
  const at = line === undefined ? '' : `,line=${line}`;
  return `file=${asProperty(posix.join(root, file))}${at},title=${asProperty(name)}`;
}
