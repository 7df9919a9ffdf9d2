// Not from the package's index, which loads far more than these tests need.
import { defineWorld } from '../../src/run/define-world';
import type { World } from '../../src/core/world/types';

/** These tests write much that the types would refuse. */
export type Loose = any;
export type Edit = (state: Loose) => unknown;

/** A world whose one tool, `act`, is given by the test. */
export function worldWith(state: object, act: object, options: object = {}): Loose {
  return defineWorld({ state, tools: (tool: Loose) => ({ act: tool(act) }), ...options }).create(undefined, {
    enforce: false,
  });
}

/** A world in which each edit has been made by a call of its own. */
export async function edited(state: object, edits: Edit | Edit[], options: object = {}): Promise<Loose> {
  const list = [edits].flat();
  const world = worldWith(state, { run: ({ at }: Loose, context: Loose) => void list[at]?.(context.state) }, options);
  for (const at of list.keys()) await world.tools.act({ at });
  return world;
}

export const labels = (world: World) => world.changes.map(({ kind, path }) => `${kind} ${path.join('/')}`);

/** A schema that takes any arguments, and describes itself as given: as they are sent, and as they are validated. */
export function describedAs(input: object, output = input): object {
  const jsonSchema = { input: () => input, output: () => output };
  return { '~standard': { version: 1, vendor: 'test', validate: (value: unknown) => ({ value }), jsonSchema } };
}
