import { generatedIn, GeneratedValues, type Repeated } from '../../src/core/generated/generated-values';

const uuid = (digit: number) => `00000000-0000-4000-8000-00000000000${digit}`;
const [NOW, DAY] = [Date.now(), 86_400_000];
const iso = (ms: number) => new Date(ms).toISOString();
const FOLDER = `/tmp/agent-scenarios-${'a'.repeat(32)}`;

const change = (key: string, after: unknown, kind = 'created') => ({ kind, path: ['rows', key], after, calls: [1] });

/** Each call is of `{ args, result, error, changes, at }`. `outside` is written by none. */
function evidenceOf(calls: any[], start: object = {}, outside: object[] = []): any {
  const spanOf = ({ at = NOW, ms = 0 }) => (at ? [at, at + ms] : undefined);
  const logged = calls.map((call) => ({ record: { args: {}, changes: [], ...call }, ranBetween: spanOf(call) }));
  const writes = [
    ...logged.map(({ record, ranBetween }) => ({ ...record, between: ranBetween })),
    { changes: outside },
  ];
  return { start, calls: logged, writes, changes: writes.flatMap(({ changes }) => changes) };
}
const valuesOf = (...given: Parameters<typeof evidenceOf>) => new GeneratedValues(evidenceOf(...given), new Map());

test.each<[string, string, any[], object?, object[]?]>([
  ['word', 'fixed', []],
  ['word', 'untested', [{ result: 'word' }]],
  ['word', 'untested', [{ error: 'word' }]],
  ['word', 'untested', [{ changes: [change('a', 'word')] }, { args: { it: 'word' } }]],
  ['word', 'untested', [{ result: 'word' }, { args: { it: 'word' } }]],
  ['word', 'fixed', [{ args: { it: 'word' }, result: 'word' }]],
  ['word', 'fixed', [{ args: { it: 'word' } }], { it: 'word' }],
  ['word', 'fixed', [{ result: 'word' }], { it: 'word' }],
  ['word', 'unknown', [], {}, [change('a', 'word')]],
  [FOLDER, 'generated', []],
  [iso(NOW), 'untested', [{ result: iso(NOW), at: NOW - DAY }, { result: iso(NOW) }]],
  [iso(NOW), 'generated', [{ result: iso(NOW) }, { result: iso(NOW), at: NOW + DAY }]],
  [iso(NOW), 'untested', [{ result: iso(NOW), at: 0 }]],
  [iso(NOW), 'fixed', []],
  [iso(NOW + DAY), 'untested', [{ result: iso(NOW + DAY) }]],
  [iso(NOW).slice(0, 10), 'untested', [{ result: iso(NOW).slice(0, 10) }]],
])('the origin of a word: %#', (word, origin, calls, start = {}, outside = []) => {
  expect(valuesOf(calls, start, outside).originOf(word)).toBe(origin);
});

test.each<[Repeated['origin'], boolean, boolean]>([
  ['generated', true, true],
  ['fixed', false, false],
  ['unknown', false, true],
])('a word that a repeat shows to be %s', (origin, wordVaries, uuidVaries) => {
  const words = ['word', uuid(1)];
  const values = new GeneratedValues(evidenceOf([{ result: words }]), new Map(words.map((word) => [word, { origin }])));
  expect([values.originOf('word'), ...words.map(values.mayVary)]).toEqual([origin, wordVaries, uuidVaries]);
  expect(words.map(values.seemsGenerated)).toEqual([false, uuidVaries]);
});

test('a word that has not been repeated may not vary', () => {
  expect(valuesOf([{ result: uuid(1) }]).mayVary(uuid(1))).toBe(false);
});

test("the world's words are those of its seed and its code", () => {
  const values = valuesOf([{ args: { it: 'sent' }, result: 'sent made' }], { it: 'seed' });
  expect(['seed', 'made', 'sent', 'else'].map((word) => values.isFromWorld(word))).toEqual([true, true, false, false]);
});

test('without a repeat, only new keys, UUIDs, times and folders are taken for generated', () => {
  const made = [uuid(1), iso(NOW + 9 * DAY), `${NOW + DAY / 2}`, FOLDER];
  const others = [uuid(2), uuid(3), iso(NOW).slice(0, 10), `${NOW + 2 * DAY}`, `${NOW - 2 * DAY}`, 'word'];
  const changes = [
    change('key_1', { made, others }),
    change('flag', true),
    change('older', {}, 'updated'),
    change('admin_1', {}),
  ];
  const args = {
    id: uuid(3),
    role: 'admin',
    pin: '8000',
    year: `${new Date(NOW + 9 * DAY).getUTCFullYear()}`,
    name: 'aaaa',
  };
  expect([...generatedIn(evidenceOf([{ args, changes }], { id: uuid(2) }))]).toEqual(['key_1', ...made]);
  expect(generatedIn(evidenceOf([{ changes: [change('a', 'word')] }])).size).toBe(0);
});

test('an id keeps its steady parts, and all that the agent sent', () => {
  const evidence = evidenceOf([{ args: ['admin', 'north', 'other'], result: ['re-40-x', 'adminnorth1'] }], {
    id: 're-40-z',
  });
  const repeated = new Map<string, Repeated>([
    ['re-40-x', { origin: 'generated', steadyParts: ['re', '40'] }],
    ['adminnorth1', { origin: 'generated' }],
  ]);
  const values = new GeneratedValues(evidence, repeated);
  const kept = (word: string, others: string[]) => others.map((other) => values.mayStandFor(word, other, undefined));
  expect(kept('re-40-x', ['re-40-z', iso(NOW), FOLDER])).toEqual([false, false, false]);
  expect(kept('re-40-x', ['re-40-y', 're-400-y', '40-re-y'])).toEqual([true, false, false]);
  expect(kept('adminnorth1', ['adminnorth2', 'adminsouth2'])).toEqual([true, false]);
});

test.each([
  [0, true],
  [1500, true],
  [1501, false],
  [-1500, true],
  [-1501, false],
])('two times, each from a call of half a second, whose leads are %i ms apart', (apart, isSame) => {
  const [one, other] = [iso(NOW + DAY), iso(NOW + 3 * DAY + apart)];
  // The second call only reads the time again.
  const calls = [
    { result: one, ms: 500 },
    { result: one, at: NOW + 1000 },
  ];
  const values = new GeneratedValues(evidenceOf(calls), new Map([[one, { origin: 'generated' }]]));
  expect(values.mayStandFor(one, other, [NOW + 2 * DAY, NOW + 2 * DAY + 500])).toBe(isSame);
});

test("a new key is the last step of its path, and never its table's name", () => {
  const changes = [{ ...change('', {}), path: ['db', 'orders', 'key_1'] }];
  expect([...generatedIn(evidenceOf([{ changes }]))]).toEqual(['key_1']);
});
