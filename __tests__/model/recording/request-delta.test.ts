import type { JsonObject } from '../../../src/util/json/json';
import {
  addedBy,
  DeltaWriter,
  rebuildRequests,
  type RequestDelta,
} from '../../../src/edge/model/recording/request-delta';

/** The deltas of a series of requests, which must give those requests back. */
function deltasOf(requests: JsonObject[]): RequestDelta[] {
  const writer = new DeltaWriter();
  const deltas = requests.map((request) => writer.next(request));
  expect(rebuildRequests(deltas)).toEqual(requests);
  return deltas;
}

const first = { model: 'm', tool: { name: 't' }, list: [1, 2] };

test.each<[string, JsonObject, RequestDelta]>([
  ['nothing', { ...first, tool: { name: 't' } }, {}],
  ['a changed field and a new one', { ...first, model: 'n', seed: 1 }, { set: { model: 'n', seed: 1 } }],
  ['a field that is gone', { model: 'm', list: [1, 2] }, { drop: ['tool'] }],
  ['a longer list', { ...first, list: [1, 2, 3] }, { extend: { list: { keep: 2, add: [3] } } }],
  ['a shorter list', { ...first, list: [1] }, { extend: { list: { keep: 1, add: [] } } }],
  ['an edited list', { ...first, list: [9, 2] }, { extend: { list: { keep: 0, add: [9, 2] } } }],
  [
    'a list and a value that change places',
    { ...first, model: ['m'], list: 'x' },
    { set: { model: ['m'], list: 'x' } },
  ],
])('a later request stores %s', (_, request, delta) => {
  expect(deltasOf([first, request])).toEqual([{ set: first }, { after: 1, ...delta }]);
});

// Each word is a request, and each letter a message.
test.each([
  ['one conversation', 'a ab abc', [1, 2]],
  ['two at once', 'a x ab xy abc', [1, 1, 2, 3]],
  ['a branch', 'ab ax abc', [1, 1]],
  ['one that waits through a long other', 'a x xx xxx xxxx xxxxx ab', [1, 2, 3, 4, 5, 1]],
  ['one that waits through three others', 'a x y z ab', [1, 2, 3, 1]],
  ['one that waits through too many others', 'a w x y z ab', [1, 2, 3, 4, 5]],
])('a request builds on the nearest in its conversation: %s', (_, words, after) => {
  const deltas = deltasOf(words.split(' ').map((word) => ({ messages: [...word] })));
  expect(deltas.slice(1).map((delta) => delta.after)).toEqual(after);
});

test('a list may extend one that is not there', () => {
  expect(rebuildRequests([{ extend: { list: { keep: 1, add: [2] } } }])).toEqual([{ list: [2] }]);
});

test('what a delta adds has the shape of a request', () => {
  expect(addedBy({ set: { model: 'm' }, extend: { list: { keep: 1, add: [2] } } })).toEqual({ model: 'm', list: [2] });
  expect(addedBy({ drop: ['model'] })).toEqual({});
});
