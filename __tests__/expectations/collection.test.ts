import type { Edit } from '../world/worlds';
import { after, cancel, complaints, idle, updated, verdictOn, type Case } from './store';

const editLine: Edit = (s) => s.lines[1].n++;

test.each<Case>([
  [
    'an ordered array was sorted too',
    (s) => (cancel(s), s.queue.reverse()),
    updated({ status: 'off' }),
    'among others',
  ],

  [
    'an ordered array was sorted as it grew',
    (s) => s.queue.reverse().push({ id: 3 }),
    { queue: { created: [{ id: 3 }] } },
    'among others',
  ],
  [
    'another array was sorted as it changed',
    (s) => (cancel(s), s.orders.reverse()),
    updated({ status: 'off' }),
    'only',
  ],
  ['a list in place of null', (s) => (s.coupon = ['x']), { coupon: { created: ['x'] } }, 'only'],
  ['an empty list in place of null', (s) => (s.coupon = []), { coupon: { created: [] } }, 'among others'],
  ['null that stays', idle, { coupon: { created: [] } }, 'only'],
  ['null in place of an empty list', (s) => (s.returns = null), { returns: { deleted: [] } }, 'among others'],
  ['a removed empty list', (s) => delete s.returns, { returns: { deleted: [] } }, 'among others'],
  ['a removed list', (s) => delete s.tags, { tags: { deleted: ['a', 'b'] } }, 'only'],
  ['a record with no id, updated', editLine, { lines: { updated: { 1: { n: 2 } } } }, 'only'],
  ['an edited record is not a new one', editLine, { lines: { created: [{ n: 2 }] } }, 'no'],
  ['an edited record is not a deleted one', editLine, { lines: { deleted: [{ sku: 'q' }] } }, 'no'],
  [
    'an edited record may be called both',
    editLine,
    { lines: { created: [{ n: 2 }], deleted: [{ sku: 'q' }] } },
    'only',
  ],
  [
    'a record in place of a value is a new one',
    (s) => (s.tags[1] = { a: 1 }),
    { tags: { created: [{ a: 1 }] } },
    'among others',
  ],
  ['a replaced value is an update too', (s) => (s.tags[1] = 'c'), { tags: { updated: {} } }, 'no'],
  ['a record with an id is never called both', cancel, { orders: { created: [{ id: 'A' }], deleted: ['A'] } }, 'no'],
  ['a new item is no update', (s) => s.tags.push('c'), { tags: { updated: {} } }, 'among others'],
  ['a removed item is no update', (s) => s.tags.pop(), { tags: { updated: {} } }, 'among others'],
  [
    'an update of the second of two',
    (s) => (cancel(s), (s.orders[1].status = 'off')),
    { orders: { updated: { B: { status: 'off' } } } },
    'among others',
  ],
  ['an update of another record', cancel, { orders: { updated: { B: { status: 'off' } } } }, 'no'],
  [
    'a new item where an updated one stood',
    (s) => (s.lines[0].n++, s.lines.unshift({ sku: 'z' })),
    { lines: { created: [{ sku: 'z' }], updated: { 0: { n: 2 } } } },
    'only',
  ],
  ['a removed item is no new one', (s) => s.tags.pop(), { tags: { created: expect.anything() } }, 'no'],
  ['a new item is no removed one', (s) => s.tags.push('c'), { tags: { deleted: expect.anything() } }, 'no'],
  [
    'an edited record is not a new one, beside an update',
    (s) => (s.lines[0].n++, editLine(s)),
    { lines: { created: [{ sku: 'q' }], updated: { 0: { n: 2 } } } },
    'no',
  ],
])('%s', async (_, edit, changes, verdict) => {
  expect(await verdictOn(edit, changes)).toBe(verdict);
});

test.each<[Edit, object, string]>([
  [
    (s) => (s.crm.contacts.k.tags = []),
    { crm: { contacts: { k: { tags: { created: [] } } } } },
    '+ crm/contacts/k/tags  []',
  ],
  [(s) => s.queue.reverse(), { queue: { created: [] } }, '↕ queue  ["1", "2"] → ["2", "1"]'],
  [editLine, { lines: {} }, '~ lines/1/n  1 → 2'],
])('a change that is left over is one finding: %#', async (edit, changes, text) => {
  expect(await complaints(edit, changes)).toEqual([`unexpected-change ${text} | by 1`]);
});

test('a single value in place of null is not a collection', async () => {
  const world = await after((s) => (s.coupon = 5));
  expect(() => expect(world).toHaveChanged({ coupon: { created: [] } })).toThrow('5 is not a collection');
});
