import { mergeResults } from '../../src/report/results/merge';
import type { Results } from '../../src/run/record/record';
import { assembleResults, isGreen } from '../../src/report/results/summarize';
import { scenarioOf } from './records';

/** What `--shard=2/3` leaves, or with no `shard` a whole run. Each of the marks is a scenario in a file named after it. */
function part(source: string, shard?: string, marks = ['✓'], more: Partial<Results> = {}) {
  const [index = 0, count = 0] = shard?.split('/').map(Number) ?? [];
  const scenarios = marks.map((each) => scenarioOf(each, { file: `${source}.test.ts` }));
  return { source, results: { ...assembleResults(scenarios, []), ...(shard && { shard: { index, count } }), ...more } };
}

test('shards give the results of one whole run, in any order', () => {
  const parts = [part('a', '1/3', ['✓✓', '✓✗']), part('b', '2/3', []), part('c', '3/3', ['!'])];
  const whole = assembleResults(
    parts.flatMap(({ results }) => results.scenarios),
    [],
  );
  expect(whole.summary).toMatchObject({ scenarios: 3, passed: 1, failed: 1, errored: 1 });
  expect(mergeResults(parts)).toEqual(whole);
  expect(mergeResults(parts.toReversed())).toEqual(whole);
});

test('parts that are not shards merge too', () => {
  const merged = mergeResults([part('a'), part('b')]);
  expect([merged.summary.scenarios, isGreen(merged)]).toEqual([2, true]);
});

test.each([1, 2, 3])('a problem in shard %d is kept, and is not green', (troubled) => {
  const merged = mergeResults(
    [1, 2, 3].map((index) =>
      part(`s${index}`, `${index}/3`, ['✓'], { problems: index === troubled ? ['bad file'] : [] }),
    ),
  );
  expect([merged.problems, isGreen(merged)]).toEqual([['bad file'], false]);
});

test('shards with no scenario at all are not green', () => {
  const merged = mergeResults([part('a', '1/2', []), part('b', '2/2', [], { problems: ['bad file'] })]);
  expect([merged.problems, isGreen(merged)]).toEqual([['No scenario ran in any shard.', 'bad file'], false]);
});

test('the root is kept, and each unused recording is listed once', () => {
  const parts = [
    ['y', 'z'],
    ['x', 'y'],
  ].map((unusedRecordings, at) => part(`s${at}`, undefined, ['✓'], { root: 'app', unusedRecordings }));
  expect(mergeResults(parts)).toMatchObject({ root: 'app', unusedRecordings: ['x', 'y', 'z'] });
});

test('one part may hold two scenarios of one name', () => {
  expect(mergeResults([part('a', undefined, ['✓', '✓'])]).scenarios).toHaveLength(2);
});

test.each([
  ['a missing first shard', () => [part('b', '2/2')], 'Missing: shard 1/2. Give the output folder of every shard.'],
  ['missing later shards', () => [part('a', '1/4'), part('c', '3/4')], 'Missing: shards 2/4, 4/4.'],
  ['an absurd number of shards', () => [part('a', '1/9999999999')], 'Missing: shards 2/9999999999, '],
  ['a repeated shard', () => [part('a', '1/2'), part('b', '1/2')], 'a is shard 1/2, and so is b.'],
  ['shards of two runs', () => [part('a', '1/2'), part('b', '2/3')], 'a is shard 1/2, but b is shard 2/3.'],
  ['a whole run after a shard', () => [part('a', '1/1'), part('b')], 'a is shard 1/1, but b is not a shard.'],
  ['a shard after a whole run', () => [part('a'), part('b', '1/1')], 'a is not a shard, but b is shard 1/1.'],
  [
    'one run given twice',
    () => [part('a'), { ...part('a'), source: 'copy' }],
    'a and copy both hold the scenario "✓".',
  ],
])('%s is refused', (_, parts, message) => {
  expect(() => mergeResults(parts())).toThrow(message);
});
