import { matchOneToOne } from '../../src/core/diff/match-one-to-one';

// Each wanted item lists the letters that fit it.
test.each<[string[], string, string[], string[]]>([
  [['a', 'b'], 'ba', [], []],
  [['a', 'a'], 'a', ['a'], []],
  [['a', 'a'], 'aa', [], []],
  [['x'], 'ab', ['x'], ['a', 'b']],
  [['ab', 'x'], 'ab', ['x'], ['b']],
  [['ab', 'a'], 'ab', [], []],
  [['ab', 'bc', 'a'], 'abc', [], []],
  [['ab', 'ab', 'ba'], 'abc', ['ba'], ['c']],
])('%j in %s', (wanted, found, unmet, spare) => {
  const left = matchOneToOne(wanted, [...found], (letters, letter) => letters.includes(letter));
  expect(left).toStrictEqual({ unmet, spare });
});
