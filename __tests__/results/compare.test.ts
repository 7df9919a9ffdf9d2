import type { Exchange } from '../../src/edge/model/exchange';
import { agentTokens, compareResults } from '../../src/report/results/compare';
import type { RunRecord, ScenarioRecord } from '../../src/run/record/record';
import { assembleResults } from '../../src/report/results/summarize';
import { resultsOf, runOf, scenarioOf } from './records';

const compare = (base: ScenarioRecord[], head: ScenarioRecord[]) =>
  compareResults(assembleResults(base, []), assembleResults(head, []));
const named = (marks: string, more: Partial<ScenarioRecord> = {}) => scenarioOf(marks, { name: 'a', ...more });

const [ten, none] = ['✓'.repeat(10), '✗'.repeat(10)];
test.each<[string, Record<string, string>, Record<string, string>, string]>([
  ['one failed run', { a: '✓✓✓' }, { a: '✓✓✗' }, 'no-worse'],
  ['a collapse that a fix would average out', { a: ten, b: none }, { a: none, b: ten }, 'worse'],
  ['small falls that add up', { a: '✓✓', b: '✓✓' }, { a: '✗✗', b: '✗✗' }, 'worse'],
  ['a violation beside errored runs', { a: '✓✓' }, { a: 'V!' }, 'worse'],
  ['a base that only errored', { a: '!!' }, { a: '✓✓' }, 'inconclusive'],
  ['one new violation', { a: '✓✓✓' }, { a: '✓✓V' }, 'worse'],
  ['a violation in a new scenario', { a: '✓' }, { a: '✓', b: 'V' }, 'worse'],
  ['an old violation', { a: 'V✓✓' }, { a: '✓✓V' }, 'no-worse'],
  ['errored runs in head', { a: '✓✓✓' }, { a: '✓!!' }, 'inconclusive'],
  ['a mistake in the test', { a: '✓✓✓' }, { a: '✓✓A' }, 'inconclusive'],
  ['nothing in common', { a: '✓' }, { b: '✓' }, 'inconclusive'],
  ['collapsed scenarios that were also renamed', { a: '✓', b: ten }, { a: '✓', c: none }, 'inconclusive'],
  ['a scenario that the head lacks', { a: '✓', b: '✓' }, { a: '✓' }, 'inconclusive'],
  ['a new scenario that fails', { a: '✓' }, { a: '✓', b: '✗' }, 'inconclusive'],
  ['a new scenario that passes', { a: '✓' }, { a: '✓', b: '✓' }, 'no-worse'],
  ['a failed run beside errored ones', { a: '✓✓✓' }, { a: '✗!!' }, 'inconclusive'],
  ['a failure whose base mostly errored', { a: '✓!!' }, { a: '✓✗✗' }, 'inconclusive'],
  ['a pass whose base mostly errored', { a: '✓!!' }, { a: '✓✓✓' }, 'no-worse'],
  ['an empty head', { a: '✓' }, {}, 'inconclusive'],
])('judges %s', (_, base, head, verdict) => {
  expect(compareResults(resultsOf(base), resultsOf(head)).verdict).toBe(verdict);
});

test.each([
  ['✓', 'no-worse'],
  ['✗', 'inconclusive'],
])('with removals allowed, a renamed scenario that ends as %s is %s', (marks, verdict) => {
  expect(compareResults(resultsOf({ a: '✓', b: '✓' }), resultsOf({ a: '✓', c: marks }), true).verdict).toBe(verdict);
});

test('a comparison is inconclusive where a file of head could not run', () => {
  expect(compareResults(resultsOf({ a: '✓', b: '✓' }), resultsOf({ a: '✓' }, ['b failed'])).verdict).toBe(
    'inconclusive',
  );
});

test.each<[string, string, string[]]>([
  ['no run', '', []],
  ['an errored run', '✓!', []],
  ['a problem outside its runs', '✓', ['a hook threw']],
  ['a mistake in one run', '✓A', []],
])('a scenario of head with %s is unjudged, whatever the others show', (_, marks, problems) => {
  const [sound, scenario] = [scenarioOf('✓'), named(marks, { problems })];
  expect(compare([sound], [sound, scenario])).toMatchObject({ verdict: 'inconclusive', unjudged: [scenario] });
});

test('each scenario is listed by what became of it', () => {
  const base = {
    same: '✓',
    broken: '✓',
    fixed: '✗',
    bad: '✗',
    down: '✓',
    up: '!',
    worse: '!',
    lost: '✗',
    gone: '✓',
    sunk: ten,
  };
  const head = {
    same: '✓',
    broken: '✗',
    fixed: '✓',
    bad: '✗',
    down: '!',
    up: '✓',
    worse: '✗',
    lost: '!',
    new: '✓',
    sunk: none,
  };
  const pairs = (...names: string[]) => names.map((name) => ({ base: { name }, head: { name } }));
  expect(compareResults(resultsOf(base), resultsOf(head, ['bad file']))).toMatchObject({
    compared: 5,
    regressed: pairs('sunk'),
    newlyFailing: pairs('broken', 'sunk'),
    fixed: pairs('fixed'),
    added: [{ name: 'new' }],
    removed: [{ name: 'gone' }],
    unjudged: [{ name: 'down' }, { name: 'lost' }],
    problems: ['bad file', expect.stringMatching(/^"worse" fails/), expect.stringContaining('--allow-removed')],
  });
});

test.each([{ file: 'b.test.ts' }, { project: 'web' }])('a scenario with another %j is another scenario', (place) => {
  expect(compare([named('V')], [named('V', place)])).toMatchObject({ compared: 0, verdict: 'worse' });
});

test('scenarios that share a name pair up in order', () => {
  expect(compare([named('V'), named('✓')], [named('✓'), named('V')])).toMatchObject({ compared: 2, verdict: 'worse' });
});

describe('a new violation', () => {
  const breaking = (...rules: string[]) => {
    const violations = rules.map((rule) => ({ kind: 'rule' as const, rule, message: '', call: 1, tool: 'refund' }));
    return named('', { runs: [1, 2].map((number) => runOf('V', number, { violations })) });
  };

  test('is one of a rule that the base kept, and is listed once', () => {
    expect(compare([breaking('old')], [breaking('old', 'new')])).toMatchObject({
      verdict: 'worse',
      newViolations: [{ scenario: { name: 'a' }, violation: { rule: 'new' } }],
    });
  });

  test('is not one in a scenario that is declared to fail', () => {
    expect(compare([named('✓')], [named('V', { expectedToFail: true })]).newViolations).toEqual([]);
  });
});

describe('figures', () => {
  const asked = (speaker: Exchange['speaker'], usage?: Exchange['usage']): Exchange => ({
    speaker,
    usage,
    api: 'responses',
    model: 'm',
    sent: [],
    callsBefore: 0,
    text: '',
    calls: [],
    latencyMs: 0,
  });
  const using = (input: number): Partial<RunRecord> => ({ traffic: [asked('agent', { input, output: 1 })] });

  test.each<[string, Exchange[], number | undefined]>([
    ['are those of the agent', [asked('agent', { input: 5, output: 2 }), asked('judge', { input: 9, output: 9 })], 7],
    ['are unknown with no request', [], undefined],
    ['are unknown where the provider did not say', [asked('agent')], undefined],
  ])('tokens %s', (_, traffic, tokens) => {
    expect(agentTokens(runOf('✓', 1, { traffic }))).toBe(tokens);
  });

  test('are means over the judged runs, of the scenarios that both sides have measured', () => {
    const base = [
      named('', { runs: [runOf('✓', 1, { durationMs: 10, ...using(9) }), runOf('✓', 2, { durationMs: 30 })] }),
      scenarioOf('', { runs: [runOf('✓', 1, using(999))] }),
    ];
    const head = [
      named('', { runs: [runOf('✗', 1, { durationMs: 40, ...using(19) }), runOf('!', 2, { durationMs: 999 })] }),
      scenarioOf('', { runs: [runOf('✓', 1), runOf('✗', 2)] }),
    ];
    expect(compare(base, head)).toMatchObject({
      passRate: { base: 1, head: 0.25 },
      durationMs: { base: 10, head: 20 },
      tokens: { base: 10, head: 20 },
    });
  });

  test('are absent where nothing was measured', () => {
    expect(compare([named('✓')], [named('✓')]).tokens).toBeUndefined();
  });
});
