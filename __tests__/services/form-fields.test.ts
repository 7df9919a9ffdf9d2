import { writeChanges } from '../../src/commands/write-checks/changes';
import { matches } from '../../src/core/diff/matches';
import { fieldDifferences, formatDifference } from '../../src/core/expectations/field-differences';
import type { JsonObject } from '../../src/util/json/json';

const PATH = ['pay', 'sent', 0, 'body'];
const ONE = { mode: 'pay', 'items[0][price]': 'a', 'items[0][count]': '1' };
const TWO = { ...ONE, 'items[1][price]': 'b' };
const listOf = (length: number) => Array.from({ length }, (_, at) => `${at}`);
const formOf = (length: number) => Object.fromEntries(listOf(length).map((at) => [`a[${at}]`, at]));
const DEEP = [...'bcdefghij'];

test.each<[string, object, JsonObject, boolean]>([
  ['one item', { 'items[0][price]': 'a' }, ONE, true],
  ['a further item', { 'items[0][price]': 'a' }, TWO, false],
  ['a list that is not named', { mode: 'pay' }, TWO, true],
  ['a further item of an inner list', { 'a[0][b][0]': '1' }, { 'a[0][b][0]': '1', 'a[0][b][1]': '2' }, false],
  ['a further item with no number', { 'a[0]': '1' }, { 'a[0]': '1', 'a[]': '2' }, false],
  ["a further item as AWS's forms have it", { 'To.member.1': 'a' }, { 'To.member.1': 'a', 'To.member.2': 'b' }, false],
  ['a further field of a record', { 'meta[a]': '1' }, { 'meta[a]': '1', 'meta[b]': '2' }, true],
  ['one item, nested', { items: [{ price: 'a' }] }, ONE, true],
  ['a further item, nested', { items: [{ price: 'a' }] }, TWO, false],
  ['an item at a far place', { a: ['1'] }, { 'a[0]': '1', 'a[999999999]': '2' }, false],
  ['an item at another place', { a: ['1'] }, { 'a[1]': '1' }, false],
  ['a name twice', { a: { b: '1' } }, { 'a[b]': ['1', '2'] }, false],
  ['items with no number', { a: ['1', '2'] }, { 'a[]': ['1', '2'] }, true],
  ['1,500 items', { a: listOf(1500) }, formOf(1500), true],
  ['1,501 items', { a: listOf(1500) }, formOf(1501), false],
  [
    'ten levels',
    { a: DEEP.reduceRight<unknown>((inner, name) => ({ [name]: inner }), '1') },
    { [`a[${DEEP.join('][')}]`]: '1' },
    true,
  ],
])('a pattern, and a form with %s', (_, pattern, form, expected) =>
  expect(matches(pattern, form, { partial: true }, PATH)).toBe(expected),
);

test('the further item is named, in a long form too', () => {
  const differences = fieldDifferences({ 'items[0][price]': 'a' }, { ...formOf(600), ...TWO }, { partial: true }, PATH);
  expect(differences.map(formatDifference)).toEqual(['items[1][price]: expected nothing, found "b"']);
});

test('a drafted check fits its own run, where an item has only a generated value', () => {
  const formWith = (id: string) => ({ ...ONE, 'items[1][ref]': id });
  const id = crypto.randomUUID();
  const changes = [{ kind: 'created' as const, path: PATH.slice(0, 3), after: { body: formWith(id) }, calls: [] }];
  const { pay } = writeChanges({ calls: [], changes, generated: [id] }) as any;
  expect(matches(pay.sent.created[0].body, formWith('another'), { partial: true }, PATH)).toBe(true);
});
