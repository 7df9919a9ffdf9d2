import type { Exchange } from '../../edge/model/exchange';
import { roundCost } from '../../edge/model/prices';
import type { Spend, Summary } from '../../run/record/record';

export type Request = Pick<Exchange, 'source' | 'usage' | 'cost' | 'error'>;

/** Of every speaker, and of failed and errored runs too. Scripts cost nothing and save nothing. */
export function spendOf(traffic: readonly Request[]): Pick<Summary, 'spent' | 'saved'> {
  const [spent, saved] = (['live', 'replay'] as const).map((from) =>
    total(traffic.filter(({ source }) => source === from)),
  );
  return { ...(spent && { spent }), ...(saved && { saved }) };
}

function total(exchanges: readonly Request[]): Spend | undefined {
  const answered = exchanges.filter(({ error, usage }) => error === undefined || usage);
  if (answered.length === 0) return undefined;
  const sum = (part: (exchange: Request) => number | undefined) =>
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
