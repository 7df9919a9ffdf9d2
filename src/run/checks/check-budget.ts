import type { Finding } from '../../core/expectations/finding';
import { print } from '../../util/json/print';
import { isTurn, totalUsage, type Exchange } from '../../edge/model/exchange';
import { roundCost } from '../../edge/model/prices';
import { count, grouped } from '../../util/text/count';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import type { Expected } from './expected';

/** The answers that the agent got. Those of a simulated user or a judge are not the agent's to pay for. */
function agentAnswers(exchanges: readonly Exchange[]): Exchange[] {
  return exchanges.filter(({ speaker, error }) => speaker === 'agent' && error === undefined);
}

/** `undefined` where a price or a count of tokens is unknown. */
export function costOf(exchanges: readonly Exchange[]): number | undefined {
  const answers = agentAnswers(exchanges);
  if (!answers.some(isTurn) || answers.some(({ cost }) => cost === undefined)) return undefined;
  return roundCost(answers.reduce((sum, { cost = 0 }) => sum + cost, 0));
}

export function checkBudget(
  { budget = {}, prices = {} }: Expected['spec'],
  calls: number,
  exchanges: readonly Exchange[],
): Finding[] {
  const over = (text: string, guilty: number[] = []): Finding => ({ kind: 'budget', text, calls: guilty });
  const findings: Finding[] = [];
  if (budget.calls !== undefined && calls > budget.calls) {
    findings.push(over(`${count(calls, 'call')}, against a budget of ${grouped(budget.calls)}`, [budget.calls + 1]));
  }
  if (budget.tokens === undefined && budget.cost === undefined) return findings;

  const answers = agentAnswers(exchanges);
  const usage = answers.some(isTurn) ? totalUsage(answers) : undefined;
  if (!usage) {
    const why = !answers.some(isTurn)
      ? 'No model request was seen. Give the client `fetch: run.fetch`.'
      : 'A response had no usage. In a stream, ask for it with stream_options.include_usage; in a script, give each step a "usage".';
    return [
      ...findings,
      { kind: 'provider', text: 'The tokens are unknown, so the budget cannot pass.', details: [why], calls: [] },
    ];
  }
  const tokens = usage.input + usage.output;
  if (budget.tokens !== undefined && tokens > budget.tokens) {
    findings.push(
      over(
        `${count(tokens, 'token')} (${grouped(usage.input)} in, ${grouped(usage.output)} out), against a budget of ${grouped(budget.tokens)}`,
      ),
    );
  }
  if (budget.cost === undefined) return findings;
  const cost = costOf(answers);
  if (cost === undefined) {
    const model = answers.find((answer) => answer.cost === undefined)?.model ?? '';
    throw new UsageError(
      `budget.cost: "prices" has no ${print(model)}, which the agent asked. ${suggest(model, Object.keys(prices))}`,
    );
  }
  return cost > budget.cost ? [...findings, over(`a cost of ${cost}, against a budget of ${budget.cost}`)] : findings;
}
