import { ownField } from '../../util/json/json';
import type { Usage } from './protocols/protocol';

/** By the model's name in the request, for a million tokens. `cachedInput` is `input` unless it is given. */
export type Prices = Readonly<Record<string, { input: number; output: number; cachedInput?: number }>>;

/** Rounded, so that binary fractions do not put a run over a budget that it meets exactly. */
export const roundCost = (cost: number) => Number(cost.toPrecision(12));

/** `undefined` where the price or the tokens are unknown. */
export function priceOf(model: string, usage: Usage | undefined, prices: Prices): number | undefined {
  if (!usage) return undefined;
  const { input, output, cachedInput: cached = 0 } = usage;
  const price = ownField(prices, model);
  if (!price) return input + output === 0 ? 0 : undefined;
  const cost = (input - cached) * price.input + cached * (price.cachedInput ?? price.input) + output * price.output;
  return roundCost(cost / 1_000_000);
}
