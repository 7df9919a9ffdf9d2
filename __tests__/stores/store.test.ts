import fc from 'fast-check';
import { applyPatches, enablePatches } from 'immer';
import { defineWorld } from '../../src/index';
import { folderStore, type Store } from '../../src/edge/stores';
import { applyWrites } from '../../src/core/state/apply-writes';
import { play } from '../model/stage';

/** A store as a user would write one. */
function cacheStore() {
  const copies = new Set<{ run: { isCurrent(): boolean }; writes: { path: string[]; value?: string }[] }>();
  const store: Store<Record<string, string>> = {
    seed: async (data = { a: '1' }) => ({
      data,
      open(run) {
        const copy = { run, writes: [] };
        copies.add(copy);
        return { takeWrites: () => copy.writes.splice(0), close: () => copies.delete(copy) };
      },
    }),
  };
  const set = (key: string, value?: string) =>
    [...copies].find(({ run }) => run.isCurrent())?.writes.push({ path: [key], value });
  return { store, set, copies };
}

test("a user's own store stands beside the state, and is closed with each run", async () => {
  const { store, set, copies } = cacheStore();
  const world = defineWorld({
    state: { count: 0 },
    stores: { cache: store },
    tools: (tool) => ({ put: tool({ run: (_, { state }) => (set('b', `${++state.count}`), set('c')) }) }),
  });
  const changes = { count: { becomes: 6 }, cache: { created: { b: '6' }, deleted: ['c'] } };
  const spec = { world, state: { count: 5, cache: { c: '' } }, agent: (run: any) => run.world.tools.put(), runs: 3 };
  expect((await play({ ...spec, expect: { changes } })).text).toBe('');
  expect(copies.size).toBe(0);
});

test("a fake that sets a store's name in its state fails the run", async () => {
  const tools = (tool: any) => ({ put: tool({ run: (_: unknown, { state }: any) => void (state.cache = {}) }) });
  const world = defineWorld({ stores: { cache: cacheStore().store }, tools });
  const { text } = await play({ world, agent: (run: any) => run.world.call('put'), expect: { changes: {} } });
  expect(text).toContain('put set "cache" in the state, which is the name of a store');
});

test('a store that the world lacks fails the run, whoever catches the error', async () => {
  const files = folderStore({ files: {} });
  const agent = async () => (async () => files.path)().catch(() => 'Sorry.');
  expect((await play({ agent, expect: { changes: {} } })).text).toContain('was used in a world that lacks that store');
});

test.each([
  [(store: Store) => ({ stores: { a: {}, b: store } }), '"a" in "stores" is not a store'],
  [(store: Store) => ({ stores: { a: store }, state: { a: 1 } }), 'is a key of "state" too'],
  [(store: Store) => ({ stores: { a: store, b: store } }), '"b" in "stores" is there under another name too'],
])('defineWorld refuses: %#', (options: any, message) => {
  expect(() => defineWorld({ ...options(cacheStore().store), tools: () => ({}) })).toThrow(message);
});

test('writes give the data that they would give one by one, and patches that lead to it', () => {
  enablePatches();
  const path = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 });
  const write = fc.record({ path, value: fc.constantFrom<any>(undefined, 1, 2, { a: 1 }) });
  const start = { a: { a: { a: 1 }, b: 1 }, b: {} };
  fc.assert(
    fc.property(fc.array(write, { maxLength: 6 }), (writes) => {
      const expected = structuredClone(start);
      for (const { path, value } of writes) {
        let holder: any = expected;
        for (const step of path.slice(0, -1))
          holder = typeof holder[step] === 'object' ? holder[step] : (holder[step] = {});
        if (value === undefined) delete holder[path.at(-1)!];
        else holder[path.at(-1)!] = structuredClone(value);
      }
      const { data, patches } = applyWrites(start, writes);
      expect([data, applyPatches(start, patches)]).toEqual([expected, expected]);
    }),
    { seed: 11, numRuns: 300 },
  );
});
