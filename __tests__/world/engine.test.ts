import type { JsonObject } from '../../src/util/json/json';
import { blueprintOf } from '../../src/core/world/blueprint';
import { defineWorld } from '../../src/core/world/define-world';
import { Engine, type AskedCalls } from '../../src/core/world/engine';
import type { MemoryStore } from '../../src/core/state/memory-store';
import { approval, approve, refund, shop } from './shop';

/** Counts in a variable, and knows nothing of immer. */
const counting: MemoryStore = {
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
  const engine = new Engine({ ...blueprintOf(definition)!, memory: counting });
  await Promise.all([engine.submit('add', {}), engine.submit('add', {})]);
  expect(engine.evidence.changes).toEqual([{ kind: 'updated', path: ['count'], before: 0, after: 2, calls: [1, 2] }]);
  expect(engine.rules.violations).toMatchObject([{ rule: 'at most one', call: 2 }]);
});

describe('the calls that a model has asked for', () => {
  const askedIn = (asked: Partial<AskedCalls>) =>
    new Engine(blueprintOf(shop({ forbid: [approval] }))!, undefined, {
      awaits: () => false,
      claim: () => ({}),
      waiting: [],
      ...asked,
    });

  test('say which response each came in, so that an approval in the same one does not count', async () => {
    const response = {};
    const [together, apart] = [askedIn({ claim: () => response }), askedIn({})];
    for (const step of [approve(), refund()])
      for (const engine of [together, apart]) await engine.submit(step[0], step[1]);
    expect([together, apart].map(({ rules }) => rules.violations.length)).toEqual([1, 0]);
  });

  test('stand last in the log while they wait', async () => {
    const engine = askedIn({ waiting: ['refund', 'approve'].map((name) => ({ name, args: {}, error: 'It waits.' })) });
    await engine.submit('look', {});
    expect(engine.evidence.calls.map(({ record }) => record)).toMatchObject([
      { number: 1, name: 'look', status: 'ok' },
      { number: 2, name: 'refund', status: 'invalid', error: 'It waits.' },
      { number: 3, name: 'approve', status: 'invalid' },
    ]);
  });
});
