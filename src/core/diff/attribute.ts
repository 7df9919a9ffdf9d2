import { equalJson } from '../../util/json/equal-json';
import type { Path } from '../../util/json/path';
import { callsOf, madeBy, type Change, type Difference } from './change';

/** Finds the calls behind net differences, among the changes that single calls made. */
export function attribute(differences: readonly Difference[], steps: readonly Change[]): Change[] {
  if (differences.length === 0) return [];
  const index = new StepIndex(steps);
  const taken = new Set<Change>();
  // The last difference goes first, so that if only one of two equal records is unexpected, the later call is named.
  return differences
    .toReversed()
    .map((difference) => {
      const direct = causes(difference, index, taken);
      return madeBy(difference, callsOf(direct.length > 0 ? direct : index.around(difference.path)));
    })
    .reverse();
}

function causes(difference: Difference, index: StepIndex, taken: Set<Change>): Change[] {
  const { kind, path } = difference;
  const touching = index.touching(path);
  if (kind === 'reordered') {
    const sorts = touching.filter((step) => step.path.length <= path.length);
    return sorts.length > 0 ? sorts : touching.filter((step) => step.kind !== 'updated');
  }

  const writes = touching.filter((step) => step.kind !== 'reordered');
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
  const inArray = index.touching(path.slice(0, position));
  const shifted = inArray.findLast(hasSameValue);
  return shifted ? take(shifted) : writes.length > 0 ? writes : inArray;
}

interface Node {
  here: Change[];
  below: Change[];
  children: Map<string | number, Node>;
}

const newNode = (): Node => ({ here: [], below: [], children: new Map() });

class StepIndex {
  private readonly root = newNode();

  constructor(steps: readonly Change[]) {
    for (const step of steps) {
      let node = this.root;
      for (const key of step.path) {
        node.below.push(step);
        const child = node.children.get(key) ?? newNode();
        node.children.set(key, child);
        node = child;
      }
      node.here.push(step);
    }
  }

  /** The steps in the nearest enclosing value that has any. A record that got its id late was written under other paths. */
  around(path: Path): Change[] {
    const outer = path.slice(0, -1);
    const found = this.touching(outer);
    return found.length > 0 || outer.length === 0 ? found : this.around(outer);
  }

  /** The steps at, above or below a path. Sorting an array does not touch what is inside it. */
  touching(path: Path): Change[] {
    let found: Change[] = [];
    let node: Node | undefined = this.root;
    for (const key of path) {
      found = found.concat(node.here.filter((step) => step.kind !== 'reordered'));
      node = node.children.get(key);
      if (!node) return found;
    }
    return found.concat(node.here, node.below);
  }
}
