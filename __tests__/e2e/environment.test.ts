import { existsSync } from 'node:fs';
import { Project } from '../support/project';
import { blamed, VIOLATE } from '../hosts/plain-tests';
import { fails, fileOf, IMPORTS, Session, SHOP } from './cases';

const CASES = [
  blamed('a violation fails a test with a done callback', `test(NAME, (done) => { ${VIOLATE}.then(() => done()); })`),
  blamed('a violation fails a generator test', `test(NAME, function* () { yield ${VIOLATE}; })`),
  blamed(
    'a violation counts under test.failing',
    `test.failing(NAME, async () => { await ${VIOLATE}; throw new Error('expected'); })`,
  ),
  blamed(
    'a violation counts under fake timers',
    `test(NAME, () => { jest.useFakeTimers(); ${VIOLATE}; }); afterEach(() => jest.useRealTimers())`,
  ),
  blamed(
    'a violation counts after resetModules',
    `test(NAME, async () => { jest.resetModules(); await refund({ world: require('./shop').shop.create() }); })`,
  ),
  fails(
    'a done callback is still waited for',
    `test(NAME, (done) => { setTimeout(() => done(new Error('by done')), 5); })`,
    undefined,
    'by done',
  ),
];
const PLAIN_NODE = `/** @jest-environment node */${IMPORTS}`;
const FAILING_FILES = {
  'node.test.js': `${PLAIN_NODE} test('d', () => { ${VIOLATE}; });`,
  'node-retried.test.js': `${PLAIN_NODE} jest.retryTimes(1); let tries = 0; test('e', async () => { if (tries++) return; await ${VIOLATE}; throw new Error('again'); });`,
};

let session: Session;
beforeAll(async () => {
  session = await Session.of(
    new Project({
      'shop.js': SHOP,
      'cases.test.js': fileOf(CASES),
      'twins.test.js': `${IMPORTS} for (const _ of [1, 2]) test.concurrent('twin', async () => { const world = shop.create(); await sleep(5); await add({ world }); await sleep(5); expect([world.state.count, world.calls.length]).toEqual([1, 1]); });`,
      'node-clean.test.js': `${PLAIN_NODE} test('g', async () => { const world = shop.create(); await add({ world }); expect(world).toHaveCalledTool('add'); });`,
      'node-lazy.test.js': `/** @jest-environment node */ test('loaded late', () => { require('./shop').shop.create(); });`,
      ...FAILING_FILES,
    }),
  );
});

test.each(CASES)('$name', (each) => session.check(each));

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
