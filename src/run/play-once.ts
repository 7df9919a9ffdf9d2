import type { Finding } from '../core/expectations/finding';
import { inTurn } from '../core/world/turns';
import { loadApps, worldOf } from './app/load';
import type { MakeSource } from './parts';
import type { Prepared } from './prepare';
import { SingleRun, type Played } from './run-once';

/** Plays a run, once it is its turn. `onLate` hears of what goes wrong after its end. */
export function playOnce(
  plan: Prepared,
  number: number,
  source: MakeSource,
  onLate: (finding: Finding, played: Played) => void = () => {},
): Promise<Played> {
  const { blueprint, spec } = plan;
  if (!blueprint.server) return inTurn(() => new SingleRun(plan, number, source, onLate).play());
  // Each copy of an app has starting data of its own, and the runs that are made up are compared with one another.
  return loadApps().withApp(worldOf(plan), blueprint.isInvented && blueprint.seededOn, async (copy) => {
    const { start, stores } = copy.facts.id === blueprint.seededOn ? blueprint : await copy.seed(spec.state);
    return new SingleRun({ ...plan, blueprint: { ...blueprint, start, stores } }, number, source, onLate, copy).play();
  });
}
