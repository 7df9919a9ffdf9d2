import { AS_MODULES, IMPORTS, SHOP } from '../e2e/cases';
import { Project } from '../support/project';

const GATE = { AGENT_SCENARIOS_MIN_SCENARIOS: '5' };
const UNJUDGED = expect.stringMatching(/cannot check minScenarios[^]*AGENT_SCENARIOS_MIN_SCENARIOS=0/);

describe('Jest with no reporter', () => {
  const project = new Project({
    'shop.js': SHOP,
    'agent.test.js': `${IMPORTS} addsOne('fine', { runs: 1 });`,
    'plain.test.js': "test('plain', () => {});",
  });
  const jest = (args: string[], env: Record<string, string> = GATE) =>
    project.jest(['--reporters=default', '--preset=agent-scenarios', ...args], env);

  test.each([
    ['a run with a scenario', ['-i', 'agent.test']],
    ['a run without the environment', ['-i', '--env=node']],
    ['a whole run that has lost its scenarios', ['-i', '--config={"testMatch":["**/plain.test.js"]}']],
  ])('a gate fails %s, though its tests pass', async (_, args) => {
    const { code, output } = await jest(args);
    expect([code, output]).toEqual([1, UNJUDGED]);
    expect(output).toMatch(/^Tests: +\d passed/m);
  });

  test.each([
    ['a shard', ['--shard=1/1', '--maxWorkers=2']],
    ['a filtered run with no scenario', ['-i', '-t', 'plain']],
  ])('%s skips the gates', async (_, args) => expect((await jest(args)).code).toBe(0));
});

test('a misspelt gate fails a suite that has lost its scenarios', async () => {
  const project = new Project({ 'plain.test.js': "test('plain', () => {});" });
  const { code, output } = await project.jest(undefined, { AGENT_SCENARIOS_MIN_SCENARIO: '5' });
  expect([code, output]).toEqual([1, expect.stringContaining('Did you mean "AGENT_SCENARIOS_MIN_SCENARIOS"?')]);
});

test.each([
  ['a plain config', {}],
  ['a config that lists projects', { projects: [{ test: { name: 'one', globals: true } }] }],
])('under Vitest with %s, a gate holds under --reporter, and fails --merge-reports', async (_, options) => {
  const project = new Project({
    'package.json': '{ "type": "module" }',
    'vitest.config.js': `import { agentScenarios } from 'agent-scenarios/vitest';
      export default { plugins: [agentScenarios()], test: ${JSON.stringify(options)} };`,
    'shop.js': AS_MODULES.shop,
    'a.test.js': `${AS_MODULES.imports} addsOne('fine', { runs: 1 });`,
  });
  const whole = await project.vitest(['--reporter=blob'], GATE);
  expect([whole.code, whole.output]).toEqual([1, expect.stringContaining('minScenarios is 5')]);
  const [gated, ungated] = await Promise.all([GATE, {}].map((env) => project.vitest(['--merge-reports'], env)));
  expect([gated?.code, gated?.output, ungated?.code]).toEqual([1, UNJUDGED, 0]);
});
