import { edited, shop, worldWith, type Edit, type Loose } from './shop';

const start = {
  orders: [
    { id: 'A', status: 'paid', at: 0, note: 'n', ship: { city: 'X', zip: 1 }, tags: ['t'] },
    { id: 'B', status: 'paid', at: 0 },
  ],
  returns: [],
  queue: [{ id: 1 }, { id: 2 }],
  crm: { contacts: { k: { name: 'K' } } },
  tags: ['a', 'b'],
  log: [],
  'v1.0': 0,
  balance: 100,
};
const after = (edit: Edit) => edited(start, edit, { ordered: ['queue'], ignore: ['log', 'orders.*.at', ['v1.0']] });

/** Whether a matcher holds. It must say the opposite under `.not`. */
function holds(world: unknown, matcher: string, ...args: unknown[]): boolean {
  const passes = (assertion: Loose) => {
    try {
      assertion[matcher](...args);
      return true;
    } catch (error) {
      if (!(error as Loose).matcherResult) throw error;
      return false;
    }
  };
  const verdict = passes(expect(world));
  expect(passes(expect(world).not)).toBe(!verdict);
  return verdict;
}

const idle: Edit = () => {};
const twoReturns: Edit = (s) => s.returns.push({ id: 'R1', order: 'A' }, { id: 'R2', order: 'B' });
const created = (records: unknown) => ({ returns: { created: records } });
const updated = (fields: unknown) => ({ orders: { updated: { A: fields } } });
const deleted = (...ids: unknown[]) => ({ orders: { deleted: ids } });
const cancel: Edit = (s) => (s.orders[0].status = 'off');
const replaceTag: Edit = (s) => (s.tags.pop(), s.tags.push('c'));

test.each<[string, Edit, object, 'only' | 'among others' | 'no']>([
  ['created, in any order', twoReturns, created([{ order: 'B' }, { order: 'A' }]), 'only'],
  ['a loose pattern leaves the strict one its record', twoReturns, created([{}, { order: 'A' }]), 'only'],
  ['one of two created', twoReturns, created([{ order: 'A' }]), 'among others'],
  ['one record for two patterns', twoReturns, created([{ order: 'A' }, { order: 'A' }]), 'no'],
  ['created by id', twoReturns, created({ R1: { order: 'A' }, R2: { order: expect.any(String) } }), 'only'],
  ['created under another id', twoReturns, created({ R1: { order: 'B' }, R2: {} }), 'no'],
  ['none created', twoReturns, created([]), 'no'],
  ['a matcher for the list', twoReturns, created(expect.any(Array)), 'only'],
  ['a matcher for the list, and nothing created', idle, created(expect.anything()), 'no'],
  ['a matcher for the list, and nothing deleted', idle, { orders: { deleted: expect.any(Array) } }, 'no'],
  ['an empty object is no wildcard', twoReturns, created([{ order: {} }, {}]), 'no'],
  ['a repeated id is no update', (s) => s.orders.push({ id: 'A', status: 'off' }), updated({ status: 'off' }), 'no'],
  ['updated', cancel, updated({ status: 'off' }), 'only'],
  ['updated to another value', cancel, updated({ status: 'on' }), 'no'],
  ['so from the start', idle, updated({ status: 'paid' }), 'no'],
  ['an unnamed field', (s) => (cancel(s), s.orders[0].ship.zip++), updated({ status: 'off' }), 'among others'],
  ['an ignored field', (s) => (cancel(s), s.orders[0].at++), updated({ status: 'off' }), 'only'],
  ['an ignored field is no update', (s) => s.orders[0].at++, updated(expect.anything()), 'no'],
  ['an ignored field, and no updates', (s) => s.orders[0].at++, { orders: { updated: {} } }, 'only'],
  ['an ignored field that is named', (s) => s.orders[0].at++, updated({ at: 1 }), 'only'],
  ['an ignored list that is named', (s) => s.log.push(1), { log: { created: [] } }, 'no'],
  ['a nested field', (s) => s.orders[0].ship.zip++, updated({ ship: { zip: 2 } }), 'only'],
  ['a removed field', (s) => delete s.orders[0].note, updated({ note: undefined }), 'only'],
  ['null is not removed', (s) => (s.orders[0].note = null), updated({ note: undefined }), 'no'],
  ['an array, whole', (s) => s.orders[0].tags.push('u'), updated({ tags: ['t', 'u'] }), 'only'],
  ['an array, in part', (s) => s.orders[0].tags.push('u'), updated({ tags: ['u'] }), 'no'],
  ['deleted', (s) => s.orders.pop(), deleted('B'), 'only'],
  ['another deleted', (s) => s.orders.pop(), deleted('A'), 'no'],
  ['deleted by a numeric id', (s) => s.queue.pop(), { queue: { deleted: [2] } }, 'only'],
  ['deleted, but not this id', (s) => s.orders.pop(), deleted(expect.not.stringMatching('B')), 'no'],
  ['deleted, but not that id', (s) => s.orders.pop(), deleted(expect.not.stringMatching('A')), 'only'],
  ['deleted, but not such a record', (s) => s.orders.pop(), deleted(expect.not.objectContaining({ at: 0 })), 'no'],
  ['a replaced value', replaceTag, { tags: { created: ['c'], deleted: ['b'] } }, 'only'],
  ['a replaced value was deleted', replaceTag, { tags: { deleted: ['b'] } }, 'among others'],
  ['a replaced value was created', replaceTag, { tags: { created: ['c'] } }, 'among others'],
  [
    'a nested collection',
    (s) => (s.crm.contacts.m = { name: 'M' }),
    { crm: { contacts: { created: [{ name: 'M' }] } } },
    'only',
  ],
  ['becomes', (s) => (s.balance = 60), { balance: { becomes: 60 } }, 'only'],
  ['becomes what it was', idle, { balance: { becomes: 100 } }, 'no'],
  ['becomes is whole', (s) => (s.crm.more = 1), { crm: { becomes: { more: 1 } } }, 'no'],
  [
    'an ordered array was sorted too',
    (s) => (cancel(s), s.queue.reverse()),
    updated({ status: 'off' }),
    'among others',
  ],
])('%s', async (_, edit, changes, verdict) => {
  const world = await after(edit);
  expect(holds(world, 'toHaveChangedOnly', changes)).toBe(verdict === 'only');
  expect(holds(world, 'toHaveChanged', changes)).toBe(verdict !== 'no');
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

test('toEndLike takes records with ids in either order, and matchers', async () => {
  const world = await after(twoReturns);
  const endsWith = (...records: object[]) => holds(world, 'toEndLike', (s: Loose) => s.returns.push(...records));
  expect(endsWith({ id: 'R2', order: 'B' }, { id: expect.any(String), order: 'A' })).toBe(true);
  expect(endsWith({ id: 'R2', order: 'B' }, { id: 'R1' })).toBe(false);
  expect(endsWith({ id: 'R2', order: 'B' }, { id: 'R2', order: 'B' })).toBe(false);
});

test('toEndLike minds where a record joined an ordered array', async () => {
  const world = await after((s) => s.queue.unshift({ id: 3 }));
  expect(holds(world, 'toEndLike', (s: Loose) => s.queue.push({ id: 3 }))).toBe(false);
});

test('an ignored record stands in for no other', async () => {
  const world = await edited({ a: [{ id: 'x' }] }, (s) => s.a.push({ id: 'tmp' }), { ignore: ['a.tmp'] });
  expect(holds(world, 'toEndLike', (s: Loose) => s.a.push({ id: 'y' }))).toBe(false);
  expect(holds(world, 'toEndLike', idle)).toBe(true);
});

test('toHaveCalledTool needs an ok call, and under .not counts any attempt', async () => {
  const world = shop().create();
  await world.call('refund', { orderId: 'A', amount: 5 });
  await world.call('refund', { orderId: 'missing' });
  await world.call('approve', '{');
  expect(holds(world, 'toHaveCalledTool', 'refund', { amount: expect.any(Number) })).toBe(true);
  expect(holds(world, 'toHaveCalledTool', 'refund', { orderId: 'B' })).toBe(false);
  expect(holds(world, 'toHaveCalledTool', 'look')).toBe(false);
  for (const [name, args] of [['refund', { orderId: 'missing' }], ['approve']] as [string, object?][]) {
    expect(() => expect(world).toHaveCalledTool(name, args)).toThrow('never succeeded');
    expect(() => expect(world).not.toHaveCalledTool(name, args)).toThrow('must not be called');
  }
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
  ['toBeUnchanged', ['orders'], /takes no argument/],
  ['toEndLike', [], /a recipe or a whole state/],
  ['toEndLike', [() => JSON.parse('{')], /JSON/],
  ['toHaveCalledTool', ['akt'], /Did you mean "act"/],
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
