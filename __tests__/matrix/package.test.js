const { join } = require('node:path');
const { exports: entries } = require('../../package.json');
const { Project } = require('./support/project');
const { IMPORT, scenarios } = require('./support/suite');

const tarball = () => join(process.env.MATRIX_FOLDER, 'package.tgz');

test.each([
  ['publint', ['--strict']],
  ['attw', []],
])('%s passes', async (tool, args) => {
  const command = join(__dirname, '../../node_modules/.bin', tool);
  const { code, output } = await new Project('npm-jest29', {}).start(command, [tarball(), ...args]).finished;
  expect(code === 0 || output).toBe(true);
});

test.each(['npm-jest29', 'pnpm-jest30-ts7'])('%s: the entries that need no SDK load in plain Node', async (install) => {
  const names = ['', '/config', '/environment', '/reporter', '/jest-preset', '/vitest'];
  expect(Object.keys(entries)).toEqual(expect.arrayContaining(names.map((name) => `.${name}`)));
  const script = names.map((name) => `await import('agent-scenarios${name}');`).join('');
  const project = new Project(install, { 'load.mjs': script });
  expect(await project.start(process.execPath, ['load.mjs']).finished).toEqual({ code: 0, output: '' });
});

const USES = `
// @ts-expect-error There is no such tool.
expect(counter.create()).toHaveCalledTool('ad');
`;
const CONFIG = `import type { Config } from 'jest';
import { withAgentScenarios } from 'agent-scenarios/config';
import Environment, { withScenarioRecording } from 'agent-scenarios/environment';
export class Own extends withScenarioRecording(Environment) {}
export const plain: Config = withAgentScenarios({ testEnvironment: 'jsdom', reporters: ['default', ['x', {}]] });
export const later: () => Promise<Config> = withAgentScenarios(async () => plain);
`;

test.each([
  ['pnpm-jest29-ts5', 'commonjs', 'node10', '@types/jest'],
  ['pnpm-jest29-ts5', 'nodenext', 'nodenext', '@jest/globals'],
  ['git-jest30-ts6', 'esnext', 'bundler', '@types/jest'],
  ['git-jest30-ts6', 'nodenext', 'nodenext', '@jest/globals'],
  ['npm-jest30-ts7', 'nodenext', 'nodenext', '@types/jest'],
  ['pnpm-jest30-ts7', 'esnext', 'bundler', '@jest/globals'],
])('%s: types hold without skipLibCheck, under %s, %s and %s', async (install, module, moduleResolution, types) => {
  const imported = types === '@jest/globals';
  const project = new Project(install, {
    'package.json': module === 'nodenext' ? { type: 'module' } : {},
    'tsconfig.json': {
      compilerOptions: {
        ...{
          module,
          moduleResolution,
          target: 'es2022',
          strict: true,
          esModuleInterop: true,
          noEmit: true,
          skipLibCheck: false,
        },
        types: imported ? ['node'] : ['node', 'jest'],
      },
    },
    'a.test.ts': scenarios(imported ? `${IMPORT} import { expect, test } from '@jest/globals';` : IMPORT) + USES,
    'config.ts': CONFIG,
  });
  expect(await project.bin('tsc', [])).toEqual({ code: 0, output: '' });
});

test.each(['pnpm-jest29-ts5', 'git-jest30-ts6', 'npm-jest30-ts7'])(
  '%s: a type error names the wrong field',
  async (install) => {
    const project = new Project(install, {
      'tsconfig.json': {
        compilerOptions: { module: 'nodenext', strict: true, noEmit: true, skipLibCheck: true, types: ['jest'] },
      },
      'a.test.ts': `${IMPORT}
      const byId: Record<string, { status: string }> = {};
      const world = defineWorld({ state: { byId, list: [{ id: 'A-1', status: '' }] }, tools: (tool) => ({ ping: tool({ run() {} }) }) });
      const script = [{ calls: [{ name: 'ping', args: {} }] }, { say: 'Done.' }];
      scenario('kept in a variable', { world, script });
      scenario('by id', { world, expect: { changes: { byId: { updated: { 'A-1': { state: 'x' } } } } } });
      scenario('list', { world, expect: { changes: { list: { updated: { 'A-1': { state: 'x' } } } } } });
      scenario('created', { world, expect: { changes: { list: { created: [{ state: 'x' }] } } } });
      scenario('created by id', { world, expect: { changes: { byId: { created: { 'A-2': { state: 'x' } } } } } });
      scenario('where', { world, expect: { changes: { list: { updated: [{ where: { state: 'x' }, to: {} }] } } } });
      scenario('to', { world, expect: { changes: { list: { updated: [{ where: {}, to: { state: 'x' } }] } } } });`,
    });
    const { output } = await project.bin('tsc', []);
    expect(output.trim().split('\n')).toEqual(
      Array(6).fill(expect.stringMatching(/^.{0,99} 'state' does not exist.{0,99}$/)),
    );
  },
);

test("a build from a git URL, without the tests' packages, is the tarball's", async () => {
  const dist = (install) => join(process.env.MATRIX_FOLDER, install, 'node_modules/agent-scenarios/dist');
  const args = ['-r', dist('git-jest30-ts6'), dist('npm-jest29')];
  expect(await new Project('npm-jest29', {}).start('diff', args).finished).toEqual({ code: 0, output: '' });
});
