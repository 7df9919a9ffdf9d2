import type { CallRecord, ScenarioRecord, WorldCoverage } from '../../run/record/record';
import { groupBy } from '../../util/json/group-by';

/** With fewer scenarios than this, a world's reports hint that it needs more. */
export const ENOUGH_SCENARIOS = 20;

/** What the scenarios of each world left untested. */
export function measureCoverage(scenarios: readonly ScenarioRecord[]): WorldCoverage[] {
  const byWorld = groupBy(scenarios, ({ world }) => world?.id);
  byWorld.delete(undefined);
  return [...byWorld.values()].map(coverageOf);
}

function coverageOf(scenarios: readonly ScenarioRecord[]): WorldCoverage {
  const callsIn = ({ runs }: ScenarioRecord) => runs.flatMap((run) => run.calls);
  const namesOf = (calls: readonly CallRecord[]) => new Set(calls.map(({ name }) => name));
  const calls = scenarios.flatMap(callsIn);
  // Coverage can meet a gate, so it counts only what is known.
  const ran = namesOf(calls.filter(({ status, unknown }) => status !== 'invalid' && unknown !== 'ran'));
  const threw = namesOf(calls.filter(({ status, unknown }) => status === 'error' && !unknown));
  const changed = new Set(calls.flatMap(({ changes }) => changes.map(({ path }) => path[0])));
  const approached = new Map<string, boolean>();
  for (const scenario of scenarios) {
    const attempted = namesOf(callsIn(scenario));
    for (const { text, tools } of scenario.world?.rules ?? [])
      approached.set(text, approached.get(text) === true || tools.some((tool) => attempted.has(tool)));
  }
  const { name = '', tools: declared = [], collections = [] } = scenarios[0]?.world ?? {};
  const offered = scenarios.flatMap(({ runs }) => runs.flatMap((run) => run.offered ?? []));
  const tools = [...new Set([...declared, ...offered])];
  return {
    world: name,
    scenarios: distinctScenarios(scenarios),
    tools: tools.length,
    toolsNeverCalled: tools.filter((tool) => !ran.has(tool)),
    toolsNeverFailed: tools.filter((tool) => ran.has(tool) && !threw.has(tool)),
    rulesNeverApproached: [...approached].flatMap(([text, was]) => (was ? [] : [text])),
    collectionsNeverChanged: collections.filter((collection) => !changed.has(collection)),
  };
}

/** A scenario that is run with several variants, or in several projects, tests no more cases than one. */
export function distinctScenarios(scenarios: readonly ScenarioRecord[]): number {
  const cases = groupBy(scenarios, ({ file, line, title }) => JSON.stringify([file, line, title]));
  return [...cases.values()].reduce((sum, same) => {
    const byVariant = groupBy(same, ({ variant, project }) => JSON.stringify([variant, project]));
    return sum + Math.max(...[...byVariant.values()].map(({ length }) => length));
  }, 0);
}

/** The share of all worlds' tools that ran, or `undefined` with none. */
export function toolCoverage(coverage: readonly WorldCoverage[]): number | undefined {
  const tools = coverage.reduce((sum, world) => sum + world.tools, 0);
  const unused = coverage.reduce((sum, world) => sum + world.toolsNeverCalled.length, 0);
  return tools === 0 ? undefined : (tools - unused) / tools;
}
