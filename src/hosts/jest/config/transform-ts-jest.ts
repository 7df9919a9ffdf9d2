import { dirname, join } from 'node:path';
import type { TsJestTransformer } from 'ts-jest';
import type { CompilerOptions } from 'typescript';
import { checkHelpers, editHelpers, type HelperEdit } from '../loading/helper-edits';
import { isModuleForNode } from '../loading/manifests';
import { getOrInsert } from '../../../util/memoize';
import { hasEsmFlag } from '../esm-mode';
import { instrument } from './transform-babel';
import type { ProjectConfig } from '../loading/compiled';

export type TransformArguments = Parameters<TsJestTransformer['process']>;
export type TransformOptions = TransformArguments[2];

const byProject = new Map<string, { transformer: TsJestTransformer; config: ProjectConfig }>();

/** Loaded on first use, since loading TypeScript would slow a suite that has none. */
export function tsJestFor(options: TransformOptions) {
  const project = getOrInsert(byProject, options.configString, () => create(options.config, 'typescript'));
  // Jest asks for ES modules in any mode when it counts the lines of files that no test loaded.
  const supportsStaticESM = options.supportsStaticESM && hasEsmFlag();
  const own = { ...options, supportsStaticESM, config: project.config };
  return {
    getCacheKey: (source: string, path: string) =>
      project.transformer.getCacheKey(source, path, own) +
      (isModuleForNode(path) ? JSON.stringify([TYPESCRIPT_EDITS, READS_DEFAULT.source]) : ''),
    process(source: string, path: string): { code: string } {
      // TypeScript makes an ES module of any file with that extension, whatever it is asked for.
      const code =
        supportsStaticESM || !path.endsWith('.mts')
          ? project.transformer.process(source, path, own).code
          : mappedTo(path, project.transformer.process(source, `${path}.ts`, own).code);
      const edited = isModuleForNode(path) ? withNodesDefaultImports(code) : code;
      return options.instrument ? instrument(edited, path, options) : { code: edited };
    },
  };
}

const DEFAULT_OF = 'mod && mod.__esModule && "default" in mod ? mod.default : mod';
const WITH_DEFAULT = `new Proxy(mod, { get: (_, key) => (key === "default" ? (${DEFAULT_OF}) : mod[key]) })`;

/** Of `__importDefault`, and then of `__importStar`. */
const TYPESCRIPT_EDITS: HelperEdit[] = [
  ['return (mod && mod.__esModule) ? mod : { "default": mod };', `return { get default() { return ${DEFAULT_OF}; } };`],
  [
    'if (mod && mod.__esModule) return mod;',
    `if (mod && mod.__esModule) return "default" in mod ? mod : ${WITH_DEFAULT};`,
  ],
];
const READS_DEFAULT =
  /(\w+) = __importStar\(require\([^]*\b\1\.default\b|__importStar\(require\([^()]*\)\)\)\)\.default\b/;

/**
 * In Node, an ES module's default import of a CommonJS file is all of its exports. TypeScript gives `undefined` where that
 * file was compiled, and has no default export. The default is read late, since a file in a cycle sets it late.
 */
function withNodesDefaultImports(code: string): string {
  const ts = require('typescript') as typeof import('typescript');
  const options = { module: ts.ModuleKind.CommonJS, esModuleInterop: true };
  checkHelpers('typescript', TYPESCRIPT_EDITS, (sample) => ts.transpile(sample, options));
  // A namespace is edited only where its default may be read, since `import * as` then no longer gives the very same object.
  return editHelpers(code, TYPESCRIPT_EDITS.slice(0, READS_DEFAULT.test(code) ? 2 : 1));
}

/** JavaScript means the same whatever tsconfig.json says. */
const FOR_JAVASCRIPT = {
  useDefineForClassFields: true,
  importHelpers: false,
  noEmitHelpers: false,
  rewriteRelativeImportExtensions: false,
};

/** Turns an ES module into CommonJS. `jest.mock()` goes above the imports, and `jest.spyOn()` can replace an export. */
export function compileJavaScript(source: string, path: string, config: ProjectConfig): { code: string; map: string } {
  const project = getOrInsert(byProject, `JavaScript ${config.id}`, () => create(config, 'javascript', FOR_JAVASCRIPT));
  const options = { config: project.config, cacheFS: new Map(), supportsStaticESM: false } as TransformOptions;
  // ts-jest treats node_modules apart, and TypeScript keeps .mjs as it is.
  const { code } = project.transformer.process(source, join(config.rootDir, 'module.js'), options);
  return { code: withNodesDefaultImports(code.slice(0, code.lastIndexOf(INLINE_MAP))), map: mapFor(path, code) };
}

const INLINE_MAP = '//# sourceMappingURL=data:';
const mapStart = (code: string) => code.lastIndexOf('base64,') + 'base64,'.length;

function mapFor(path: string, code: string): string {
  const map = JSON.parse(Buffer.from(code.slice(mapStart(code)), 'base64').toString()) as object;
  return JSON.stringify({ ...map, file: path, sources: [path] });
}

const mappedTo = (path: string, code: string) =>
  code.slice(0, mapStart(code)) + Buffer.from(mapFor(path, code)).toString('base64');

function create(config: ProjectConfig, purpose: string, overrides: object = {}) {
  const { TsJestTransformer: Transformer } = require('ts-jest') as typeof import('ts-jest');
  const transformer = new Transformer({
    // Our own, because ts-jest cannot use TypeScript 7, which the project may have.
    compiler: require.resolve('typescript'),
    // `false` would not keep it from saying that a project of JavaScript has no input files.
    diagnostics: purpose === 'javascript' && { warnOnly: true, exclude: ['**'] },
    // ts-jest turns both into CommonJS, but for the files that Jest loads as ES modules.
    useESM: true,
    tsconfig: {
      module: 'esnext',
      isolatedModules: true,
      target: 'es2022',
      esModuleInterop: true,
      verbatimModuleSyntax: false,
      sourceMap: true,
      ...inPlaceOfDefaults(config.rootDir),
      ...overrides,
    },
  });
  // ts-jest keeps one set of options for each config, and the project may use it for other files with its own.
  return { transformer, config: { ...config, id: `${config.id}-agent-scenarios-${purpose}` } };
}

/** What the options above would otherwise leave unusable, or change the meaning of. */
function inPlaceOfDefaults(rootDir: string): object {
  const ts = require('typescript') as typeof import('typescript');
  const file = ts.findConfigFile(rootDir, (name) => ts.sys.fileExists(name));
  const json: unknown = file && ts.readConfigFile(file, (name) => ts.sys.readFile(name)).config;
  const { jsx, target, useDefineForClassFields } = file
    ? ts.parseJsonConfigFileContent(json, { ...ts.sys, readDirectory: () => [] }, dirname(file)).options
    : ({} as CompilerOptions);
  // A tsconfig.json may leave JSX to a bundler.
  const compilesJsx = jsx === ts.JsxEmit.React || jsx === ts.JsxEmit.ReactJSX || jsx === ts.JsxEmit.ReactJSXDev;
  return {
    ...(!compilesJsx && { jsx: 'react-jsx' }),
    // Under an older target, a field that is only declared does not undo what a base class has set.
    ...(useDefineForClassFields === undefined &&
      target !== undefined &&
      target < ts.ScriptTarget.ES2022 && { useDefineForClassFields: false }),
  };
}
