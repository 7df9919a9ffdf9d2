import type { ScenarioRecord } from '../run/record/record';
import { groupStale, stalenessOf, type StaleGroup } from './results/stale';
import { count } from '../util/text/count';
import { oneLine } from '../util/text/one-line';

const AFTER_RESULT = 'A result that has changed may be a bug in the app. Record anew only if the new one is right.';
const AFTER_EDIT = [
  "To see whether the agent got worse, run npx agent-scenarios review, with the suite's arguments.",
  'To record anew, run the suite with AGENT_SCENARIOS_MODE=refresh.',
];

/** "100 scenarios differ in the instructions" */
export const staleHeading = ({ place, scenarios }: StaleGroup<unknown>) =>
  `${count(scenarios.length, 'scenario')} ${scenarios.length === 1 ? 'differs' : 'differ'} in ${place}`;

/** Why a replay's recordings are stale, in the words that every report has. */
export function staleWords(scenarios: readonly ScenarioRecord[]) {
  const groups = groupStale(scenarios, stalenessOf).map((group) => ({
    ...group,
    heading: `${staleHeading(group)}, as in ${oneLine(group.scenarios[0].name)}`,
  }));
  const results = groups.filter(({ part }) => part === 'tool-result').length;
  return {
    title: 'Stale recordings (- recorded, + now)',
    groups,
    advice: [...(results > 0 ? [AFTER_RESULT] : []), ...(results < groups.length ? AFTER_EDIT : [])],
  };
}
