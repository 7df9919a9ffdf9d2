import { Session } from '../e2e/cases';
import type { Project } from '../support/project';

/** One way to run a project's tests. A new host joins the conformance suite by being listed here. */
export interface TestedHost {
  name: string;
  /** Its config, if it needs one. */
  files: Record<string, string>;
  /** With the runner's globals, and each failed test of `retried.test.js` tried again. `only` names test files. */
  run(project: Project, env: Record<string, string>, only?: string[]): Promise<Session>;
}

const jestWith = (name: string, pool: string): TestedHost => ({
  name,
  files: { 'retry.js': "if (expect.getState().testPath.endsWith('retried.test.js')) jest.retryTimes(2);" },
  run: (project, env, only = []) => Session.of(project, [...only, pool, '--setupFilesAfterEnv=./retry.js'], env),
});

const vitestWith = (name: string, ...options: string[]): TestedHost => ({
  name,
  files: {
    'vitest.config.js': `import { agentScenarios } from 'agent-scenarios/vitest';
      export default { plugins: [agentScenarios()], test: { globals: true, setupFiles: './retry.js' } };`,
    'retry.js': "vi.setConfig({ retry: expect.getState().testPath.endsWith('retried.test.js') ? 2 : 0 });",
  },
  run: async (project, env, only = []) =>
    new Session(project, await project.vitest([...only, '--reporter=json', ...options], env)),
});

export const HOSTS = [
  jestWith('Jest, in band', '--runInBand'),
  jestWith('Jest, in workers', '--maxWorkers=2'),
  vitestWith('Vitest, in forks', '--pool=forks', '--maxWorkers=2'),
  vitestWith('Vitest, in one thread that files share', '--pool=threads', '--maxWorkers=1', '--no-isolate'),
];
