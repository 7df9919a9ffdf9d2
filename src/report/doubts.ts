import type { ScenarioRecord } from '../run/record/record';
import { groupBy } from '../util/json/group-by';

/** A scenario's `warnings` hold doubts, which end in their code, and advice, which has none. */
export const isDoubt = (warning: string) => / \[[a-z]+(-[a-z]+)*\]$/.test(warning);

export const labelOf = (warning: string) => (isDoubt(warning) ? 'Doubt' : 'Advice');

/** Each text once, with the scenarios that have it. Doubts come first, and among them the commonest. */
export function groupWarnings(scenarios: readonly ScenarioRecord[]): [text: string, affected: ScenarioRecord[]][] {
  const all = scenarios.flatMap((scenario) => [...new Set(scenario.warnings)].map((text) => ({ text, scenario })));
  const rank = (text: string) => Number(!isDoubt(text));
  return [...groupBy(all, ({ text }) => text)]
    .sort(([text, one], [otherText, other]) => rank(text) - rank(otherText) || other.length - one.length)
    .map(([text, group]) => [text, group.map(({ scenario }) => scenario)]);
}
