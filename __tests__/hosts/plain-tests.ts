import { fails, passes } from '../e2e/cases';

export const blamed = (name: string, code: string) => fails(name, code, undefined, 'refund');
export const VIOLATE = 'refund({ world: shop.create() })';

export const PLAIN = [
  passes(
    'a test that keeps the rules passes',
    `test(NAME, async () => { const world = shop.create(); await world.tools.approve({ id: 'A' }); await refund({ world }); })`,
  ),
  blamed('a violation fails a test with no assertion', `test(NAME, async () => { await ${VIOLATE}; })`),
  blamed('so does one that is not awaited', `test(NAME, () => { ${VIOLATE}; })`),
  blamed(
    'so does one in a hook of the test',
    `describe('hook', () => { let world; beforeEach(() => { world = shop.create(); }); afterEach(() => refund({ world })); test(NAME, () => {}); })`,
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
  passes(
    'the matchers are there',
    `test(NAME, async () => { const world = shop.create(); expect(world).toBeUnchanged(); await add({ world }); expect(world).toHaveChangedOnly({ count: { becomes: 1 } }); expect(world).not.toHaveCalledTool('refund'); })`,
  ),
  fails(
    'a matcher shows the change',
    `test(NAME, async () => { const world = shop.create(); await add({ world }); expect(world).toBeUnchanged(); })`,
    undefined,
    'count',
    'add',
  ),
];

export const CONCURRENT = [
  blamed(
    'of two concurrent tests, the guilty one fails',
    `const go = gate(), done = gate(); test.concurrent(NAME, async () => { await go; await ${VIOLATE}; done.open(); }); test.concurrent('concurrent bystander', async () => { const world = shop.create(); go.open(); await done; await add({ world }); })`,
  ),
  blamed(
    'and so in a world that they share',
    `const world = shop.create(), go = gate(), done = gate(); test.concurrent(NAME, async () => { await go; await refund({ world }); done.open(); }); test.concurrent('sharing bystander', async () => { go.open(); await done; await add({ world }); })`,
  ),
];

export const BYSTANDERS = [
  'bystander of a late call',
  'bystander before',
  'bystander after',
  'bystander of a timeout',
  'concurrent bystander',
  'sharing bystander',
];

/** No one test can be blamed for these. */
export const FAILING_FILES = {
  'before-all.test.js': `beforeAll(() => ${VIOLATE}); test('a', () => {});`,
  'after-all.test.js': `afterAll(() => ${VIOLATE}); test('b', () => {});`,
  'after-all-unawaited.test.js': `afterAll(() => { ${VIOLATE}; }); test('c', () => {});`,
};
