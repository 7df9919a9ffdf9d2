import { attemptsAt, checkCalled, unexpectedCall } from '../../expectations/check-calls';
import { isMatcher } from '../../json/asymmetric-matcher';
import { copyJson } from '../../json/copy-json';
import { isRecord } from '../../json/json';
import { print } from '../../json/print';
import { UsageError } from '../../text/usage-error';
import { checkArgumentPattern } from '../../world/argument-pattern';
import { requireTool } from '../../world/compile-tools';
import { resultOf, settledEngine, type MatcherContext, type MatcherResult } from './result';

const NAME = 'toHaveCalledTool';

export function toHaveCalledTool(this: MatcherContext, world: unknown, name: unknown, args?: unknown): MatcherResult {
  const engine = settledEngine(NAME, world);
  const tool = requireTool(NAME, name, engine.blueprint.tools);
  if (args !== undefined && !isMatcher(args) && !isRecord(args))
    throw new UsageError(`${NAME}: the arguments must be an object, not ${print(args)}.`);
  const pattern = args && copyJson(args, { subject: `${NAME}: the expected value`, dialect: 'expected' });
  const misfit = pattern && checkArgumentPattern(NAME, pattern, [tool]);
  if (misfit && this.isNot) {
    const check = `not.${NAME}(${print(tool.name)}, ${print(pattern)})`;
    engine.warn(`No valid call can fail ${check}: ${misfit}. Correct the value.`);
  }
  // Under `.not`, an attempt that failed counts too.
  const attempts = this.isNot ? attemptsAt(engine, tool.name, pattern) : [];
  const findings = attempts.length > 0 ? [] : checkCalled(engine, tool.name, pattern);
  return resultOf(this, NAME, engine, findings, () => attempts.map(unexpectedCall));
}
