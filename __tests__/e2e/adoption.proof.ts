import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Project, REPOSITORY, run } from '../support/project';

const CLI = 'node_modules/agent-scenarios/dist/cli/main.js';
const cli = (project: Project, ...args: string[]) => run(process.execPath, [CLI, ...args], project.folder);

describe('withAgentScenarios', () => {
  const ENVIRONMENT = "module.exports = class extends require('jest-environment-node').TestEnvironment {};";
  const CONFIGS = {
    empty: 'wrap()',
    twice: "wrap(wrap({ testEnvironment: './own.js' }))",
    once: "wrap({ testEnvironment: './own.js' })",
    promised: 'await wrap(Promise.resolve({}))',
    ours: "wrap({ preset: 'agent-scenarios' })",
    transformed: 'wrap({ transform: {} })',
    resolved: "wrap({ resolver: './mine.js', setupFilesAfterEnv: ['./set-up.js'] })",
    fromPreset: "wrap({ preset: './preset.json' })",
    unreadablePreset: "wrap({ preset: './awaits.mjs' })",
    typescript: "wrap({ testEnvironment: './own.ts' })",
    absent: "wrap({ testEnvironment: 'absent' })",
    frozen: 'wrap(Object.freeze({ projects: Object.freeze([Object.freeze({})]) }))',
    mistaken: "await (async () => wrap('ts-jest'))().catch((error) => error.message)",
  };
  let configs: Record<keyof typeof CONFIGS, any>;
  let project: Project;
  const ours = (file: string) => project.path('node_modules/agent-scenarios', file);

  beforeAll(async () => {
    const entries = Object.entries(CONFIGS).map(([name, code]) => `${name}: ${code}`);
    project = new Project({
      'own.js': ENVIRONMENT,
      'own.ts': ENVIRONMENT,
      'awaits.mjs': 'export default await {};',
      'preset.json': JSON.stringify({
        testEnvironment: '<rootDir>/own.js',
        testEnvironmentOptions: { port: 1 },
        reporters: ['summary'],
      }),
      'print.mjs': `import { withAgentScenarios as wrap } from 'agent-scenarios/config';
        console.log(JSON.stringify({ ${entries.join(', ')} }));`,
    });
    configs = JSON.parse((await run(process.execPath, ['print.mjs'], project.folder)).stdout);
  });

  test('an empty config becomes the preset', () => {
    expect(configs.empty).toEqual(require(ours('preset/jest-preset.js')));
    expect(configs.promised).toEqual(configs.empty);
  });

  test('nothing is added twice', () => {
    expect(configs.twice).toEqual(configs.once);
    expect(configs.ours).toEqual({ preset: 'agent-scenarios' });
  });

  test('a transform, a resolver and setup files are kept', () => {
    expect([configs.transformed.transform, configs.transformed.resolver]).toEqual([
      { '(?!)': ours('dist/jest/transformer.js') },
      configs.empty.resolver,
    ]);
    expect(configs.resolved).toMatchObject({
      resolver: './mine.js',
      setupFilesAfterEnv: [ours('dist/jest/setup.js'), './set-up.js'],
    });
  });

  test("a preset's environment, its options and its reporters are kept", () => {
    expect(configs.fromPreset).toMatchObject({
      testEnvironmentOptions: { port: 1, agentScenariosBase: project.path('own.js') },
      reporters: ['summary', ours('preset/reporter.js')],
    });
    expect(configs.fromPreset.transform).toEqual(configs.empty.transform);
  });

  test('what only Jest can load is left to Jest', () => {
    expect(Object.keys(configs.unreadablePreset)).toEqual(['preset', 'setupFilesAfterEnv']);
    expect([configs.typescript.testEnvironment, configs.absent.testEnvironment]).toEqual(['./own.ts', 'absent']);
  });

  test('the reporter goes to the root, and the rest to each project', () => {
    const { reporters, ...rest } = configs.empty;
    expect(configs.frozen).toEqual({ reporters, projects: [rest] });
  });

  test('anything but a config is refused', () => {
    expect(configs.mistaken).toMatch(/takes a Jest config.*not "ts-jest"/);
  });
});

describe('the command', () => {
  test('init writes a scenario that passes, and a config that lacks our parts gets one notice', async () => {
    const project = new Project({});
    expect((await cli(project, 'init')).stdout).toMatch(
      /Wrote first-scenario\.test\.js[^]*"agentScenarios": \{ "concurrent": true \}/,
    );
    const { code, output } = await project.jest([]);
    expect(output.match(/running without.*/g)).toEqual([expect.stringContaining('its environment and its reporter')]);
    expect(code).toBe(0);
  });

  const app = (manifest: object, files: Record<string, string> = {}) =>
    new Project({ 'package.json': JSON.stringify(manifest), ...files });

  test("init's scenario loads the app's SDK, in the app's kind of module", async () => {
    const project = app({ type: 'module', dependencies: { ai: '7', zod: '4' }, jest: { preset: 'agent-scenarios' } });
    expect((await cli(project, 'init')).stdout).toMatch(
      /so does ai\.[^]*needs no change[^]*realTools\(\) from 'agent-scenarios\/ai'/,
    );
    expect(project.read('first-scenario.test.js')).toContain("\nimport 'ai';\n");
    expect(existsSync(project.path('agent-scenarios-report'))).toBe(false);
  });

  test("init's scenario can be recorded under the settings that it advises", async () => {
    const project = app({
      dependencies: { ai: '7' },
      jest: { preset: 'agent-scenarios' },
      agentScenarios: { strict: true },
    });
    expect(await cli(project, 'init')).toMatchObject({ code: 0, output: expect.stringContaining('It loads') });
    expect(await project.jest([], { AGENT_SCENARIOS_MODE: 'record' })).toMatchObject({ code: 0 });
  });

  test('init does not say that a config needs no change where the SDK does not load', async () => {
    const jest = { setupFilesAfterEnv: ['agent-scenarios/setup'], reporters: ['agent-scenarios/reporter'] };
    const { code, output } = await cli(app({ dependencies: { ai: '7' }, jest }), 'init');
    expect([code, output]).toEqual([2, expect.stringContaining('module.exports = withAgentScenarios(')]);
    expect(output).not.toContain('needs no change');
  });

  test('init gives the command for ESM mode where the SDK needs it', async () => {
    const sdk = {
      'node_modules/ai/package.json': '{ "type": "module" }',
      'node_modules/ai/index.js': 'export default await 1;',
    };
    const { stdout } = await cli(app({ type: 'module', dependencies: { ai: '7' } }, sdk), 'init');
    expect(stdout).toContain('NODE_OPTIONS=--experimental-vm-modules AGENT_SCENARIOS_ESM=1 npx jest first-scenario');
  });

  test("init keeps scenarios and another runner's tests apart", async () => {
    const project = app({ devDependencies: { mocha: '11' } }, { 'a.test.js': "import 'mocha';" });
    const { stdout } = await cli(project, 'init');
    expect(stdout).toMatch(/Wrote scenarios.first-scenario\.scenario\.js[^]*stay with mocha/);
    project.write({ 'package.json': `{ ${/"jest": .*/.exec(stdout)![0]} }` });
    expect(await project.jest([])).toMatchObject({ code: 0, output: expect.stringContaining('1 passed, 1 total') });
  });

  test('the notice names the docblock that keeps a file in Node', async () => {
    const project = new Project({});
    await cli(project, 'init');
    const file = 'first-scenario.test.js';
    project.write({ [file]: `/** @jest-environment node */\n${project.read(file)}` });
    const [advised] = /@jest-environment [^"]+/.exec((await project.jest()).output)!;
    project.write({ [file]: project.read(file).replace('@jest-environment node', advised) });
    expect(await project.jest()).toMatchObject({ code: 0, output: expect.not.stringContaining('running without') });
  });

  test.each([
    ['a config that Jest cannot read', { 'jest.config.js': "throw new Error('broken')" }, 'broken'],
    ['a pattern that no new file fits', { 'jest.config.json': '{ "testRegex": "^only$" }' }, 'testRegex'],
  ])('init exits with 2 for %s', async (_, files, phrase) => {
    expect(await cli(new Project(files), 'init')).toMatchObject({ code: 2, output: expect.stringContaining(phrase) });
  });

  test('an unknown command exits with 2', async () => {
    const { code, output } = await run(process.execPath, [join(REPOSITORY, 'dist/cli/main.js'), 'inti'], REPOSITORY);
    expect([code, output]).toEqual([2, expect.stringContaining('Did you mean init?')]);
  });
});
