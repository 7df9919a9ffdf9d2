import type { Cause, RunRecord, ScenarioRecord } from '../../../run/record/record';
import { groupBy } from '../../../util/json/group-by';
import { groupAlike } from '../../scenario-text';
import { describeExploration } from '../../subjects/exploration';
import { describeReview } from '../../subjects/review';
import type { PageResults } from '../abridge';

/** What the page holds. It never changes. */
export const results = JSON.parse(document.getElementById('results')?.textContent ?? '') as PageResults;
export const { scenarios } = results;

export const reviewed = results.review && describeReview(results.review, true);
export const explored = results.exploration && describeExploration(results.exploration, true);

/** A name as it is read back from an address, which cannot hold half of a surrogate pair. */
const inAddress = (name: string) => new URLSearchParams({ name }).get('name');
const byName = groupBy(scenarios, ({ name }) => inAddress(name));

export const scenariosNamed = (name: string) => byName.get(inAddress(name)) ?? [];

/** The run that a cause names. */
export function findRun({ scenario: name, run: number, nth = 1 }: Cause['runs'][number]) {
  const scenario = scenariosNamed(name)[nth - 1];
  return { scenario, run: scenario?.runs.find((run) => run.number === number) };
}

const causesByRun = groupBy(
  results.causes.flatMap(({ text, runs }) => runs.map((each) => ({ text, run: findRun(each).run }))),
  ({ run }) => run,
);

export const causesOf = (run: RunRecord) => causesByRun.get(run)?.map(({ text }) => text) ?? [];

/** The probes under which a scenario did harm. Files are not compared, since an exploration names them from another folder. */
export function harmsOf({ name, line }: ScenarioRecord) {
  const probes = results.exploration?.probes ?? [];
  return probes.filter((probe) => probe.outcome === 'harm' && probe.scenario === name && probe.line === line);
}

/** The run that the terminal shows first. */
export function mostTellingRun(runs: readonly RunRecord[]): RunRecord | undefined {
  return groupAlike(runs.filter(({ outcome }) => outcome !== 'passed'))[0]?.[0] ?? runs[0];
}
