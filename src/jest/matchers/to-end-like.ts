import { checkEndState, expectedEndState } from '../../expectations/check-end-state';
import { heldAnyway, resultOf, settledEngine, type MatcherContext, type MatcherResult } from './result';

const NAME = 'toEndLike';

export function toEndLike(this: MatcherContext, world: unknown, expected: unknown): MatcherResult {
  const engine = settledEngine(NAME, world);
  const findings = checkEndState(engine, expectedEndState(NAME, engine.blueprint.start, expected));
  return resultOf(this, NAME, engine, findings, () => heldAnyway(engine, 'the state ended just like this'));
}
