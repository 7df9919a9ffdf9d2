import { adoptGenerated } from '../../src/core/generated/match-values';
import { equalJson } from '../../src/util/json/equal-json';
import type { Json } from '../../src/util/json/json';
import { GeneratedValues } from '../../src/core/generated/generated-values';

const uuid = (digit: number) => `00000000-0000-4000-8000-00000000000${digit}`;
const [A, B, X, Y, KNOWN] = [uuid(1), uuid(2), uuid(3), uuid(4), uuid(5)];
const [EARLIER, LATER, DAY] = [Date.now() - 60_000, Date.now(), 86_400_000];
const iso = (time: number) => new Date(time).toISOString();

/** Of a run that wrote `data` at this time. */
function endingOf(data: Json, at: number): GeneratedValues {
  const changes = [{ kind: 'created' as const, path: ['data'], after: data, calls: [1] }];
  const writes = [{ changes, patches: [], between: [at, at] as const }];
  const repeated = new Map(['new_a', 'new_b'].map((word) => [word, { origin: 'generated' as const }]));
  return new GeneratedValues({ start: { KNOWN }, end: { KNOWN, data }, calls: [], writes }, repeated);
}

test.each<[string, Json, Json, boolean]>([
  ['another new id', { id: A }, { id: X }, true],
  ['an id inside a text', `See ${A}`, `See ${X}`, true],
  ['another text around an id', `See ${A}`, `Not ${X}`, false],
  ['a new id for a known one', [KNOWN], [X], false],
  ['a known id for a new one', [A], [KNOWN], false],
  ['a text with one fitting id and one that is not', `${A} ${KNOWN}`, `${X} ${Y}`, false],
  ['two ids for two', [A, B, A], [X, Y, X], true],
  ['two ids for one', [A, A], [X, Y], false],
  ['one id for two', [A, B], [X, X], false],
  ['a time as far from the clock', [iso(EARLIER + DAY), EARLIER], [iso(LATER + DAY), LATER], true],
  ['a time at another distance', [iso(EARLIER)], [iso(LATER + DAY)], false],
  ['a time as text for one as a number', [EARLIER], [`${LATER}`], false],
  ['another number', { n: 1 }, { n: 2 }, false],
  ['rows under new ids, in another order', { [A]: { n: 1 }, [B]: { n: 2 } }, { [X]: { n: 2 }, [Y]: { n: 1 } }, true],
  ['a row with other values', { [A]: { n: 1 } }, { [X]: { n: 2 } }, false],
  ['a row too few', { [A]: 1, [B]: 1 }, { [X]: 1 }, false],
  ['a row too many', { [A]: 1 }, { [X]: 1, [Y]: 1 }, false],
  ['a row under a known id', { [A]: 1 }, { [KNOWN]: 1 }, false],
  ['a pointer to the right new row', { rows: { [A]: 1, [B]: 2 }, to: A }, { rows: { [X]: 1, [Y]: 2 }, to: X }, true],
  ['a pointer to the wrong new row', { rows: { [A]: 1, [B]: 2 }, to: A }, { rows: { [X]: 1, [Y]: 2 }, to: Y }, false],
  ['short ids', { new_a: { to: 'new_a' } }, { new_b: { to: 'new_b' } }, true],
  ['a new word that is not generated', { status: 'open' }, { status: 'shut' }, false],
  ['an id for a time', [A], [iso(LATER)], false],
  ['an item too few', [A, B], [X], false],
  ['a record for a list', [1], { 0: 1 }, false],
  ['a list for a record', { 0: 1 }, [1], false],
  ['a value for a flag', true, { a: 1 }, false],
])('%s', (_, wanted, found, isSame) => {
  const run = endingOf(found, LATER);
  expect(equalJson(adoptGenerated(endingOf(wanted, EARLIER), run), run.evidence.end)).toBe(isSame);
});
