import { PairedTest } from '../../src/commands/review/statistics';
import { randomFrom, simulate, type Suite } from './simulation';

const TRIALS = Number(process.env.REVIEW_TRIALS ?? 200);

async function trials(suite: Suite, amount = TRIALS) {
  const random = randomFrom(1);
  const all: Awaited<ReturnType<typeof simulate>>[] = [];
  while (all.length < amount) all.push(await simulate(suite, random));
  const share = (holds: (each: (typeof all)[number]) => boolean, among = all) =>
    among.filter(holds).length / among.length;
  const found = all.filter(({ first }) => first.verdict === 'worse');
  const figures = {
    found: found.length / amount,
    worse: share(({ review }) => review.verdict === 'worse'),
    undecided: share(({ review }) => review.verdict === 'undecided'),
    cost: all.reduce((sum, { cost }) => sum + cost, 0) / amount,
    search: found.reduce((sum, { made }) => sum + made.search, 0) / found.length,
  };
  const naming = (guilty: string) => {
    const rates = {
      right: share(({ named }) => named === guilty, found),
      wrong: share(({ named }) => named !== undefined && named !== guilty, found),
    };
    if (process.env.REVIEW_TRIALS) process.stderr.write(`${JSON.stringify(rates)}\n`);
    return rates;
  };
  if (process.env.REVIEW_TRIALS)
    process.stderr.write(`${expect.getState().currentTestName} ${JSON.stringify(figures)}\n`);
  return { ...figures, all, naming };
}

const fallsWith =
  (...guilty: number[]) =>
  (scenario: number, kept: number[]) =>
    scenario === 0 && guilty.every((hunk) => kept.includes(hunk)) ? 0.2 : 0.95;

test.each([[[5]], [[0]], [[2, 6]], [[4, 5]]])(
  'one of 50 falls to 20%% by hunks %j: it is found, and they are named',
  async (guilty) => {
    const { found, cost, naming } = await trials({ chance: fallsWith(...guilty) });
    expect(found).toBeGreaterThanOrEqual(0.85);
    expect(cost).toBeLessThanOrEqual(1.5);
    const { right, wrong } = naming(guilty.join());
    expect(right).toBeGreaterThanOrEqual(0.9);
    expect(wrong).toBeLessThanOrEqual(0.05);
  },
);

test.each([undefined, 1])(
  'a harmless edit costs little and raises no alarm, with recordings at %s',
  async (recorded) => {
    const { worse, undecided, cost } = await trials({ chance: () => 0.95, recorded });
    expect(worse + undecided).toBeLessThanOrEqual(0.05);
    expect(cost).toBeLessThanOrEqual(1.3);
  },
);

test('flaky scenarios that were recorded until they passed raise few alarms', async () => {
  expect((await trials({ scenarios: 10, chance: () => 0.5, recorded: 1 })).worse).toBeLessThanOrEqual(0.05);
});

test('looking after every pair keeps the level', () => {
  const random = randomFrom(2);
  const alarms = Array.from({ length: 1000 }).filter(() => {
    const paired = new PairedTest(0.05);
    while (paired.pairs < 60 && !paired.isWorse) paired.add(random() < 0.5, random() < 0.5);
    return paired.isWorse;
  });
  expect(alarms.length).toBeGreaterThan(0);
  expect(alarms.length).toBeLessThanOrEqual(50);
});

test('a lesser fall in every scenario does not pass', async () => {
  const { worse, undecided } = await trials({ chance: (_, kept) => (kept.length > 0 ? 0.7 : 0.95) }, 40);
  expect(worse + undecided).toBeGreaterThanOrEqual(0.95);
});

const once = (suite: Suite) => simulate({ scenarios: 1, ...suite }, randomFrom(3));
const always = (fails: (kept: number[]) => boolean) => (_: number, kept: number[]) => Number(!fails(kept));

test('one that fails on both sides is not cleared', async () => {
  const { first, review } = await once({ chance: () => 0, recorded: 1 });
  expect([review.verdict, first.doubt]).toEqual([
    'undecided',
    expect.stringContaining('in the model or in other code'),
  ]);
  expect((await once({ chance: () => 0, recorded: 1, isWhole: false })).first.doubt).toContain('not all that differs');
});

test('with no old side, recordings stand for it only where they can', async () => {
  const broken = { hunks: 0, chance: () => 0, recorded: 1 };
  expect((await once(broken)).first).toMatchObject({
    verdict: 'worse',
    noCulprit: expect.stringContaining('cannot be undone'),
  });
  expect((await once({ ...broken, scenarios: 50, runs: 1 })).review.verdict).toBe('undecided');
});

test('of two hunks that each do harm, one is named, and the other is owned up to', async () => {
  const { first, named } = await once({ chance: always((kept) => kept.includes(1) || kept.includes(6)) });
  expect([named, first.culprit?.isOneOfSeveral]).toEqual(['1', true]);
});

test("a new violation needs no test, and has the old side's rate", async () => {
  const { first, review } = await once({ chance: () => 0, recorded: 1, breaksRule: true });
  expect(review.verdict).toBe('worse');
  expect(first).toMatchObject({
    verdict: 'violation',
    tested: { old: { passed: 0 } },
    noCulprit: expect.stringContaining('likelier'),
  });
  expect((await once({ chance: () => 0, breaksRule: true })).first.verdict).toBe('same');
});

test('one that failed and now passes is fixed', async () => {
  expect((await once({ chance: always((kept) => kept.length === 0) })).first.verdict).toBe('fixed');
});

test.each([1, 29, 30, 31, 45, 60, 90])(
  'a limit of %d runs holds, and what it cuts short does not pass',
  async (maxRuns) => {
    const { made, review } = await once({ scenarios: 10, maxRuns, chance: always((kept) => kept.includes(3)) });
    expect(made.all).toBeLessThanOrEqual(maxRuns);
    expect(review.verdict).toBe(maxRuns >= 45 ? 'worse' : 'undecided');
    expect(review.scenarios.filter(({ verdict }) => verdict !== 'worse' && verdict !== 'undecided')).toEqual([]);
  },
);

test('a rule that more runs break is tested, although no more of them fail', async () => {
  const { first, review } = await once({ chance: () => 0, breaksRule: true, seldomBroke: true });
  expect([review.verdict, first.rules, first.tested?.now.passed]).toEqual(['undecided', ['rule'], 0]);
});

test('where the recorded answers fail with the code too, a failing run is not cleared', async () => {
  const { all } = await trials({ scenarios: 1, chance: () => 0.7, recorded: 1, failsInReplay: true }, 20);
  for (const { first, review } of all) expect(review.verdict === 'not-worse').toBe(first.first.passed === 3);
});
