// What every host must do alike. No test file here names its runner.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AS_MODULES, errors, fails, fileOf, passes, type Case, type Session } from '../e2e/cases';
import { calling, Provider } from '../model/provider';
import { Project } from '../support/project';
import { HOSTS } from './hosts';
import { LAST, LEFT_BEHIND } from './left-behind';
import { BYSTANDERS, CONCURRENT, FAILING_FILES, PLAIN, VIOLATE } from './plain-tests';

const SCENARIOS = [
  passes('all runs pass', 'addsOne(NAME, {})', 'passed passed passed'),
  fails(
    'one run fails',
    'addsOne(NAME, { agent: byRun(add, idle, add) })',
    'passed failed passed',
    '1 of 3 runs',
    'scenarios.test.js',
  ),
  fails('a rule is broken', 'addsOne(NAME, { runs: 1, agent: refund })', 'failed', 'needs an earlier approve'),
  fails('a body asserts', 'addsOne(NAME, { runs: 2 }, ({ number }) => expect(number).toBe(1))', 'passed failed'),
  passes('.failing wants a failure', 'addsOne.failing(NAME, { runs: 1, agent: idle })', 'failed'),
  fails(
    'a run meets its own time limit',
    'addsOne(NAME, { runs: 1, timeoutMs: 20, agent: ({ world }) => world.tools.hang() })',
    'failed',
    '20 ms',
  ),
  errors(
    'a budget cannot be checked',
    'addsOne(NAME, { runs: 1, budget: { tokens: 9 } })',
    'errored',
    'tokens are unknown',
  ),
  passes(
    'a script answers',
    "addsOne(NAME, { runs: 1, request: 'Add', agent: openaiAgent({ model: 'm' }), script: [{ calls: [{ name: 'add' }] }, { say: 'Done' }] })",
    'passed',
  ),
  passes(
    '.each 2',
    "addsOne.each([2])('.each %i', (count) => ({ runs: 1, state: { count: count - 1 }, expect: { changes: { count: { becomes: count } } } }))",
    'passed',
  ),
  passes(
    'concurrent scenarios overlap',
    'const met = gate(); addsOne(NAME, { runs: 1, concurrent: true, agent: (run) => met.then(() => add(run)) }); addsOne("the other", { runs: 1, concurrent: true, agent: (run) => (met.open(), add(run)) })',
    'passed',
  ),
];
const RETRIED = [
  fails(
    'a retry cannot wash out a run',
    'let tries = 0; addsOne(NAME, { runs: 1, agent: (run) => tries++ && add(run) })',
    'failed',
  ),
  fails(
    'nor a violation',
    `let tries = 0; test(NAME, async () => { if (tries++ === 0) await ${VIOLATE}; })`,
    undefined,
    'refund',
  ),
  passes(
    'a retry still forgives other failures',
    'let tries = 0; test(NAME, async () => { await add({ world: shop.create() }); expect(tries++).toBe(1); })',
  ),
];
const OTHERS = `
  addsOne.skip('skipped', {}); scenario.todo('to do');
  describe('hooked', () => { afterEach(() => { throw new Error('In a hook'); }); addsOne('passes by itself', { runs: 1 }); });`;
const RECORDED =
  "describe('a group', () => { addsOne('asks', { runs: 1, request: 'Add', agent: openaiAgent({ model: 'm' }) }); });";

const file = (cases: Case[], preamble = '') => fileOf(cases, preamble, AS_MODULES.imports);
const FILES = {
  'package.json': '{ "type": "module" }',
  'shop.js': AS_MODULES.shop,
  'scenarios.test.js': file(SCENARIOS, OTHERS),
  'plain.test.js': file(PLAIN),
  'concurrent.test.js': file(CONCURRENT),
  'retried.test.js': file(RETRIED),
  'left.test.js': file(LEFT_BEHIND, 'const shared = shop.create();'),
  'recorded.test.js': file([], RECORDED),
  ...Object.fromEntries(LAST.map((each, index) => [`last-${index}.test.js`, file([each])])),
  ...Object.fromEntries(Object.entries(FAILING_FILES).map(([name, code]) => [name, file([], code)])),
};

const provider = new Provider();
// Later than the half second that Jest gives a worker to end.
const slow = createServer((_, response) => void setTimeout(() => response.end(), 900));
beforeAll(() => Promise.all([provider.start(), once(slow.listen(0, '127.0.0.1'), 'listening')]));
afterAll(() => (provider.stop(), slow.closeAllConnections(), slow.close()));

describe.each(HOSTS)('$name', (host) => {
  let session: Session;
  beforeAll(async () => {
    provider.handler = calling('add');
    session = await host.run(new Project({ ...FILES, ...host.files }), {
      AGENT_SCENARIOS_MODE: 'record',
      OPENAI_BASE_URL: provider.url,
      OPENAI_API_KEY: 'no-key',
      SHOP_ALLOWS: JSON.stringify({ allowHosts: [`127.0.0.1:${(slow.address() as AddressInfo).port}`] }),
      SLOW_URL: `http://127.0.0.1:${(slow.address() as AddressInfo).port}`,
    });
  });

  test.each([...SCENARIOS, ...RETRIED, ...PLAIN, ...CONCURRENT, ...LEFT_BEHIND, ...LAST])('$name', (each) =>
    session.check(each),
  );

  test.each(BYSTANDERS)('%s is not blamed', (title) => {
    expect(session.test(title)).toEqual({ status: 'passed', message: '' });
  });

  test.each(Object.keys(FAILING_FILES))('%s fails as a file', (name) => {
    expect(session.file(name)).toMatchObject({ status: 'failed', message: expect.stringContaining('refund') });
  });

  test('what did not run is in no result, and no result is greener than the runner', () => {
    expect([session.scenario('skipped'), session.scenario('to do')]).toEqual([undefined, undefined]);
    expect(session.scenario('hooked passes by itself')).toMatchObject({
      status: 'failed',
      problems: [expect.stringContaining('In a hook')],
    });
    expect(session.finished.code).toBe(1);
    expect(session.project.read('agent-scenarios-report/summary.md')).toContain('Agent scenarios: failed');
  });

  test('a recording has the name that every host gives it, and replays with no key', async () => {
    const { project } = session;
    expect(readdirSync(project.path('__recordings__/recorded.test.js'))).toEqual([
      'a-group-asks-9a82b343cc.json',
      'shared',
    ]);
    provider.takeCount();
    const env = { AGENT_SCENARIOS_MODE: 'replay', OPENAI_BASE_URL: provider.url };
    const replay = await host.run(project, env, ['recorded.test.js']);
    expect([replay.finished.code, replay.scenario('a group asks')?.status, provider.takeCount()]).toEqual([
      0,
      'passed',
      0,
    ]);
  });
});
