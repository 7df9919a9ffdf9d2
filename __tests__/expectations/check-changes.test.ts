import { reportsOf } from '../world/backstage';
import { shop } from '../world/shop';
import { edited, worldWith, type Edit, type Loose } from '../world/worlds';
import { findingsOf, holds } from './matchers';
import { after, cancel, complaints, created, idle, start, updated, verdictOn, type Case } from './store';

test.each<Case>([
  [
    'a nested collection',
    (s) => (s.crm.contacts.m = { name: 'M' }),
    { crm: { contacts: { created: [{ name: 'M' }] } } },
    'only',
  ],

  [
    'two collections',
    (s) => (cancel(s), s.balance--),
    { ...updated({ status: 'off' }), balance: { becomes: 99 } },
    'only',
  ],
  ['an update, and none expected', cancel, { orders: { updated: {} } }, 'no'],
  ['an update of a deleted record', (s) => s.orders.shift(), updated({ note: undefined }), 'no'],
  ['an update of a new record', (s) => s.orders.push({ id: 'C' }), { orders: { updated: { C: { id: 'C' } } } }, 'no'],
  [
    'all three at once',
    (s) => (cancel(s), s.orders.splice(1, 1, { id: 'C' })),
    { orders: { created: [{ id: 'C' }], updated: { A: { status: 'off' } }, deleted: ['B'] } },
    'only',
  ],
  ['a new place', (s) => (s.crm.leads = ['x']), { crm: { leads: { created: ['x'] } } }, 'only'],
  ['a place that is gone', (s) => delete s.crm.contacts, { crm: { contacts: { deleted: ['k'] } } }, 'only'],
  ['a plain value created at a position', (s) => s.returns.push('x'), created({ 0: 'x' }), 'only'],
  ['a plain value created under a key', (s) => (s.crm.owner = 'x'), { crm: { created: { owner: 'x' } } }, 'only'],
])('%s', async (_, edit, changes, verdict) => {
  expect(await verdictOn(edit, changes)).toBe(verdict);
});

test.each<[string, Edit, boolean]>([
  ['nothing', idle, true],
  ['ignored paths', (s) => (s.log.push(1), s.orders[1].at++, s['v1.0']++), true],
  ['sorted records', (s) => s.orders.reverse(), true],
  ['a sorted queue', (s) => s.queue.reverse(), false],
  ['sorted values', (s) => s.tags.reverse(), false],
  ['a new empty collection', (s) => (s.extra = []), false],
  ['a removed empty collection', (s) => delete s.returns, false],
])('unchanged after %s', async (_, edit, expected) => {
  const world = await after(edit);
  expect(holds(world, 'toBeUnchanged')).toBe(expected);
  expect(holds(world, 'toHaveChangedOnly', { returns: {} })).toBe(expected);
  expect(holds(world, 'toEndLike', start)).toBe(expected);
  expect(holds(world, 'toEndLike', idle)).toBe(expected);
});

test.each<[string, Edit | Edit[], object, string[]]>([
  [
    'an update of a deleted record',
    (s) => s.orders.shift(),
    updated({ at: 1 }),
    ['wrong-value ~ orders/A  expected an update, but it was deleted | by 1'],
  ],
  [
    'an update of a new record',
    (s) => s.orders.push({ id: 'C' }),
    { orders: { updated: { C: { at: 1 } } } },
    ['wrong-value ~ orders/C  expected an update, but it was created | by 1'],
  ],
  [
    'an update of no record',
    idle,
    { orders: { updated: { a: { at: 1 } } } },
    ['missing-change ~ orders/a  expected an update, but there is no such record | Did you mean "A"?'],
  ],
  [
    'an update at no position',
    idle,
    { counts: { updated: { 1: 8 } } },
    ['missing-change ~ counts/1  expected an update, but there is no such record | Did you mean "0"?'],
  ],
  [
    'a place that never came',
    idle,
    { crm: { leads: { created: ['x'] } } },
    ['missing-change + crm/leads  "x" was not created'],
  ],
])('the findings for %s', async (_, edit, changes, expected) => {
  expect(await complaints(edit, changes)).toEqual(expected);
});

test.each([
  [{ orders: { updated: { C: { at: 1 } } } }, 'there is no "C"'],
  [{ crm: { leads: { created: ['x'] } } }, 'there is no "leads"'],
])('under .not, a place that never existed is refused: %j', async (changes, message) => {
  const world = await after(idle);
  expect(() => expect(world).not.toHaveChanged(changes)).toThrow(message);
});

test('a place that never existed is refused, whatever else was found before it', async () => {
  const world = await after(cancel);
  const changes = { orders: { updated: {} }, balance: { becomes: 1 }, crm: { leads: { created: [] } } };
  expect(() => expect(world).toHaveChanged(changes)).toThrow('there is no "leads"');
});

test('a declared collection with no value may be said to gain nothing', async () => {
  expect(holds(await edited({ a: undefined }, idle), 'toHaveChanged', { a: { created: [] } })).toBe(true);
});

test('a collection that is left undefined raises a doubt, and any change to it still fails', async () => {
  const world = await after(cancel);
  const reports = reportsOf(world);
  expect(findingsOf(world, 'toHaveChangedOnly', { orders: undefined })).toMatchObject([{ kind: 'unexpected-change' }]);
  expect(findingsOf(world, 'toHaveChangedOnly', { orders: { A: undefined } })).toHaveLength(1);
  expect(reports).toMatchObject([
    { kind: 'doubt', doubt: expect.stringContaining('toHaveChangedOnly: "orders" is undefined') },
    { kind: 'doubt', doubt: expect.stringContaining('at orders: "A" is undefined') },
  ]);
});

test.each<[string, object, Edit, object]>([
  ['at the top', { created: 0 }, (s) => s.created++, { created: { becomes: 1 } }],
  ['in a record', { a: { created: 0 } }, (s) => s.a.created++, { a: { created: { becomes: 1 } } }],
  ['that is new', { a: {} }, (s) => (s.a.created = 1), { a: { created: { becomes: 1 } } }],
  ['beside a new record', { a: { created: 0 } }, (s) => (s.a.b = 1), { a: { created: { b: 1 } } }],
  ['beside a new value', { a: { created: 0 } }, (s) => (s.a.b = 1), { a: { created: [1] } }],
  ['as the key of a new record', { a: {} }, (s) => (s.a.deleted = 1), { a: { created: { deleted: 1 } } }],
])('a state may have a field named like a verb, %s', async (_, state, edit, changes) => {
  expect(holds(await edited(state, edit), 'toHaveChangedOnly', changes)).toBe(true);
});

test.each<[string, unknown[], RegExp]>([
  ['toHaveChanged', [{}], /no change is named/],
  ['toHaveChanged', [{ orders: {} }], /no change is named/],
  ['toHaveChanged', [{ crm: { contcts: { created: [] } } }], /Did you mean "contacts"/],
  ['toHaveChanged', [{ orders: { created: { status: 'paid' } } }], /list of records/],
  ['toHaveChangedOnly', [], /undefined does not describe a change/],
  ['toHaveChangedOnly', [{ order: { created: [] } }], /Did you mean "orders"/],
  ['toHaveChangedOnly', [{ orders: { create: [] } }], /Did you mean "created"/],
  ['toHaveChangedOnly', [{ balance: 60 }], /becomes: 60/],
  ['toHaveChangedOnly', [{ balance: { created: [] } }], /not a collection/],
  ['toHaveChangedOnly', [updated({})], /names no field/],
  ['toHaveChangedOnly', [created([{ order: /A/ }])], /stringMatching/],
  ['toHaveChangedOnly', [expect.anything()], /^toHaveChangedOnly: Anything does not describe.*\{ orders: \{ created/],
  ['toHaveChangedOnly', [{ orders: { becomes: [], created: [] } }], /at orders: "becomes" gives the whole value/],
  ['toHaveChangedOnly', [{ orders: { created: undefined } }], /"created" is undefined/],
  ['toHaveChanged', [{ orders: undefined, balance: { becomes: 1 } }], /"orders" is undefined/],
  ['toHaveChangedOnly', [{ orders: { created: 1 } }], /"created" must be a list/],
  ['toHaveChangedOnly', [{ orders: { created: { ship: {}, a1: 1 } } }], /"created" takes a list/],
  ['toHaveChangedOnly', [{ orders: { deleted: 'A' } }], /"deleted" must be a list/],
  ['toHaveChangedOnly', [{ orders: { updated: 'A' } }], /"updated" must be an object/],
  ['toHaveChangedOnly', [{ orders: { updated: expect.anything() } }], /"updated" must be an object/],
  ['toHaveChangedOnly', [{ crm: { contacts: { k: { name: { created: [] } } } } }], /"K" is not a collection/],
  ['toHaveChangedOnly', [{ created: [] }], /the state has no "created"/],
  ['toBeUnchanged', ['orders'], /takes no argument/],
  ['toEndLike', [], /a recipe or a whole state/],
  ['toEndLike', [() => JSON.parse('{')], /JSON/],
  ['toHaveCalledTool', ['akt'], /Did you mean "act"/],
  ['toHaveChangedOnly', [{ orders: { created: { '1st': 'x' } } }], /"created" takes a list/],
])('misuse %# of %s throws, under .not too', async (matcher, args, message) => {
  const world = await after(idle);
  expect(() => (expect(world) as Loose)[matcher](...args)).toThrow(message);
  expect(() => (expect(world).not as Loose)[matcher](...args)).toThrow(message);
});

test('only a world at rest can be judged', async () => {
  expect(() => expect({}).not.toBeUnchanged()).toThrow('needs a world');
  expect(() => expect(shop()).not.toBeUnchanged()).toThrow('a definition');
  const world = worldWith({}, { run() {} });
  const call = world.tools.act();
  expect(() => expect(world).toBeUnchanged()).toThrow('has not finished');
  await call;
});

test('a failure names the change and its call, and stays short', async () => {
  const world = await edited({ a: [] }, [idle, (s) => s.a.push(...Array.from({ length: 500 }, (_, id) => ({ id })))]);
  expect(() => expect(world).toBeUnchanged()).toThrow(/\+ a\/0 .*call 2/);
  expect(() => expect(world).toBeUnchanged()).toThrow(/^(.*\n){0,60}.*$/);
});

test('the state itself takes no verb, even if it has a key of that name', async () => {
  const world = await edited({ created: [] }, (s) => s.created.push(1));
  expect(() => expect(world).toHaveChanged({ created: [] })).toThrow('does not describe a change');
});

test('a bare record is refused for a list that is new, under .not too', async () => {
  const world = await after((s) => (s.coupon = [{ code: 'x' }]));
  expect(() => expect(world).not.toHaveChanged({ coupon: { created: { code: 'x' } } })).toThrow('takes a list');
});
