const { existsSync } = require('node:fs');
const { DEPENDENCIES, NAMES, OWN_MODULES, PACKAGES, POOLS, usingPool } = require('../loading/apps');
const { EQUIPPED } = require('./support/installs');
const { ESM_MODE, expectPassed, Project } = require('./support/project');
const { BABEL, wrapped } = require('./support/suite');

const PRESET = ['--preset=agent-scenarios'];
const SWC = { 'jest.config.cjs': wrapped({ transform: { '\\.[jt]sx?$': '@swc/jest' } }) };

describe.each(EQUIPPED)('%s', (install) => {
  test.each([
    ['dependencies', DEPENDENCIES, PRESET, 11],
    ['dependencies, with Babel', { ...DEPENDENCIES, 'babel.config.json': BABEL }, PRESET, 11],
    ['dependencies, with swc', { ...DEPENDENCIES, ...SWC }, [], 11],
    ['dependencies, in threads', DEPENDENCIES, [...PRESET, '--workerThreads', '--maxWorkers=2', '--no-cache'], 11],
    ['own modules', OWN_MODULES, [...PRESET, '--coverage'], 24],
    ['names', NAMES, PRESET, 25],
    ['names, with swc', { ...NAMES, ...SWC }, ['mocks'], 1],
  ])('%s', async (_, files, args, tests) => expectPassed(await new Project(install, files).jest(args), tests));

  test('the converter is no open handle', async () => {
    const run = await new Project(install, DEPENDENCIES).jest([...PRESET, '--detectOpenHandles', '--no-cache']);
    expect([run.code, run.json.openHandles]).toEqual([0, []]);
  });

  test.each([
    ['ts-jest', { 'package.json': { jest: { preset: 'agent-scenarios' } } }],
    ['Babel', { 'package.json': { jest: { preset: 'agent-scenarios' } }, 'babel.config.json': BABEL }],
    ['swc', SWC],
  ])('with %s, the command for a top-level await works', async (_, files) => {
    const project = new Project(install, {
      ...PACKAGES,
      ...files,
      'a.test.ts': "import { ready } from 'awaits'; test('ready', () => expect(ready).toBe(true));",
      'b.test.ts': "const one: number = await Promise.resolve(1); test('one', () => expect(one).toBe(1)); export {};",
    });
    const { output } = await project.jest();
    expect(output.match(/has a top-level await/g)).toHaveLength(2);
    const [, variables] = /^ +(NODE_OPTIONS=.*) npx jest$/m.exec(output);
    expectPassed(await project.jest([], Object.fromEntries(variables.split(' ').map((each) => each.split('=')))), 2);
  });

  test("in Jest's ESM mode, only a mock that does nothing is refused", async () => {
    const mocking = (name) =>
      `import { jest } from '@jest/globals'; jest.mock('${name}', () => ({ query: () => 'mocked' }));`;
    const project = new Project(install, {
      ...POOLS,
      'idle.test.ts': usingPool(mocking('./pool.js')),
      'dual.test.ts': usingPool(mocking('dual'), "const { query } = await import('dual');"),
      'works.test.ts': usingPool(mocking('driver'), "const { query } = (await import('driver')).default;"),
    });
    const { statuses } = await project.jest(PRESET, { ...ESM_MODE, AGENT_SCENARIOS_ESM: '1' });
    const passed = Object.keys(statuses).filter((name) => statuses[name] === 'passed');
    expect([passed, existsSync(project.path('queried'))]).toEqual([
      ['works.test.ts: asks', 'works.test.ts: plain'],
      false,
    ]);
  });
});

test.each(['pnpm-jest29-ts5', 'git-jest30-ts6'])("%s: around the project's own ts-jest", async (install) => {
  const project = new Project(install, {
    ...DEPENDENCIES,
    'jest.config.js': wrapped({ preset: 'ts-jest' }),
    'tsconfig.json': {
      compilerOptions: {
        module: 'commonjs',
        target: 'es2022',
        esModuleInterop: true,
        types: ['jest'],
        paths: { '@/*': ['./*'] },
      },
    },
    // As in Prisma's generated client.
    'meta.ts': '// @ts-nocheck\nexport const url: string = import.meta.url;',
    'meta.test.ts': "import { url } from '@/meta.js'; test('meta', () => expect(url).toMatch(/^file:.*meta.ts$/));",
  });
  expectPassed(await project.jest(), 12);
});
