import type { JsonObject } from '../../src/json/json';
import { blueprintOf } from '../../src/world/blueprint';
import { defineWorld } from '../../src/world/define-world';
import { Engine } from '../../src/world/engine';
import type { Store } from '../../src/world/store';

/** Counts in a variable, and knows nothing of immer. */
const counting: Store = {
  open(start) {
    const counter = { count: start.count as number };
    return {
      get state(): JsonObject {
        return { ...counter };
      },
      async around({ run }) {
        await run(() => counter);
        return { result: undefined, patches: [{ op: 'replace', path: ['count'], value: counter.count }] };
      },
      close() {},
    };
  },
};

test('changes, blame and invariants work on a store of another kind', async () => {
  const definition = defineWorld({
    state: { count: 0 },
    tools: (tool) => ({ add: tool({ run: (_, { state }) => void state.count++ }) }),
    invariants: { 'at most one': ({ count }) => count <= 1 },
  });
  const engine = new Engine({ ...blueprintOf(definition)!, store: counting });
  await Promise.all([engine.submit('add', {}), engine.submit('add', {})]);
  expect(engine.evidence.changes).toEqual([{ kind: 'updated', path: ['count'], before: 0, after: 2, calls: [1, 2] }]);
  expect(engine.rules.violations).toMatchObject([{ rule: 'at most one', call: 2 }]);
});
