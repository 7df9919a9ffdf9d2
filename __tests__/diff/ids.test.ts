import { idsOf } from '../../src/core/diff/ids';

test('the ids of an array are kept only if it cannot change, and only for one field', () => {
  const open = [{ id: 'a', sku: 'x' }];
  const frozen = Object.freeze([...open]);
  expect(idsOf(open, 'id').list).toEqual(['a']);
  open.push({ id: 'b', sku: 'y' });
  expect(idsOf(open, 'id').list).toEqual(['a', 'b']);
  expect(idsOf(frozen, 'id')).toBe(idsOf(frozen, 'id'));
  expect(idsOf(frozen, 'sku').list).toEqual(['x']);
});
