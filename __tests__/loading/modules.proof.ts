import { DEPENDENCIES, NAMES, OWN_MODULES, PACKAGES } from './apps';
import { expectPassed, projectOf } from './support';

const PRESET = ['--preset', 'agent-scenarios', '--runInBand'];

test('dependencies that are ES modules load, again from the cache, and anew after an upgrade', async () => {
  const project = projectOf(DEPENDENCIES);
  expectPassed(await project.jest(PRESET), 11);
  expectPassed(await project.jest(PRESET), 11);
  project.write({ 'node_modules/only-esm/count.js': 'export let count = 5; export const add = () => ++count;' });
  expect((await project.jest(PRESET)).output).toMatch('1 failed, 10 passed');
});

test("the project's own transform gets no more files than before, and its patterns to ignore do no harm", async () => {
  const project = projectOf({
    ...DEPENDENCIES,
    'package.json': {
      jest: { transform: { '\\.js$': './own.js' }, transformIgnorePatterns: ['/node_modules/(?!plain)'] },
    },
    'own.js': 'exports.process = (code, file) => (console.log(`own: ${file}`), { code });',
  });
  const finished = await project.jest(PRESET);
  expectPassed(finished, 11);
  expect(finished.output.match(/^own: .*/gm)).toEqual([expect.stringContaining('plain')]);
});

test('a project that does not use the package is left as it is, in the same process', async () => {
  const project = projectOf({
    ...DEPENDENCIES,
    'package.json': {
      jest: { projects: [{ preset: 'agent-scenarios', testMatch: ['**/*.ts'] }, { testMatch: ['**/*.test.js'] }] },
    },
    // Jest begins with the larger file.
    'other.test.js': "test('fails to load', () => expect(() => require('own-names')).toThrow('Must use import'));",
  });
  expectPassed(await project.jest(['--runInBand']), 12);
});

test.each(['babel', 'v8'])(
  "the project's own ES modules load, with %s coverage of their own lines",
  async (provider) => {
    const project = projectOf({
      ...OWN_MODULES,
      'untested.ts': 'export const ready = await Promise.resolve(import.meta.url);',
    });
    const coverage = ['--coverage', `--coverageProvider=${provider}`, '--coverageReporters=json-summary'];
    expectPassed(await project.jest([...PRESET, ...coverage, '--collectCoverageFrom=*.{ts,mts,js,mjs}']), 24);
    const summary = JSON.parse(project.read('coverage/coverage-summary.json'));
    for (const file of ['a.ts', 'b.js', 'c.mjs', 'd.mts']) {
      const { lines, functions } = summary[project.path(file)];
      expect([file, lines.pct, functions.pct]).toEqual([file, 100, 100]);
    }
    expect(summary[project.path('untested.ts')].lines).toMatchObject({ total: 1, covered: 0 });
  },
);

test('each way to name a module finds it, also when Jest looks for related tests', async () => {
  const project = projectOf({ ...NAMES, 'src/related.test.ts': "import '@/exact.js'; test('related', () => {});" });
  expectPassed(await project.jest(PRESET), 26);
  expectPassed(await project.jest([...PRESET, '--findRelatedTests', 'src/exact.ts']), 1);
});

test('a mapper for the aliases, jsconfig.json, and errors that are no fault of ours', async () => {
  const project = projectOf({
    'package.json': { jest: { moduleNameMapper: { '^@/(.*)$': '<rootDir>/$1' } } },
    'db.ts': 'export const one = 1;',
    'mapped.test.ts': "import { one } from '@/db.js'; test('mapped', () => expect(one).toBe(1));",
    'js/jsconfig.json': { compilerOptions: { paths: { '~/*': ['./*'] } } },
    'js/two.js': 'export const two = 2;',
    'js/a.test.js': "import { two } from '~/two'; test('jsconfig', () => expect(two).toBe(2));",
    'broken/tsconfig.json': { extends: './gone.json' },
    'broken/a.test.js': "test('absent', () => expect(() => require('~/two')).toThrow('Cannot find'));",
    'node_modules/typo/index.js': 'export const a = ;',
    'throws.ts': "const __dirname = ''; throw new RangeError(__dirname); export {};",
    'errors.test.js': `test('syntax', () => expect(() => require('typo')).toThrow(expect.objectContaining({ name: 'SyntaxError' })));
      test('thrown', () => expect(() => require('./throws')).toThrow(RangeError));`,
  });
  const finished = await project.jest(PRESET);
  expectPassed(finished, 5);
  expect(finished.output).toMatch(/cannot read the aliases in .*broken.tsconfig\.json: .*gone\.json/);
});

test('what loaded before loads as before, and the corners of Node and TypeScript hold', async () => {
  const expecting = (head: string, actual: string, expected: string) => `${head}
    test('holds', async () => expect(${actual}).toEqual(${expected}));`;
  const project = projectOf({
    ...PACKAGES,
    '../package.json': '',
    'package.json': { type: 'module', imports: { '#env': { import: './src/imported.js', default: './src/other.js' } } },
    'tsconfig.json': { compilerOptions: { target: 'es2020', baseUrl: 'src' } },
    'src/imported.js': "export const kind = 'import';",
    'src/other.js': "export const kind = 'default';",
    'src/plain.js': "module.exports = { wrapped: require('plain')() };",
    'src/old.cjs': "'use strict'; var exports = exports || {}; exports.a = 1;",
    'src/bare.mjs': 'const __dirname = import.meta.dirname; globalThis.bare = typeof __dirname;',
    'node_modules/worker/index.js': `const job = () => import('node:os').then(() => require('node:worker_threads').parentPort.postMessage(1));
      module.exports = () => require('node:events').once(new (require('node:worker_threads').Worker)('(' + job + ')()', { eval: true }), 'message');`,
    'wrapper.test.js': expecting('', "require('./src/plain.js')", '{ wrapped: 1 }'),
    'exports.test.js': expecting('', "require('./src/old.cjs')", '{ a: 1 }'),
    'worker.test.js': expecting('', "[...(await require('worker')())]", '[1]'),
    'condition.test.ts': expecting("import { kind } from '#env';", 'kind', "'import'"),
    'fields.test.ts': expecting('class Base { id = 1 } class User extends Base { id!: number }', 'new User().id', '1'),
    'mixed.test.ts': expecting("import all, { named } from 'compiled';", '[all.named, named]', '[1, 1]'),
    'late.test.ts': expecting('export {};', "(await import('compiled')).default.named", '1'),
    'late.test.js': expecting('', "(await import('compiled')).default.named", '1'),
    'bare.test.js': expecting("require('./src/bare.mjs?again');", 'bare', "'string'"),
    'spy.test.ts': expecting(
      "import * as ns from 'mocked'; jest.spyOn(ns, 'send').mockReturnValue(1);",
      'ns.send()',
      '1',
    ),
    'meta.test.ts': `test('refused', () => expect(() => import.meta.jest).toThrow("only in Jest's ESM mode"));`,
  });
  expectPassed(await project.jest(PRESET), 11);
});

test('a project of JavaScript hears nothing of TypeScript', async () => {
  const project = projectOf({ 'a.test.js': "import 'node:os'; test('loads', () => {});" });
  expect(await project.jest(PRESET)).toMatchObject({ code: 0, output: expect.not.stringMatching(/TS\d|ts-jest/) });
});

test('a project of JavaScript does not pay for loading TypeScript', async () => {
  const project = projectOf({
    'a.test.js': `const { _cache } = process.getBuiltinModule('node:module');
      test('is light', () => expect(Object.keys(_cache).filter((file) => file.endsWith('/lib/typescript.js'))).toEqual([]));`,
  });
  expectPassed(await project.jest(), 1);
});
