import { groupBy } from '../../util/json/group-by';
import type { Staleness } from '../../edge/model/edits/staleness';
import type { RunRecord, ScenarioRecord } from '../../run/record/record';

/** The scenarios whose recordings are stale in one and the same way. `lines` are those of the first. */
export interface StaleGroup<Scenario> extends Staleness {
  scenarios: [Scenario, ...Scenario[]];
}

const isEdit = ({ part }: Staleness) => part !== 'tool-result' && part !== 'conversation';

/** An edit is the same on whatever line it stands. A tool's results differ in every scenario, so there the fields count. */
export function keyOfStaleness({ part, place, lines }: Staleness): string {
  const what =
    part === 'tool-result'
      ? [...new Set(lines.flatMap((line) => /^[~+-] \S*?([^\s/]+) {2}/.exec(line)?.[1] ?? []))]
      : lines.map((line) => line.replace(/^(.) +\d+ │/, '$1'));
  return JSON.stringify([place, what]);
}

/** Changed results come first, since they may be bugs. Then the largest group. */
export function groupStale<Scenario>(
  scenarios: readonly Scenario[],
  stalenessOf: (scenario: Scenario) => readonly Staleness[],
): StaleGroup<Scenario>[] {
  const all = scenarios.flatMap((scenario) => stalenessOf(scenario).map((stale) => ({ scenario, stale })));
  const rank = ({ part }: Staleness) => Number(part !== 'tool-result');
  return [...groupBy(all, ({ stale }) => keyOfStaleness(stale)).values()]
    .flatMap(([first, ...rest]) => {
      if (!first) return [];
      const others = new Set(rest.map(({ scenario }) => scenario).filter((each) => each !== first.scenario));
      return { ...first.stale, scenarios: [first.scenario, ...others] as [Scenario, ...Scenario[]] };
    })
    .sort((one, other) => rank(one) - rank(other) || other.scenarios.length - one.scenarios.length);
}

export const stalenessOf = ({ runs }: { runs: readonly RunRecord[] }) => runs.flatMap(({ stale = [] }) => stale);

/** There is nothing to say of it that its group does not. */
export function isOnlyEdited({ status, runs, problems }: ScenarioRecord): boolean {
  const others = runs.filter(({ outcome }) => outcome !== 'passed');
  return (
    status === 'errored' &&
    problems.length === 0 &&
    others.every(({ outcome, stale }) => outcome === 'errored' && stale?.every(isEdit))
  );
}
