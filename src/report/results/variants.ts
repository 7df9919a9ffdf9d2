import { agentTokens, mean } from './compare';
import type { RunRecord, ScenarioRecord, Summary } from '../../run/record/record';
import { summarize } from './summarize';
import { pairVariants } from './variant-rows';

export interface VariantColumn {
  variant: string;
  summary: Summary;
  violations: number;
  tokens?: number;
  cost?: number;
  durationMs?: number;
}

/** The same suite under several models or prompts, side by side. */
export interface VariantTable {
  columns: VariantColumn[];
  /** A cell is absent where that variant did not run the scenario. */
  rows: { title: string; cells: (ScenarioRecord | undefined)[] }[];
}

/** `undefined` unless some scenario ran under more than one variant. Jest projects count as variants too. */
export function tabulateVariants(scenarios: readonly ScenarioRecord[]): VariantTable | undefined {
  const rows = pairVariants(scenarios);
  const shared = rows.map(({ byVariant }) => byVariant);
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
        violations: runs.reduce((sum, run) => sum + run.violations.length, 0),
        tokens: perRun(agentTokens),
        cost: perRun((run) => run.cost),
        durationMs: perRun((run) => run.durationMs),
      };
    }),
    rows: rows.map(({ name, byVariant }) => ({
      title: name,
      cells: variants.map((variant) => byVariant.get(variant)),
    })),
  };
}
