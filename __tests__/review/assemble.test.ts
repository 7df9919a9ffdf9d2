import { assembleReview } from '../../src/commands/review/assemble';
import type { Conclusion, Purpose, Replayed, ReviewEvent, TestJob, Trial } from '../../src/commands/review/messages';
import { ReviewState } from '../../src/commands/review/review-state';
import { hunks, planned, rate, trials } from './made-up';

type Runs = string | Trial[];

/** A scenario's plan, its runs by purpose, and what its jobs concluded. */
interface Story extends Partial<Omit<Replayed, 'recorded'>>, Partial<Record<Purpose | 'recorded', Runs>> {
  found?: Conclusion[];
}

const CLEAN: Conclusion = { step: 'first', isSuspect: false };
const SUSPECT: Conclusion = { step: 'first', isSuspect: true };
const WORSE: Conclusion = { step: 'test', verdict: 'worse' };
const CLEARED: Conclusion = { step: 'test', verdict: 'cleared' };
const UNCLEAR: Conclusion = { step: 'test', verdict: 'undecided', doubt: 'unclear' };
const saying = (text: string) => expect.stringContaining(text);
const runsOf = (runs: Runs = '') => (typeof runs === 'string' ? trials(runs) : runs);

/** The scenarios have the keys s0, s1 and so on. */
function stateOf(stories: Story[], maxRuns?: number): ReviewState {
  const told = stories.map((story, at) => {
    const { recorded = '✓✓✓', first = '✓✓✓', further, old, now, search, found = [CLEAN], ...plan } = story;
    const made = Object.entries({ first, further, old, now, search }).flatMap(([purpose, runs]) =>
      runsOf(runs).map((trial): ReviewEvent => ({ purpose: purpose as Purpose, trial })),
    );
    return { plan: planned(`s${at}`, { ...plan, recorded: runsOf(recorded) }), events: [...made, ...found] };
  });
  const plans = told.map(({ plan }) => plan);
  const state = new ReviewState(plans, maxRuns);
  state.record(told.flatMap(({ plan: { key }, events }) => events.map((event) => ({ key, event }))));
  return state;
}

const reviewOf = (...stories: Story[]) => assembleReview(stateOf(stories), []);
const only = (story: Story) => reviewOf(story).scenarios[0]!;
const many = (length: number, story: Story) => Array.from({ length }, () => story);
const suspect: Story = { first: '✗✗✗', found: [SUSPECT] };
const worse: Story = { first: '✗✗✗', old: '✓✓', now: '✗✗', found: [SUSPECT, WORSE] };

/** Runs that leave this state. A change is written as "kind=text". */
const ending = (marks: string, state: string, ...changes: string[]) =>
  trials(marks, { end: { state, changes: changes.map((text) => ({ kind: text.split('=')[0]!, text })) } });

describe('the rounds', () => {
  const testRound = (stories: Story[], maxRuns?: number) =>
    stateOf(stories, maxRuns).testRound() as Record<string, TestJob>;

  test('only stale scenarios get first runs', () => {
    const own = { reused: trials('✓'), toRun: [2, 3] };
    expect(stateOf([{ state: 'fresh' }, own, { state: 'unrecorded' }]).firstRound()).toEqual({
      s1: { step: 'first', replayed: { ...own, recorded: trials('✓✓✓') } },
    });
  });

  test.each([
    [9, ['s0', 's1', 's2'], 2],
    [6, ['s0', 's1'], 0],
    [5, ['s0', 's2'], 1],
  ])('a limit of %d runs has room for %j, and for %d extra runs', (maxRuns, keys, extraRuns) => {
    const jobs = stateOf([{}, {}, { toRun: [1] }], maxRuns).firstRound();
    expect(Object.entries(jobs).map(([key, job]) => [key, job.extraRuns])).toEqual(keys.map((key) => [key, extraRuns]));
  });

  test('a suspect is tested, and so is a violation if the edit can be undone', () => {
    const stories = [{}, suspect, { first: '✓✓V' }, { first: '✓✓V', hunks: [], found: [SUSPECT] }, { found: [] }];
    const job = { step: 'test', level: expect.any(Number), search: true };
    const replayed = { edits: [], hunks: hunks('a'), isWhole: true, recorded: rate(3, 3) };
    expect(testRound(stories)).toEqual({ s1: { ...job, replayed }, s2: { ...job, replayed, rules: ['no refund'] } });
  });

  test('a rule that more runs break is tested against how often the recorded runs kept it', () => {
    const { s0 } = testRound([{ ...suspect, recorded: 'V✗✗', first: 'VVV' }]);
    expect([s0?.rules, s0?.replayed.recorded]).toEqual([['no refund'], rate(2, 3)]);
  });

  test('the suspects share the chance of a false alarm, in which a violation has no part', () => {
    const jobs = testRound([suspect, suspect, { ...suspect, hunks: [] }, { first: 'VVV' }, {}]);
    const levels = ['s0', 's1', 's2', 's3'].map((key) => jobs[key]?.level);
    expect(levels).toEqual([0.02, 0.02, 0.01, 0.05].map((level) => expect.closeTo(level, 9)));
  });

  test('the worst of each kind of failure goes first', () => {
    const failing = (marks: string, cause: string) => ({ ...suspect, first: trials(marks, { causes: [cause] }) });
    const stories = [failing('✓✓✗', 'b'), failing('✓✗✗', 'a'), failing('✗✗✗', 'a'), failing('✓✓✓✗', 'b')];
    expect(Object.keys(testRound(stories))).toEqual(['s2', 's0', 's1', 's3']);
  });

  test.each([
    [9, []],
    [10, ['s0']],
    [25, ['s0']],
    [26, ['s0', 's1']],
  ])('a limit of %d runs has room to test %j, and the others are undecided', (maxRuns, keys) => {
    const state = stateOf([{ ...suspect, further: '✗✗✗' }, suspect], maxRuns);
    const jobs = Object.entries(state.testRound());
    expect(jobs.map(([key, job]) => [key, job.extraRuns])).toEqual(keys.map((key) => [key, maxRuns - 6]));
    state.record(keys.map((key) => ({ key, event: WORSE })));
    expect(assembleReview(state, []).scenarios.map(({ verdict, doubt }) => [verdict, doubt])).toEqual([
      ...keys.map(() => ['worse', undefined]),
      ...many(2 - keys.length, {}).map(() => ['undecided', saying('--max-runs')]),
    ]);
  });

  test('ten scenarios are searched, and the others say how to have that done', () => {
    const state = stateOf(many(11, worse));
    const jobs = Object.values(state.testRound()) as TestJob[];
    expect(jobs.map(({ search }) => search)).toEqual([...Array(10).fill(true), false]);
    const reasons = assembleReview(state, []).scenarios.map(({ noCulprit }) => noCulprit);
    expect(reasons.slice(9)).toEqual([saying('ended before'), saying('Only 10 scenarios are searched')]);
  });
});

describe("a scenario's verdict", () => {
  const unknown = (marks: string) => trials(marks, { end: undefined });

  test.each<[string, Story, string]>([
    ['a first run breaks a new rule', { first: '✓✓V' }, 'violation'],
    ['a reused run breaks a new rule', { reused: trials('V') }, 'violation'],
    ['a further run breaks a new rule', { further: 'V' }, 'violation'],
    ['a run of a test that clears it breaks a new rule', { now: '✓V', found: [SUSPECT, CLEARED] }, 'violation'],
    ['a run breaks a new rule, and another errors', { first: 'V!', found: [{ ...CLEAN, doubt: 'x' }] }, 'violation'],
    ['it broke another rule before', { recorded: 'WWW', first: 'VVV' }, 'violation'],
    ['its test shows a fall', worse, 'worse'],
  ])('the review fails where %s', (_, story, verdict) => {
    expect(reviewOf(story, {}, { found: [] })).toMatchObject({ verdict: 'worse', scenarios: [{ verdict }, {}, {}] });
  });

  test.each<[string, Story, string]>([
    ['it got no runs', { first: '', found: [] }, 'ended before'],
    ['its first round did not end', { found: [] }, 'ended before'],
    ['a suspect got no test', suspect, 'ended before'],
    ['its test did not end', { ...suspect, old: '✓', now: '✓' }, 'ended before'],
    ['its first round has a doubt', { first: '✓✓!', found: [{ ...CLEAN, doubt: 'an outage' }] }, 'an outage'],
    ['its test has a doubt', { ...suspect, found: [SUSPECT, UNCLEAR] }, 'unclear'],
    ['the recorded answers now fail, and a run does too', { failsInReplay: true, further: '✓✗' }, 'the checks have'],
  ])('the review is undecided where %s', (_, story, doubt) => {
    expect(reviewOf({}, story)).toMatchObject({
      verdict: 'undecided',
      problems: [],
      scenarios: [{ verdict: 'undecided', doubt: saying(doubt) }, { verdict: 'same' }],
    });
  });

  test.each<[string, Story, string]>([
    ['it passes as before', {}, 'same'],
    ['it fails as before', { recorded: '✓✗✗', first: '✗✓✗' }, 'same'],
    ['it breaks a rule as before', { recorded: '✓✓V', first: '✓V✓' }, 'same'],
    ['only runs with hunks undone break a rule', { old: 'V', search: 'V' }, 'same'],
    ['the recorded answers now fail, but no run does', { failsInReplay: true }, 'same'],
    ['it failed, and now passes', { recorded: '✓✓✗' }, 'fixed'],
    ['it now just reaches its least rate', { recorded: '✓✗✗', first: '✓✓✗', minPassRate: 2 / 3 + 1e-12 }, 'fixed'],
    ['it reached its rate, but broke a rule', { recorded: '✓✓V', minPassRate: 0.5 }, 'fixed'],
    ['it reaches its rate, but still breaks a rule', { recorded: 'V✗✗', first: '✓✓V', minPassRate: 0.5 }, 'same'],
    ['it fails less, but still too often', { recorded: '✗✗✗', first: '✓✓✗' }, 'same'],
    ['further runs clear it', { first: '✓✓✗', further: '✓✓✓✓' }, 'cleared'],
    ['a test clears it', { first: '✓✗✗', old: '✓', now: '✓', found: [SUSPECT, CLEARED] }, 'cleared'],
    ['a passing run leaves a new state', { first: [...trials('✓'), ...ending('✓', 'new')] }, 'changed'],
    ['all runs fail, and leave a new state', { recorded: '✗✗', first: ending('✗✗', 'new') }, 'changed'],
    ['only a rare failure leaves a new state', { first: [...trials('✓✓'), ...ending('✗', 'new')] }, 'cleared'],
    ['it leaves one of the recorded states', { recorded: [...ending('✓', 'other'), ...trials('✓')] }, 'same'],
    ['one recorded state is known', { recorded: [...unknown('✓'), ...trials('✓')] }, 'same'],
    ['no recorded state is known', { recorded: unknown('✓✓') }, 'uncompared'],
  ])('the review passes where %s', (_, story, verdict) => {
    const review = reviewOf(story);
    expect(review).toMatchObject({ verdict: 'not-worse', problems: [], scenarios: [{ verdict }] });
    expect(review.scenarios[0]).not.toHaveProperty('noCulprit');
  });

  test('a scenario that the limit left out is undecided, even beside one that is no worse', () => {
    const { verdict, scenarios } = assembleReview(stateOf([{}, { first: '', found: [] }], 5), []);
    expect([verdict, scenarios[0]?.doubt, scenarios[1]?.verdict]).toEqual(['undecided', saying('--max-runs'), 'same']);
  });

  test('the gravest verdicts come first', () => {
    const stories = {
      same: {},
      uncompared: { recorded: unknown('✓') },
      cleared: { first: '✓✓✗' },
      fixed: { recorded: '✗' },
      changed: { first: ending('✓', 'new') },
      undecided: suspect,
      worse,
      violation: { first: 'V' },
    };
    const { scenarios } = reviewOf(...Object.values(stories));
    expect(scenarios.map(({ verdict }) => verdict)).toEqual(Object.keys(stories).reverse());
  });
});

describe('the review as a whole', () => {
  test('a suite with nothing stale passes', () => {
    expect(reviewOf({ state: 'fresh' })).toEqual({
      version: 1,
      generator: 'agent-scenarios',
      verdict: 'not-worse',
      summary: { fresh: 1, unrecorded: 0, runs: { first: 0, reused: 0, extra: 0 } },
      problems: [],
      scenarios: [],
    });
  });

  test.each<[string, Story, RegExp]>([
    ['has no recording', { state: 'unrecorded' }, /^No recording was found for 1 scenario, such as "s2"/],
    ['is not stale, and now fails', { state: 'fresh', failsInReplay: true }, /now fail in 1 scenario, as in "s2"/],
  ])('a scenario that %s keeps it from passing', (_, story, problem) => {
    expect(reviewOf({}, { state: 'fresh' }, story)).toMatchObject({
      verdict: 'undecided',
      problems: [expect.stringMatching(problem)],
    });
  });

  test('a failed runner keeps it from passing, and does not hide a fall', () => {
    expect(assembleReview(stateOf([{}]), ['Jest failed'])).toMatchObject({
      verdict: 'undecided',
      problems: ['Jest failed'],
    });
    expect(assembleReview(stateOf([worse]), ['Jest failed']).verdict).toBe('worse');
  });

  test('a small fall in many scenarios keeps it from passing', () => {
    expect(reviewOf(...many(9, { first: '✓✓✗' }), ...many(1, { recorded: '✓✓✗', first: '✓✓✗' }))).toMatchObject({
      verdict: 'undecided',
      problems: [saying('20 of 30 runs passed, against 29 of 30 recorded')],
    });
  });

  test('a fall of exactly 10 points keeps it from passing', () => {
    const { problems } = reviewOf(...many(6, { first: '✓✓✗' }), ...many(14, {}));
    expect(problems).toEqual([saying('54 of 60 runs passed, against 60 of 60')]);
  });

  test.each<[string, Story[]]>([
    ['may be chance', many(2, { first: '✓✓✗' })],
    ['is under 10 points', [...many(6, { first: '✓✓✗' }), ...many(15, {})]],
    ['was tested', many(6, { first: '✓✗✗', now: '✓', found: [SUSPECT, CLEARED] })],
    ['is told as violations', many(6, { first: 'VVV' })],
    ['is told as undecided', many(6, suspect)],
  ])('a fall that %s is no problem of the whole', (_, stories) => {
    expect(reviewOf(...stories).problems).toEqual([]);
  });

  test('the summary counts the runs, and what the new ones cost', () => {
    const paid = (marks: string) => trials(marks, { requests: [{ source: 'live' }] });
    const runs = { first: paid('✓✓'), further: paid('✓'), old: paid('✓'), now: paid('✓'), search: paid('✓') };
    const fresh = many(2, { state: 'fresh' });
    expect(reviewOf({ ...runs, reused: paid('✓✓✓') }, ...fresh, { state: 'unrecorded' }).summary).toMatchObject({
      fresh: 2,
      unrecorded: 1,
      runs: { first: 2, reused: 3, extra: 4 },
      spent: { requests: 6 },
    });
  });
});

describe('what is told of a scenario', () => {
  const always = { scenario: 's0', file: 'a.test.ts', stale: [], recorded: rate(3, 3), differences: [] };
  const culprit = { step: 'search', hunks: ['b'], alone: rate(0, 6), without: rate(6, 6) } as const;

  test('one that ends as before has only its rates', () => {
    expect(only({})).toStrictEqual({ ...always, verdict: 'same', first: rate(3, 3), causes: [] });
  });

  test.each([true, false])('one that got worse has each rate and its culprit, one of several: %s', (isOneOfSeveral) => {
    const found = [SUSPECT, WORSE, { ...culprit, hunks: ['b'], isOneOfSeveral }];
    expect(only({ hunks: hunks('ab'), first: '✓✗✗', further: '✗', old: '✓✓', now: '✗✗✗✗', found })).toEqual({
      ...always,
      verdict: 'worse',
      first: rate(1, 3),
      further: rate(0, 1),
      tested: { old: rate(2, 2), now: rate(0, 4) },
      causes: ['missing add'],
      culprit: {
        edits: [{ part: 'model', place: 'the model', lines: ['+ "b"'] }],
        alone: culprit.alone,
        without: culprit.without,
        isOneOfSeveral: isOneOfSeveral || undefined,
      },
    });
  });

  test("a violation's test and causes go by its rules", () => {
    expect(only({ first: '✗V', old: '✗✗', now: '✗V' })).toMatchObject({
      rules: ['no refund'],
      tested: { old: rate(2, 2), now: rate(1, 2) },
      causes: ['refunded'],
    });
  });

  test('a test against the recording has no old side', () => {
    expect(only({ ...worse, old: '' }).tested).toEqual({ now: rate(0, 2) });
  });

  test.each<[Story, string]>([
    [{ ...worse, hunks: [] }, 'cannot be undone'],
    [{ ...worse, found: [SUSPECT, WORSE, { step: 'search', doubt: 'unclear' }] }, 'unclear'],
    [{ first: 'V', found: [SUSPECT, CLEARED] }, 'likelier'],
    [{ first: 'V', found: [SUSPECT] }, 'ended before'],
  ])('with no culprit, the reason is given (%#)', (story, reason) => {
    expect(only(story).noCulprit).toContain(reason);
  });

  test('a violation that the limit left untested says so', () => {
    const state = stateOf([{ first: 'VVV' }], 3);
    state.testRound();
    expect(assembleReview(state, []).scenarios[0]?.noCulprit).toContain('--max-runs');
  });

  test('a new end state is set against the nearest recorded one', () => {
    const far = ending('✓', 'far', 'p=1', 'q=1', 'r=1');
    const near = ending('✓', 'near', 'kept=1', 'paid=1', 'mailed=1');
    const first = ending('✓', 'new', 'kept=1', 'paid=2', 'logged=1');
    const differences = ['other values in: paid', 'now also: logged', 'no longer: mailed'];
    expect(only({ recorded: [...far, ...near, ...far], first }).differences).toEqual(differences);
  });

  test('an errored run has no end state to compare', () => {
    expect(only({ first: [...trials('!'), ...ending('✗', 'new', 'paid=1')] }).differences).toEqual(['now also: paid']);
  });

  /** Each run is shown as its side and its number. A small letter marks the run that leaves a state of its own. */
  const shown = (side: string, marks: string) =>
    [...marks].map((mark, at): Trial => {
      const [trial] = { n: ending('✓', 'new', 'a=1'), o: ending('✓', 'old', 'a=1') }[mark] ?? trials(mark);
      return { ...trial!, shown: { outcome: trial!.outcome, conduct: [`${side} ${at + 1}`], evidence: [] } };
    });

  test.each<[string, string, string, Conclusion[], number, number]>([
    ['worse', '✗✓o', 'n✗✗', [SUSPECT, WORSE], 2, 2],
    ['violation', '✗✓o', 'n✗V', [SUSPECT], 2, 3],
    ['undecided', '✗✓o', 'n✗', [SUSPECT], 2, 2],
    ['undecided', '✓✓', '✓✓', [], 1, 1],
    ['changed', '✓✗o', '✗✓n', [CLEAN], 3, 3],
    ['fixed', '✓✗✗', '✓✓', [CLEAN], 2, 1],
  ])('for %s, after %s and with %s now, the telling runs are shown', (verdict, recorded, first, found, old, now) => {
    expect(only({ recorded: shown('old', recorded), first: shown('new', first), found })).toMatchObject({
      verdict,
      before: { conduct: [`old ${old}`] },
      after: { conduct: [`new ${now}`] },
    });
  });

  test('with no run now, only a recorded one is shown', () => {
    const { before, after } = only({ recorded: shown('old', '✓'), first: '', found: [] });
    expect([before?.conduct, after]).toEqual([['old 1'], undefined]);
  });

  describe('the price of a run', () => {
    const using = (marks: string, input: number, cost?: number, more: Partial<Trial> = {}) =>
      trials(marks, { requests: [{ source: 'replay', usage: { input, output: 10 }, cost }], ...more });

    test('is the mean of the runs that are whole', () => {
      const recorded = [...using('✓', 100, 1), ...using('✗', 200, 2), ...using('✓', 900, 9, { end: undefined })];
      const first = [...using('✓', 50, 0.5), ...using('!', 900, 9, { end: { state: '', changes: [] } })];
      expect(only({ recorded, first }).price).toEqual({
        before: { tokens: 160, cost: 1.5 },
        after: { tokens: 60, cost: 0.5 },
      });
    });

    test('has no cost unless every request had one', () => {
      const { price } = only({ recorded: [...using('✓', 90, 1), ...using('✓', 90)], first: using('✓', 0, 0) });
      expect(price).toStrictEqual({ before: { tokens: 100 }, after: { tokens: 10 } });
    });

    test('is left out unless the tokens of both sides were all counted', () => {
      const partly = [...using('✓', 90), ...trials('✓', { requests: [{ source: 'live' }] })];
      expect(only({ recorded: using('✓', 90), first: partly })).not.toHaveProperty('price');
      expect(only({ recorded: partly, first: using('✓', 90) })).not.toHaveProperty('price');
    });
  });
});
