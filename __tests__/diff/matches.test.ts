import { matches, type MatchOptions } from '../../src/core/diff/matches';
import { Shape } from '../../src/core/diff/shape';
import type { Json } from '../../src/util/json/json';

test.each<[unknown, Json | undefined, 'whole' | 'in part' | 'no']>([
  [1, 1, 'whole'],
  [1, '1', 'no'],
  [null, undefined, 'no'],
  [expect.any(Number), 1, 'whole'],
  [expect.any(Number), '1', 'no'],
  [{ a: { b: 1 } }, { a: { b: 1 } }, 'whole'],
  [{ a: { b: 1 } }, { a: { b: 1, c: 2 } }, 'in part'],
  [{ a: 1, b: 1 }, { a: 1, b: 2 }, 'no'],
  [{ a: undefined }, {}, 'whole'],
  [{ a: undefined }, { a: null }, 'no'],
  [{}, [], 'no'],
  [{}, 'text', 'no'],
  [1, {}, 'no'],
  [[], {}, 'no'],
  [['a'], 'a', 'no'],
  [[{}], [{ a: 1 }], 'in part'],
  [[1], [1, 2], 'no'],
  [[1, 2], [1, 3], 'no'],
  [[{ id: 1 }, { id: 2 }], [{ id: 2 }, { id: 1 }], 'no'],
])('%j matches %j: %s', (expected, actual, verdict) => {
  expect(matches(expected, actual, {})).toBe(verdict === 'whole');
  expect(matches(expected, actual, { partial: true })).toBe(verdict !== 'no');
});

/** `a1 b ?2` is `{ id: 'a', n: 1 }`, `{ id: 'b' }`, and a record with any id and `n: 2`. */
const rows = (text: string): Json[] =>
  (text.match(/\S+/g) ?? []).map(([id, n]) => ({
    id: id === '?' ? expect.any(String) : id,
    ...(n && { n: Number(n) }),
  }));

function tablesMatch(expected: unknown, actual: Json, ignore = 'other', more: MatchOptions = {}): boolean {
  const shape = new Shape({ ignore: [ignore.split('.')] });
  return matches({ t: expected }, { t: actual }, { shape, ...more });
}

test.each([
  ['a1 b2', 'b2 a1', true],
  ['a1 b2', 'b1 a2', false],
  ['a b', 'b c', false],
  ['a a', 'b a', false],
  ['a1 a2', 'a2 a1', true],
  ['a1 a1', 'a2 a1', false],
  ['?2 a1', 'a1 b2', true],
  ['?1 a1', 'a1 b2', false],
  ['?1 ?2', 'a2 b1', true],
])('the records %s match %s in some order: %s', (expected, actual, verdict) => {
  expect(tablesMatch(rows(expected), rows(actual))).toBe(verdict);
});

test('order counts in an ordered array, and in one without ids', () => {
  expect(matches(rows('a b'), rows('b a'), { shape: new Shape({ ordered: [['t']] }) }, ['t'])).toBe(false);
  expect(tablesMatch([1, 2], [2, 1])).toBe(false);
});

// The verdicts are for a whole state, for `becomes`, which checks what it names, and for a partial pattern.
test.each<[string, string, string, [boolean, boolean, boolean]]>([
  ['t', 'a', 'b', [true, false, false]],
  ['t.*.n', 'a1', 'a2', [true, false, false]],
  ['t.*.n', 'a', 'a2', [true, true, true]],
  ['t.a.n', 'b a1', 'a2 b', [true, false, false]],
  ['t.a.n', 'b1', 'b2', [false, false, false]],
  ['t.*', '', 'a', [true, true, false]],
  ['t.*', 'b', 'a b', [true, true, false]],
  ['t.*', 'c', 'a b', [true, false, false]],
  ['t.x', 'a', 'a x', [true, true, false]],
  ['t.x', 'a x', 'a', [true, false, false]],
  ['t.x', 'x', '', [true, false, false]],
  ['t.x', 'a x1', 'x1 a', [true, true, true]],
  ['t.x', 'a x1', 'a x2', [true, false, false]],
  ['t.x', 'a b', 'a x', [false, false, false]],
  ['t.1', 'a ?', 'a', [false, false, false]],
])('with %s ignored, %j and %j', (ignore, expected, actual, verdicts) => {
  const ways = [{}, { checksNamed: true }, { partial: true }];
  expect(ways.map((way) => tablesMatch(rows(expected), rows(actual), ignore, way))).toEqual(verdicts);
});

test('an item without an id is ignored by its position', () => {
  expect([tablesMatch([1, 2], [1, 3], 't.1'), tablesMatch([1, 2], [3, 2], 't.1')]).toEqual([true, false]);
});

test('a record without an id is not taken for an ignored one', () => {
  const shape = new Shape({ keys: [[['t'], 'id']], ignore: [['t', '1']] });
  expect(matches([{ id: 'a' }, { n: 1 }], [{ n: 2 }, { id: 'a' }], { shape }, ['t'])).toBe(false);
});

test('a matcher for a whole record must fit one', () => {
  const verdicts = [Object, String].map((kind) => tablesMatch([expect.any(kind), { id: 'a' }], rows('a b')));
  expect(verdicts).toEqual([true, false]);
});

test('where all items are ignored, those that are named must still be there, whole', () => {
  const shape = new Shape({ ignore: [['t', '*'], ['n']] });
  const named = (item: object) => matches([item], [1, { n: 2 }], { shape, checksNamed: true }, ['t']);
  expect([{ n: 2 }, { n: 3 }, {}].map(named)).toEqual([true, false, false]);
  expect(matches([], [1], { shape }, ['t'])).toBe(true);
});
