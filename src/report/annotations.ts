import { posix } from 'node:path';
import type { Results, ScenarioRecord } from '../run/record/record';
import { isOnlyEdited } from './results/stale';
import { oneLine } from '../util/text/one-line';
import { redactResults } from './redact-report';
import { formatScenarioFailure } from './scenario-text';
import { staleWords } from './stale-words';
import { formatAffected, groupWarnings, type Warning } from './warnings';

/** GitHub shows no more errors than this for a step. */
const MAX_ANNOTATIONS = 10;

const escape = (text: string, special: RegExp) => text.replace(special, (char) => encodeURIComponent(char));
const asMessage = (text: string) => escape(text, /[%\r\n]/g);
const asProperty = (text: string) => escape(oneLine(text, 1000), /[%:,]/g);

/** GitHub Actions commands, a line each, that mark the scenarios which did not pass, and each cause for a warning. */
export function formatAnnotations(results: Results): string[] {
  const { scenarios, root = '' } = redactResults(results);
  const stale = staleWords(scenarios.filter(isOnlyEdited));
  const failures = (['failed', 'errored'] as const)
    .flatMap((wanted) => scenarios.filter((each) => each.status === wanted && !isOnlyEdited(each)))
    .slice(0, MAX_ANNOTATIONS)
    .map((scenario) => annotateError(scenario, formatScenarioFailure(scenario).split('\n'), root));
  const edits = stale.groups.map(({ scenarios: [first], heading, lines }) =>
    annotateError(first, [stale.title, heading, ...lines, ...stale.advice], root),
  );
  const errors = [...failures, ...edits].slice(0, MAX_ANNOTATIONS);
  return [...errors, ...groupWarnings(scenarios).map((warning) => annotateWarning(warning, root))];
}

function annotateError(scenario: ScenarioRecord, lines: readonly string[], root: string): string {
  return `::error ${placeOf(scenario, root)}::${asMessage(lines.map((each) => oneLine(each, 2100)).join('\n'))}`;
}

function annotateWarning(warning: Warning, root: string): string {
  const { names, total } = formatAffected(warning);
  const lines = [oneLine(warning.text, Infinity), ...(total ? [`In ${names}. ${total}`] : [])];
  return `::warning ${placeOf(warning.scenarios[0], root)}::${asMessage(lines.join('\n'))}`;
}

function placeOf({ file, line, name }: ScenarioRecord, root: string): string {
  return [
    `file=${asProperty(posix.join(root, file))}`,
    ...(line === undefined ? [] : [`line=${line}`]),
    `title=${asProperty(name)}`,
  ].join(',');
}
