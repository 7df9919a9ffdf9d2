import type { PostgresTable } from '../../src/edge/stores/postgres/catalog';
import { NetWrites } from '../../src/edge/stores/postgres/net-writes';

const ROW = { id: 1 };
const entry = (table: number, count: 1 | -1) => [`${table}`, `${count}`, '[1]'];

/** The writes that a log stands for, where `open` has the row at first and `archive` has the same columns. */
function writesOf(key: string[], ...log: string[][]) {
  const columns = [{ name: 'id', type: 'int4', isGenerated: false }];
  const tables = ['open', 'archive'].map((name) => ({ name, key, columns }) as unknown as PostgresTable);
  const start = key.length > 0 ? { open: { 1: ROW }, archive: {} } : { open: [ROW], archive: [] };
  const writes = new NetWrites(tables, start);
  writes.add(log);
  return writes.take();
}

test('a row that moves to another table is gone from one, and new in the other', () => {
  const move = [entry(1, 1), entry(0, -1)];
  expect(writesOf(['id'], ...move)).toEqual([{ path: ['open', '1'] }, { path: ['archive', '1'], value: ROW }]);
  expect(writesOf([], ...move)).toEqual([
    { path: ['archive'], value: [ROW] },
    { path: ['open'], value: [] },
  ]);
});

test('a row that is taken out of a table and put back is no write', () => {
  expect(writesOf(['id'], entry(0, -1), entry(0, 1))).toEqual([]);
});
