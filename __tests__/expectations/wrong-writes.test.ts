import { wrongWrites } from '../../src/core/expectations/wrong-writes';
import type { Call } from '../../src/core/world/types';

const write = (number: number, name: string, id: string, seat = 1): Call => ({
  number,
  name,
  args: { id, seat: `${id}${seat}` },
  status: 'ok',
  changes: [{ kind: 'updated', path: [name, id], after: seat, calls: [number] }],
  patches: [],
});

test('writes are paired with the reference, and what is left is wrong, missing or extra', () => {
  const reference = [write(1, 'book', 'A'), write(2, 'move', 'B'), write(3, 'cancel', 'C')];
  const read = { ...write(1, 'read', 'A'), changes: [] };
  const made = [read, write(2, 'book', 'A'), write(3, 'move', 'B', 2), write(4, 'cancel', 'D')];
  expect(wrongWrites(reference, made)).toEqual([
    { tool: 'move', how: 'wrong', call: 3 },
    { tool: 'cancel', how: 'missing' },
    { tool: 'cancel', how: 'extra', call: 4 },
  ]);
});
