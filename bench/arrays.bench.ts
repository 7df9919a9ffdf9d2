import { isDeepStrictEqual } from 'node:util';
import { defineWorld } from 'agent-scenarios';
import { cpuTime, medians } from './support/measure';
import { reportCost } from './support/report';

/** Each tool works in the middle of the array, so that an insert or a removal moves half of the records. */
function table(length: number) {
  const middle = length / 2;
  return defineWorld({
    state: { rows: Array.from({ length }, (_, index) => ({ id: `r${index}`, count: 0 })) },
    tools: (tool) => ({
      insert: tool({ run: (_, { state }) => void state.rows.splice(middle, 0, { id: 'new', count: 0 }) }),
      removal: tool({ run: (_, { state }) => void state.rows.splice(middle, 1) }),
      edit: tool({ run: (_, { state }) => void state.rows[middle]!.count++ }),
    }),
  });
}

const [small, large] = [table(10_000), table(100_000)];

test.each([
  ['insert', 'created'],
  ['removal', 'deleted'],
  ['edit', 'updated'],
] as const)('one %s', async (name, kind) => {
  const change = (definition: typeof small) => async () => {
    const world = definition.create();
    await world.tools[name]({});
    expect(world.changes.map((found) => found.kind)).toEqual([kind]);
  };
  // Ten of the small for one of the large, so that both samples meet the garbage collector as often.
  const ms = await medians(
    { baseline: () => cpuTime(change(small), 10), ours: () => cpuTime(change(large)) },
    { rounds: 5 },
  );
  reportCost({ work: `One ${name} in 100,000 records, seen as one change`, against: '10,000 records', ...ms }, 15);
});

type Rows = { rows: { id: string; rank: number }[] };
// A step with no factor in common with the length, so that sorting by rank moves every record.
const start: Rows = {
  rows: Array.from({ length: 100_000 }, (_, index) => ({ id: `r${index}`, rank: (index * 7919) % 100_000 })),
};

test.each<[string, (state: Rows) => unknown, number]>([
  ['`splice` of one record', ({ rows }) => rows.splice(50_000, 1), 1],
  ['`sort`', ({ rows }) => rows.sort((one, other) => one.rank - other.rank), 1],
  ['`filter` that drops 100', (state) => (state.rows = state.rows.filter(({ rank }) => rank % 1000 > 0)), 100],
  ['`filter` that drops half', (state) => (state.rows = state.rows.filter(({ rank }) => rank % 2 > 0)), 50_000],
])('%s', async (name, edit, changes) => {
  const target = name.includes('splice') ? 1 : undefined;
  const end: Rows = structuredClone(start);
  edit(end);
  const definition = defineWorld({
    state: start,
    tools: (tool) => ({ edit: tool({ run: (_, { state }) => void edit(state) }) }),
  });
  async function ours() {
    const world = definition.create();
    await world.tools.edit({});
    expect(world.changes.length).toBe(changes);
  }
  function baseline() {
    const state = structuredClone(start);
    edit(state);
    expect(isDeepStrictEqual([...state.rows], [...end.rows])).toBe(true);
  }
  const ms = await medians({ baseline: () => cpuTime(baseline), ours: () => cpuTime(ours) }, { rounds: 7, warmUps: 2 });
  reportCost({ work: `A ${name}, in 100,000 records`, against: 'structuredClone, deep equality', ...ms }, target);
});
