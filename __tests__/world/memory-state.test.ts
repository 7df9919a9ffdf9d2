import { applyPatches, current, isDraft, original, produce, produceWithPatches } from 'immer';
import { MemoryState } from '../../src/core/state/memory-state';
import { defineWorld } from '../../src/run/define-world';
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
  'a field that is set to undefined, and one that never was more': (state) => {
    state.table.a.n = state.table.b.never = undefined;
  },
  'a list that is emptied and filled': (state) => {
    state.rows.length = 0;
    state.rows.unshift(1, 2);
    state.rows.reverse();
  },
};

async function editedWith(args: object, state: object, edit: Edit): Promise<Loose> {
  const world = worldWith(state, { run: (_: Loose, context: Loose) => void edit(context.state) });
  await world.tools.act(args);
  return world;
}

const unfrozenIn = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null
    ? [...(Object.isFrozen(value) ? [] : [value]), ...Object.values(value).flatMap(unfrozenIn)]
    : [];

describe.each([
  ['a bare draft', {}],
  ['a guarded draft', { id: '__proto__' }],
])('on %s', (_, args) => {
  test.each(Object.entries(EDITS))('%s does what it does to plain data, and the patches say so', async (_, edit) => {
    const plain = start(4);
    edit(plain);
    const world = await editedWith(args, start(4), edit);
    const { patches } = world.calls[0];
    expect(JSON.stringify(world.state)).toBe(JSON.stringify(plain));
    expect(world.state).toStrictEqual(JSON.parse(JSON.stringify(plain)));
    expect(applyPatches(start(4), patches)).toStrictEqual(world.state);
    expect([world.state, ...patches.map(({ value }: Loose) => value)].flatMap(unfrozenIn)).toEqual([]);
  });

  test.each<[Edit, string]>([
    [(state) => state.rows.unshift({ at: new Date() }), 'at rows/0/at, is not JSON data'],
    [(state) => state.rows.length++, 'at rows/4, is not JSON data'],
    [(state) => (state.table.a.n = NaN), 'at table/a/n, is not JSON data'],
    [(state) => (state.table.a = Object.freeze({ at: new Date() })), 'at table/a/at, is not JSON data'],
    [(state) => ((state.rows[3].n = 1n), state.rows.shift()), 'at rows/2/n, is not JSON data'],
    [(state) => (state.rows[1].tags[-1] = 'b'), 'at rows/1/tags, sets "-1", which is not a position'],
    [(state) => ((state.spare = [1])[-1] = 2), 'at spare, sets "-1", which is not a position'],
    [(state) => (state.spare = produce(state.rows, (rows: Loose) => void rows.pop())), 'produce(current('],
  ])('write %# is refused with its place', async (edit, words) => {
    await expect(editedWith(args, start(4), edit)).rejects.toThrow(words);
  });

  test('-0 is stored as 0', async () => {
    expect((await editedWith(args, { n: 1 }, (state) => (state.n = -0))).state).toEqual({ n: 0 });
  });
});

test("the patches are immer's", async () => {
  const edit = (state: Loose) => {
    state.rows.splice(1, 1);
    state.table.a.n++;
    delete state.table.b;
  };
  const world = await edited(start(4), edit);
  expect(world.calls[0].patches).toEqual(produceWithPatches(start(4), edit)[1]);
});

test('records that only moved are shared with the earlier state', async () => {
  const world = worldWith(start(3), {
    run: (_: Loose, { state }: Loose) => void (state.rows = state.rows.reverse().filter(({ n }: Loose) => n > 0)),
  });
  const before = world.state;
  await world.tools.act();
  expect(world.state.rows[0]).toBe(before.rows[2]);
});

test('a part of the state cannot be moved deeper than the limit', async () => {
  const wrap: Edit = (state) => (state.a = Array.from({ length: 120 }).reduce((inner) => ({ inner }), state.a));
  await expect(edited({ a: {} }, [wrap, wrap])).rejects.toThrow('more than 200 levels deep');
});

test.each([1e9, '4000000000'])('a write at the far position %j is refused at once', async (at) => {
  await expect(editedWith({ at }, start(1), (state) => (state.rows[at] = 1))).rejects.toThrow('not a position');
});

test('a record that was put in two places is two records from then on', async () => {
  const world = await edited(start(1), [(state) => state.spare.push(state.table.a), (state) => state.spare[0].n++]);
  expect([world.state.table.a, world.state.spare]).toEqual([{ n: 3 }, [{ n: 4 }]]);
});

test("an object that a tool stored stays the tool's own, and hides inherited keys like the rest", async () => {
  const own = {};
  const run = ({ id }: Loose, { state }: Loose) => ((state.own = own), [state.own[id]]);
  expect([await worldWith({}, { run }).tools.act({ id: '__proto__' }), Object.isFrozen(own)]).toEqual([[null], false]);
});

test('a write after the call has ended throws, since it would be lost', async () => {
  let kept: Loose;
  await edited(start(1), (state) => (kept = state.table));
  expect(() => (kept.a = 1)).toThrow('revoked');
});

test.each<Edit>([() => {}, () => Promise.reject(new Error('No'))])(
  'a tool that uses a draft from an earlier call is told so',
  async (end) => {
    let kept: Loose;
    const world = worldWith(start(1), { run: (_: Loose, { state }: Loose) => end((kept ??= state.table).a) });
    await world.call('act');
    await expect(world.tools.act()).rejects.toThrow('act used a part of the state that was kept from an earlier call');
  },
);

describe('a draft that overlapping calls share', () => {
  const open = () => {
    const memory = new MemoryState(Object.freeze({ list: Object.freeze([]), n: 0 }));
    return { memory, draft: memory.openDraft() as Loose };
  };

  test('keeps the writes of them all, once it is finished', () => {
    const { memory, draft } = open();
    draft.stateFor({}).list.push(1);
    draft.stateFor({ id: 'constructor' }).list.push(2);
    expect(memory.state.list).toEqual([]);
    expect(draft.finish('a').patches).toHaveLength(2);
    expect(memory.state.list).toEqual([1, 2]);
    expect(() => draft.stateFor({})).toThrow('after its call had ended');
  });

  test('leaves a result readable', () => {
    const { draft } = open();
    class Page {
      items = draft.stateFor({}).list;
    }
    const page = new Page();
    expect(draft.detach(page)).toBe(page);
    draft.finish('a');
    expect(JSON.stringify(page)).toBe('{"items":[]}');
  });

  test('never overwrites what another draft has written meanwhile', () => {
    const { memory, draft } = open();
    const [other, reader]: Loose[] = [memory.openDraft(), memory.openDraft()];
    draft.stateFor({}).list.push(1);
    reader.stateFor({});
    other.stateFor({}).n++;
    other.finish('b');
    reader.finish('c');
    expect(() => draft.finish('a')).toThrow('Another call wrote to the state while a did');
    expect(memory.state).toEqual({ list: [], n: 1 });
  });
});

describe("immer's helpers work on the state", () => {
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
      const next = produce(current(state.rows), (draft: Loose) => void draft[1].tags.push('b'));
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

test('a recipe may assign what is so already, and may not only compare', () => {
  const desk = defineWorld({ state: { vip: true }, tools: () => ({}) });
  expect(desk.create((state) => (state.vip = true)).state).toEqual({ vip: true });
  expect(() => desk.create((state) => state.vip === true)).toThrow('changed nothing');
});
