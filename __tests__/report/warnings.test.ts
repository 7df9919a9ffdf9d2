import { formatAnnotations } from '../../src/report/annotations';
import { formatScenarioFailure } from '../../src/report/scenario-text';
import { summaryBlocks } from '../../src/report/summary-markdown';
import { formatSummary } from '../../src/report/summary-text';
import { mergeResults } from '../../src/report/results/merge';
import { assembleResults } from '../../src/report/results/summarize';
import { scenarioOf } from '../results/records';

const COMMON = `The rule can never fire, ${'and this says why, '.repeat(30)}so here is the remedy. [impossible-args]`;
const RARE = 'Nothing was asked. [no-traffic]';
const scenarios = ['alpha', 'beta', 'gamma', 'delta', 'epsilon'].map((name, at) =>
  scenarioOf('✓', { name, line: at + 1, warnings: at === 0 ? [RARE, COMMON, COMMON] : [COMMON] }),
);
const results = assembleResults(scenarios, []);
const shards = [scenarios.slice(0, 2), scenarios.slice(2)].map((part, at) => ({
  source: `${at}`,
  results: assembleResults(part, [], { shard: { index: at + 1, count: 2 } }),
}));

test.each([
  ['the terminal', () => formatSummary(results), 'alpha; beta; gamma; and others'],
  ['merged shards', () => formatSummary(mergeResults(shards)), 'alpha; beta; gamma; and others'],
  ['summary.md', () => summaryBlocks(results).join('\n'), '`gamma` in `a.test.ts:3`; and others'],
  ['annotations', () => formatAnnotations(results).join('\n'), 'alpha; beta; gamma; and others'],
])('%s: each cause is there once and whole, with a few names and a count', (_, format, names) => {
  const text = format();
  expect([COMMON, RARE].map((warning) => text.split(warning).length - 1)).toEqual([1, 1]);
  expect(text.indexOf(COMMON)).toBeLessThan(text.indexOf(RARE));
  expect(text).toContain(names);
  expect(text).toMatch(/affects 5 scenarios/);
});

test("a doubt's annotation is on the line of its first scenario", () => {
  expect(formatAnnotations({ ...results, root: 'app' }).at(-1)).toBe(
    `::warning file=app/a.test.ts,line=1,title=alpha::${RARE}`,
  );
});

test('advice has no code, is not called a doubt, and comes after the doubts however common it is', () => {
  const advice = 'This recording will not replay, as it holds ids[0]';
  const advised = ['a', 'b'].map((name) =>
    scenarioOf('✗', { name, warnings: name === 'a' ? [advice] : [advice, RARE] }),
  );
  const all = assembleResults(advised, []);
  for (const report of [formatSummary(all), summaryBlocks(all).join('\n')])
    expect(report.match(/(Doubt|Advice), in `?\w/g)?.map((each) => each.replace('`', ''))).toEqual([
      'Doubt, in b',
      'Advice, in a',
    ]);
  expect(formatScenarioFailure(advised[1]!)).toContain(`  Advice: ${advice}\n  Doubt: ${RARE}\n`);
});
