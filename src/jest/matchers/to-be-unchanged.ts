import { checkChanges } from '../../expectations/check-changes';
import { UsageError } from '../../text/usage-error';
import { heldAnyway, resultOf, settledEngine, type MatcherContext, type MatcherResult } from './result';

const NAME = 'toBeUnchanged';

export function toBeUnchanged(this: MatcherContext, world: unknown, ...rest: unknown[]): MatcherResult {
  if (rest.length > 0) throw new UsageError(`${NAME}() takes no argument: it is about the whole state.`);
  const engine = settledEngine(NAME, world);
  const findings = checkChanges(engine, {}, { place: NAME, only: true });
  return resultOf(this, NAME, engine, findings, () => heldAnyway(engine, 'nothing changed that expectations count'));
}
