import { matchOneToOne } from '../../src/core/diff/match-one-to-one';

// Each wanted item lists the letters that fit it.
test.each<[string[], string, (number | undefined)[]]>([
  [['a', 'b'], 'ba', [1, 0]],
  [['a', 'a'], 'a', [0, undefined]],
  [['a', 'a'], 'aa', [0, 1]],
  [['x'], 'ab', [undefined]],
  [['ab', 'x'], 'ab', [0, undefined]],
  [['ab', 'a'], 'ab', [1, 0]],
  [['ab', 'bc', 'a'], 'abc', [1, 2, 0]],
  [['ab', 'ab', 'ab'], 'abc', [0, 1, undefined]],
])('%j in %s', (wanted, found, partners) => {
  expect(matchOneToOne(wanted, [...found], (letters, letter) => letters.includes(letter))).toStrictEqual(partners);
});
