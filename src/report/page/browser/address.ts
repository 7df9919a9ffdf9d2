import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { mostTellingRun, scenariosNamed } from './data';

// The address holds the scenario, the run and the filters. The page keeps no copy of them.

/** By their names in a link. `verdict` and `variant` are a scenario's, and the others a run's. */
const FILTERS = ['q', 'verdict', 'outcome', 'tool', 'cause', 'finding', 'variant'] as const;
export type Filter = Partial<Record<(typeof FILTERS)[number], string>>;

/** What the address points at. With no scenario it is the overview. */
export interface Place {
  scenario?: ScenarioRecord;
  run?: RunRecord;
  /** The address names something that this report does not hold. */
  missing?: string;
}

const parametersOf = (hash: string) => new URLSearchParams(hash.slice(1));

export function readPlace(): Place {
  const { scenario: name, nth = 1, run: number } = Object.fromEntries(parametersOf(location.hash));
  if (name === undefined) return {};
  const scenario = scenariosNamed(name)[Number(nth) - 1];
  if (!scenario) return { missing: `This report has no scenario "${name}".` };
  if (number === undefined) return { scenario, run: mostTellingRun(scenario.runs) };
  const run = scenario.runs.find((each) => String(each.number) === number);
  return run ? { scenario, run } : { scenario, missing: `This scenario has no run ${number}.` };
}

/** Links go by name, not by position, so that a link still holds in the next report of the same suite. */
export function linkTo(scenario: ScenarioRecord, run?: Pick<RunRecord, 'number'>): string {
  const nth = scenariosNamed(scenario.name).indexOf(scenario) + 1;
  return `#${new URLSearchParams({ scenario: scenario.name })}${nth > 1 ? `&nth=${nth}` : ''}${run ? `&run=${run.number}` : ''}`;
}

export const readFilter = (): Filter => Object.fromEntries(parametersOf(location.hash));

/** The same place, with these filters and no others. */
export function withFilter(hash: string, filter = readFilter()): string {
  const wanted = parametersOf(hash);
  for (const name of FILTERS) {
    if (filter[name]) wanted.set(name, filter[name]);
    else wanted.delete(name);
  }
  return `#${wanted}`;
}

/** A link takes on the current filters just before it is followed, copied, or opened in another tab. */
export function carryFilter({ target }: Event): void {
  const link = target instanceof Element && target.closest<HTMLAnchorElement>('a:not(.filtered)');
  if (link) link.setAttribute('href', withFilter(link.hash));
}
