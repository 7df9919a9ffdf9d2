const { ESM_MODE, Project } = require('./support/project');
const { wrapped } = require('./support/suite');

const ORDINARY = "test('old', () => {});";
const TS_JEST = { preset: 'ts-jest', roots: ['<rootDir>/src'], testRegex: '\\.e2e-spec\\.ts$|\\.spec\\.ts$' };
const PROJECTS = {
  projects: [
    { testEnvironment: 'jsdom', testMatch: ['<rootDir>/web/**/*.test.js'] },
    { testMatch: ['<rootDir>/api/**/*.check.js'] },
  ],
};
const PRESET = { preset: 'agent-scenarios' };

// `change` is what the printed advice asks for.
test.each([
  {
    name: 'an empty project',
    install: 'npm-jest29',
    file: 'first-scenario.test.js',
    advice: '"jest": { "preset": "agent-scenarios" }',
    change: { 'package.json': { jest: PRESET } },
  },
  {
    name: 'an empty ES module package',
    install: 'pnpm-jest30-ts7',
    files: { 'package.json': { type: 'module' } },
    file: 'first-scenario.test.js',
    advice: '"jest": { "preset": "agent-scenarios" }',
    change: { 'package.json': { type: 'module', jest: PRESET } },
  },
  {
    name: "Jest's ESM mode",
    install: 'npm-jest30-ts7',
    env: ESM_MODE,
    files: {
      'package.json': { type: 'module' },
      'jest.config.js': 'export default { transform: {} };',
      'test/a.test.js': ORDINARY,
    },
    file: 'test/first-scenario.test.js',
    advice: 'export default withAgentScenarios(config);',
    change: {
      'jest.config.js':
        "import { withAgentScenarios } from 'agent-scenarios/config'; export default withAgentScenarios({ transform: {} });",
    },
  },
  {
    name: 'strict ts-jest, configured in package.json',
    install: 'pnpm-jest29-ts5',
    files: {
      'package.json': { jest: TS_JEST },
      'tsconfig.json': { compilerOptions: { strict: true, esModuleInterop: true, target: 'es2022' } },
      'src/a.spec.ts': ORDINARY,
    },
    file: 'src/first-scenario.spec.ts',
    advice: 'Replace "jest" in package.json with jest.config.cjs',
    change: { 'package.json': {}, 'jest.config.cjs': wrapped(TS_JEST) },
  },
  {
    name: 'projects with no tests yet',
    install: 'npm-jest30-ts7',
    files: { 'jest.config.js': `console.log('{ loading }'); module.exports = ${JSON.stringify(PROJECTS)};` },
    file: 'api/first-scenario.check.js',
    advice: 'module.exports = withAgentScenarios(config);',
    change: { 'jest.config.js': wrapped(PROJECTS) },
  },
])('init in $name', async ({ install, files, env, file, advice, change }) => {
  const project = new Project(install, files);
  const first = await project.bin('agent-scenarios', ['init']);
  expect(first).toEqual({ code: 0, output: expect.stringContaining(`Wrote ${file}.`) });
  expect(first.output).toContain(advice);

  project.write(change);
  const { code, output } = await project.jest(['first-scenario'], env);
  expect(code === 0 || output).toBe(true);
  expect(Object.values(project.scenarios())).toEqual(['passed']);

  const edited = project.read(file).replace("args: { id: 'porch' }", "args: { id: 'hall' }");
  project.write({ [file]: edited });
  const second = await project.bin('agent-scenarios', ['init']);
  expect(second.output).toMatch(/left as it is[^]*needs no change/);
  expect(project.read(file)).toBe(edited);
  expect((await project.jest(['first-scenario'], env)).output).toContain('1 unexpected change');
});
