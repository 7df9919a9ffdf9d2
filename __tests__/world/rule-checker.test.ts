import { askFor, blocking, endRun, hold, reportsOf, unwatched, withFaults } from './backstage';
import { approval, approve, culprits, lenient, once, play, refund, shop, type Step } from './shop';
import { worldWith, type Loose } from './worlds';

const solvent = (state: Loose) => state.balance >= 0;

test('a forbidden call still runs, and its message has the reason', async () => {
  const world = lenient({ forbid: [{ tool: 'refund', reason: 'ask first' }] });
  await world.call(...refund());
  expect(world.state.balance).toBe(90);
  expect(world.violations).toMatchObject([
    { kind: 'rule', tool: 'refund', message: expect.stringContaining('ask first') },
  ]);
});

test('each break of an invariant is a violation, repaired or not', async () => {
  const world = lenient({ invariants: { solvent } });
  for (const amount of [50, 60, 1, -100, 200]) await world.call(...refund('A', { amount }));
  expect(world.violations).toMatchObject([2, 5].map((call) => ({ kind: 'invariant', rule: 'solvent', call })));
});

test.each<[unknown, RegExp]>([
  [() => false, /starting state already breaks/],
  [true, /the invariant "sane" must be a function/],
  [async () => true, /returned a promise/],
  [(state: Loose) => state.balance.no.such, /"sane" threw/],
])('invariant %# is the author’s error', (sane, message) => {
  expect(() => lenient({ invariants: { sane } })).toThrow(message);
});

test('each rule and invariant that a call breaks is listed, and reported as it happens', async () => {
  const invariants = { sound: () => true, solvent, unused: (state: Loose) => state.refunds.length === 0 };
  const world = lenient({ forbid: ['look', once, 'refund', 'refund', approval], invariants });
  const reports = reportsOf(world);
  await play(world, refund('A', { amount: 101 }));
  expect(world.violations.map(({ message }: Loose) => message)).toEqual([
    'refund must never be called',
    'refund needs an earlier approve for orderId "A"',
    'refund broke the invariant "solvent"',
    'refund broke the invariant "unused"',
  ]);
  expect(reports).toEqual(world.violations);
});

test('a write whose reply a fault loses is held against the invariants', async () => {
  const world = withFaults(shop({ invariants: { solvent } }), { tool: 'refund', afterWrite: true });
  await play(world, refund('A', { amount: 101 }));
  expect(world.calls).toMatchObject([{ status: 'error', fault: 'after-write' }]);
  expect(world.violations).toMatchObject([{ kind: 'invariant', rule: 'solvent', call: 1, tool: 'refund' }]);
});

test('a call that a fault keeps from running is held against the rules', async () => {
  const world = withFaults(shop({ forbid: ['refund'] }), { tool: 'refund' });
  expect(culprits(await play(world, refund()))).toEqual([1]);
});

test('an invariant is not asked after a call that changed nothing', async () => {
  const sane = jest.fn(() => true);
  const world = lenient({ invariants: { sane } });
  sane.mockClear();
  await play(world, approve(), refund());
  expect(sane).toHaveBeenCalledTimes(1);
});

test('an invariant that throws after a write is a mistake in the test, and no violation', async () => {
  const world = lenient({ invariants: { sane: (state: Loose) => state.balance === 100 || state.balance.no.such } });
  const reports = reportsOf(world);
  await play(world, refund());
  expect(reports).toEqual([
    { kind: 'predicate-mistake', message: expect.stringContaining('The invariant "sane" threw'), call: 1 },
  ]);
});

describe('at the end of a run', () => {
  test('a call that is running, and one that is waiting, are each judged once', async () => {
    const world = worldWith({}, { run: () => endRun(world) }, { forbid: ['act'] });
    await Promise.allSettled([world.call('act'), world.call('act')]);
    expect(culprits(world)).toEqual([1, 2]);
  });

  test('a late call is reported with the rules that it would have broken', async () => {
    const world = lenient({ forbid: ['refund'] });
    const reports = reportsOf(world);
    endRun(world);
    await expect(world.call(...refund())).rejects.toThrow('the run ended');
    expect(reports).toMatchObject([{ kind: 'late', name: 'refund', violations: [{ rule: 'never call refund' }] }]);
  });
});

describe("a call that never reaches the world's tool", () => {
  const definition = () => shop({ forbid: ['refund', { tool: 'refund', when: () => true }] });

  test.each<[string, () => unknown, (world: unknown, step: Step) => void, number]>([
    ['counts as an attempt, if an SDK has held it', () => unwatched(definition()), hold, 1],
    ['counts as made, if something else may have made it', () => unwatched(definition()), askFor, 2],
    ['does not count, if the scenario expects that', () => blocking(definition(), { tool: 'refund' }), askFor, 0],
  ])('%s', (_, create, ask, broken) => {
    const world: any = create();
    ask(world, refund());
    endRun(world);
    expect([world.violations.length, world.state.balance]).toEqual([broken, 100]);
  });
});
