import { defineWorld } from 'agent-scenarios';
import { medians, time } from './support/measure';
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
  const ms = await medians({ baseline: () => time(change(small), 10), ours: () => time(change(large)) }, { rounds: 5 });
  reportCost({ work: `One ${name} in 100,000 records, seen as one change`, against: '10,000 records', ...ms }, 15);
});
