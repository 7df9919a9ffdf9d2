import type { Edit } from '../world/worlds';
import { cancel, complaints, idle, start, updated, verdictOn, type Case } from './store';

const touchB: Edit = (s) => (s.orders[1].at = 5);
const becomesB = (fields: object) => ({ orders: { B: { becomes: { id: 'B', status: 'paid', ...fields } } } });

test.each<Case>([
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
  ['becomes', (s) => (s.balance = 60), { balance: { becomes: 60 } }, 'only'],
  ['becomes what it was', idle, { balance: { becomes: 100 } }, 'no'],
  ['becomes is whole', (s) => (s.crm.more = 1), { crm: { becomes: { more: 1 } } }, 'no'],

  ['one field changed, and one so from the start', cancel, updated({ status: 'off', note: 'n' }), 'only'],
  ['one field right, and one wrong', cancel, updated({ status: 'off', note: 'm' }), 'no'],
  ['a matcher for the record', cancel, updated(expect.objectContaining({ status: 'off' })), 'only'],
  [
    'a new object, field by field',
    (s) => (s.orders[0].gift = { to: 'x', from: 'y' }),
    updated({ gift: { to: 'x' } }),
    'among others',
  ],
  [
    'an object in place of a value',
    (s) => (s.orders[0].note = { text: 'n' }),
    updated({ note: { text: 'n' } }),
    'only',
  ],
  ['a value in place of an object', (s) => (s.orders[0].ship = null), updated({ ship: { zip: undefined } }), 'no'],
  ['an empty object is the whole value', (s) => (s.orders[0].ship = {}), updated({ ship: {} }), 'only'],
  ['an empty object is not any object', (s) => s.orders[0].ship.zip++, updated({ status: 'paid', ship: {} }), 'no'],
  ['a plain value by its position', (s) => (s.tags[1] = 'c'), { tags: { updated: { 1: 'c' } } }, 'only'],
  ['becomes nothing', (s) => delete s.balance, { balance: { becomes: undefined } }, 'only'],
  [
    'becomes anything, with a change beside an ignored one',
    (s) => (cancel(s), touchB(s)),
    { orders: { becomes: expect.anything() } },
    'only',
  ],
  ['becomes what it was, but for its order', (s) => s.orders.reverse(), { orders: { becomes: start.orders } }, 'no'],
  [
    'becomes, with an ignored field left out',
    (s) => (touchB(s), (s.orders[1].status = 'off')),
    becomesB({ status: 'off' }),
    'only',
  ],
  ['becomes, with an ignored field named', touchB, becomesB({ at: 5 }), 'only'],
  [
    'becomes, with an ignored field named wrongly',
    (s) => (s.orders[1].status = 'off'),
    becomesB({ status: 'off', at: 5 }),
    'no',
  ],
])('%s', async (_, edit, changes, verdict) => {
  expect(await verdictOn(edit, changes)).toBe(verdict);
});

test.each<[string, Edit | Edit[], object, string[]]>([
  [
    'a value that was so from the start',
    idle,
    updated({ status: 'paid' }),
    ['missing-change ~ orders/A  expected a change to { status: "paid" }, but it was so from the start'],
  ],
  [
    'a value that stayed',
    idle,
    updated({ status: 'off', note: 'n' }),
    ['missing-change ~ orders/A/status  expected "off", but it is still "paid"'],
  ],
  [
    'a field that stayed, and one that never came',
    idle,
    updated({ note: undefined, gift: 1 }),
    [
      'missing-change ~ orders/A/note  expected its removal, but it is still "n"',
      'missing-change ~ orders/A/gift  expected 1, but it is still absent',
    ],
  ],
  [
    'another value',
    [idle, (s) => s.log.push(1), cancel],
    updated({ status: 'on' }),
    ['wrong-value ~ orders/A/status  expected "on", found "off" | by 3'],
  ],
  [
    'other values, from several calls',
    [(s) => s.orders[0].ship.zip++, (s) => (s.orders[0].ship.city = 'Y')],
    { orders: { A: { ship: { becomes: { city: 'Z', zip: 3 } } } } },
    [
      'wrong-value ~ orders/A/ship  has other values | city: expected "Z", found "Y" | zip: expected 3, found 2 | by 1,2',
    ],
  ],
  [
    'an ignored field with another value',
    touchB,
    becomesB({ at: 6 }),
    ['wrong-value ~ orders/B  has other values | at: expected 6, found 5 | by 1'],
  ],
])('the findings for %s', async (_, edit, changes, expected) => {
  expect(await complaints(edit, changes)).toEqual(expected);
});
