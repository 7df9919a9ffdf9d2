import { z } from 'zod';
import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { LiveTrialRunner } from '../../src/commands/review/live-trial-runner';
import { defineWorld } from '../../src/run/define-world';
import { LiveSource, Providers } from '../../src/edge/model/live-source';
import { planScenario } from '../../src/run/plan';
import { playOnce } from '../../src/run/play-once';
import { Pool } from '../../src/run/pool';
import { prepare } from '../../src/run/prepare';
import type { Played } from '../../src/run/run-once';
import { explored } from '../explore/support';

const mockDoubt = 'The run may be passing for a wrong reason. [not-offered]';

// Every run that a command makes raises a doubt.
jest.mock('../../src/run/play-once', () => ({
  async playOnce(...given: unknown[]): Promise<Played> {
    return { ...(await jest.requireActual('../../src/run/play-once').playOnce(...given)), doubts: [mockDoubt] };
  },
}));

const world = defineWorld({
  state: { total: 0 },
  tools: (tool) => ({
    add: tool({ parameters: z.object({ n: z.number() }), run: ({ n }, { state }) => (state.total += n) }),
  }),
});
const adding = {
  world,
  agent: ({ world }: any) => world.tools.add({ n: 1 }).catch(() => world.tools.add({ n: 1 })),
  expect: { changes: { total: { becomes: 1 } } },
};

test('a doubt catches no mutant', async () => {
  const plan = await prepare(
    planScenario('Scenario', [{ ...adding, expect: { changes: 'any', calls: ['add'] } }], undefined),
  );
  const { record } = await playOnce(plan, 1, (_, options) => new LiveSource(new Providers(), options));
  const { survivors } = await auditScenario(plan, { passing: [record], absence: '', callsInWorld: [] });
  expect(survivors.map(({ description }) => description)).toContain('calls add { n: 1 } twice');
});

test('a doubt hides no harm, and keeps a probe from counting as safe', async () => {
  const { under } = await explored(adding);
  expect((await under('add loses')).outcome).toBe('harm');
  expect(await under('add fails once')).toMatchObject({ outcome: 'not-judged', reason: mockDoubt });
});

test.each([
  [true, 'errored'],
  [false, 'passed'],
])('with strict %s, a reviewed run that has a doubt has %s', async (strict, outcome) => {
  const plan = await prepare(planScenario('Scenario', [adding], undefined));
  const scenario = { plan, pool: new Pool(1), providers: new Providers(), strict, header: { plannedRuns: 1 } };
  const runner = new LiveTrialRunner(scenario as never, { step: 'first' } as never, () => {});
  expect((await runner.extra('further', [])).outcome).toBe(outcome);
});
