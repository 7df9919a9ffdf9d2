// Users' projects, for these tests and for the matrix. A file that is not a string is JSON.

/** A package in node_modules. */
const installed = (name, manifest, files) => ({
  [`node_modules/${name}/package.json`]: { name, ...manifest },
  ...Object.fromEntries(Object.entries(files).map(([file, code]) => [`node_modules/${name}/${file}`, code])),
});
const esmOnly = (name, files) => installed(name, { type: 'module', exports: { import: './index.js' } }, files);

const PACKAGES = {
  ...esmOnly('only-esm', {
    'index.js': `export * from './count.js';
      export * as sides from './left.js';
      export { default as data } from './data.json' with { type: 'json' };
      export default late;
      export const later = () => import('./count.js');
      export const has = [typeof module, typeof exports];
      export const fail = () => {
        throw new Error('from the package');
      };
      import late from 'compiled';`,
    'count.js': 'export let count = 0; export const add = () => ++count;',
    'left.js': "import { right } from './right.js'; export function left() { return 'left'; } export { right };",
    'right.js': "import { left } from './left.js'; export const right = left();",
    'data.json': { n: 1 },
  }),
  ...installed('compiled', {}, { 'index.js': 'exports.__esModule = true; exports.named = 1;' }),
  ...installed('plain', {}, { 'index.js': 'module.exports = Object.assign(() => 1, { named: 2 });' }),
  ...installed(
    'sloppy',
    {},
    { 'index.js': "leaked = 1; // export { import('x') }\nexports.load = () => import('only-esm');" },
  ),
  ...installed(
    'own-names',
    { main: 'index.mjs' },
    {
      'index.mjs': `import { createRequire } from 'node:module';
        const require = createRequire(import.meta.url), __dirname = import.meta.dirname, module = 1, exports = 2;
        export const names = [require('plain')(), __dirname.endsWith('own-names'), module, exports];`,
    },
  ),
  ...esmOnly('for-require', {
    'index.js': "const main = () => 1; export { main as default, main as 'module.exports' };",
  }),
  ...esmOnly('mocked', { 'index.js': "export const send = () => 'real';" }),
  ...esmOnly('awaits', { 'index.js': 'export const ready = await Promise.resolve(true);' }),
};

/** Each holds under any transform that makes CommonJS. */
const DEPENDENCIES = {
  ...PACKAGES,
  'dependencies.test.ts': `// @ts-nocheck
    import late, * as only from 'only-esm';
    import { names } from 'own-names';
    import { send } from 'mocked';
    jest.mock('mocked');
    test('bindings are live', () => expect([only.count, only.add(), only.count]).toEqual([0, 1, 1]));
    test('a cycle', () => expect(only.sides.right).toBe('left'));
    test('JSON', () => expect(only.data).toEqual({ n: 1 }));
    test('a default import of compiled CommonJS', () => expect(late.named).toBe(1));
    test('import() gives the same module', async () => expect((await only.later()).add).toBe(only.add));
    test('import() in CommonJS', async () => expect((await require('sloppy').load()).add).toBe(only.add));
    test('no module and no exports', () => expect(only.has).toEqual(['undefined', 'undefined']));
    test("names that CommonJS has", () => expect(names).toEqual([1, true, 1, 2]));
    test('the export for require()', () => expect(require('for-require')()).toBe(1));
    test('a mock', () => expect([jest.isMockFunction(send), jest.requireActual('mocked').send()]).toEqual([true, 'real']));
    test('stack lines', () => {
      try { only.fail(); } catch (error) { return expect(error.stack).toMatch(/only-esm.index\\.js:8:/); }
      throw new Error('It did not fail');
    });`,
};

const OWN = `import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import compiled from 'compiled';
import { send } from 'mocked';
const require = createRequire(import.meta.url);
const __filename = fileURLToPath(import.meta.url);
export const facts = [require('plain')(), __filename === import.meta.filename, compiled.named, 'import.meta'];
export const beside = import.meta.resolve('./absent.txt');
export const found = import.meta
  .resolve('plain');
export const sent = () => send();
export const load = (name) => import(name);
export function place(deep) {
  return deep ? import.meta.dirname : new Error().stack;
}
if (import.meta.main) await sent();
`;

const ownTest = (name, file) => `import * as own from './${name}';
import { pathToFileURL } from 'node:url';
jest.mock('mocked', () => ({ send: () => 'mocked' }));
test('import.meta, and names that CommonJS has', () => expect(own.facts).toEqual([1, true, 1, 'import.meta']));
test('resolve', () => expect(own.beside + own.found).toMatch(/^file:.*absent.txtfile:.*plain.index.js$/));
test('a mock comes before the imports', () => expect(own.sent()).toBe('mocked'));
test('import() of a URL', async () => expect((await own.load(pathToFileURL(require.resolve('plain')) + '?fresh')).named).toBe(2));
test('stack lines', () => expect(own.place()).toContain('${file}:14:'));
test('a spy', () => (jest.spyOn(require('./${name}'), 'place').mockReturnValue('spied'), expect(own.place()).toBe('spied')));`;

/** The same module in each of four kinds of file. */
const OWN_MODULES = {
  ...PACKAGES,
  'package.json': { type: 'module' },
  'tsconfig.json': { compilerOptions: { module: 'nodenext', verbatimModuleSyntax: true } },
  ...Object.fromEntries(
    [
      ['a.ts', 'a.js', 'a.test.ts'],
      ['b.js', 'b.js', 'b.test.js'],
      ['c.mjs', 'c.mjs', 'c.test.js'],
      ['d.mts', 'd.mjs', 'd.test.ts'],
    ].flatMap(([file, name, testFile]) => [
      [file, OWN],
      [testFile, ownTest(name, file)],
    ]),
  ),
};

/** By the name that the app imports: the file that it means. */
const MEANINGS = {
  '@/db': 'src/db.ts',
  '@/db.js': 'src/db.ts',
  '@/view.js': 'src/view.tsx',
  '@/folder': 'src/folder/index.ts',
  '@/typed': 'src/typed.js',
  '@/in-second': 'generated/in-second.ts',
  '~exact': 'src/exact.ts',
  'lib/base': 'src/lib/base.ts',
  stray: 'src/stray.ts',
  '#js': 'src/db.ts',
  '#wild/db.js': 'src/db.ts',
  '#unbuilt': 'src/exact.ts',
  '#custom': 'src/exact.ts',
  '#import': 'src/db.ts',
  'the-app/self': 'src/db.ts',
  './db.js': 'src/db.ts',
  './db.ts': 'src/db.ts',
  './common.cjs': 'src/common.cts',
  './in-second': 'generated/in-second.ts',
  './suffixed': 'src/suffixed.node.ts',
  declared: 'node_modules/declared/index.js',
  '../packages/inner/main': 'packages/inner/db.ts',
};

const NAMES = {
  ...Object.fromEntries(Object.values(MEANINGS).map((file) => [file, `export const file = '${file}';`])),
  'package.json': {
    name: 'the-app',
    type: 'module',
    dependencies: { declared: '1' },
    exports: { './self': './dist/src/db.js' },
    imports: {
      '#js': './src/db.js',
      '#wild/*': './src/*',
      '#unbuilt': './dist/src/exact.js',
      '#custom': { source: './src/exact.ts', default: './absent.js' },
      '#import': { import: './src/db.ts' },
    },
  },
  // With the mark that Windows editors write, a comment and a comma too many.
  'tsconfig.json':
    '\ufeff{ "extends": ["./config/base"], /* mine */ "compilerOptions": { "rootDir": ".", "outDir": "dist", }, }',
  'config/base.json': {
    compilerOptions: {
      module: 'nodenext',
      baseUrl: '../src',
      paths: { '@/*': ['./*', '../generated/*'], '~exact': ['./exact.ts'] },
      rootDirs: ['../src', '../generated'],
      moduleSuffixes: ['.node', ''],
      customConditions: ['source'],
    },
  },
  'src/typed.d.ts': 'export declare const file: string;',
  'src/declared.ts': "export const file = 'the alias';",
  'src/data.json': { n: 1 },
  'node_modules/stray/index.js': "exports.file = 'the package';",
  'node_modules/next/dist/compiled/server-only/empty.js': '',
  'packages/inner/tsconfig.json': { files: [], references: [{ path: './tsconfig.app.json' }] },
  'packages/inner/tsconfig.app.json': { compilerOptions: { paths: { '@/*': ['./*'] } } },
  'packages/inner/main.ts': "export { file } from '@/db';",
  'src/names.test.ts': `import 'server-only';
    test.each(Object.entries(${JSON.stringify(MEANINGS)}))('%s', (name, file) => expect(require(name).file).toBe(file));
    test('JSON', () => expect(require('@/data.json')).toEqual({ n: 1 }));
    test('what is not there', () => expect(() => require('@/absent.js')).toThrow("Cannot find module '@/absent.js'"));`,
  'src/mocks.test.ts': `import { file } from './db.js';
    jest.mock('@/db.js', () => ({ file: 'mocked' }));
    test('a mock holds under any name', () => expect([file, require('#js').file]).toEqual(['mocked', 'mocked']));`,
};

/** A scenario whose agent leaves a file if it reaches the real \`pool\`. */
const usingPool = (head, load = "import { query } from './app.js';") => `${head}
import { defineWorld, scenario } from 'agent-scenarios';
${load}
const world = defineWorld({ state: {}, tools: () => ({}) });
scenario('asks', { world, request: 'Go', agent: () => query(), expect: { reply: /./ } });
test('plain', () => (world.create(), void query()));`;

const REAL_QUERY = "process.getBuiltinModule('fs').writeFileSync('queried', ''), 'real'";
const POOLS = {
  ...installed('driver', {}, { 'index.js': `exports.query = () => (${REAL_QUERY});` }),
  ...installed(
    'dual',
    { exports: { import: './index.mjs', require: './index.js' } },
    { 'index.js': '', 'index.mjs': `export const query = () => (${REAL_QUERY});` },
  ),
  'package.json': { type: 'module' },
  'pool.ts': `export const query = () => (${REAL_QUERY});`,
  'app.ts': "export { query } from './pool.js';",
};

module.exports = { DEPENDENCIES, NAMES, OWN_MODULES, PACKAGES, POOLS, usingPool };
