import type { Cause, RunRecord, ScenarioRecord } from '../../../run/record/record';
import { groupBy } from '../../../util/json/group-by';
import type { ProbeRecord } from '../../results/exploration';
import { groupAlike } from '../../scenario-text';
import { results, scenarios } from './data';

/** What the address points at. With no scenario it is the overview. */
export interface Place {
  scenario?: ScenarioRecord;
  run?: RunRecord;
  /** The address names something that this report does not hold. */
  missing?: string;
}

/** A name as it is read back from an address, which cannot hold half of a surrogate pair. */
const inAddress = (name: string) => new URLSearchParams({ name }).get('name') ?? '';
const byName = groupBy(scenarios, ({ name }) => inAddress(name));

/** Links go by name, not by position, so that a link still holds in the next report of the same suite. */
export function linkTo(scenario: ScenarioRecord, run?: Pick<RunRecord, 'number'>): string {
  const nth = (byName.get(inAddress(scenario.name))?.indexOf(scenario) ?? 0) + 1;
  return `#${new URLSearchParams({ scenario: scenario.name })}${nth > 1 ? `&nth=${nth}` : ''}${run ? `&run=${run.number}` : ''}`;
}

export function readPlace(hash: string): Place {
  const address = new URLSearchParams(hash.slice(1));
  const name = address.get('scenario');
  if (name === null) return {};
  const scenario = byName.get(name)?.[Number(address.get('nth') ?? 1) - 1];
  if (!scenario) return { missing: `This report has no scenario "${name}".` };
  const number = address.get('run');
  if (number === null) return { scenario, run: mostTellingRun(scenario.runs) };
  const run = scenario.runs.find((each) => String(each.number) === number);
  return run ? { scenario, run } : { scenario, missing: `This scenario has no run ${number}.` };
}

/** The run that a cause names. */
export function findRun({ scenario: name, run: number, nth = 1 }: Cause['runs'][number]): Place {
  const scenario = byName.get(inAddress(name))?.[nth - 1];
  return { scenario, run: scenario?.runs.find((run) => run.number === number) };
}

const causesByRun = groupBy(
  results.causes.flatMap(({ text, runs }) => runs.map((each) => ({ text, run: findRun(each).run }))),
  ({ run }) => run,
);

export const causesOf = (run: RunRecord) => causesByRun.get(run)?.map(({ text }) => text) ?? [];

/** The probes under which a scenario did harm. Files are not compared, since an exploration names them from another folder. */
export function harmsOf({ name, line }: ScenarioRecord): ProbeRecord[] {
  const probes = results.exploration?.probes ?? [];
  return probes.filter((probe) => probe.outcome === 'harm' && probe.scenario === name && probe.line === line);
}

/** The run that the terminal shows first. */
export function mostTellingRun(runs: readonly RunRecord[]): RunRecord | undefined {
  return groupAlike(runs.filter(({ outcome }) => outcome !== 'passed'))[0]?.[0] ?? runs[0];
}
