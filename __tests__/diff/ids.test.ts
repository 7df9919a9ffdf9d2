import { allHaveIds } from '../../src/core/diff/ids';

test('that all records have ids is remembered only of an array that cannot change', () => {
  const open: object[] = [{ id: 'a' }];
  expect([allHaveIds(open), allHaveIds(Object.freeze([...open])), allHaveIds([])]).toEqual([true, true, false]);
  open.push({ sku: 'y' });
  expect([allHaveIds(open), allHaveIds(Object.freeze([...open]))]).toEqual([false, false]);
});
