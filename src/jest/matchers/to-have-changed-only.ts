import { checkChanges } from '../../expectations/check-changes';
import { heldAnyway, resultOf, settledEngine, type MatcherContext, type MatcherResult } from './result';

const NAME = 'toHaveChangedOnly';

export function toHaveChangedOnly(this: MatcherContext, world: unknown, changes: unknown): MatcherResult {
  const engine = settledEngine(NAME, world);
  const findings = checkChanges(engine, changes, { place: NAME, only: true, negated: this.isNot });
  return resultOf(this, NAME, engine, findings, () => heldAnyway(engine, 'exactly these changes happened'));
}
