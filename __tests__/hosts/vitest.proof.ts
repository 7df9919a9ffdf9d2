// What is Vitest's own. All that the hosts must do alike is in conformance.test.ts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AS_MODULES, Session } from '../e2e/cases';
import { calling, failing, Provider } from '../model/provider';
import { Project, REPOSITORY, run } from '../support/project';

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());
beforeEach(() => ((provider.handler = calling('add')), provider.takeCount()));

const config = (test: object = {}) =>
  `import { agentScenarios } from 'agent-scenarios/vitest';\nexport default { plugins: [agentScenarios()], test: ${JSON.stringify(test)} };`;
const file = (code: string) => `import { describe, expect, test, vi } from 'vitest';\n${AS_MODULES.imports}${code}`;
const projectWith = (files: Record<string, string>, settings?: object) =>
  new Project({
    'package.json': JSON.stringify({ type: 'module', agentScenarios: settings }),
    'vitest.config.js': config(),
    'shop.js': AS_MODULES.shop,
    ...files,
  });
const cli = (project: Project, args: string[], env = {}) =>
  run(process.execPath, [project.path('node_modules/agent-scenarios/dist/cli/main.js'), ...args], project.folder, env);
const live = () => ({ OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'no-key' });
const ASKING = "{ runs: 1, request: 'Add', agent: openaiAgent({ model: 'm' }) }";

describe('with no globals', () => {
  let session: Session;
  beforeAll(async () => {
    const project = projectWith({
      'vitest.config.js': config({ expect: { requireAssertions: true }, sequence: { concurrent: true } }),
      'a.test.js': file(`addsOne('at its line', { runs: 1 });
        addsOne('a matcher in a body', { runs: 1 }, ({ world }) => expect(world).toBeUnchanged());
        expect.extend({ toBeOdd: () => ({ pass: false, message: () => 'even' }) });
        addsOne('its own matcher', { runs: 1 }, () => expect(2).toBeOdd());
        addsOne('an asymmetric matcher', { runs: 1, expect: { changes: { count: { becomes: expect.any(String) } } } });
        addsOne('a deep value', { runs: 1 }, () => expect({ a: { b: { c: 3 } } }).toEqual({ a: { b: { c: 4 } } }));
        describe('inverted', { fails: true }, () => addsOne('by its group', { runs: 1, agent: refund }));
        const asserting = (await import('agent-scenarios')).defineWorld({ state: {}, tools: (tool) => ({ check: tool({ run: () => expect(1).toBe(2) }) }) });
        scenario('in a tool', { world: asserting, runs: 1, agent: ({ world }) => world.call('check', {}), expect: { changes: {} } });
        test.fails('expected to fail', async () => { await refund({ world: shop.create() }); expect(1).toBe(2); });
        test('skipped afterwards', async ({ skip }) => { await refund({ world: shop.create() }); skip(); });`),
      'timers.test.js': file(`vi.useFakeTimers();
        addsOne('under fake timers', { runs: 1, timeoutMs: 50, agent: ({ world }) => world.tools.hang() });`),
      'stores.test.js': `import { defineWorld, scenario } from 'agent-scenarios';
        import { postgresStore, serviceStore } from 'agent-scenarios/stores';
        import pg from 'pg';
        const db = postgresStore({ setup: 'CREATE TABLE t (id integer PRIMARY KEY)', env: 'DATABASE_URL' });
        const own = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on('error', () => {});
        scenario('stores', {
          world: defineWorld({ stores: { db, pay: serviceStore({ host: 'pay.test' }) }, tools: () => ({}) }),
          agent: async () => (await own.query('INSERT INTO t VALUES (1)'), fetch('https://pay.test/a', { method: 'POST' })),
          idleOk: true,
          expect: { changes: { db: { t: { created: [{ id: 1 }] } }, pay: { sent: { created: [{ path: '/a' }] } } } },
        });`,
      'sdk.test.js': `import { defineWorld, scenario } from 'agent-scenarios';
        import 'agent-scenarios/langchain';
        import { tool } from '@langchain/core/tools';
        import '@langchain/langgraph';
        const look = tool(() => 'Open.', { name: 'look', schema: { type: 'object' } });
        scenario('two copies of an SDK', {
          world: defineWorld({ observe: 'all' }),
          agent: () => look.invoke({ type: 'tool_call', id: 'c1', name: 'look', args: {} }),
          idleOk: true,
          expect: { calls: ['look'] },
        });`,
      'skipped.test.js': file("await refund({ world: shop.create() }); test.skip('no', () => {});"),
      'late.test.js': file(
        "test('the last', () => { const world = shop.create(); setTimeout(() => refund({ world }), 200); });",
      ),
      'broken.test.js': file("addsOne('lost', {}); throw new Error('As it loads');"),
    });
    session = new Session(project, await project.vitest(['--reporter=json']));
  });
  const kindsOf = (name: string) => session.scenario(name)?.runs[0]?.findings.map(({ kind }) => kind);

  test('a scenario knows its line, and needs no assertion', () => {
    expect(session.scenario('at its line')).toMatchObject({ status: 'passed', file: 'a.test.js', line: 4 });
  });

  test("a matcher's failure is a finding, and no crash", () => {
    expect([kindsOf('a matcher in a body'), kindsOf('its own matcher')]).toEqual([
      ['unexpected-change'],
      ['assertion'],
    ]);
    expect(session.test('an asymmetric matcher').message).toContain('Any<String>');
  });

  test.each(['expected to fail', 'skipped afterwards'])('a violation fails a test that is %s', (title) => {
    expect(session.test(title)).toEqual({ status: 'failed', message: expect.stringContaining('refund') });
  });

  test("fake timers do not stop a run's time limit", () => expect(kindsOf('under fake timers')).toEqual(['timeout']));

  test('stores work', () => expect(session.test('stores')).toEqual({ status: 'passed', message: '' }));

  test('an SDK that the app imports is listened to, although an adapter has required it too', () =>
    expect(session.test('two copies of an SDK')).toEqual({ status: 'passed', message: '' }));

  test('an assertion shows its values, and one in a tool is a mistake', () => {
    expect(session.test('a deep value').message).toMatch(/Expected: .*c: 4.*\n *Received: .*c: 3/);
    expect(session.scenario('in a tool')?.status).toBe('failed');
    expect(session.test('in a tool').message).toContain('An expect() failed inside the tool');
  });

  test.each(['by its group', 'the last'])('%s fails', (title) => expect(session.test(title).status).toBe('failed'));

  test('a file that does not load is in the report, and so is a skipped one that broke a rule as it loaded', () => {
    expect(session.project.results().problems).toEqual([
      expect.stringMatching(/broken.test.js failed.*As it loads/),
      expect.stringMatching(/skipped.test.js failed.*violation/),
    ]);
  });
});

test('--bail stops at a violation in a plain test, and --merge-reports says that it skips the gates', async () => {
  const project = projectWith(
    { 'a.test.js': file(`test('first', () => refund({ world: shop.create() })); addsOne('asks', ${ASKING});`) },
    { minScenarios: 5 },
  );
  const { code } = await project.vitest(['--bail=1', '--reporter=blob'], live());
  expect([code, provider.takeCount()]).toEqual([1, 0]);
  expect((await project.vitest(['--merge-reports'])).output).toContain('npx agent-scenarios merge');
});

test('stores that files import from one module work in a worker that they share', async () => {
  const using = (title: string) => `import { scenario } from 'agent-scenarios'; import { world } from './world.js';
    scenario('${title}', { world, idleOk: true, agent: () => fetch('https://pay.test/a', { method: 'POST' }), expect: { changes: { pay: { sent: { created: [{}] } } } } });`;
  const project = projectWith({
    'world.js': `import { defineWorld } from 'agent-scenarios'; import { serviceStore } from 'agent-scenarios/stores';
      export const world = defineWorld({ stores: { pay: serviceStore({ host: 'pay.test' }) }, tools: () => ({}) });`,
    'a.test.js': using('a'),
    'b.test.js': using('b'),
  });
  const { code, output } = await project.vitest(['--no-isolate', '--maxWorkers=1']);
  expect([code, output]).toEqual([0, expect.stringContaining('2/2 scenarios passed')]);
});

test('a recording of either host replays under the other, and the printed command runs its scenario', async () => {
  const project = projectWith({
    'a.test.js': `${AS_MODULES.imports}describe('a (group)', () => { addsOne('asks', ${ASKING}); addsOne('asks too', ${ASKING}); });`,
  });
  const [jest, vitest] = [
    (env: object) => project.jest(undefined, { ...env }),
    (env: object) => project.vitest(['--globals'], { ...env }),
  ];
  for (const [one, other] of [
    [jest, vitest],
    [vitest, jest],
  ] as const) {
    expect((await one({ ...live(), AGENT_SCENARIOS_MODE: 'record' })).code).toBe(0);
    provider.takeCount();
    expect([(await other({ AGENT_SCENARIOS_MODE: 'replay' })).code, provider.takeCount()]).toEqual([0, 0]);
  }

  provider.handler = calling('look');
  project.write({ 'vitest.config.js': config({ globals: true }) });
  await vitest(live());
  const { command } = project.results().scenarios[0]!.runs[0]!.nextStep!;
  await run('sh', ['-c', command.replace('npx ', `${REPOSITORY}/node_modules/.bin/`)], project.folder);
  expect(project.results().scenarios).toMatchObject([
    { name: 'a (group) asks', runs: [{ traffic: [{ source: 'replay' }, {}] }] },
  ]);
});

test('the plugin of a config that lists projects holds for them all, whatever the reporters', async () => {
  const project = projectWith({
    'vitest.config.js': config({
      projects: ['one', { test: { name: 'two', include: ['one/*.test.js'], pool: 'threads' } }],
    }),
    'one/vitest.config.js': "export default { test: { name: 'one' } };",
    'one/a.test.js': file("addsOne('adds', { runs: 1 });").replace('./shop', '../shop'),
  });
  expect((await project.vitest(['--reporter=dot'])).code).toBe(0);
  expect(
    project
      .results()
      .scenarios.map((each) => each.project)
      .sort(),
  ).toEqual(['one', 'two']);
});

test('shards are merged, and a gate holds on the whole but not on a filtered run with no scenario', async () => {
  const files = { 'a.test.js': file("addsOne('a', { runs: 1 });"), 'plain.test.js': file("test('b', () => {});") };
  const project = projectWith(files, { minScenarios: 2 });
  for (const index of [1, 2])
    expect((await project.vitest([`--shard=${index}/2`], { AGENT_SCENARIOS_OUTPUT: `shard${index}` })).code).toBe(0);
  expect(await cli(project, ['merge', 'shard1', 'shard2', '-o', 'all'])).toMatchObject({
    code: 1,
    output: expect.stringContaining('minScenarios'),
  });
  expect([(await project.vitest()).code, (await project.vitest(['plain'])).code]).toEqual([1, 0]);
});

test.each(['forks', 'threads'])('%s share a spend cap, and a key that is refused', async (pool) => {
  const many = file(`addsOne('asks', { ...${ASKING}, runs: 5 });`);
  const project = projectWith({ 'a.test.js': many, 'b.test.js': many }, { maxInFlight: 1, maxSuiteTokens: 30 });
  const args = [`--pool=${pool}`, '--maxWorkers=2'];
  expect([(await project.vitest(args, live())).code, provider.takeCount()]).toEqual([1, 3]);
  provider.handler = failing(401, 'Incorrect API key');
  expect([(await project.vitest(args, live())).code, provider.takeCount()]).toEqual([1, 1]);
});

function start(project: Project, args: string[], env = {}) {
  const program = join(REPOSITORY, 'node_modules/vitest/vitest.mjs');
  const child = spawn(process.execPath, [program, ...args], {
    cwd: project.folder,
    env: { PATH: process.env.PATH, ...env },
    detached: true,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const until = async (holds: () => boolean) => {
    while (!holds() && child.exitCode === null) await sleep(50);
  };
  const signal = (name: string) => (process.kill(-child.pid!, name), once(child, 'close'));
  return { until, signal, rounds: () => output.split('Report: ').length - 1 };
}

test('after Ctrl-C the runs that had ended are reported, and are not paid for again', async () => {
  const stalling =
    "(run) => run.number === 2 && process.env.STALL ? new Promise(() => {}) : openaiAgent({ model: 'm' })(run)";
  const project = projectWith({
    'a.test.js': file(`addsOne('asks', { runs: 2, request: 'Add', agent: ${stalling} });`),
  });
  const env = { ...live(), AGENT_SCENARIOS_MODE: 'refresh' };
  const vitest = start(project, ['run'], { ...env, STALL: '1' });
  await vitest.until(() => existsSync(project.path('__recordings__')));
  await sleep(1000);
  await vitest.signal('SIGINT');
  expect(project.results()).toMatchObject({
    problems: [expect.stringContaining('Vitest was interrupted')],
    scenarios: [{ runs: [{ number: 1 }] }],
  });
  provider.takeCount();
  expect([(await project.vitest([], env)).code, provider.takeCount()]).toEqual([0, 2]);
});

test("watch mode rests after it has recorded, and follows a file of cases and a store's migrations", async () => {
  const cases = (name: string) => `- name: ${name}\n  request: Add\n`;
  const project = projectWith({
    'cases.yaml': cases('first'),
    '../migrations/1.sql': 'create table a (id int)',
    'a.test.js': file(`import { sqliteStore } from 'agent-scenarios/stores';
      sqliteStore({ from: '../migrations', env: 'SHOP_DB' });
      addsOne.with(${ASKING}).from('cases.yaml');`),
  });
  const vitest = start(project, ['--watch'], { ...live(), AGENT_SCENARIOS_MODE: 'record' });
  await vitest.until(() => vitest.rounds() > 0);
  await sleep(1500);
  const atRest = vitest.rounds();
  project.write({ 'cases.yaml': cases('second') });
  await vitest.until(() => vitest.rounds() > 1);
  project.write({ '../migrations/2.sql': 'create table b (id int)' });
  await vitest.until(() => vitest.rounds() > 2);
  await vitest.signal('SIGKILL');
  expect([atRest, project.results().scenarios[0]!.name]).toEqual([1, 'second']);
});

test('code coverage has the figures that it has with no plugin', async () => {
  const project = projectWith({
    'vitest.config.js': config({ coverage: { enabled: true, reporter: 'json-summary', include: ['app.js'] } }),
    'app.js': 'export const used = (call) => call();\nexport function unused() {\n  return 1;\n}\n',
    'a.test.js': file("import { used } from './app.js'; addsOne('adds', { agent: (run) => used(() => add(run)) });"),
  });
  const { output } = await project.vitest();
  const figures = project.read('coverage/coverage-summary.json');
  expect([output, JSON.parse(figures).total.functions.pct]).toEqual([
    expect.stringContaining('1 of 5 tools called'),
    50,
  ]);
  project.write({
    'vitest.config.js': project.read('vitest.config.js').replace('agentScenarios()', ''),
    'a.test.js': "import { test } from 'vitest'; import { used } from './app.js'; test('a', () => used(() => {}));",
  });
  await project.vitest();
  expect(project.read('coverage/coverage-summary.json')).toBe(figures);
});

test('audit and explore start Vitest, and skip plain tests', async () => {
  const project = projectWith({
    'a.test.js': file(
      `addsOne('asks', { ...${ASKING}, timeoutMs: 1000 }); test('plain', () => expect(process.env.PLAIN).toBe('1'));`,
    ),
  });
  expect((await project.vitest([], { ...live(), PLAIN: '1' })).code).toBe(0);
  const results = project.read('agent-scenarios-report/results.json');
  expect(await cli(project, ['audit'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/strong .* asks/) });
  expect(await cli(project, ['explore'], live())).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No harm in 3'),
  });
  expect(project.read('agent-scenarios-report/results.json')).toBe(results);
});

test('init writes a scenario where Vitest finds it, and says what the config needs', async () => {
  const project = new Project({
    'package.json': '{ "devDependencies": { "vitest": "4" } }',
    'vitest.config.mjs': "export default { test: { include: ['src/**/*.spec.ts'] } };",
    'src/deep/a.spec.ts': '',
  });
  const { stdout } = await cli(project, ['init']);
  expect(stdout).toMatch(/Wrote src.deep.first-scenario\.spec\.ts[^]*add the plugin[^]*npx vitest run first-scenario/);
  project.write({ 'vitest.config.mjs': config({ include: ['src/**/*.spec.ts'] }) });
  expect((await cli(project, ['init'])).stdout).toMatch(/left as it is[^]*needs no change/);
  expect((await project.vitest(['first-scenario'])).output).toContain('1/1 scenarios passed');
});

describe('with no runner watching', () => {
  const SHOP = AS_MODULES.shop.replace(/^const addsOne.*$/m, 'const addsOne = 0;');
  const breaking = (from: string, options = '') =>
    `import { test } from '${from}'; import { shop, refund } from './shop.js';
     test('a', () => refund({ world: shop.create(undefined, {${options}}) }).catch(() => {}));`;
  const REMEDY = expect.stringContaining('no runner is watching');

  test('under Vitest, a world with rules is refused', async () => {
    const project = projectWith({
      'vitest.config.js': 'export default {};',
      'shop.js': SHOP,
      'a.test.js': breaking('vitest'),
    });
    expect(await project.vitest()).toMatchObject({ code: 1, output: REMEDY });
  });

  test('so it is under node:test, unless it is not enforced', async () => {
    const project = projectWith({
      'shop.js': SHOP,
      'a.js': breaking('node:test'),
      'b.js': breaking('node:test', 'enforce: false'),
    });
    expect(await run(process.execPath, ['a.js'], project.folder)).toMatchObject({ code: 1, output: REMEDY });
    expect((await run(process.execPath, ['b.js'], project.folder)).code).toBe(0);
  });
});
