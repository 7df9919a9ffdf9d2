import { edited, type Edit } from '../world/worlds';
import { holds } from './matchers';
import { complaints, created, deleted, idle, replaceTag, twoReturns, verdictOn, type Case } from './store';

const dropB: Edit = (s) => s.orders.pop();
const lines: Edit = (s) => s.lines.pop();

test.each<Case>([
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
  ['deleted', (s) => s.orders.pop(), deleted('B'), 'only'],
  ['another deleted', (s) => s.orders.pop(), deleted('A'), 'no'],
  ['deleted by a numeric id', (s) => s.queue.pop(), { queue: { deleted: [2] } }, 'only'],
  ['deleted, but not this id', (s) => s.orders.pop(), deleted(expect.not.stringMatching('B')), 'no'],
  ['deleted, but not that id', (s) => s.orders.pop(), deleted(expect.not.stringMatching('A')), 'only'],
  ['deleted, but not such a record', (s) => s.orders.pop(), deleted(expect.not.objectContaining({ at: 0 })), 'no'],
  ['a replaced value', replaceTag, { tags: { created: ['c'], deleted: ['b'] } }, 'only'],
  ['a replaced value was deleted', replaceTag, { tags: { deleted: ['b'] } }, 'among others'],
  ['a replaced value was created', replaceTag, { tags: { created: ['c'] } }, 'among others'],

  ['a matcher that the list does not fit', twoReturns, created(expect.arrayContaining([{ id: 'R3' }])), 'no'],
  ['a matcher that the list fits', twoReturns, created(expect.arrayContaining([{ id: 'R1', order: 'A' }])), 'only'],
  ['an inverse matcher, and nothing created', idle, created(expect.not.arrayContaining([1])), 'only'],
  ['a matcher for the deleted ids', dropB, { orders: { deleted: expect.arrayContaining(['B']) } }, 'only'],
  ['none deleted', dropB, deleted(), 'no'],
  ['none deleted, and one created', (s) => s.orders.push({ id: 'C' }), deleted(), 'among others'],
  ['one of two deleted', (s) => (s.orders = []), deleted('B'), 'among others'],
  ['deleted by its fields', dropB, deleted({ status: 'paid' }), 'only'],
  ['deleted, with other fields', dropB, deleted({ status: 'off' }), 'no'],
  ['deleted, by a matcher for its id', dropB, deleted(expect.stringMatching('B')), 'only'],
  ['deleted, by a matcher for its fields', dropB, deleted(expect.objectContaining({ id: 'B' })), 'only'],
  ['deleted, by a matcher for neither', dropB, deleted(expect.stringMatching('A')), 'no'],
  ['deleted, and not that record', dropB, deleted(expect.not.objectContaining({ id: 'A' })), 'only'],
  ['a plain value does not go by its position', (s) => s.tags.pop(), { tags: { deleted: [1] } }, 'no'],
  ['a plain value keeps its type', (s) => s.counts.pop(), { counts: { deleted: ['7'] } }, 'no'],
  ['a number deleted', (s) => s.counts.pop(), { counts: { deleted: [7] } }, 'only'],
  ['a record with no id goes by its position', lines, { lines: { deleted: [1] } }, 'only'],
  [
    'a plain value goes by its key',
    (s) => delete s.crm.contacts.k.name,
    { crm: { contacts: { k: { deleted: ['name'] } } } },
    'only',
  ],
  [
    'records with ids inside a new one, in any order',
    (s) => s.returns.push({ id: 'R', items: [{ id: 1 }, { id: 2 }] }),
    created([{ items: [{ id: 2 }, { id: 1 }] }]),
    'only',
  ],
])('%s', async (_, edit, changes, verdict) => {
  expect(await verdictOn(edit, changes)).toBe(verdict);
});

test.each<[string, Edit | Edit[], object, string[]]>([
  ['nothing created', idle, created([{ order: 'A' }]), ['missing-change + returns  { order: "A" } was not created']],
  [
    'too few created',
    twoReturns,
    created({ R1: {}, R2: {}, R3: {} }),
    ['missing-change + returns/R3  {} was not created | expected 3 new records, found 2'],
  ],
  [
    'a near miss, and a record too many',
    [idle, twoReturns],
    created([{ id: 'R1', order: 'C' }]),
    [
      'wrong-value + returns/R1  was created with other values | order: expected "C", found "A" | by 2',
      'unexpected-change + returns/R2  { id: "R2", order: "B" } | by 2',
    ],
  ],
  [
    'a record under another id',
    (s) => s.returns.push({ id: 'R1' }),
    created({ R9: {} }),
    [
      'missing-change + returns/R9  {} was not created | expected 1 new record, found 1',
      'unexpected-change + returns/R1  { id: "R1" } | by 1',
    ],
  ],
  ['nothing deleted', idle, deleted('A'), ['missing-change - orders  "A" was not deleted']],
  [
    'a matcher, and nothing created',
    idle,
    created(expect.anything()),
    ['missing-change + returns  expected Anything, but there were none'],
  ],
  [
    'a matcher that does not fit',
    dropB,
    { orders: { deleted: expect.any(String) } },
    ['wrong-value - orders  expected Any<String>, found ["B"] | by 1'],
  ],
])('the findings for %s', async (_, edit, changes, expected) => {
  expect(await complaints(edit, changes)).toEqual(expected);
});

test.each(['created', 'deleted'])('order counts in an ordered array inside a record that is %s', async (verb) => {
  const items = [{ id: 1 }, { id: 2 }];
  const world = await edited({ a: [{ id: 'old', items }] }, (s) => (s.a = [{ id: 'new', items }]), {
    ordered: ['a.*.items'],
  });
  const verdicts = [items, items.toReversed()].map((some) =>
    holds(world, 'toHaveChanged', { a: { [verb]: [{ items: some }] } }),
  );
  expect(verdicts).toEqual([true, false]);
});
