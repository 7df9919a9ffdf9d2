import { fieldDifferences, formatDifference } from '../../src/core/expectations/field-differences';

describe('field differences', () => {
  test('come in reading order', () => {
    const found = fieldDifferences({ z: [{ b: 1, a: 1 }, 1], y: 1 }, { z: [{ b: 2, a: 2 }, 2], y: 2 }, {});
    expect(found.map(({ path }) => path.join('/'))).toEqual(['z/0/b', 'z/0/a', 'z/1', 'y']);
  });

  test('show short lists whole, and long ones where they part', () => {
    const long = Array.from({ length: 50 }, (_, index) => index);
    const format = (expected: number[], actual: number[]) => formatDifference({ path: ['ids'], expected, actual });
    expect(format([1], [1, 2])).toBe('ids: expected [1], found [1, 2]');
    expect(format(long, [...long, 7])).toBe('ids: expected 50 items, found 51; item 50: expected nothing, found 7');
    expect(format(long, long.toSpliced(40, 1))).toBe(
      'ids: expected 50 items, found 49; item 40: expected 40, found 41',
    );
  });
});
