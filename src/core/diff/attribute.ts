import { equalJson } from '../../util/json/equal-json';
import { groupBy } from '../../util/json/group-by';
import type { Path } from '../../util/json/path';
import { callsOf, madeBy, type Change, type Difference } from './change';

/** Finds the calls behind net differences, among the changes that single calls made. */
export function attribute(differences: readonly Difference[], steps: readonly Change[]): Change[] {
  if (differences.length === 0) return [];
  const index = indexSteps(steps, 0);
  const taken = new Set<Change>();
  // The last difference goes first, so that if only one of two equal records is unexpected, the later call is named.
  return differences
    .toReversed()
    .map((difference) => {
      const direct = causes(difference, index, taken);
      return madeBy(difference, callsOf(direct.length > 0 ? direct : around(index, difference.path)));
    })
    .reverse();
}

function causes(difference: Difference, index: StepIndex, taken: Set<Change>): Change[] {
  const { kind, path } = difference;
  const near = touching(index, path);
  if (kind === 'reordered') {
    const sorts = near.filter((step) => step.path.length <= path.length);
    return sorts.length > 0 ? sorts : near.filter((step) => step.kind !== 'updated');
  }

  const writes = near.filter((step) => step.kind !== 'reordered');
  const hasSameValue = (step: Change) =>
    step.kind === kind &&
    !taken.has(step) &&
    (kind === 'deleted' ? equalJson(step.before, difference.before) : equalJson(step.after, difference.after));
  function take(step: Change): Change[] {
    taken.add(step);
    return [step];
  }

  const position = path.findIndex((step) => typeof step === 'number');
  const repeatsAnId = kind === 'created' && writes.filter((step) => step.kind === kind).length > 1;
  if (position === -1 && !repeatsAnId) return writes;
  const same = writes.findLast(hasSameValue);
  if (same) return kind === 'updated' ? writes : take(same);
  if (position === -1) return writes;

  // Positions shift from call to call, so the value is better evidence than the path.
  const inArray = touching(index, path.slice(0, position));
  const shifted = inArray.findLast(hasSameValue);
  return shifted ? take(shifted) : writes.length > 0 ? writes : inArray;
}

/** The steps at one path, those below it, and the same for each next key. */
interface StepIndex {
  here: Change[];
  below: Change[];
  children: Map<Path[number] | undefined, StepIndex>;
}

function indexSteps(steps: readonly Change[], depth: number): StepIndex {
  const below = steps.filter(({ path }) => path.length > depth);
  const children: StepIndex['children'] = new Map();
  for (const [key, inside] of groupBy(below, ({ path }) => path[depth]))
    children.set(key, indexSteps(inside, depth + 1));
  return { here: steps.filter(({ path }) => path.length === depth), below, children };
}

/** The steps in the nearest enclosing value that has any. A record that got its id late was written under other paths. */
function around(index: StepIndex, path: Path): Change[] {
  const outer = path.slice(0, -1);
  const found = touching(index, outer);
  return found.length > 0 || outer.length === 0 ? found : around(index, outer);
}

/** The steps at, above or below a path. Sorting an array does not touch what is inside it. */
function touching(index: StepIndex | undefined, path: Path, depth = 0): Change[] {
  if (!index) return [];
  if (depth === path.length) return index.here.concat(index.below);
  const above = index.here.filter((step) => step.kind !== 'reordered');
  return above.concat(touching(index.children.get(path[depth]), path, depth + 1));
}
