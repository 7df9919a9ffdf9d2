import { Shape } from '../../src/core/diff/shape';
import type { Json } from '../../src/util/json/json';
import type { Path } from '../../src/util/json/path';

const pathOf = (text: string) => text.split('.');

test.each<[string, string, Json[], string | undefined]>([
  ['declared', 'books', [], 'isbn'],
  ['declared below a star', 'books.b1.copies', [{ id: 1 }], 'no'],
  ['id, where every record has one', 'other', [{ id: 'a' }, { id: 2 }], 'id'],
  ['id, where every record had one at the start', 'keyed', [{ id: 'a' }, {}], 'id'],
  ['none, once no record has one', 'keyed', [{}], undefined],
  ['none, where only some had one', 'mixed', [{ id: 'a' }, {}], undefined],
  ['none, where only some have one in a list that was empty', 'empty', [{ id: 'a' }, {}], undefined],
  ['none, where only some have one in a new list', 'other', [{ id: 'a' }, {}], undefined],
  ['none in an empty list', 'other', [], undefined],
  ['none, where an id is no string or number', 'other', [{ id: true }], undefined],
])('the id field is %s', (_, path, items, field) => {
  const keys = [
    [['books'], 'isbn'],
    [['books', '*', 'copies'], 'no'],
  ] as const;
  const shape = new Shape({ keys }, { keyed: [{ id: 'a' }], mixed: [{ id: 'a' }, {}], empty: [] });
  expect(shape.idField(pathOf(path), items)).toBe(field);
});

const library = () => new Shape({ ordered: [['queue']], ignore: ['log', 'books.*.seen', 'loans.tmp'].map(pathOf) });

test.each<[string, string, boolean]>([
  ['updated', 'log', true],
  ['created', 'log.0.at', true],
  ['updated', 'books.b1.seen', true],
  ['updated', 'books.b1.title', false],
  ['deleted', 'books.b1', false],
  ['deleted', 'loans', false],
  ['reordered', 'books', true],
  ['reordered', 'queue', false],
  ['reordered', 'queue.q1.tags', true],
])('%s %s is ignored: %s', (kind, path, ignored) => {
  expect(library().ignoresChange({ kind, path: pathOf(path) })).toBe(ignored);
});

test('an ignored entry of one record is not ignored in another', () => {
  expect(new Shape({ ignore: [['books', 'b1', 'seen']] }).ignoresEntryOf(['books', 'b2'])).toBe(false);
});

test('with no options, no difference is ignored and no array is ordered', () => {
  const shape = new Shape();
  expect([shape.ignoresChange({ kind: 'updated', path: ['a'] }), shape.ignores(['a']), shape.isOrdered(['a'])]).toEqual(
    [false, false, false],
  );
});

test('a star does not stand for the collection that holds it', () => {
  expect(new Shape({ ignore: [['log', '*']] }).ignoresChange({ kind: 'deleted', path: ['log'] })).toBe(false);
});

test.each<[string, string, string, boolean]>([
  ['updated', 'books.b1.title', 'books', true],
  ['updated', 'books.b1.seen', 'books', false],
  ['updated', 'books.b1.seen', 'books.b1.seen', true],
  ['reordered', 'queue', 'queue', true],
  ['reordered', 'log', 'log', false],
])('%s %s counts where %s is named: %s', (kind, path, place, counts) => {
  expect(library().countsAt(pathOf(place), { kind, path: pathOf(path) })).toBe(counts);
});

test.each([
  ['loans', true],
  ['books.b1', true],
  ['books', false],
  ['log', false],
  ['queue', false],
])('an entry of %s is ignored: %s', (path, ignored) => {
  expect([library(), new Shape()].map((shape) => shape.ignoresEntryOf(pathOf(path)))).toEqual([ignored, false]);
});

test.each<[Path, Json | undefined]>([
  [['rows', '7', 'n'], 'second'],
  [['rows', 0, 'n'], 'first'],
  [['rows', '0'], undefined],
  [['books', 'x', 'no'], 'x'],
  [['list', '10'], 10],
  [['list', '1e1'], undefined],
  [['list', '1.0'], undefined],
  [['list', 'length'], undefined],
  [['text', 0], undefined],
  [['constructor'], undefined],
])('the value at %j is %j', (path, value) => {
  const rows = [
    { id: 'a', n: 'first' },
    { id: 7, n: 'second' },
  ];
  const state = { rows, books: [{ no: 'x' }], list: [...Array(11).keys()], text: 'abc' };
  expect(new Shape({ keys: [[['books'], 'no']] }).valueAt(state, path)).toBe(value);
});
