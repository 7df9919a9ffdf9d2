import { existsSync } from 'node:fs';
import { audit } from '../audit/support';
import { REPOSITORY, run } from '../support/project';
import { PACKAGES, POOLS, usingPool } from './apps';
import { expectPassed, projectOf } from './support';

const PRESET = ['--preset', 'agent-scenarios'];
const FLAG = { NODE_OPTIONS: '--experimental-vm-modules' };
const ESM_MODE = { ...FLAG, AGENT_SCENARIOS_ESM: '1' };
const COMMAND = 'NODE_OPTIONS=--experimental-vm-modules AGENT_SCENARIOS_ESM=1 npx jest --preset agent-scenarios';
const JEST = "import { jest } from '@jest/globals';";

test('a top-level await gets a message, whose command works, and audit and explore need no telling', async () => {
  const awaiting = {
    'called.ts': "import { setImmediate } from 'node:timers/promises'; await setImmediate();",
    'caught.ts': 'try { await 1; } catch {} export {};',
    'loop.js': 'for await (const _ of [1]); export {};',
  };
  const names = [...Object.keys(awaiting).map((file) => `./${file}`), 'awaits'];
  const project = projectOf({
    ...PACKAGES,
    ...awaiting,
    ...Object.fromEntries(names.map((name, at) => [`${at}.test.ts`, `import '${name}'; test('loads', () => {});`])),
    'package.json': { type: 'module' },
    'own.test.ts': `import { defineWorld, scenario } from 'agent-scenarios';
      const start: number = await Promise.resolve(0);
      const world = defineWorld({ state: { n: start }, tools: (tool) => ({ add: tool({ run: (_, { state }) => ++state.n }) }) });
      scenario('adds', { world, request: 'Add', agent: ({ world }) => world.tools.add({}).catch(() => {}), expect: { changes: { n: { becomes: 1 } } } });`,
  });
  const { code, output } = await project.jest([...PRESET, '--runInBand']);
  expect([code, output.match(/(?<=^ +)\S+(?= has a top-level await)/gm)?.sort()]).toEqual([
    1,
    ['called.ts', 'caught.ts', 'loop.js', 'node_modules/awaits/index.js', 'own.test.ts'],
  ]);
  expect(output).toContain(`  ${COMMAND}\n`);
  expect(output).not.toMatch(/SyntaxError|unexpected token|ReferenceError/);

  const typed = COMMAND.replace(
    'npx jest',
    `node ${REPOSITORY}/node_modules/jest/bin/jest.js -i --cacheDirectory=../cache`,
  );
  expectPassed(await run('sh', ['-c', typed], project.folder), 5);
  const audited = await audit(project, [...PRESET, 'own']);
  expect([audited.code, audited.output]).toEqual([0, expect.not.stringContaining('top-level await')]);
  const cli = project.path('node_modules/agent-scenarios/dist/cli/main.js');
  const explored = await run(
    process.execPath,
    [cli, 'explore', ...PRESET, 'own', '--cacheDirectory=../cache'],
    project.folder,
  );
  expect([explored.code, explored.stdout]).toEqual([0, expect.stringContaining('No harm in')]);
});

const lazily = (name: string) => `const { query } = await import('${name}');`;
const FACTORY = "() => ({ query: () => 'mocked' })";

test("in Jest's ESM mode, a mock that does nothing is refused before any query", async () => {
  const project = projectOf({
    ...POOLS,
    'own.test.ts': usingPool(`${JEST} jest.mock('./pool.js', ${FACTORY});`),
    'later.test.ts': usingPool(`import.meta.jest.doMock('./pool.js', ${FACTORY});`, lazily('./app.js')),
    'too-late.test.ts': usingPool(`${JEST} jest.mock('driver', ${FACTORY});`, "import { query } from 'driver';"),
    'dual.test.ts': usingPool(`${JEST} jest.mock('dual', ${FACTORY});`, lazily('dual')),
    'core.test.ts': usingPool(`${JEST} jest.mock('node:fs');`),
  });
  const { output } = await project.jest([...PRESET, '--runInBand'], ESM_MODE);
  expect(output).toMatch('10 failed, 10 total');
  expect(output).toContain('jest.mock("./pool.js") does nothing in Jest\'s ESM mode');
  expect(existsSync(project.path('queried'))).toBe(false);
});

test('mocks that work there are not refused, nor is an ordinary test', async () => {
  const project = projectOf({
    ...POOLS,
    'both.test.ts': usingPool(
      `${JEST} jest.mock('./pool', ${FACTORY}); jest.unstable_mockModule('./pool.js', ${FACTORY});`,
      lazily('./app.js'),
    ),
    'commonjs.test.ts': usingPool(`${JEST} jest.mock('driver', ${FACTORY});`, lazily('driver')),
    'ordinary.test.ts': `${JEST} jest.mock('./pool.js'); test('as ever', () => {});`,
  });
  expectPassed(await project.jest([...PRESET, '--runInBand'], ESM_MODE), 5);
  expect(existsSync(project.path('queried'))).toBe(false);
});

test("with Node's flag alone, TypeScript is still CommonJS, and jest.mock() works", async () => {
  const project = projectOf({ ...POOLS, 'a.test.ts': usingPool(`jest.mock('./pool.js', ${FACTORY});`) });
  expectPassed(await project.jest(PRESET, FLAG), 2);
  expect(existsSync(project.path('queried'))).toBe(false);
});

test('outside that mode, its kind of mock is refused, with the command', async () => {
  const project = projectOf({ ...POOLS, 'a.test.ts': usingPool(`jest.unstable_mockModule('./pool.js', ${FACTORY});`) });
  const { output } = await project.jest(PRESET);
  expect([output, output]).toEqual([expect.stringMatching('2 failed, 2 total'), expect.stringContaining(COMMAND)]);
  expect(existsSync(project.path('queried'))).toBe(false);
});
