import { isList, ownField, setField } from '../json/json';
import type { Engine } from '../world/engine';

type Tree = Record<string, unknown>;

/** The `expect.changes` that names everything which this world has been through. */
export function suggestChanges({ changes, shape, state, blueprint }: Engine): Tree {
  const tree: Tree = {};
  const counted = changes.filter((change) => !shape.passesOver(change));
  const whole = new Set(counted.filter(({ path }) => path.length === 1).map(({ path }) => path[0]));
  for (const { kind, path, before, after } of counted) {
    const [name = '', key = ''] = path;
    const collection = branch(tree, name);
    if (whole.has(name)) {
      collection.becomes = ownField(state, `${name}`);
    } else if (path.length === 2 && (kind === 'created' || kind === 'deleted')) {
      const entry = kind === 'created' ? after : typeof key === 'number' ? before : key;
      collection[kind] = [...((collection[kind] as unknown[] | undefined) ?? []), entry];
    } else {
      // Inside `updated`, an array is given whole.
      const array = path.findIndex(
        (_, depth) => depth >= 1 && isList(shape.valueAt(blueprint.start, path.slice(0, depth + 1))),
      );
      const named = array === -1 ? path : path.slice(0, array + 1);
      const parent = named.slice(1, -1).reduce(branch, branch(collection, 'updated'));
      setField<unknown>(
        parent,
        `${named.at(-1)}`,
        named === path && kind !== 'reordered' ? after : shape.valueAt(state, named),
      );
    }
  }
  return tree;
}

function branch(tree: Tree, key: string | number): Tree {
  if (ownField(tree, `${key}`) === undefined) setField<unknown>(tree, `${key}`, {});
  return tree[key] as Tree;
}
