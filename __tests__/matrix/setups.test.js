const { EQUIPPED, INSTALLS } = require('./support/installs');
const { ESM_MODE, Project } = require('./support/project');
const { BABEL, expectWhole, IMPORT, scenarios, verdicts, wrapped } = require('./support/suite');

const PRESET = { jest: { preset: 'agent-scenarios' } };
const TYPESCRIPT = { 'a.test.ts': scenarios(IMPORT) };
const NODENEXT = { compilerOptions: { module: 'nodenext', verbatimModuleSyntax: true, strict: true } };
const IMPORTS_TS_AS_JS = {
  'one.ts': 'export const one: number = 1;',
  'b.test.ts': "import { one } from './one.js'; test('imports', () => expect(one).toBe(1));",
};
const JSX = { 'b.test.tsx': "const tag: { type: unknown } = <p />; test('jsx', () => expect(tag.type).toBe('p'));" };
const DOM = "test('dom', () => expect([typeof document, location.host]).toEqual(['object', 'shop.test']));";
const JSDOM = { testEnvironment: 'jsdom', testEnvironmentOptions: { url: 'https://shop.test/' } };
const MARKED = "test('marked', () => expect(globalThis.mark).toBe('own'));";
const OWN_ENVIRONMENT = `class Own extends TestEnvironment {
  async setup() { await super.setup(); this.global.mark = 'own'; }
}`;

test.each(Object.keys(INSTALLS))('%s: no config, with JavaScript and TypeScript', async (install) => {
  const project = new Project(install, {
    ...TYPESCRIPT,
    'b.test.js': scenarios(),
    'place.mts': 'type Erased = 1;\n\nexport const place = (): unknown => new Error().stack;',
    'c.test.ts': "import { place } from './place.mjs'; test('mts', () => expect(place()).toContain('place.mts:3:'));",
  });
  const run = await project.jest(['--preset', 'agent-scenarios']);
  expectWhole(project, run, 'a.test.ts', { ...verdicts('b.test.js'), 'c.test.ts: mts': 'passed' });
});

const SETUPS = [
  {
    name: 'TSX with no tsconfig',
    files: { 'package.json': PRESET, ...TYPESCRIPT, ...JSX },
    others: ['b.test.tsx: jsx'],
  },
  {
    name: "TSX with a bundler's tsconfig",
    files: {
      'package.json': PRESET,
      'tsconfig.json': {
        compilerOptions: { jsx: 'preserve', module: 'preserve', moduleResolution: 'bundler', noEmit: true },
      },
      ...TYPESCRIPT,
      ...JSX,
    },
    others: ['b.test.tsx: jsx'],
  },
  {
    name: 'Babel with TSX and a plugin of its own',
    files: {
      'package.json': PRESET,
      'babel.config.json': { ...BABEL, plugins: ['./plugin.js'] },
      'plugin.js': `module.exports = () => ({ visitor: { StringLiteral({ node }) { if (node.value === 'plain') node.value = 'babel'; } } });`,
      'c.test.ts': "test('plugin', () => expect('plain').toBe('babel'));",
      ...TYPESCRIPT,
      ...JSX,
    },
    others: ['b.test.tsx: jsx', 'c.test.ts: plugin'],
  },
  {
    name: 'Babel for JavaScript only',
    files: {
      'package.json': { ...PRESET, babel: { presets: [BABEL.presets[0]] } },
      ...TYPESCRIPT,
      ...IMPORTS_TS_AS_JS,
    },
    others: ['b.test.ts: imports'],
  },
  {
    name: '@swc/jest',
    files: { 'jest.config.js': wrapped({ transform: { '^.+\\.[jt]sx?$': '@swc/jest' } }), ...TYPESCRIPT },
  },
  {
    name: '"type": "module" with nodenext',
    files: {
      'package.json': { type: 'module' },
      'jest.config.js':
        "import { withAgentScenarios } from 'agent-scenarios/config'; export default withAgentScenarios();",
      'tsconfig.json': NODENEXT,
      ...TYPESCRIPT,
      ...IMPORTS_TS_AS_JS,
    },
    others: ['b.test.ts: imports'],
  },
  ...[{}, { 'babel.config.js': `export default ${JSON.stringify(BABEL)};` }].map((babel, withBabel) => ({
    name: `Jest's ESM mode${withBabel ? ' with Babel' : ''}`,
    env: ESM_MODE,
    args: ['--coverage'],
    files: {
      'package.json': { type: 'module', jest: { ...PRESET.jest, extensionsToTreatAsEsm: ['.ts'] } },
      'tsconfig.json': NODENEXT,
      'c.test.ts': "const url: string = await import.meta.url; test('meta', () => expect(url).toMatch(/^file:/));",
      'd.test.js': scenarios(IMPORT),
      ...babel,
      ...TYPESCRIPT,
      ...IMPORTS_TS_AS_JS,
    },
    others: ['b.test.ts: imports', 'c.test.ts: meta'],
    more: verdicts('d.test.js'),
  })),
  {
    name: 'inline projects, with jsdom beside ours',
    files: {
      'jest.config.js': wrapped({
        projects: [
          { displayName: 'agent', testMatch: ['**/a.test.ts'] },
          { displayName: 'web', testMatch: ['**/b.test.js'], ...JSDOM },
        ],
      }),
      'b.test.js': DOM,
      ...TYPESCRIPT,
    },
    others: ['b.test.js: dom'],
  },
  {
    name: 'projects by path, with jsdom beside ours',
    files: {
      'jest.config.js': wrapped({ projects: ['<rootDir>/packages/*'] }),
      'packages/agent/jest.config.js': wrapped({}),
      'packages/agent/a.test.ts': scenarios(IMPORT),
      'packages/web/jest.config.json': JSDOM,
      'packages/web/b.test.js': DOM,
    },
    others: ['b.test.js: dom'],
  },
  {
    name: 'scenarios inside jsdom',
    files: { 'jest.config.js': wrapped(JSDOM), 'b.test.js': DOM, ...TYPESCRIPT },
    others: ['b.test.js: dom'],
  },
  {
    name: "a preset with its own environment and reporter, from another folder's async config",
    args: ['--config', 'app/jest.config.js'],
    files: {
      'app/jest.config.js': `module.exports = require('../wrap')(async () => ({ rootDir: '..', preset: './own/jest-preset.js' }));`,
      'wrap.js': "module.exports = (config) => require('agent-scenarios/config').withAgentScenarios(config);",
      'own/jest-preset.js': `module.exports = { testEnvironment: require.resolve('./environment'), reporters: ['default', require.resolve('./reporter')] };`,
      'own/environment.js': `const { TestEnvironment } = require('jest-environment-node'); module.exports = ${OWN_ENVIRONMENT}`,
      'own/reporter.js': "module.exports = class { onRunComplete() { console.log('own reporter'); } };",
      'a.test.js': scenarios(),
      'b.test.js': MARKED,
    },
    file: 'a.test.js',
    others: ['b.test.js: marked'],
    prints: 'own reporter',
  },
  {
    name: 'the separate entries, with the mixin in TypeScript',
    files: {
      'babel.config.json': BABEL,
      'jest.config.json': {
        testEnvironment: './environment.ts',
        setupFilesAfterEnv: ['agent-scenarios/setup'],
        reporters: ['default', 'agent-scenarios/reporter'],
      },
      'environment.ts': `import { TestEnvironment } from 'jest-environment-node';
        import { withScenarioRecording } from 'agent-scenarios/environment';
        export default withScenarioRecording(${OWN_ENVIRONMENT});`,
      'b.test.js': MARKED,
      ...TYPESCRIPT,
    },
    others: ['b.test.js: marked'],
  },
];

describe.each(EQUIPPED)('%s', (install) => {
  test.each(SETUPS)('$name', async ({ files, args, env, file = 'a.test.ts', others = [], more, prints = '' }) => {
    const project = new Project(install, files);
    const run = await project.jest(args, env);
    expectWhole(project, run, file, { ...Object.fromEntries(others.map((name) => [name, 'passed'])), ...more });
    expect(run.output).toContain(prints);
  });
});

test.each([
  ['pnpm-jest29-ts5', { 'jest.config.js': wrapped({ preset: 'ts-jest' }) }],
  [
    'git-jest30-ts6',
    {
      'jest.config.ts': `import type { Config } from 'jest';
        import { withAgentScenarios } from 'agent-scenarios/config';
        const config: Config = { preset: 'ts-jest' };
        export default withAgentScenarios(config);`,
    },
  ],
])("%s: the project's ts-jest goes on checking types", async (install, config) => {
  const project = new Project(install, {
    'tsconfig.json': {
      compilerOptions: { strict: true, esModuleInterop: true, target: 'es2022', module: 'commonjs', types: ['jest'] },
    },
    'b.test.ts': "const one: string = 1; test('mistyped', () => {});",
    ...config,
    ...TYPESCRIPT,
  });
  expectWhole(project, await project.jest(), 'a.test.ts', { 'b.test.ts': expect.stringContaining('TS2322') });
});
