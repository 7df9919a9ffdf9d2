import { edited, type Edit, type Loose } from '../world/worlds';
import { holds } from './matchers';
import { after, cancel, complaints, idle, verdictOn, type Case } from './store';

const orders = (...updated: unknown[]) => ({ orders: { updated } });
const off = { status: 'off' };
const anyPaid = { where: { status: 'paid' }, to: off };
const noted = { where: { note: 'n' }, to: off };
const cancelB: Edit = (s) => (s.orders[1].status = 'off');
const cancelBoth: Edit = (s) => (cancel(s), cancelB(s));

test.each<Case>([
  ['the record that matches', cancel, orders(noted), 'only'],
  ['another record', cancelB, orders(noted), 'no'],
  ['no record', idle, orders(noted), 'no'],
  ['either of two that match', cancelB, orders(anyPaid), 'only'],
  ['two where one is listed', cancelBoth, orders(anyPaid), 'among others'],
  ['one where two are listed', cancel, orders(anyPaid, anyPaid), 'no'],
  ['a loose entry before a strict one', cancelBoth, orders(anyPaid, noted), 'only'],
  ['another value', (s) => (s.orders[0].status = 'lost'), orders(noted), 'no'],
  ['a field that is not named', (s) => (cancel(s), (s.orders[0].note = 'm')), orders(noted), 'among others'],
  ['an ignored field too', (s) => (cancel(s), s.orders[0].at++), orders(noted), 'only'],
  ['only an ignored field', (s) => s.orders[0].at++, orders({ ...noted, to: expect.anything() }), 'no'],
  ['an ignored field that is named', (s) => s.orders[0].at++, orders({ ...noted, to: { at: 1 } }), 'only'],
  ['a value that it had', (s) => (s.orders[0].note = 'm'), orders({ ...noted, to: { status: 'paid' } }), 'no'],
  ['a record that matches only now', (s) => (cancelB(s), (s.orders[1].note = 'n')), orders(noted), 'no'],
  ['a removed field', (s) => delete s.orders[0].note, orders({ ...noted, to: { note: undefined } }), 'only'],
  ['a record without a field', cancelB, orders({ where: { note: undefined }, to: off }), 'only'],
  ['a record with that field', cancel, orders({ where: { note: undefined }, to: off }), 'no'],
  ['a nested field', cancel, orders({ where: { ship: { city: expect.any(String) } }, to: off }), 'only'],
  ['a deleted record', (s) => s.orders.shift(), orders(noted), 'no'],
  ['a new record', (s) => s.orders.push({ id: 'C', note: 'n', ...off }), orders(noted), 'no'],
  ['an update, and none listed', cancel, orders(), 'no'],
  ['no update, and none listed', idle, orders(), 'only'],
  [
    'a record that is also named by id',
    cancel,
    { orders: { A: { status: { becomes: 'off' } }, updated: [anyPaid] } },
    'no',
  ],
  [
    'a record by key',
    (s) => (s.crm.contacts.k.name = 'L'),
    { crm: { contacts: { updated: [{ where: { name: 'K' }, to: { name: 'L' } }] } } },
    'only',
  ],
  [
    'a record with no id, after one that is deleted',
    (s) => (s.lines.shift(), s.lines[0].n++),
    { lines: { updated: [{ where: { sku: 'q' }, to: { n: 2 } }], deleted: [{ sku: 'p' }] } },
    'only',
  ],
  [
    'another record with no id',
    (s) => s.lines[0].n++,
    { lines: { updated: [{ where: { sku: 'q' }, to: { n: 2 } }] } },
    'no',
  ],
])('%s', async (_, edit, changes, verdict) => {
  expect(await verdictOn(edit, changes)).toBe(verdict);
});

test.each<[string, Edit, object, string[]]>([
  [
    'what the record has instead',
    (s) => (s.orders[0].status = 'lost'),
    orders(noted),
    ['wrong-value ~ orders/A/status  expected "off", found "lost" | by 1'],
  ],
  [
    'the record that was meant, and the one that was updated',
    cancelB,
    orders(noted),
    [
      'missing-change ~ orders  no record where { note: "n" } was updated to { status: "off" } | "where" matches orders/A',
      'unexpected-change ~ orders/B/status  "paid" → "off" | by 1',
    ],
  ],
  [
    'that too few were updated',
    cancel,
    orders(anyPaid, anyPaid),
    [
      'missing-change ~ orders  no further record where { status: "paid" } was updated to { status: "off" } | "where" matches orders/A, orders/B',
    ],
  ],
])('a failure shows %s', async (_, edit, changes, lines) => {
  expect(await complaints(edit, changes)).toEqual(lines);
});

test.each<[Loose, string]>([
  [orders({ where: {}, to: off }), 'at orders: updated[0]: "where" must be at least one field'],
  [orders(noted, { ...anyPaid, to: {} }), 'updated[1]: "to" must be each changed field'],
  [orders({ where: undefined, to: off }), '"where" is missing'],
  [orders({ where: { id: 'A' } }), '"to" is missing'],
  [orders({ where: { id: 'A' }, set: off }), 'unknown option "set". Did you mean "to"?'],
  [orders('A'), 'updated[0]: expected an object'],
  [{ orders: { updated: noted } }, '{ where, to } goes in a list'],
  [
    orders({ where: off, to: off }),
    'matches no record as it was at the start. In orders/B, status: expected "off", found "paid".',
  ],
  [orders({ where: { staus: undefined }, to: off }), 'which no record has at the start. Did you mean "status"?'],
  [orders(noted, noted), 'matches only records that other entries need'],
  [{ returns: { updated: [noted] } }, 'There were none.'],
])('%j is a mistake, under .not too', async (changes, message) => {
  const world = await after(cancel);
  expect(() => expect(world).toHaveChangedOnly(changes)).toThrow(message);
  expect(() => expect(world).not.toHaveChanged(changes)).toThrow(message);
});

test('it holds just where some order of the entries fits the updated records', async () => {
  const rows = [0, 1, 2].map((id) => ({ id, odd: id % 2, low: id < 2, n: 0 }));
  const wheres = [{ odd: 0 }, { low: true }, { n: 0 }];
  const entries = wheres.flatMap((where) => [1, 2].map((n) => ({ where, to: { n } })));
  for (let code = 0; code < 27; code++) {
    const ends = [...code.toString(3).padStart(3, '0')].map(Number);
    const world = await edited({ rows }, (s) => ends.forEach((n, at) => (s.rows[at].n = n)));
    const changed = rows.filter(({ id }) => ends[id] !== 0);
    const fits = ({ where, to }: Loose, row: Loose) =>
      ends[row.id] === to.n && Object.keys(where).every((key) => row[key] === where[key]);
    for (const one of entries)
      for (const two of entries) {
        const [a, b] = changed;
        const isRight = changed.length === 2 && ((fits(one, a) && fits(two, b)) || (fits(one, b) && fits(two, a)));
        expect(holds(world, 'toHaveChangedOnly', { rows: { updated: [one, two] } })).toBe(isRight);
      }
  }
});
