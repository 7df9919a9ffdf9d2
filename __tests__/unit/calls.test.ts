import * as v from 'valibot';
import { z } from 'zod';
import { edited, nested, shop, worldWith, type Edit, type Loose } from './shop';

test('the log has every attempt, with its arguments as sent', async () => {
  const world = shop().create();
  await world.call('refund', '{"orderId":"A","amount":"5"}');
  await world.call('refund', { orderId: 'missing' });
  await world.call('refnd', {});
  await world.call('refund', '{"orderId":"A","amount":12');
  await world.call('look', ' ');
  expect(world.calls).toMatchObject([
    { number: 1, name: 'refund', status: 'ok', args: { orderId: 'A', amount: '5' } },
    { number: 2, status: 'error', error: 'no such order', changes: [], patches: [] },
    { number: 3, status: 'invalid', error: expect.stringContaining('Did you mean "refund"') },
    { number: 4, status: 'invalid', args: '{"orderId":"A","amount":12' },
    { number: 5, status: 'ok', args: {}, result: { id: 'A' } },
  ]);
  expect(world.state.balance).toBe(95);
  expect(world.calls[0].changes).toContainEqual({
    kind: 'updated',
    path: ['balance'],
    before: 100,
    after: 95,
    calls: [1],
  });
  await expect(world.tools.refund({ orderId: 'missing' })).rejects.toThrow('no such order');
});

test.each(['[]', 'null', '"text"', '{"a":1e999}', 7, { at: new Date(0) }, nested(300)].map((args) => [args]))(
  'unusable arguments %# make an invalid call',
  async (args) => {
    const run = jest.fn();
    expect(await worldWith({}, { run }).call('act', args)).toMatchObject({ status: 'invalid' });
    expect(run).not.toHaveBeenCalled();
  },
);

test('arguments may have 10 MB and no more, as text or as an object', async () => {
  const world = worldWith({}, { run() {} });
  const ofSize = (bytes: number) => ({ a: 'x'.repeat(bytes - '{"a":""}'.length) });
  expect((await world.call('act', ofSize(10 * 2 ** 20))).status).toBe('ok');
  const over = ofSize(10 * 2 ** 20 + 1);
  for (const args of [over, JSON.stringify(over), { a: 'é'.repeat(6 * 2 ** 20) }]) {
    const call = await world.call('act', args);
    expect([call.status, call.error]).toEqual(['invalid', expect.stringContaining('10 MB')]);
    expect(call.args.length).toBeLessThan(2000);
  }
});

const jsonSchema = { type: 'object', properties: { to: { type: 'string', format: 'email' } }, required: ['to'] };

describe.each([
  ['zod', z.object({ to: z.email() })],
  ['async zod', z.object({ to: z.string().refine(async (to) => to.includes('@')) })],
  ['valibot', v.object({ to: v.pipe(v.string(), v.email()) })],
  ['JSON Schema', jsonSchema],
  ['JSON Schema 2020-12', { ...jsonSchema, $schema: 'https://json-schema.org/draft/2020-12/schema' }],
])('parameters in %s', (_, parameters) => {
  const act = { parameters, run: ({ to }: Loose) => to };

  test('are checked before the tool runs', async () => {
    const world = worldWith({}, act);
    expect(await world.tools.act({ to: 'a@example.com' })).toBe('a@example.com');
    await expect(world.tools.act({ to: 'nobody' })).rejects.toThrow(/Invalid arguments for act: to: /);
    expect((await world.call('act', '')).status).toBe('invalid');
  });

  test('show up a misspelt argument, which would make a check hold for no reason', () => {
    expect(() => worldWith({}, act, { forbid: [{ tool: 'act', args: { too: 'x' } }] })).toThrow('Did you mean "to"');
    expect(() => expect(worldWith({}, act)).not.toHaveCalledTool('act', { too: 'x' })).toThrow('Did you mean "to"');
  });
});

test('parallel calls take effect in the order made, and lose no write', async () => {
  async function run({ wait }: Loose, { state }: Loose) {
    const seen = [...state.seen];
    await new Promise((resolve) => setTimeout(resolve, wait));
    state.seen = [...seen, wait];
  }
  const world = worldWith({ seen: [] }, { run });
  await Promise.all([9, 0, 3].map((wait) => world.tools.act({ wait })));
  expect(world.state.seen).toEqual([9, 0, 3]);
});

test('arguments, results and errors are plain copies as of their call', async () => {
  function run(args: Loose, { state }: Loose) {
    state.order.tags.push(args.tag);
    state.last = args;
    if (args.fail) throw Object.assign(new Error('no'), { order: state.order });
    return { found: [state.order] };
  }
  const world = worldWith({ order: { tags: [] } }, { run });
  const args = { tag: 'a' };
  const result = await world.tools.act(args);
  args.tag = 'b';
  await world.tools.act(args);
  result.found[0].tags.push('mine');
  expect(world.calls[0]).toMatchObject({ args: { tag: 'a' }, result: { found: [{ tags: ['a'] }] } });
  const error = await world.tools.act({ tag: 'c', fail: true }).catch((thrown: unknown) => thrown);
  expect(error.order).toEqual({ tags: ['a', 'b', 'c'] });
  expect(world.state.order.tags).toEqual(['a', 'b']);
});

test('a record stored in two places is two records afterwards', async () => {
  const world = await edited({ a: { inner: { n: 1 } } }, [
    (state) => Object.assign(state, { b: state.a, c: { ...state.a }, d: [{ deep: state.a.inner }] }),
    (state) => state.a.inner.n++,
  ]);
  const old = { inner: { n: 1 } };
  expect(world.state).toEqual({ a: { inner: { n: 2 } }, b: old, c: old, d: [{ deep: { n: 1 } }] });
});

test.each<Edit>([
  (state) => (state.self = state),
  (state) => (state.a.self = state.a),
  (state) => (state.a.child = { parent: state.a }),
  (state) => state.list.push(state.list),
  (state) => ((state.a.list = state.list), state.list.push(state.a)),
])('cyclic write %# is refused', async (edit) => {
  await expect(edited({ a: {}, list: [] }, edit)).rejects.toThrow(/it is a cycle/);
});

test.each<Edit>([
  (list) => list.push(1),
  (list) => list.pop(),
  (list) => list.shift(),
  (list) => list.unshift(1),
  (list) => list.splice(0, 1),
  (list) => list.sort(),
  (list) => (list.length = 0),
  (list) => delete list[0],
])('write %# by a readOnly tool is refused with the remedy', async (edit) => {
  const world = worldWith({ list: [2, 1] }, { readOnly: true, run: (_: Loose, { state }: Loose) => edit(state.list) });
  await expect(world.tools.act()).rejects.toThrow('act is readOnly');
  await expect(world.tools.act({ id: 'constructor' })).rejects.toThrow('act is readOnly');
});

test('a readOnly tool gets the frozen state itself', async () => {
  const world: Loose = worldWith({}, { readOnly: true, run: (_: Loose, { state }: Loose) => state === world.state });
  expect(await world.tools.act()).toBe(true);
});

test('a tool that calls its own world is refused, even by way of another world', async () => {
  const direct: Loose = worldWith({}, { run: () => direct.tools.act() });
  await expect(direct.tools.act()).rejects.toThrow('would wait for ever');
  const one: Loose = worldWith({}, { run: () => other.tools.act() });
  const other = worldWith({}, { run: () => one.tools.act() });
  await expect(one.tools.act()).rejects.toThrow('would wait for ever');
}, 2000);

test('a tool may call another world', async () => {
  const inner = shop().create();
  expect(await worldWith({}, { run: () => inner.tools.look() }).tools.act()).toMatchObject({ id: 'A' });
});

describe.each(['__proto__', 'constructor', 'prototype', 'toString', 'hasOwnProperty', 'push'])('the id %s', (id) => {
  const reachable = [Object, Object.prototype, Array, Array.prototype, Function.prototype, {}.toString, [].push];
  afterEach(() => expect(reachable.filter((target) => 'polluted' in target)).toEqual([]));

  test.each([false, true])('writes nothing outside the state (readOnly: %s)', async (readOnly) => {
    function run(args: Loose, { state }: Loose) {
      const found = state[args.table][args.id];
      if (found) found.polluted = true;
    }
    const world = worldWith({ map: {}, list: [] }, { readOnly, run });
    for (const table of ['map', 'list']) await world.call('act', { table, id });
    expect(world.state).toEqual({ map: {}, list: [] });
  });

  test('is ordinary data as a key in arguments, and stays in its world', async () => {
    const merge = (target: Loose, source: Loose) => {
      for (const [key, value] of Object.entries(source)) {
        if (typeof value === 'object' && target[key]) merge(target[key], value);
        else target[key] = value;
      }
    };
    const run = (args: Loose, { state }: Loose) => (state.saved ? merge(state.saved, args) : void (state.saved = args));
    const definition = shop({ state: {}, tools: () => ({ act: { run } }) });
    const world = definition.create();
    await world.tools.act(`{"${id}":{"n":1}}`);
    await world.tools.act(`{"${id}":{"polluted":true}}`);
    expect(JSON.stringify(world.state)).toBe(`{"saved":{"${id}":{"n":1,"polluted":true}}}`);
    expect(world.calls[1].changes).toMatchObject([{ kind: 'created', path: ['saved', id, 'polluted'] }]);
    const empty = definition.create((state: Loose) => void (state.saved = {}), { enforce: false });
    await empty.call('act', `{"${id}":{"polluted":true}}`);
    expect(definition.create().state).toEqual({});
  });

  test('is not a tool', async () => {
    const world = shop().create();
    expect([world.tools[id], (await world.call(id)).status]).toEqual([undefined, 'invalid']);
  });
});

test.each([-1, 1.5, '01', 'x', 2 ** 32])('a write at position %j is refused, never lost', async (at) => {
  await expect(edited({ list: [0, 1] }, (state) => (state.list[at] = 1))).rejects.toThrow(
    /not a position|only supports setting array indices/,
  );
});

test.each(['user:__proto__', '__PROTO__'])(
  'a readOnly tool cannot reach a prototype by an id derived from %s',
  async (id) => {
    const run = (args: Loose, { state }: Loose) => {
      const user = state.users[args.id.split(':').at(-1).toLowerCase()];
      if (user) user.polluted = true;
    };
    await worldWith({ users: {} }, { readOnly: true, run }).call('act', { id });
    const polluted = 'polluted' in {};
    delete (Object.prototype as Loose).polluted;
    expect(polluted).toBe(false);
  },
);
