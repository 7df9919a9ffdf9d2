import { posix } from 'node:path';
import type { Results, ScenarioRecord } from '../results/record';
import { oneLine } from '../text/one-line';
import { formatScenarioFailure } from './scenario-text';

/** GitHub shows no more errors than this for a step. */
const MAX_ANNOTATIONS = 10;

const escape = (text: string, special: RegExp) => text.replace(special, (char) => encodeURIComponent(char));
const asMessage = (text: string) => escape(text, /[%\r\n]/g);
const asProperty = (text: string) => escape(oneLine(text, 1000), /[%:,]/g);

/** GitHub Actions commands, a line each, that mark the scenarios which did not pass. */
export function formatAnnotations({ scenarios, root = '' }: Results): string[] {
  return (['failed', 'errored'] as const)
    .flatMap((wanted) => scenarios.filter(({ status }) => status === wanted))
    .slice(0, MAX_ANNOTATIONS)
    .map((scenario) => annotate(scenario, root));
}

function annotate(scenario: ScenarioRecord, root: string): string {
  const { file, line, name } = scenario;
  const properties = [
    `file=${asProperty(posix.join(root, file))}`,
    ...(line === undefined ? [] : [`line=${line}`]),
    `title=${asProperty(name)}`,
  ];
  const lines = formatScenarioFailure(scenario).split('\n');
  return `::error ${properties.join(',')}::${asMessage(lines.map((each) => oneLine(each, 2100)).join('\n'))}`;
}
