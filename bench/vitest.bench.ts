import { medians, time } from './support/measure';
import { startModel } from './support/model-server';
import { reportCost } from './support/report';
import { projectFrom } from './support/spawned-jest';
import { LATENCY_MS, takeBack } from './support/suite';

/** The suites of `concurrent`, as ES modules. */
const asModule = (source: string) =>
  source
    .replace(
      /^const (\{.*\}) = require\('(.*)'\);/gm,
      (_, names, from) => `import ${names.replace(': ', ' as ')} from '${from.replace('./shop', './shop.js')}';`,
    )
    .replace("require('node:fs')", "process.getBuiltinModule('node:fs')")
    .replace(/^module\.exports = (\{.*), concurrent: .*/m, 'export $1 };\nexport const concurrent = true;');

const EVALS = `import { createHarness, describeEval } from 'vitest-evals';
import { orderIds, state as start, parameters, createReturn, supportAgent } from './shop.js';

async function run({ input }) {
  const state = structuredClone(start);
  const content = await supportAgent(input, { create_return: (args) => createReturn(parameters.parse(args), { state }) });
  return { events: [{ type: 'message', role: 'assistant', content }], output: state };
}
describeEval('returns', { harness: createHarness({ name: 'shop', run }) }, (it) => {
  for (const orderId of orderIds)
    it.concurrent.for([1, 2, 3])(orderId + ' is taken back, run %d', async (_, { run, expect }) => {
      expect((await run('Take back ' + orderId)).output).toEqual({ ...start, returns: [{ id: 'R-1', orderId }] });
    });
});`;

test('concurrent scenarios under Vitest', async () => {
  const model = await startModel(takeBack, LATENCY_MS);
  const project = projectFrom('suite');
  const sources = ['shop.js', 'by-hand.test.js', 'scenarios.test.js'].map((name) => [
    name,
    asModule(project.read(name)),
  ]);
  project.write({
    ...Object.fromEntries(sources),
    'package.json': '{ "type": "module" }',
    'evals.test.js': EVALS,
    'plain.config.js': 'export default { test: { maxConcurrency: 60 } };',
    'ours.config.js':
      "import { agentScenarios } from 'agent-scenarios/vitest';\nexport default { plugins: [agentScenarios()] };",
  });
  const contender = (file: string, config: string, tests: number) => () =>
    time(async () => {
      const before = model.requests();
      const env = { ...model.env, AGENT_SCENARIOS_CONCURRENCY: '60' };
      const { code, output } = await project.vitest([file, '--globals', `--config=${config}.config.js`], env);
      expect([code, output, model.requests() - before]).toEqual([
        0,
        expect.stringMatching(`Tests +${tests} passed`),
        120,
      ]);
    });
  const { byHand, evals, ours } = await medians(
    {
      byHand: contender('by-hand', 'plain', 60),
      evals: contender('evals', 'plain', 60),
      ours: contender('scenarios.test', 'ours', 20),
    },
    { rounds: 15 },
  );
  model.close();
  const work = 'Vitest: 20 scenarios × 3 runs, all at once';
  reportCost({ work, against: 'Hand-written `test.concurrent`', baseline: byHand, ours }, 1.1);
  reportCost({ work, against: 'vitest-evals', baseline: evals, ours });
});
