import type { Exchange } from '../model/exchange';
import { roundCost } from '../model/prices';
import type { ScenarioRecord, Spend, Summary } from './record';

/** Of every speaker, and of failed and errored runs too. Scripts cost nothing and save nothing. */
export function spendOf(scenarios: readonly ScenarioRecord[]): Pick<Summary, 'spent' | 'saved'> {
  const traffic = scenarios.flatMap(({ runs }) => runs.flatMap((run) => run.traffic));
  const [spent, saved] = (['live', 'replay'] as const).map((from) =>
    total(traffic.filter(({ source }) => source === from)),
  );
  return { ...(spent && { spent }), ...(saved && { saved }) };
}

function total(exchanges: readonly Exchange[]): Spend | undefined {
  const answered = exchanges.filter(({ error, usage }) => error === undefined || usage);
  if (answered.length === 0) return undefined;
  const sum = (part: (exchange: Exchange) => number | undefined) =>
    answered.reduce((all, exchange) => all + (part(exchange) ?? 0), 0);
  const isPriced = answered.some(({ cost, usage }) => cost !== undefined && usage && usage.input > 0);
  return {
    requests: answered.length,
    input: sum(({ usage }) => usage?.input),
    cachedInput: sum(({ usage }) => usage?.cachedInput),
    output: sum(({ usage }) => usage?.output),
    ...(isPriced && { cost: roundCost(sum(({ cost }) => cost)) }),
    uncounted: sum(({ usage }) => Number(!usage)),
    unpriced: sum(({ usage, cost }) => Number(usage !== undefined && cost === undefined)),
  };
}
