const { createRequire } = require('node:module');
const { realpathSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { EQUIPPED } = require('./support/installs');
const { Project } = require('./support/project');
const { expectWhole, IMPORT, NOTICE, REQUIRE, scenarios, verdicts, wrapped } = require('./support/suite');

const PRESET = { jest: { preset: 'agent-scenarios' } };
// Without a cache, Jest does not know that the files are quick, and so does use workers.
const WORKERS = ['--maxWorkers=2', '--no-cache'];
const twoFiles = (head) => ({ 'a.test.js': scenarios(head), 'b.test.js': scenarios(head) });

const OPTIONS = [
  ['workers', WORKERS],
  ['--workerThreads', [...WORKERS, '--workerThreads']],
  ['--runInBand and --detectOpenHandles', ['--runInBand', '--detectOpenHandles']],
  ['--randomize', ['--randomize', '--seed=7']],
  ['resetModules, resetMocks and restoreMocks', ['--resetModules', '--resetMocks', '--restoreMocks']],
  ['fake timers', [], { fakeTimers: { enableGlobally: true } }],
  ['legacy fake timers', [], { fakeTimers: { enableGlobally: true, legacyFakeTimers: true } }],
  [
    'injectGlobals: false',
    [],
    { injectGlobals: false },
    `${REQUIRE} const { test, expect } = require('@jest/globals');`,
  ],
].map(([name, args, config, head]) => ({ name, args, config, head }));

describe.each(EQUIPPED)('%s', (install) => {
  test.each(OPTIONS)('$name', async ({ args, config, head }) => {
    const project = new Project(install, {
      'package.json': { jest: { ...PRESET.jest, ...config } },
      ...twoFiles(head),
    });
    const run = await project.jest(args);
    expectWhole(project, run, 'a.test.js', verdicts('b.test.js'));
    expect(run.json.openHandles).toEqual([]);
    expect(run.output).not.toMatch(/did not exit|failed to exit/);
  });

  test("-t picks a scenario, and editors get the user's lines", async () => {
    const project = new Project(install, {
      'package.json': PRESET,
      'a.test.ts': `type Erased = 1;\n\n${scenarios(IMPORT)}`,
    });
    const { code, json } = await project.jest(['-t', 'good', '--testLocationInResults']);
    const tests = json.testResults[0].assertionResults.map(({ status, location }) => [status, location.line]);
    expect(tests).toEqual([
      ['passed', 12],
      ['pending', 15],
      ['pending', 16],
      ['pending', 21],
    ]);
    expect([code, project.scenarios()]).toEqual([0, { good: 'passed' }]);
  });

  test('--watchAll reports each round by itself', async () => {
    const project = new Project(install, { 'package.json': PRESET, 'a.test.js': scenarios() });
    const { child, output, finished } = project.startJest(['--watchAll', '--no-watchman']);
    const rounds = async (count) => {
      for (let waited = 0; (output().match(/^Results: /gm) ?? []).length < count; waited++) {
        if (waited > 1200 || child.exitCode !== null) throw new Error(`Round ${count} did not end:\n${output()}`);
        await sleep(100);
      }
    };
    try {
      await rounds(1);
      expect(project.scenarios()).toEqual({ good: 'passed', bad: 'failed' });
      project.write({
        'a.test.js': scenarios().replace("'bad'", "'mended'").replace('world.tools.wipe', 'world.tools.add'),
      });
      await rounds(2);
      expect(project.scenarios()).toEqual({ good: 'passed', mended: 'passed' });
    } finally {
      child.kill();
      await finished;
    }
  });

  test.each([1, 2, 3])('a scenario is told from a failing namesake under --randomize, with seed %i', async (seed) => {
    const project = new Project(install, {
      'package.json': PRESET,
      'a.test.js': `${REQUIRE}
        const world = defineWorld({ state: {}, tools: () => ({}) });
        for (const block of ['one', 'two']) describe(block, () => {
          test('twin', () => expect(1).toBe(2));
          scenario('twin', { world, request: 'Rest', agent: () => 'ok', expect: { reply: 'ok' }, concurrent: block === 'two' });
          test.todo('twin');
        });`,
    });
    const { code } = await project.jest(['--randomize', `--seed=${seed}`]);
    expect([code, project.scenarios()]).toEqual([1, { 'one twin': 'passed', 'two twin': 'passed' }]);
  });

  test('jest-junit writes valid XML, whatever a tool returned', async () => {
    const project = new Project(install, {
      'jest.config.js': wrapped({ reporters: ['default', 'jest-junit'] }),
      'a.test.js': String.raw`${REQUIRE}
        const odd = ']]><a>&\0\x08\x1b[31m\x7f\ud800 \ufffe\uffff';
        const world = defineWorld({
          state: { seen: {} },
          tools: (tool) => ({
            give: tool({ run: (_, { state }) => (state.seen[odd] = odd) }),
            fail: tool({ run: () => { throw new Error(odd); } }),
          }),
        });
        const agent = async ({ world }) => (await world.tools.give({ odd }), await world.tools.fail({}).catch(() => {}), odd);
        scenario('odd', { world, request: odd, agent, forbid: ['give'] });
        scenario('thrown', { world, request: odd, agent: ({ world }) => world.tools.fail({}), expect: { changes: {} } });
        scenario('changed', { world, request: odd, agent, expect: { changes: {} } });
        test('matcher', async () => { const own = world.create(); await agent({ world: own }); expect(own).toBeUnchanged(); });`,
    });
    await project.jest();
    const fromJsdom = createRequire(realpathSync(join(project.modules, 'jest-environment-jsdom/package.json')));
    const { SaxesParser } = createRequire(fromJsdom.resolve('jsdom'))('saxes');
    const tags = [];
    const parser = new SaxesParser();
    parser.on('opentag', ({ name }) => tags.push(name));
    parser.write(project.read('junit.xml')).close();
    expect(tags.filter((name) => name === 'failure')).toHaveLength(4);
  });

  test.each([
    ['its environment', ['--preset=agent-scenarios', '--env=node', ...WORKERS]],
    ['its reporter', ['--preset=agent-scenarios', '--reporters=default', ...WORKERS]],
    ['its reporter', ['--preset=agent-scenarios', '--reporters=default', '--workerThreads', ...WORKERS]],
    ['its environment and its reporter', ['--runInBand']],
  ])('one notice without %s: %j', async (missing, args) => {
    const project = new Project(install, twoFiles());
    const { code, output, statuses } = await project.jest(args);
    expect(output.match(NOTICE)).toEqual([`agent-scenarios is running without ${missing}`]);
    expect(statuses).toMatchObject({ 'a.test.js: good': 'passed', 'a.test.js: bad': 'failed' });
    expect(code).toBe(1);
  });

  test('under jest-jasmine2, a rule broken in an ordinary test fails the file', async () => {
    const project = new Project(install, {
      'package.json': PRESET,
      'a.test.js': scenarios().replace(/^scenario\('bad'.*/m, ''),
    });
    const { code, output } = await project.jest(['--testRunner=jest-jasmine2']);
    expect([code, output]).toEqual([1, expect.stringContaining('wipe must never be called')]);
  });

  test("options that hide the project's environment are refused", async () => {
    const project = new Project(install, {
      'jest.config.js': wrapped({ testEnvironment: 'jsdom' }),
      'a.test.js': scenarios(),
    });
    const { statuses } = await project.jest(['--testEnvironmentOptions={}']);
    expect(statuses).toEqual({ 'a.test.js': expect.stringContaining('has since been replaced') });
  });

  test('Jest lets more tests overlap only in a file with a concurrent scenario', async () => {
    const meter =
      'let now = 0, most = 0; const work = async () => { most = Math.max(most, ++now); await new Promise((done) => setTimeout(done, 300)); now--; };';
    const project = new Project(install, {
      'package.json': PRESET,
      'a.test.js': `${REQUIRE} ${meter}
        const world = defineWorld({ state: {}, tools: () => ({}) });
        for (let n = 0; n < 8; n++) scenario('s' + n, { world, request: 'Go', runs: 1, concurrent: true, agent: work, idleOk: true, expect: { changes: {} } });
        afterAll(() => require('fs').writeFileSync('scenarios', String(most)));`,
      'b.test.js': `${REQUIRE} ${meter}
        for (let n = 0; n < 8; n++) test.concurrent('t' + n, work);
        afterAll(() => require('fs').writeFileSync('ordinary', String(most)));`,
    });
    const { code } = await project.jest([], { AGENT_SCENARIOS_CONCURRENCY: '20' });
    expect([code, project.read('scenarios'), project.read('ordinary')]).toEqual([0, '8', '5']);
  });
});
