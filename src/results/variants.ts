import { agentTokens, mean } from './compare';
import type { RunRecord, ScenarioRecord, Summary } from './record';
import { summarize } from './summarize';

/** One suite under several models or prompts, side by side. */
export interface VariantTable {
  columns: { variant: string; summary: Summary; tokens?: number; cost?: number; durationMs?: number }[];
  /** A cell is absent where that variant did not run the scenario. */
  rows: { title: string; cells: (ScenarioRecord | undefined)[] }[];
}

/** `undefined` unless some scenario ran under more than one variant. Jest projects count as variants too. */
export function tabulateVariants(scenarios: readonly ScenarioRecord[]): VariantTable | undefined {
  const rows = new Map<string, Map<string, ScenarioRecord>>();
  for (const scenario of scenarios) {
    const variant = scenario.variant ?? scenario.project;
    if (variant === undefined) continue;
    let key = JSON.stringify([scenario.file, scenario.line, scenario.title]);
    while (rows.get(key)?.has(variant)) key += '+';
    rows.set(key, (rows.get(key) ?? new Map<string, ScenarioRecord>()).set(variant, scenario));
  }
  const shared = [...rows.values()].filter((cells) => cells.size > 1);
  const variants = [...new Set(shared.flatMap((cells) => [...cells.keys()]))];
  if (variants.length === 0) return undefined;
  return {
    columns: variants.map((variant) => {
      const own = shared.flatMap((cells) => cells.get(variant) ?? []);
      const runs = own.flatMap((scenario) => scenario.runs).filter(({ outcome }) => outcome !== 'errored');
      const perRun = (measure: (run: RunRecord) => number | undefined) => mean(runs.map(measure));
      return {
        variant,
        summary: summarize(own),
        tokens: perRun(agentTokens),
        cost: perRun((run) => run.cost),
        durationMs: perRun((run) => run.durationMs),
      };
    }),
    rows: shared.map((cells) => ({
      title: [...cells.values()][0]?.title ?? '',
      cells: variants.map((variant) => cells.get(variant)),
    })),
  };
}
