import { SHOP, IMPORTS } from '../audit/support';
import { Project, run } from '../support/project';

const SCENARIOS = `${IMPORTS}
const exact = { agent: returning, expect: { changes: returned } };
const when = (trouble) => process.env.TROUBLE === trouble;
if (when('throws')) throw new Error('Out of order');
afterAll(() => when('exits') && process.exit(0));
shop('right', exact);
shop.failing('known to fail', { ...exact, agent: doing() });
shop.skip('skipped', exact);
if (when('new')) shop('new', exact);
if (when('unrecorded')) shop('renamed', { ...exact, agent: () => Promise.reject(new Error('No key')) });`;

let project: Project;
beforeAll(async () => {
  project = new Project({
    'package.json': JSON.stringify({ jest: { preset: 'agent-scenarios', testFailureExitCode: 0 } }),
    'shop.js': SHOP,
    'a.test.js': SCENARIOS,
    'b.test.js': `${IMPORTS} shop('other', { agent: returning, expect: { changes: returned } });`,
  });
  expect((await project.jest(['-i'])).output).toContain('3/3 scenarios passed');
});

test.each([
  ['audit', '', 0, '2 strong'],
  ['audit', 'new', 2, '1 scenario could not be audited'],
  ['audit -t right', 'new', 0, '1 strong'],
  ['audit -t nothing', '', 2, 'ran no scenario'],
  ['audit', 'exits', 2, 'the audit is incomplete'],
  ['audit', 'throws', 2, 'the audit is incomplete'],
  ['explore --max-runs 1', '', 0, 'No harm in 1 judged probe'],
  ['explore --max-runs 1', 'new', 2, '1 scenario could not be judged'],
  ['review', '', 0, 'No recording is stale'],
  ['review', 'unrecorded', 2, 'No recording was found for 1 scenario, such as "renamed"'],
])('%s, with the trouble %j, exits with %d', async (command, trouble, code, words) => {
  const main = project.path('node_modules/agent-scenarios/dist/cli/main.js');
  const args = [main, ...command.split(' '), '-i', `--cacheDirectory=${project.path('../cache')}`];
  const finished = await run(process.execPath, args, project.folder, { TROUBLE: trouble });
  expect(finished).toMatchObject({ code, output: expect.stringContaining(words) });
});

test('a Vitest worker that dies as it loads its file is not passed over, whatever the config ignores', async () => {
  const vitest = new Project({
    'vitest.config.mjs': `import { agentScenarios } from 'agent-scenarios/vitest';
      export default { plugins: [agentScenarios()], test: { pool: 'forks', dangerouslyIgnoreUnhandledErrors: true } };`,
    'a.test.js': "process.kill(process.pid, 'SIGKILL');",
    'b.test.js': `import { defineWorld, scenario } from 'agent-scenarios';
      const world = defineWorld({ state: {}, tools: () => ({}) });
      scenario('greets', { world, request: 'Hi', agent: () => 'Hello', expect: { reply: 'Hello' } });`,
  });
  const main = vitest.path('node_modules/agent-scenarios/dist/cli/main.js');
  const finished = await run(process.execPath, [main, 'review'], vitest.folder);
  expect(finished).toMatchObject({ code: 2, output: expect.stringContaining('the review is incomplete') });
});
