import { doJob } from '../../src/commands/review/do-job';
import { findCulprit } from '../../src/commands/review/find-culprit';
import type { Conclusion, Job, TestJob } from '../../src/commands/review/messages';
import { chanceOf, newViolations, PairedTest, rateOf, risenViolations } from '../../src/commands/review/statistics';
import { hunks, rate, ScriptedRunner, trials, type Script } from './made-up';

const OUTAGE = 'A run could not be judged: an outage';
const LIMIT = expect.stringContaining('--max-runs');

async function done(job: Job, script: Script, limit?: number) {
  const [runner, sent] = [new ScriptedRunner(script, limit), [] as Conclusion[]];
  await doJob(job, runner, (conclusion) => sent.push(conclusion));
  return { sent, made: runner.made };
}

const testJob = (ids: string, more: Partial<TestJob & TestJob['replayed']> = {}): TestJob => ({
  step: 'test',
  level: 0.05,
  search: false,
  replayed: { edits: [], hunks: hunks(ids), isWhole: more.isWhole ?? true, recorded: more.recorded ?? rate(3, 3) },
  ...more,
});

describe('rates', () => {
  test('errored runs stay out, and with rules only a run that breaks one fails', () => {
    expect(rateOf(trials('✓✓✗VB!'))).toEqual(rate(2, 5));
    expect(rateOf(trials('✓✗VWB!'), ['no refund'])).toEqual(rate(3, 5));
  });

  test.each([
    ['✓✓', '✓VV', ['no refund']],
    ['✓V', 'VB', ['no email']],
    ['VW', 'B✗', []],
  ])('after %s, the new violations of %s are %j', (recorded, now, rules) => {
    expect(newViolations(trials(now), trials(recorded))).toEqual(rules);
  });

  test.each([
    ['VW✗', 'VBV', ['no refund']],
    ['V✗✗', '✗V✗', []],
    ['V✓✓', 'VV✓', []],
  ])('after %s, the rules that %s breaks more often while it fails no more are %j', (recorded, now, rules) => {
    expect(risenViolations(trials(now), trials(recorded))).toEqual(rules);
  });
});

describe('the test by betting', () => {
  test.each([
    ['only the new side fails', 0.05, false, true, 6, 'worse'],
    ['only the new side fails', 0.1, false, true, 5, 'worse'],
    ['only the new side fails', 0.001, false, true, 12, 'worse'],
    ['both sides pass', 0.05, false, false, 9, 'cleared'],
    ['both sides fail', 0.05, true, true, 9, 'cleared'],
    ['only the old side fails', 0.05, true, false, 3, 'cleared'],
  ])('where %s, at a level of %d', (_, level, oldFails, newFails, pairs, verdict) => {
    const paired = new PairedTest(level);
    for (let at = 0; at < 20 && !paired.isWorse && !paired.isCleared; at++) paired.add(oldFails, newFails);
    expect([paired.pairs, paired.isWorse, paired.isCleared]).toEqual([pairs, verdict === 'worse', verdict !== 'worse']);
  });

  test.each([
    [0.05, 0, 6],
    [0.05, 4, 2],
    [0.05, 5, 1],
    [0.001, 0, 6],
  ])('at a level of %d and after %d falls, %d pairs run at once', (level, falls, next) => {
    const paired = new PairedTest(level);
    for (let at = 0; at < falls; at++) paired.add(false, true);
    expect(paired.next).toBe(next);
  });

  test('wealth that just reaches the bar shows a fall', () => {
    const paired = new PairedTest(1 / 1.7);
    expect(paired.next).toBe(1);
    paired.add(false, true);
    expect(paired.isWorse).toBe(true);
  });
});

describe('the first round', () => {
  const screened = (recorded: string, first: string, further?: string, limit?: number, reused = '') => {
    const toRun = [...first].map((_, at) => at + 1);
    const replayed = { recorded: trials(recorded), reused: trials(reused), toRun };
    return done({ step: 'first', replayed }, { first, further }, limit);
  };

  test.each([
    ['passes as before', '✓✓✓', '✓✓✓', '', false, 0],
    ['fails as often as before', '✓✗✗', '✗✓✗', '', false, 0],
    ['fails less', '✗✗✗', '✓✗✗', '', false, 0],
    ['fails no more, but breaks a rule more often', 'V✗✗', 'VV✗', '', true, 0],
    ['fails every run', '✓✓✓', '✗✗✗', '', true, 0],
    ['passes most runs, but has fallen beyond chance', '✓'.repeat(30), '✗'.repeat(8) + '✓'.repeat(22), '', true, 0],
    ['fails one run of many', '✓'.repeat(10), '✗' + '✓'.repeat(9), '', false, 0],
    ['fails once, and then passes', '✓✓✓', '✓✓✗', '✓', false, 4],
    ['fails once, and then always', '✓✓✓', '✓✓✗', '✗', true, 3],
    ['fails twice, and once more', '✓✓✓', '✓✗✗', '✗', true, 1],
    ['fails twice, and then passes', '✓✓✓', '✓✗✗', '✓', false, 7],
    ['goes on failing one run in three', '✓✓✓', '✓✓✗', '✓✓✗', true, 15],
    ['breaks a new rule in a first run', '✓✓✓', '✓✓V', '', true, 0],
    ['breaks a new rule in a further run', '✓✓✓', '✓✓✗', '✓✓V', true, 3],
  ])('a scenario that %s', async (_, recorded, first, further, isSuspect, runs) => {
    const { sent, made } = await screened(recorded, first, further);
    expect(sent).toEqual([{ step: 'first', isSuspect }]);
    expect(made).toEqual([`${first.length} first`, ...(runs > 0 ? [`${runs} further`] : [])]);
  });

  test('the runs of an earlier review count', async () => {
    expect(await screened('✓✓✓', '✗', '', 0, '✗✗')).toEqual({
      sent: [{ step: 'first', isSuspect: true }],
      made: ['1 first'],
    });
  });

  test.each([
    ['a first run errors', '✓!✓', '', Infinity, OUTAGE, ['3 first']],
    ['a further run errors', '✓✓✗', '✓!✓', Infinity, OUTAGE, ['3 first', '3 further']],
    ['the limit is one run short', '✓✓✗', '✓', 3, LIMIT, ['3 first', '3 further']],
    ['the limit cuts a batch short', '✓✓✗', '✓', 2, LIMIT, ['3 first', '2 further']],
  ])('there is a doubt where %s', async (_, first, further, limit, doubt, made) => {
    expect(await screened('✓✓✓', first, further, limit)).toEqual({
      sent: [{ step: 'first', isSuspect: false, doubt }],
      made,
    });
  });

  test("the runner's own error is thrown, and not taken for a doubt", async () => {
    await expect(screened('✓✓✓', '✓✓✗')).rejects.toThrow('no run for further');
  });
});

describe('the test of a suspect', () => {
  const rules = ['no refund'];
  const tested = (verdict: string) =>
    ['worse', 'cleared'].includes(verdict)
      ? { step: 'test', verdict }
      : { step: 'test', verdict: 'undecided', doubt: expect.stringContaining(verdict) };

  test.each<[string, string, string, Parameters<typeof testJob>[1], string, number]>([
    ['only the new side fails', '✓', '✗', {}, 'worse', 6],
    ['the level is strict', '✓', '✗', { level: 0.001 }, 'worse', 12],
    ['the new side fails every other run', '✓', '✗✓', {}, 'worse', 11],
    ['both sides pass', '✓', '✓', {}, 'cleared', 12],
    ['both sides pass, and not all was undone', '✓', '✓', { isWhole: false }, 'not all that differs', 12],
    ['only the new side fails, and not all was undone', '✓', '✗', { isWhole: false }, 'worse', 6],
    ['a request of the old side was not the recorded one', '✓✓N', '✓', {}, 'another request', 12],
    ['only the old side fails', '✗', '✓', {}, 'cleared', 6],
    ['the sides differ both ways', '✓✓✗', '✗✗✓', {}, '30 pairs of runs did not tell', 30],
    ['both sides fail', '✗', '✗', {}, 'in the model or in other code', 12],
    ['both sides pass under half as often as recorded', '✓✗✗', '✓✗✗', {}, 'in the model or in other code', 12],
    ['both sides pass half as often as recorded', '✓✗', '✓✗', {}, 'cleared', 12],
    ['both sides fail, as the recorded runs did', '✓✗✗', '✓✗✗', { recorded: rate(1, 3) }, 'cleared', 12],
    ['both sides often fail, and not all was undone', '✓✓✓✗', '✓✓✓✗', { isWhole: false }, 'not all that differs', 12],
    ['both sides pass four runs in five', '✓✓✓✓✗', '✓✓✓✓✗', { level: 0.1 }, 'cleared', 10],
    ['only the new side breaks the rule', '✗', 'V', { rules }, 'worse', 6],
    ['the new side fails, but keeps the rule', '✓', '✗', { rules }, 'cleared', 12],
    ['both sides break the rule', 'V', 'V', { rules }, 'in the model or in other code', 12],
    ['the sides break the rule by turns', '✓✓V', 'VV✓', { rules }, '12 pairs of runs did not tell', 12],
    ['the last batch would pass the most pairs', '✓', 'VV✓✓✓✓✓✓✓✓✓✓', { rules }, '12 pairs', 12],
    ['a run of the old side errors', '✓!', '✓', {}, OUTAGE, 6],
    ['a run of the new side errors', '✓', '✓!', {}, OUTAGE, 6],
  ])('in pairs, where %s', async (_, old, now, more, verdict, pairs) => {
    expect(await done(testJob('ab', more), { old, now })).toEqual({
      sent: [tested(verdict)],
      made: [`${pairs} old ab`, `${pairs} now`],
    });
  });

  test('a test that the limit cuts short is undecided', async () => {
    expect((await done(testJob('a'), { old: '✓', now: '✓' }, 23)).sent).toEqual([tested('--max-runs')]);
  });

  test.each<[string, string, Parameters<typeof testJob>[1], string, number]>([
    ['every run fails', '✗', {}, 'worse', 12],
    ['every run passes', '✓', {}, 'cleared', 12],
    ['three runs in four pass', '✓✓✓✗', {}, 'too few', 12],
    ['four runs in five pass', '✓✓✓✓✗', { level: 0.001 }, 'cleared', 20],
    ['one run was recorded', '✗', { recorded: rate(1, 1), level: 0.04 }, 'worse', 30],
    ['no number of runs could show a fall', '✓', { recorded: rate(1, 1), level: 0.01 }, 'too few', 0],
    ['every run breaks the rule', 'V', { rules }, 'worse', 12],
    ['every run fails, but keeps the rule', '✗', { rules }, 'cleared', 12],
    ['a run errors', '✓!', {}, OUTAGE, 12],
  ])('against the recording, where %s', async (_, now, more, verdict, runs) => {
    expect(await done(testJob('', { ...more, search: true }), { now })).toEqual({
      sent: [tested(verdict)],
      made: runs > 0 ? [`${runs} now`] : [],
    });
  });

  test('against the recording, a chance that equals the level shows a fall', async () => {
    const job = testJob('', { level: chanceOf([rate(3, 3), rate(0, 12)]) });
    expect(await done(job, { now: '✗' })).toEqual({ sent: [tested('worse')], made: ['12 now'] });
  });

  test('only a scenario that got worse is searched', async () => {
    const job = testJob('a', { search: true });
    expect((await done(job, { old: '✓', now: '✗' })).sent).toEqual([
      tested('worse'),
      { step: 'search', hunks: ['a'], alone: rate(0, 6), without: rate(6, 6), isOneOfSeveral: false },
    ]);
    expect((await done(job, { old: '✓', now: '✓' })).sent).toEqual([tested('cleared')]);
  });
});

describe('the search for the guilty hunks', () => {
  const SIDES = { old: rate(7, 7), now: rate(0, 7) };

  /** `script` has the marks by the hunks that are undone. Any other run fails if it keeps a `guilty` set whole. */
  async function searched(
    ids: string,
    guilty: string[],
    { script = {} as Record<string, string>, limit = Infinity, sides = SIDES } = {},
  ) {
    const fails = (undone: string) => guilty.some((set) => [...set].every((id) => !undone.includes(id)));
    const runner = new ScriptedRunner((undone) => script[undone] ?? (fails(undone) ? '✗' : '✓'), limit);
    return { found: await findCulprit(testJob(ids), sides, runner), made: runner.made };
  }
  const named = (ids: string, isOneOfSeveral = false, pairs = 6) => ({
    step: 'search',
    hunks: [...ids],
    alone: rate(0, pairs),
    without: rate(pairs, pairs),
    isOneOfSeveral,
  });

  test.each(['a', 'c', 'e', 'ab', 'ae', 'de', 'bcd'])('of five hunks, %s is named', async (guilty) => {
    expect((await searched('abcde', [guilty])).found).toEqual(named(guilty));
  });

  test('the edit is halved, the answer is tested on fresh pairs, and the rest is tried alone', async () => {
    expect((await searched('abcd', ['c'])).made).toEqual([
      '4 search cd',
      '4 search d',
      '10 search abd',
      '6 search abcd',
      '4 search c',
    ]);
    expect((await searched('abcd', ['a'])).made).toEqual([
      '4 search cd',
      '10 search bcd',
      '6 search abcd',
      '4 search a',
    ]);
  });

  test('a hunk that was found is kept while its partner is sought', async () => {
    const { made } = await searched('abcd', ['ad']);
    expect(made.slice(0, 5)).toEqual(['4 search cd', '4 search d', '4 search c', '8 search abc', '10 search bc']);
  });

  test('one hunk needs no search, however many requests had it', async () => {
    expect(await searched('aa', ['a'])).toEqual({ found: named('a', false, 7), made: [] });
  });

  test('where it takes the whole edit, the test has shown that already', async () => {
    expect((await searched('ab', ['ab'])).found).toEqual(named('ab', false, 7));
  });

  test('where the rest of the edit does harm too, that is said', async () => {
    expect((await searched('abcd', ['a', 'd'])).found).toEqual(named('a', true));
  });

  test('a harmless hunk that one wrong answer let in is dropped', async () => {
    const script = { abd: '✓✓✓✓' + '✗'.repeat(20) };
    expect((await searched('abcd', ['c'], { script })).found).toEqual(named('c'));
  });

  test('a hunk that does no harm on fresh runs is not named', async () => {
    const { found } = await searched('ab', [], { script: { b: '✗✗✗✗' + '✓'.repeat(20) } });
    expect(found).toEqual({ step: 'search', doubt: expect.stringContaining('did not bring the failure') });
  });

  test('a question that 24 runs leave open ends the search', async () => {
    expect(await searched('ab', [], { script: { b: '✓✗' } })).toEqual({
      found: { step: 'search', doubt: expect.stringContaining('neither as seldom') },
      made: ['24 search b'],
    });
  });

  test.each([
    [rate(20, 20), rate(0, 20), '✗', 2],
    [rate(9, 10), rate(4, 10), '✗', 4],
    [rate(9, 10), rate(4, 10), '✓', 8],
    [rate(7, 10), rate(1, 10), '✗', 6],
    [rate(7, 10), rate(1, 10), '✓', 4],
  ])('between the rates %j and %j, a row of %s answers a question in %d runs', async (old, now, mark, runs) => {
    const { made } = await searched('abcdefgh', [mark === '✗' ? 'a' : 'h'], { sides: { old, now } });
    expect(made[0]).toBe(`${runs} search efgh`);
  });

  test('a limit ends the search with a doubt, unless only the rest of the edit is left to try', async () => {
    expect((await searched('ab', ['a'], { limit: 15 })).found).toEqual({ step: 'search', doubt: LIMIT });
    expect((await searched('ab', ['a', 'b'], { limit: 16 })).found).toEqual(named('a'));
  });

  test("the runner's own error is thrown, in the last question too", async () => {
    await expect(searched('ab', ['a'], { script: { a: '' } })).rejects.toThrow('no run for search a');
  });

  test('with rules, only a run that breaks one counts', async () => {
    const runner = new ScriptedRunner((undone) => (undone.includes('b') ? '✗' : 'V'));
    expect(await findCulprit(testJob('ab', { rules: ['no refund'] }), SIDES, runner)).toEqual(named('b'));
  });
});
