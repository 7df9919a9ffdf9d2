const { join } = require('node:path');
const { VITEST_INSTALLS } = require('./support/installs');
const { Project } = require('./support/project');

const CONFIG = `import { agentScenarios } from 'agent-scenarios/vitest';
import { defineConfig } from 'vitest/config';
export default defineConfig({ plugins: [agentScenarios()], test: { setupFiles: 'no-jest.js' } });`;

const NO_JEST = `import { createRequire } from 'node:module';
import { afterAll, expect } from 'vitest';
const loaded = () => Object.keys(createRequire(import.meta.url).cache);
afterAll(() => expect(loaded().filter((file) => /node_modules.(@jest|jest|ts-jest)/.test(file))).toEqual([]));`;

const TESTS = `import { defineWorld, scenario } from 'agent-scenarios';
import { describe, expect, test } from 'vitest';

const counter = defineWorld({
  state: { count: 0 },
  tools: (tool) => ({ add: tool({ run: (_, { state }) => ++state.count }), wipe: tool({ run() {} }) }),
  forbid: ['wipe'],
});
const adds = scenario.with({ world: counter, expect: { changes: { count: { becomes: 1 } } } });
describe('a group', () => {
  adds('adds', { concurrent: true, agent: ({ world }) => world.tools.add() });
  adds('adds late', { agent: ({ world }) => (setTimeout(() => world.tools.add().catch(() => {}), 200), world.tools.add()) });
});
test('breaks a rule', { retry: 1 }, () => void counter.create().tools.wipe());
test('has matchers', () => {
  expect(counter.create()).not.toHaveCalledTool('add');
  expect(counter.create()).toBeDefined();
  // @ts-expect-error There is no such tool.
  expect(() => expect(counter.create()).toHaveCalledTool('ad')).toThrow('no tool');
});`;

describe.each(Object.keys(VITEST_INSTALLS))('%s', (install) => {
  const projectWith = (files) =>
    new Project(install, {
      'package.json': { type: 'module', devDependencies: { vitest: '*' } },
      'vitest.config.ts': CONFIG,
      'no-jest.js': NO_JEST,
      ...files,
    });
  const vitest = (project, ...args) =>
    project.start(process.execPath, [join(project.modules, 'vitest/vitest.mjs'), 'run', ...args]).finished;

  test.each(['forks', 'threads'])('gives its verdicts in %s, with no Jest loaded', async (pool) => {
    const project = projectWith({ 'a.test.ts': TESTS });
    const { code, output } = await vitest(project, `--pool=${pool}`);
    expect([code, output]).toEqual([1, expect.stringMatching(/Tests +2 failed \| 2 passed/)]);
    expect(output).toMatch(/wipe must never be called[^]*a\.test\.ts:14:/);
    expect(output).not.toMatch(/Failed Suites|deprecated/i);
    expect(project.scenarios()).toEqual({ 'a group adds': 'passed', 'a group adds late': 'failed' });
    expect(JSON.parse(project.read('agent-scenarios-report/results.json')).scenarios[0].line).toBe(11);
  });

  test('init, a run and the audit need no argument, in a config that lists projects too', async () => {
    const project = projectWith({
      'vitest.config.ts': CONFIG.replace(/setupFiles.*'/, "projects: [{ test: { name: 'a' } }]"),
    });
    expect(await project.bin('agent-scenarios', ['init'])).toMatchObject({
      code: 0,
      output: expect.stringContaining('needs no change'),
    });
    expect(await vitest(project)).toMatchObject({ code: 0, output: expect.stringContaining('1/1 scenarios passed') });
    expect(await project.bin('agent-scenarios', ['audit'])).toMatchObject({
      code: 0,
      output: expect.stringContaining('strong'),
    });
  });

  test.each([
    [
      'a project that extends the config',
      "plugins: [agentScenarios()], test: { projects: [{ extends: true, test: { name: 'a' } }] }",
    ],
    ['one project alone', "test: { projects: [{ plugins: [agentScenarios()], test: { name: 'a' } }] }"],
  ])('the plugin may be in %s', async (_, config) => {
    const project = projectWith({ 'a.test.ts': TESTS, 'vitest.config.ts': CONFIG.replace(/plugins.*' }/, config) });
    expect(await vitest(project)).toMatchObject({ code: 1, output: expect.stringMatching(/2 failed \| 2 passed/) });
    expect(project.scenarios()).toEqual({ 'a group adds': 'passed', 'a group adds late': 'failed' });
  });

  test.each([
    ['esnext', 'bundler'],
    ['nodenext', 'nodenext'],
  ])('its types hold under %s', async (module, moduleResolution) => {
    const compilerOptions = {
      module,
      moduleResolution,
      target: 'es2022',
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      types: ['node'],
    };
    const project = projectWith({ 'a.test.ts': TESTS, 'tsconfig.json': { compilerOptions } });
    expect(await project.bin('tsc', [])).toEqual({ code: 0, output: '' });
  });
});
