import { existsSync } from 'node:fs';
import { Project } from '../support/project';
import { fails, fileOf, IMPORTS, passes, Session, SHOP } from './cases';

const blamed = (name: string, code: string) => fails(name, code, undefined, 'refund');
const VIOLATE = 'refund({ world: shop.create() })';

const CASES = [
  passes(
    'a test that keeps the rules passes',
    `test(NAME, async () => { const world = shop.create(); await world.tools.approve({ id: 'A' }); await refund({ world }); })`,
  ),
  blamed('a violation fails a test with no assertion', `test(NAME, async () => { await ${VIOLATE}; })`),
  blamed('so does one that is not awaited', `test(NAME, () => { ${VIOLATE}; })`),
  blamed('so does one in a test with a done callback', `test(NAME, (done) => { ${VIOLATE}.then(() => done()); })`),
  blamed('so does one in a generator test', `test(NAME, function* () { yield ${VIOLATE}; })`),
  blamed(
    'so does one under test.failing',
    `test.failing(NAME, async () => { await ${VIOLATE}; throw new Error('expected'); })`,
  ),
  blamed(
    'so does one under fake timers',
    `test(NAME, () => { jest.useFakeTimers(); ${VIOLATE}; }); afterEach(() => jest.useRealTimers())`,
  ),
  blamed(
    'so does one after resetModules',
    `test(NAME, async () => { jest.resetModules(); await refund({ world: require('./shop').shop.create() }); })`,
  ),
  blamed(
    'so does one in a hook of the test',
    `describe('hook', () => { let world; beforeEach(() => { world = shop.create(); }); afterEach(() => refund({ world })); test(NAME, () => {}); })`,
  ),
  fails(
    'a done callback is still waited for',
    `test(NAME, (done) => { setTimeout(() => done(new Error('by done')), 5); })`,
    undefined,
    'by done',
  ),
  passes(
    'enforce: false only lists violations',
    `test(NAME, async () => { const world = shop.create({}, { enforce: false }); await refund({ world }); expect(world.violations).toHaveLength(1); })`,
  ),
  fails(
    'a late call fails the test that made the world',
    `let world; test(NAME, () => { world = shop.create(); }); test('bystander of a late call', () => expect(add({ world })).rejects.toThrow('refused'))`,
    undefined,
    'add',
  ),
  blamed(
    'a shared world blames the test that broke the rule',
    `describe('shared', () => { let world; beforeAll(() => { world = shop.create(); }); test('bystander before', () => add({ world })); test(NAME, () => refund({ world })); test('bystander after', async () => expect(await add({ world })).toBe(2)); })`,
  ),
  blamed(
    'a body that timed out is blamed for what it goes on to do',
    `const go = gate(), done = gate(); test(NAME, async () => { await go; await ${VIOLATE}; done.open(); }, 10); test('bystander of a timeout', () => (go.open(), done))`,
  ),
];
const CONCURRENT = [
  blamed(
    'of two concurrent tests, the guilty one fails',
    `const go = gate(), done = gate(); test.concurrent(NAME, async () => { await go; await ${VIOLATE}; done.open(); }); test.concurrent('concurrent bystander', async () => { const world = shop.create(); go.open(); await done; await add({ world }); })`,
  ),
  blamed(
    'and so in a world that they share',
    `const world = shop.create(), go = gate(), done = gate(); test.concurrent(NAME, async () => { await go; await refund({ world }); done.open(); }); test.concurrent('sharing bystander', async () => { go.open(); await done; await add({ world }); })`,
  ),
];
const RETRIED = [
  blamed(
    'retryTimes cannot wash out a violation',
    `let tries = 0; test(NAME, async () => { if (tries++ === 0) await ${VIOLATE}; })`,
  ),
  passes(
    'retryTimes still forgives other failures',
    `let tries = 0; test(NAME, async () => { await add({ world: shop.create() }); expect(tries++).toBe(1); })`,
  ),
];
const PLAIN_NODE = `/** @jest-environment node */${IMPORTS}`;
const FAILING_FILES = {
  'before-all.test.js': `${IMPORTS} beforeAll(() => ${VIOLATE}); test('a', () => {});`,
  'after-all.test.js': `${IMPORTS} afterAll(() => ${VIOLATE}); test('b', () => {});`,
  'after-all-unawaited.test.js': `${IMPORTS} afterAll(() => { ${VIOLATE}; }); test('c', () => {});`,
  'node.test.js': `${PLAIN_NODE} test('d', () => { ${VIOLATE}; });`,
  'node-retried.test.js': `${PLAIN_NODE} jest.retryTimes(1); let tries = 0; test('e', async () => { if (tries++) return; await ${VIOLATE}; throw new Error('again'); });`,
};

let session: Session;
beforeAll(async () => {
  session = await Session.of(
    new Project({
      'shop.js': SHOP,
      'cases.test.js': fileOf(CASES),
      'concurrent.test.js': fileOf(CONCURRENT),
      'retried.test.js': fileOf(RETRIED, 'jest.retryTimes(2);'),
      'twins.test.js': `${IMPORTS} for (const _ of [1, 2]) test.concurrent('twin', async () => { const world = shop.create(); await sleep(5); await add({ world }); await sleep(5); expect([world.state.count, world.calls.length]).toEqual([1, 1]); });`,
      'node-clean.test.js': `${PLAIN_NODE} test('g', async () => { const world = shop.create(); await add({ world }); expect(world).toHaveCalledTool('add'); });`,
      'node-lazy.test.js': `/** @jest-environment node */ test('loaded late', () => { require('./shop').shop.create(); });`,
      ...FAILING_FILES,
    }),
  );
});

test.each([...CASES, ...CONCURRENT, ...RETRIED])('$name', (each) => session.check(each));

test.each([
  'bystander of a late call',
  'bystander before',
  'bystander after',
  'bystander of a timeout',
  'concurrent bystander',
  'sharing bystander',
])('%s is not blamed', (title) => {
  expect(session.test(title)).toEqual({ status: 'passed', message: '' });
});

test.each(Object.keys(FAILING_FILES))('%s fails as a file, since no one test can', (name) => {
  expect(session.file(name)).toMatchObject({ status: 'failed', message: expect.stringContaining('refund') });
});

test.each(['twins.test.js', 'node-clean.test.js'])('%s passes', (name) => {
  expect(session.file(name)).toMatchObject({ status: 'passed', message: '' });
});

test('a world that nobody could watch is refused', () => {
  expect(session.test('loaded late').message).toContain('top of the file');
});

test('with no scenario, there is no summary and no output folder', () => {
  expect(session.finished.code).toBe(1);
  expect(session.finished.output).not.toMatch(/scenarios passed|results\.json/);
  expect(existsSync(session.project.path('agent-scenarios-report'))).toBe(false);
});

test.each([
  ['with the reporter', [], 'After the tests of'],
  ['without it', ['--reporters=default'], 'violation'],
])('a violation after the last hook of a replaced environment fails the suite, %s', async (_, args, phrase) => {
  const project = new Project({
    'shop.js': SHOP,
    'a.test.js': `${PLAIN_NODE} afterAll(() => ${VIOLATE}); test('a', () => {});`,
  });
  const { code, output } = await project.jest(['--preset', 'agent-scenarios', ...args]);
  expect(output).toContain(phrase);
  expect(code).toBe(1);
});
