const { existsSync } = require('node:fs');
const { EQUIPPED } = require('./support/installs');
const { Project } = require('./support/project');
const { BABEL, expectWhole, scenarios, wrapped } = require('./support/suite');

const JAVASCRIPT = {
  'src/sign.js': 'exports.sign = (n) => (n > 0 ? 1 : n < 0 ? -1 : 0);\nexports.unused = () => null;\n',
  'src/legacy.cjs': 'exports.twice = (n) => n * 2;\n',
  'mocks.test.js': `const { sign } = require('./src/sign');
    jest.mock('./src/sign');
    jest.mock('fs');
    test('hoists mocks', () => expect(jest.isMockFunction(sign)).toBe(true));`,
  'plain.test.js': `const { createServer } = require('node:http');
    test('passes', () => expect([require('./src/sign').sign(2), require('./src/legacy.cjs').twice(2)]).toEqual([1, 4]));
    test('fails', () => expect({ a: 1 }).toEqual({ a: 2 }));
    test('times out', () => new Promise(() => {}), 20);
    test('calls back', (done) => void setTimeout(done));
    test.failing('is known to fail', () => { throw new Error('known'); });
    test.skip('is skipped', () => {});
    test.todo('is to do');
    test.concurrent('is concurrent', async () => expect(await 1).toBe(1));
    test('fakes time', () => {
      jest.useFakeTimers({ now: 0 });
      const late = jest.fn();
      setTimeout(late, 1000);
      expect(jest.getTimerCount()).toBe(1);
      jest.runAllTimers();
      expect([late.mock.calls.length, Date.now()]).toEqual([1, 1000]);
      jest.useRealTimers();
    });
    test('spies on fetch', async () => {
      const real = fetch;
      jest.spyOn(globalThis, 'fetch').mockResolvedValue('canned');
      expect(await fetch('/x')).toBe('canned');
      jest.restoreAllMocks();
      expect([fetch === real, fetch.name]).toEqual([true, 'fetch']);
    });
    test('fetches', async () => {
      const server = createServer((_, response) => response.setHeader('connection', 'close').end('served'));
      await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
      const text = await (await fetch('http://127.0.0.1:' + server.address().port)).text();
      server.close();
      expect(text).toBe('served');
    });`,
};
const TYPESCRIPT = {
  'src/size.ts': `export enum Size { Small, Large }
    export class Box {
      constructor(private readonly sides?: number[]) {}
      size(limit = 3): Size {
        if ((this.sides?.length ?? 0) > limit) return Size.Large;
        return Size.Small;
      }
    }`,
  'src/untested.ts': 'export const half = (n: number): number => n / 2;',
  'size.test.ts':
    "import { Box, Size } from './src/size'; test('typed', () => expect(new Box().size()).toBe(Size.Small));",
};

async function outcome(project, args) {
  const { code, json, statuses, output } = await project.jest(args);
  const headlines = json.testResults.flatMap(({ assertionResults }) =>
    assertionResults.flatMap(({ failureMessages }) => failureMessages.map((message) => message.split('\n')[0])),
  );
  const coverage = args.includes('--coverage') && JSON.parse(project.read('coverage/coverage-summary.json'));
  return { code, statuses, headlines, coverage, mentionsUs: /agent-scenarios is|Results: /.test(output) };
}

const coverage = (provider) => [
  '--coverage',
  `--coverageProvider=${provider}`,
  '--coverageReporters=json-summary',
  '--collectCoverageFrom=src/*',
];

describe.each(EQUIPPED)('%s', (install) => {
  test.each(['babel', 'v8'])('results and %s coverage are as without the preset', async (provider) => {
    const project = new Project(install, { 'babel.config.json': BABEL, ...JAVASCRIPT, ...TYPESCRIPT });
    const before = await outcome(project, coverage(provider));
    expect(Object.keys(before.statuses).filter((name) => before.statuses[name] === 'failed')).toEqual([
      'plain.test.js: fails',
      'plain.test.js: times out',
    ]);
    expect(before.coverage[project.path('src/size.ts')].lines.covered).toBeGreaterThan(0);
    expect(await outcome(project, [...coverage(provider), '--preset=agent-scenarios'])).toEqual(before);
    expect(existsSync(project.path('agent-scenarios-report'))).toBe(false);
  });

  test('automock goes on working', async () => {
    const project = new Project(install, {
      'jest.config.js': wrapped({ automock: true }),
      'src/sign.js': JAVASCRIPT['src/sign.js'],
      'a.test.js': "test('mocked', () => expect(require('./src/sign').sign(2)).toBeUndefined());",
    });
    project.write({ 'b.test.js': scenarios() });
    expectWhole(project, await project.jest(), 'b.test.js', { 'a.test.js: mocked': 'passed' });
  });
});

test.each(['babel', 'v8'])("%s coverage of TypeScript is as with the project's own ts-jest", async (provider) => {
  const project = new Project('git-jest30-ts6', {
    'tsconfig.json': { compilerOptions: { target: 'es2022', module: 'commonjs', isolatedModules: true } },
    ...TYPESCRIPT,
  });
  const before = await outcome(project, [...coverage(provider), '--preset=ts-jest']);
  expect(before).toMatchObject({ code: 0, coverage: { [project.path('src/untested.ts')]: { lines: { pct: 0 } } } });
  expect(await outcome(project, [...coverage(provider), '--preset=agent-scenarios'])).toEqual(before);
});
