import { checkChanges } from '../../expectations/check-changes';
import { heldAnyway, resultOf, settledEngine, type MatcherContext, type MatcherResult } from './result';

const NAME = 'toHaveChanged';

export function toHaveChanged(this: MatcherContext, world: unknown, changes: unknown): MatcherResult {
  const engine = settledEngine(NAME, world);
  const findings = checkChanges(engine, changes, { place: NAME, only: false, negated: this.isNot });
  return resultOf(this, NAME, engine, findings, () => heldAnyway(engine, 'these changes happened'));
}
