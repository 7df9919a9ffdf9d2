import { runInNewContext } from 'node:vm';
import { defineWorld } from '../../src';
import { edited, nested, shop, worldWith, type Loose } from './shop';

class Account {}
const cycle: Loose = {};
cycle.self = cycle;

describe.each(
  [
    ['a Date', new Date(), /a\/b.*a Date\. Use an ISO string/],
    ['a Map', new Map(), /a\/b.*a Map\. Use a plain object/],
    ['a Map of another realm', runInNewContext('new Map()'), /a\/b.*a Map/],
    ['a Set', new Set(), /a\/b.*a Set\. Use an array/],
    ['a Buffer', Buffer.from('x'), /a\/b.*Buffer/],
    ['an instance', new Account(), /a\/b.*instance of Account\. Use a plain object/],
    ['a function', () => 1, /a\/b.*a function/],
    ['a BigInt', 1n, /a\/b.*BigInt\. Use a string/],
    ['NaN', NaN, /a\/b.*NaN\. Use a finite number/],
    ['a hole', [undefined], /a\/b\/0.*undefined inside an array/],
    ['a cycle', cycle, /a\/b\/self.*cycle/],
    ['a value just too deep', nested(200), /more than 200 levels/],
    ['a value far too deep', nested(50_000), /more than 200 levels/],
  ].map(([name, value, message]) => ({ name, make: () => value, message })),
)('$name', ({ make, message }) => {
  test('is refused in the starting state', () => {
    expect(() => shop({ state: { a: { b: make() } } })).toThrow(message);
    expect(() => shop({ state: { a: {} } }).create({ a: { b: make() } })).toThrow(message);
    expect(() => shop({ state: { a: {} } }).create((state: Loose) => void (state.a.b = make()))).toThrow(message);
  });

  test('is refused when a tool writes it', async () => {
    const world = worldWith({ a: {} }, { run: (_: Loose, { state }: Loose) => void (state.a.b = make()) });
    await expect(world.tools.act()).rejects.toThrow(message);
    expect(world.state).toEqual({ a: {} });
  });
});

test('200 levels are allowed', async () => {
  const world = await edited({ a: nested(200) }, (state) => (state.b = nested(200)));
  expect(world.changes).toHaveLength(1);
});

test("the caller's objects are neither changed nor frozen", async () => {
  const state = { list: [{ id: 1 }] };
  const stored = { id: 2 };
  const world = await edited(state, (draft) => draft.list.push(stored));
  stored.id = 3;
  expect(state).toEqual({ list: [{ id: 1 }] });
  expect([state, state.list, state.list[0], stored].some(Object.isFrozen)).toBe(false);
  expect(world.state.list).toEqual([{ id: 1 }, { id: 2 }]);
  expect(world.calls[0].patches).toEqual([{ op: 'add', path: ['list', 1], value: { id: 2 } }]);
  expect([world.state, world.state.list, ...world.state.list].every(Object.isFrozen)).toBe(true);
});

test('undefined counts as absent', async () => {
  const world = await edited({ a: undefined, b: 1 }, (state) => Object.assign(state, { b: undefined, c: undefined }));
  expect(world.state).toStrictEqual({});
  expect(world.changes).toEqual([{ kind: 'deleted', path: ['b'], before: 1, calls: [1] }]);
});

test('create takes top-level keys or a recipe, and each world is fresh', async () => {
  const definition = shop({ description: 'A shop' });
  await definition.create().tools.refund({ orderId: 'A' });
  expect(definition.description).toBe('A shop');
  expect(definition.create({ orders: [] }).state).toEqual({ orders: [], refunds: [], balance: 100 });
  const world = definition.create((state: Loose) => (state.balance = 5));
  expect([world.state.balance, world.changes, world.calls]).toEqual([5, [], []]);
  expect(definition.create().state.balance).toBe(100);
});

const crm = { crm: { queue: [{ id: 1 }] }, orders: [{ id: 'A', items: [{ sku: 's' }] }] };

test.each<[() => unknown, RegExp]>([
  [() => defineWorld(undefined as Loose), /expected an object of options/],
  [() => shop({ state: [] }), /"state" must be a plain object/],
  [() => shop({ tools: undefined }), /"tools" is missing/],
  [() => shop({ tools: {} }), /"tools" must be a function/],
  [() => shop({ tools: () => {} }), /"tools" must return an object/],
  [() => shop({ forbids: [] }), /Did you mean "forbid"/],
  [() => worldWith({}, {}), /Tool "act": "run" is missing/],
  [() => worldWith({}, { run() {}, readonly: true }), /Did you mean "readOnly"/],
  [() => worldWith({}, { run() {}, parameters: { id: { type: 'string' } } }), /must be a Standard Schema/],
  [() => worldWith({}, { run() {}, parameters: { type: 'object', required: 1 } }), /not a valid JSON Schema/],
  [() => shop({ ignore: ['order.*.at'] }), /Did you mean "orders"/],
  [() => shop({ ordered: ['balance'] }), /not an array/],
  [() => shop({ keys: { orders: 'idd' } }), /Did you mean "id"/],
  [() => shop({ state: crm, ordered: ['crm.qeue'] }), /Did you mean "queue"/],
  [() => shop({ state: crm, ordered: ['orders.*.itms'] }), /Did you mean "items"/],
  [() => shop({ state: crm, keys: { 'orders.items': 'sku' } }), /"orders\.\*\.items"/],
  [() => shop({ invariants: { sane: true } }), /"sane" must be a function/],
  [() => shop().create({ order: [] }), /Did you mean "orders"/],
  [() => shop().create(async () => {}), /async recipe/],
  [() => shop().create(undefined, { enforced: false }), /Did you mean "enforce"/],
])('bad input %# names the place and the remedy', (attempt, message) => {
  expect(attempt).toThrow(message);
});

test('a path may name an array that does not exist yet', () => {
  expect(() => shop({ state: crm, ordered: ['crm.backlog', 'orders.A.items'] })).not.toThrow();
});
