import { applyPatches, current, freeze, isDraft, original, produce } from 'immer';
import { defineWorld } from '../../src/core/world/define-world';
import { edited, worldWith, type Edit, type Loose } from './worlds';

const rows = (length: number) => Array.from({ length }, (_, n) => ({ id: `r${n}`, n, tags: ['a'] }));
const start = (length: number) => ({
  rows: rows(length),
  table: { b: { n: 1 }, 2: { n: 2 }, ...Object.fromEntries(rows(length).map((row) => [row.id, row])), a: { n: 3 } },
  spare: [],
});

const EDITS: Record<string, Edit> = {
  'a splice, and a write to a record that it moved': (state) => {
    const last = state.rows.at(-1);
    state.rows.splice(1, 1, { id: 'x' }, { id: 'y' });
    last.n = -1;
  },
  'a filter, and a write through the new list': (state) => {
    state.rows = state.rows.filter(({ n }: Loose) => n > 0);
    state.rows[0].tags.push('b');
  },
  'a sort that favours one record by identity': (state) => {
    const first = state.rows[2];
    state.rows.sort((one: Loose, other: Loose) => +(other === first) - +(one === first) || other.n - one.n);
  },
  'a sort, and a write to a record that it moved': (state) => {
    state.rows.sort((one: Loose, other: Loose) => other.n - one.n)[0].tags.push('top');
  },
  'a sort whose comparison writes': (state) => {
    const last = (row: Loose) => (row.last ??= row.tags.concat(row.n).reverse()[0]);
    state.rows.sort((one: Loose, other: Loose) => last(other) - last(one));
  },
  'a sort whose comparison reads the list, and keeps a record': (state) => {
    let kept: Loose;
    const rank = (row: Loose) => +((kept = row) === state.rows[2]);
    state.rows.sort((one: Loose, other: Loose) => rank(other) - rank(one));
    kept.n = -1;
  },
  'a sort that is borrowed for another list': (state) => (state.spare = state.rows.sort.call([2, 1])),
  'a table inside a list, and one that is assigned its own value': (state) => {
    state.spare.push(state.table);
    state.table.r1.n = Number(state.table.r1.n);
    delete state.table.r2;
  },
  'a write inside a predicate': (state) => state.rows.find((row: Loose) => ((row.seen = true), row.n === 1)),
  'a record that moves to another list, and is then written to': (state) => {
    const [row] = state.rows.splice(0, 1);
    state.spare.push(row);
    row.tags.length = 0;
  },
  'one record in two places': (state) => {
    state.spare.push(state.table.a);
    state.table.a.n++;
  },
  'an object of its own that it changes after storing it': (state) => {
    const own: Loose = { list: [state.table.b] };
    state.table.own = own;
    own.late = 1;
    state.table.own.list.push(2);
  },
  'a key that is removed and set again': (state) => {
    const { b } = state.table;
    delete state.table.b;
    Object.assign(state.table, { z: 0, b, 1: 0 });
    b.n = Object.keys(state.table).join();
  },
  'a list that is emptied and filled': (state) => {
    state.rows.length = 0;
    state.rows.unshift(1, 2);
    state.rows.reverse();
  },
};

// Past a thousand moves, a list is written whole, and past a hundred keys immer gets only a part of a table.
describe.each([4, 1100])('in a list of %d', (length) => {
  test.each(Object.entries(EDITS))('%s does what it does to plain data, and the patches say so', async (_, edit) => {
    const plain = start(length);
    edit(plain);
    const world = await edited(start(length), edit);
    expect(JSON.stringify(world.state)).toBe(JSON.stringify(plain));
    expect(applyPatches(start(length), world.calls[0].patches)).toEqual(plain);
    expect([world.state, world.state.rows, world.state.table.a].every(Object.isFrozen)).toBe(true);
  });

  test('a value that is no JSON is refused with its path', async () => {
    const edit: Edit = (state) => state.rows.unshift({ at: new Date() });
    await expect(edited(start(length), edit)).rejects.toThrow('at rows/0/at, is not JSON data');
    await expect(edited(start(length), (state) => state.rows.length++)).rejects.toThrow(
      `at rows/${length}, is not JSON`,
    );
  });
});

test('a record that was put in two places is two records from then on', async () => {
  const world = await edited(start(1), [(state) => state.spare.push(state.table.a), (state) => state.spare[0].n++]);
  expect([world.state.table.a, world.state.spare]).toEqual([{ n: 3 }, [{ n: 4 }]]);
});

test("an object that a tool stored stays the tool's own, and hides inherited keys like the rest", async () => {
  const own = {};
  const run = (_: Loose, { state }: Loose) => ((state.own = own), [state.own.constructor, state.own['__proto__']]);
  expect([await worldWith({}, { run }).tools.act(), Object.isFrozen(own)]).toEqual([[null, null], false]);
});

test('a write after the call has ended throws, since it would be lost', async () => {
  let kept: Loose;
  await edited(start(1), (state) => (kept = state.table));
  expect(() => (kept.a = 1)).toThrow('after its call had ended');
});

test('a table inside a list keeps the rows that were not written to', async () => {
  const table = () => Object.fromEntries(rows(120).map((row) => [row.id, row]));
  const world = await edited({ list: [{ table: table() }] }, (state) => state.list[0].table.r5.n--);
  expect(world.state.list[0].table).toEqual({ ...table(), r5: { id: 'r5', n: 4, tags: ['a'] } });
  expect(Object.isFrozen(world.state.list[0].table.r5)).toBe(true);
});

describe("immer's helpers take the state for a draft", () => {
  const resultOf = (run: Edit) =>
    worldWith({ rows: rows(2) }, { run: (_: Loose, { state }: Loose) => run(state) }).tools.act();

  test('current is a plain copy of the moment, and original is the start', async () => {
    const seen = await resultOf((state) => {
      state.rows[0].n = 5;
      state.rows.push({ own: state.rows[1].tags });
      const then = current(state);
      state.rows[0].n = state.rows[2].own[0] = 6;
      return [structuredClone(then), original(state), isDraft(state.rows), isDraft(then.rows)];
    });
    const [first, second] = rows(2);
    expect(seen).toEqual([{ rows: [{ ...first, n: 5 }, second, { own: ['a'] }] }, { rows: rows(2) }, true, false]);
  });

  test('produce leaves the state alone until its result is assigned', async () => {
    const seen = await resultOf((state) => {
      const next = produce(freeze(state.rows), (draft: Loose) => void draft[1].tags.push('b'));
      const before = [...state.rows[1].tags];
      state.rows = next;
      return [before, state.rows[1].tags];
    });
    expect(seen).toEqual([['a'], ['a', 'b']]);
  });
});

test('a write that changes nothing leaves the very same state', async () => {
  const world = worldWith(start(120), { run: (_: Loose, { state }: Loose) => void (state.table.a.n = 3) });
  const before = world.state;
  await world.tools.act();
  expect(world.state).toBe(before);
});

test.each<[string, Edit, object]>([
  ['sorts what was sorted', (s) => ({ vip: true, list: s.list.sort() }), { vip: true, list: [1, 2] }],
  ['reverses', (s) => ({ ...s, vip: true, list: s.list.reverse() }), { vip: true, list: [2, 1] }],
  ['assigns it', (s) => (s.vip = { vip: 1, list: 1 }), { vip: { vip: 1, list: 1 }, list: [1, 2] }],
  ['only tells of its write', (s) => ({ length: s.list.push(3) }), { vip: false, list: [1, 2, 3] }],
])('a recipe that returns an object and %s', (_, recipe, expected) => {
  const desk = defineWorld({ state: { vip: false, list: [1, 2] }, tools: () => ({}) });
  expect(desk.create(recipe as never).state).toEqual(expected);
});
