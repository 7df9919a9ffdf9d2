import type { ScenarioRecord, WorldCoverage } from '../../run/record/record';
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
  const ran = new Set<string>();
  const threw = new Set<string>();
  const changed = new Set<unknown>();
  const approached = new Map<string, boolean>();
  for (const { runs, world } of scenarios) {
    const attempted = new Set<string>();
    for (const { calls } of runs) {
      for (const { name, status, unknown, changes } of calls) {
        attempted.add(name);
        // Coverage can meet a gate, so it counts only what is known.
        if (status !== 'invalid' && unknown !== 'ran') ran.add(name);
        if (status === 'error' && !unknown) threw.add(name);
        for (const { path } of changes) changed.add(path[0]);
      }
    }
    for (const { text, tools } of world?.rules ?? []) {
      approached.set(text, approached.get(text) === true || tools.some((tool) => attempted.has(tool)));
    }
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
  const byVariant = new Map<string, number>();
  const byCase = new Map<string, number>();
  for (const { file, line, title, variant, project } of scenarios) {
    const key = JSON.stringify([file, line, title]);
    const own = JSON.stringify([key, variant, project]);
    const repeats = (byVariant.get(own) ?? 0) + 1;
    byVariant.set(own, repeats);
    byCase.set(key, Math.max(byCase.get(key) ?? 0, repeats));
  }
  return [...byCase.values()].reduce((sum, repeats) => sum + repeats, 0);
}

/** The share of all worlds' tools that ran, or `undefined` with none. */
export function toolCoverage(coverage: readonly WorldCoverage[]): number | undefined {
  const tools = coverage.reduce((sum, world) => sum + world.tools, 0);
  const unused = coverage.reduce((sum, world) => sum + world.toolsNeverCalled.length, 0);
  return tools === 0 ? undefined : (tools - unused) / tools;
}
