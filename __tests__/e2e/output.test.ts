import { existsSync } from 'node:fs';
import { Project } from '../support/project';
import { IMPORTS, Session, SHOP } from './cases';

const projectWith = (files: Record<string, string>) => new Project({ 'shop.js': SHOP, ...files });

test('the summary gives runs, the score, pass^k and the flaky scenarios', async () => {
  const { project, finished } = await Session.of(
    projectWith({
      'a.test.js': `${IMPORTS} addsOne('steady', {}); addsOne('wobbly', { agent: byRun(add, idle, add) });`,
      'b.test.js': `/** @jest-environment node */${IMPORTS} addsOne('reckless', { agent: refund });`,
    }),
  );
  expect(finished.code).toBe(1);
  expect(finished.output).toMatch(/✓ ✗ ✓ +wobbly/);
  expect(finished.output).toContain('1/3 scenarios passed');
  expect(finished.output).toMatch(/pass\^1 0\.556 +pass\^2 0\.444 +pass\^3 0\.333/);
  expect(finished.output).toMatch(/Flaky: 1 scenario\n.*wobbly/);
  expect(project.results()).toMatchObject({ version: 1, summary: { scenarios: 3, passed: 1, failed: 2, errored: 0 } });
});

test('settings come from package.json, the environment overrides them, and a scenario overrides both', async () => {
  const project = projectWith({
    'package.json': JSON.stringify({ agentScenarios: { runs: 2, concurrency: 1, output: 'out' } }),
    'a.test.js': `${IMPORTS}
      let inFlight = 0;
      addsOne('one at a time', { agent: async (run) => { expect(++inFlight).toBe(1); await sleep(5); inFlight--; await add(run); } });
      addsOne('the wait for a slot is not timed', { runs: 30, timeoutMs: 1000, agent: (run) => sleep(40).then(() => add(run)) });`,
  });
  const { finished } = await Session.of(project, ['-i'], { AGENT_SCENARIOS_RUNS: '4' });
  expect(project.results('out').scenarios.map(({ status, runs }) => [status, runs.length])).toEqual([
    ['passed', 4],
    ['passed', 30],
  ]);
  expect(finished.code).toBe(0);
  expect(existsSync(project.path('agent-scenarios-report'))).toBe(false);
});

test('a killed worker leaves its finished runs, and no pass', async () => {
  const session = await Session.of(
    projectWith({
      'killed.test.js': `${IMPORTS} addsOne('killed', { runs: 2, agent: byRun(add, () => sleep(100).then(() => process.kill(process.pid, 'SIGKILL'))) });`,
      'spared.test.js': `${IMPORTS} addsOne('spared', {});`,
    }),
    ['--maxWorkers=2'],
  );
  expect(session.finished.code).toBe(1);
  expect(session.scenario('killed')).toMatchObject({ status: 'errored', runs: [{ number: 1, outcome: 'passed' }] });
  expect(session.scenario('spared')?.status).toBe('passed');
  expect(session.project.results().problems).toEqual([expect.stringContaining('killed.test.js')]);
});

test('a file with a refused scenario replaces earlier results, and is named in them', async () => {
  const { project, finished } = await Session.of(
    projectWith({
      'agent-scenarios-report/results.json': '{ "generator": "agent-scenarios", "summary": { "passed": 1 } }',
      'a.test.js': `${IMPORTS} addsOne('typo', { rusn: 2 });`,
    }),
  );
  expect(finished.code).toBe(1);
  expect(project.results()).toMatchObject({ summary: { passed: 0 }, problems: [expect.stringContaining('rusn')] });
});

test('an output folder that cannot be written fails the suite, with the reason', async () => {
  const project = projectWith({ taken: '', 'a.test.js': `${IMPORTS} addsOne('fine', {});` });
  const { code, output } = await project.jest(undefined, { AGENT_SCENARIOS_OUTPUT: 'taken' });
  expect(output).toContain('could not write its report');
  expect(code).toBe(1);
});
