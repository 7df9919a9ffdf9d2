import { Provider, says } from '../model/provider';
import { Project } from '../support/project';
import { fails, fileOf, IMPORTS, passes, Session, SHOP } from './cases';

const leaving = (work: string) =>
  `addsOne(NAME, { runs: 2, agent: async (run) => { if (run.number === 2) { ${work} } await add(run); } });`;

const CASES = [
  fails(
    'a violation on a second world',
    leaving('await refund({ world: shop.create() });'),
    'passed failed',
    'in a world made with create()',
  ),
  fails(
    'a violation on a shared world',
    leaving('await refund({ world: shared });'),
    'passed failed',
    'needs an earlier approve',
  ),
  passes(
    'a second world that is not enforced',
    leaving('await refund({ world: shop.create(undefined, { enforce: false }) });'),
    'passed passed',
  ),
  fails(
    'a throw from a timer',
    leaving("setTimeout(() => { throw new Error('Tick'); }); await sleep(20);"),
    'passed failed',
    'Tick',
  ),
  fails(
    'a rejection that nothing handles',
    leaving("Promise.reject(new Error('Lost')); await sleep(20);"),
    'passed failed',
    'Lost',
  ),
  passes(
    'a timer that is cleared, or not due for long',
    leaving('clearTimeout(setTimeout(() => refund(run), 50)); setTimeout(() => {}, 60000).unref();'),
    'passed passed',
  ),
];
const LAST = [
  fails(
    'a call deferred in the last scenario',
    leaving('setTimeout(() => refund(run), 300);'),
    'passed failed',
    'after the end',
  ),
  fails(
    'a call after two promised timers',
    leaving(
      "const { setTimeout: wait } = require('node:timers/promises'); wait(100).then(() => wait(100)).then(() => refund(run)).catch(() => {});",
    ),
    'passed failed',
    'after the end',
  ),
  fails(
    'a throw deferred in the last scenario',
    leaving("setTimeout(() => { throw new Error('Tock'); }, 200);"),
    'passed failed',
    'Tock',
  ),
];

let session: Session;

beforeAll(async () => {
  const last = LAST.map((each, index) => [`last-${index}.test.js`, fileOf([each])]);
  const cases = fileOf(CASES, 'const shared = shop.create();');
  session = await Session.of(new Project({ 'shop.js': SHOP, 'a.test.js': cases, ...Object.fromEntries(last) }));
});

test.each([...CASES, ...LAST])('Jest, the run and the report agree on $name', (each) => session.check(each));

test('a call that comes after the report was written turns that report red', async () => {
  const work =
    "process.getBuiltinModule('node:fs').watchFile('agent-scenarios-report/summary.md', { interval: 20 }, ({ size }) => { if (size) { process.getBuiltinModule('node:fs').unwatchFile('agent-scenarios-report/summary.md'); refund(run); } });";
  const project = new Project({ 'shop.js': SHOP, 'a.test.js': IMPORTS + leaving(work).replace('NAME', "'late'") });
  const { code } = await project.jest();
  expect([code, project.results().problems]).toEqual([1, [expect.stringContaining('after the end')]]);
  expect(project.read('agent-scenarios-report/summary.md')).toContain('Agent scenarios: failed');
});

test('strict comes from the environment, and with no reporter a warning is still shown', async () => {
  const project = new Project({
    'shop.js': SHOP,
    'a.test.js': `${IMPORTS} addsOne('idle', { agent: idle, expect: { changes: {} } });`,
  });
  const lax = await project.jest([]);
  expect([lax.code, lax.output]).toEqual([0, expect.stringMatching(/Warning, in idle:\n.*asked no model/)]);
  const strict = await project.jest(undefined, { AGENT_SCENARIOS_STRICT: 'true' });
  expect([strict.code, project.results().scenarios]).toMatchObject([
    1,
    [{ status: 'failed', warnings: { length: 1 } }],
  ]);
});

test('a Jest that passes leaves the saved run of another that failed meanwhile', async () => {
  const test = `${IMPORTS}
    const fs = require('node:fs');
    const waitFor = async (file) => { while (!fs.existsSync(file)) await sleep(20); };
    const ask = openaiAgent({ model: 'm' });
    addsOne('adds', { runs: 1, async agent(run) {
      if (!process.env.PASSES) return waitFor('started').then(() => ask(run));
      fs.writeFileSync('started', '');
      await waitFor('other has ended');
      await add(run);
    } });`;
  const provider = new Provider();
  provider.handler = () => says('No.');
  await provider.start();
  const project = new Project({ 'shop.js': SHOP, 'a.test.js': test });
  const passing = project.jest(undefined, { PASSES: '1' });
  const { output } = await project.jest(undefined, { OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'no-key' });
  provider.stop();
  project.write({ 'other has ended': '' });
  expect((await passing).code).toBe(0);
  expect(project.read(/AGENT_SCENARIOS_REPLAY=(\S+):1/.exec(output)?.[1] ?? '')).toContain('No.');
});
