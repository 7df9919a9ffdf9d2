import { dirname } from 'node:path';
import vm from 'node:vm';
import type { TsJestTransformer } from 'ts-jest';

export type TransformArguments = Parameters<TsJestTransformer['process']>;
export type TransformOptions = TransformArguments[2];
type ProjectConfig = TransformOptions['config'];

const byProject = new Map<string, { transformer: TsJestTransformer; config: ProjectConfig }>();

/** Loaded on first use, since loading TypeScript would slow a suite that has none. */
export function tsJestFor(options: TransformOptions) {
  const project = byProject.get(options.configString) ?? create(options.config);
  byProject.set(options.configString, project);
  // Jest asks for ES modules in any mode when it counts the lines of files that no test loaded.
  const supportsStaticESM = options.supportsStaticESM && 'SourceTextModule' in vm;
  const own = { ...options, supportsStaticESM, config: project.config };
  return {
    getCacheKey: (source: string, path: string) => project.transformer.getCacheKey(source, path, own),
    process(source: string, path: string): { code: string } {
      if (supportsStaticESM || !path.endsWith('.mts')) return project.transformer.process(source, path, own);
      // TypeScript makes an ES module of any file with that extension, whatever it is asked for.
      return { code: mappedTo(path, project.transformer.process(source, `${path}.ts`, own).code) };
    },
  };
}

function mappedTo(path: string, code: string): string {
  const start = code.lastIndexOf('base64,') + 'base64,'.length;
  const map = JSON.parse(Buffer.from(code.slice(start), 'base64').toString()) as object;
  return code.slice(0, start) + Buffer.from(JSON.stringify({ ...map, file: path, sources: [path] })).toString('base64');
}

function create(config: ProjectConfig) {
  const { TsJestTransformer: Transformer } = require('ts-jest') as typeof import('ts-jest');
  const transformer = new Transformer({
    // Our own, because ts-jest cannot use TypeScript 7, which the project may have.
    compiler: require.resolve('typescript'),
    diagnostics: false,
    // ts-jest turns both into CommonJS, but for the files that Jest loads as ES modules.
    useESM: true,
    tsconfig: {
      module: 'esnext',
      isolatedModules: true,
      target: 'es2022',
      esModuleInterop: true,
      verbatimModuleSyntax: false,
      sourceMap: true,
      ...(!compilesJsx(config.rootDir) && { jsx: 'react-jsx' }),
    },
  });
  // ts-jest keeps one set of options for each config, and the project may use it for other files with its own.
  return { transformer, config: { ...config, id: `${config.id}-agent-scenarios` } };
}

/** False with no tsconfig.json, and with one that leaves JSX to a bundler. */
function compilesJsx(rootDir: string): boolean {
  const ts = require('typescript') as typeof import('typescript');
  const file = ts.findConfigFile(rootDir, (name) => ts.sys.fileExists(name));
  if (!file) return false;
  const json: unknown = ts.readConfigFile(file, (name) => ts.sys.readFile(name)).config;
  const { jsx } = ts.parseJsonConfigFileContent(json, { ...ts.sys, readDirectory: () => [] }, dirname(file)).options;
  return jsx === ts.JsxEmit.React || jsx === ts.JsxEmit.ReactJSX || jsx === ts.JsxEmit.ReactJSXDev;
}
