import type { JsonObject } from '../../../src/util/json/json';
import { compileMasks } from '../../../src/edge/model/recording/mask';

const M = '[masked]';

test.each<[string, (RegExp | string)[], JsonObject, JsonObject]>([
  ['nothing', [], { a: 'x1' }, { a: 'x1' }],
  ['each match in any string', [/\d+/], { a: 'x1y22', b: [{ c: '3' }] }, { a: `x${M}y${M}`, b: [{ c: M }] }],
  ['no key, and no value that is not text', [/\d|null/], { 1: 1, b: null }, { 1: 1, b: null }],
  ['by the flags of a pattern, but for g and y', [/x/giy], { a: 'aXbx' }, { a: `a${M}b${M}` }],
  ['nothing for an empty match', [/\d*/], { a: 'a1b' }, { a: `a${M}b` }],
  ['by several patterns, none of which eats a mark', [/1/, /[a-z]/], { a: '1-z' }, { a: `${M}-${M}` }],
  [
    'a whole field, and no namesake elsewhere',
    ['meta.id'],
    { meta: { id: [1], n: 1 }, id: 2 },
    { meta: { id: M, n: 1 }, id: 2 },
  ],
  ['any position', ['list.*.id'], { list: [{ id: 1, n: 1 }, { id: 2 }] }, { list: [{ id: M, n: 1 }, { id: M }] }],
  ['one position', ['list.1'], { list: ['a', 'b'] }, { list: ['a', M] }],
  ['no text that reads like a path', ['id'], { a: 'id' }, { a: 'id' }],
  ['paths and patterns together', ['a', 'b.c', /9/], { a: 1, b: { c: 2, d: '9' } }, { a: M, b: { c: M, d: M } }],
])('masks hide %s', (_, masks, request, expected) => {
  const mask = compileMasks(masks);
  expect(mask(request)).toEqual(expected);
  expect(mask(expected)).toEqual(expected);
});
