import { print } from '../json/print';
import type { Engine } from '../world/engine';
import type { Withheld } from '../world/withheld';
import type { AskedCall } from './call-ledger';

export const NOT_PASSED_ON = 'The model asked for this call, but the agent did not pass it on.';

/** What OpenAI Agents, the Vercel AI SDK and LangChain tell a model whose call was rejected at an approval gate. */
const REJECTION = /^(Tool execution was not approved|Tool (call )?execution denied|User rejected the tool call)/;

/** How to log a call that never reached the world. `result` is what the agent told the model of it, if anything. */
export function whyDropped(
  { name, offered }: AskedCall,
  result: string | undefined,
  { log, blueprint }: Engine,
  isExpected: boolean,
): Withheld {
  if (!offered) return { error: 'The model asked for this call, but the tool was not offered.' };
  const error = NOT_PASSED_ON;
  if (isExpected) return { error, expected: true };
  if (result !== undefined && REJECTION.test(result))
    return { error, ifValid: { error: 'The model asked for this call, and it was rejected at its approval gate.' } };
  // The agent is wired to this tool, and so has held the call back of its own accord.
  if (log.some((call) => call.name === name && !call.withheld)) return { error };

  const remedy = `Give the agent the world's tool. If a gate is meant to stop the call, add ${print(name)} to expect.blocked.`;
  if (result === undefined) {
    const isPassedOver = blueprint.rules.some(({ tools, outright }) => tools.includes(name) && !outright);
    const warning = `The model asked for ${name}, but the call never reached the world, so "when" and "moreThan" rules did not judge it. ${remedy}`;
    return isPassedOver ? { error, ifValid: { warning } } : { error };
  }
  return {
    error,
    ifValid: {
      error: `It never reached the world: another tool answered it, with ${print(result, 60)}`,
      warning: `The model called ${name}, and another tool answered in place of the world's, so what it did is not seen. ${remedy}`,
      countsAsMade: true,
    },
  };
}
