import { parseArgs } from 'node:util';
import { print } from '../util/json/print';
import { UsageError } from '../util/text/usage-error';

/** It may stand anywhere among the runner's arguments, past the point at which Commander stops reading. */
export function takeMaxRuns(args: string[]): { maxRuns: number; rest: string[] } {
  const { tokens } = parseArgs({ args, options: { 'max-runs': { type: 'string' } }, strict: false, tokens: true });
  const token = tokens.find((each) => each.kind === 'option' && each.name === 'max-runs');
  if (token?.kind !== 'option') return { maxRuns: Infinity, rest: args };
  if (!/^\d+$/.test(token.value ?? ''))
    throw new UsageError(`--max-runs takes a whole number, not ${print(token.value ?? '')}.`);
  return { maxRuns: Number(token.value), rest: args.toSpliced(token.index, token.inlineValue ? 1 : 2) };
}
