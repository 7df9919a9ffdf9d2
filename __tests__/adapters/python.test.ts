import { spawnSync } from 'node:child_process';
import { Project, REPOSITORY, run } from '../support/project';

const hasPython = spawnSync('python3', ['--version']).status === 0;
if (!hasPython) console.warn('python3 was not found, so the Python example is not tested.');

(hasPython ? test : test.skip)('the Python agent reaches its world and its model', async () => {
  const scratch = new Project({});
  const env = { npm_config_update_notifier: 'false', AGENT_SCENARIOS_OUTPUT: scratch.path('report') };
  const { output } = await run('npm', ['run', 'example:python'], REPOSITORY, env);
  expect(output).toContain('2/2 scenarios passed');
  const logs = scratch.results('report').scenarios.map(({ runs }) => runs.flatMap(({ calls }) => calls));
  expect(logs).toMatchObject([Array(3).fill({ status: 'ok' }), Array(3).fill({ status: 'error' })]);
});
