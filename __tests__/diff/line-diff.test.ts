import { lineDiff } from '../../src/core/diff/line-diff';

const numbered = (count: number, word = 'line') =>
  Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join('');

test('changed lines show with their numbers, and one line on each side', () => {
  const text = numbered(12);
  expect(lineDiff(text, text.replace('line 3\n', '').replace('line 10', 'ten'))).toEqual([
    '   2 │ line 2',
    '-  3 │ line 3',
    '   3 │ line 4',
    '   8 │ line 9',
    '- 10 │ line 10',
    '+  9 │ ten',
    '  10 │ line 11',
  ]);
});

test.each([
  ['one\n', 'two\n'],
  [1, 'one\ntwo'],
  ['one\ntwo', undefined],
  ['one\ntwo', 'one\ntwo'],
])('%j and %j have none', (one, other) => expect(lineDiff(one, other)).toEqual([]));

test('a difference that cannot be seen is spelt out', () => {
  expect(lineDiff('a\nb\n', 'a\nb').slice(1)).toEqual(['- 2 │ b', '+ 2 │ b (no newline at the end)']);
  expect(lineDiff('a\nb\n', 'a\r\nb\n').slice(0, 2)).toEqual(['- 1 │ a', '+ 1 │ a\\r']);
});

test('a long diff is cut, and says so', () => {
  const lines = lineDiff(numbered(20_000), numbered(20_000, 'other'));
  expect([lines.length, lines.at(-1)]).toEqual([61, '…']);
});

test.each([
  ['an edit', numbered(9000).replace('line 8999', 'edited'), '+ 8999 │ edited'],
  ['an added line', `${numbered(9000)}more\n`, '+ 9001 │ more'],
])('%s is found at the end of a long text', (_, other, line) => {
  expect(lineDiff(numbered(9000), other)).toContain(line);
});

test('where the comparison of a long text stops, no line is said to have changed that has not', () => {
  const lines = lineDiff(numbered(9000), numbered(9000).replace('line 2\n', ''));
  expect(lines.filter((line) => /^[+-]/.test(line))).toEqual(['- 2 │ line 2']);
});
