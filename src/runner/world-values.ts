import type { WorldValues } from '../model/recording/renaming';
import { valuesIn } from '../text/generated-values';
import type { Engine } from '../world/engine';
import { valuesAtStart } from '../world/generated';

/** The ids and times that a run's world has given out or holds, as the run goes on. */
export function worldValuesOf(engine: Engine): WorldValues {
  const startedWith = (value: string) => valuesAtStart(engine.blueprint.start).has(value);
  const seen = new Set<string>();
  return {
    startedWith,
    has(value) {
      if (seen.has(value)) return true;
      const { calls, changes } = engine.evidence;
      const answers = calls.map(({ record: { result, error } }) => [result, error]);
      for (const found of valuesIn(JSON.stringify([answers, changes]))) seen.add(found);
      return seen.has(value) || startedWith(value);
    },
  };
}
