import type { TsJestTransformer } from 'ts-jest';

let loaded: TsJestTransformer | undefined;

/** Loaded on first use, since loading TypeScript would slow a suite that has none. */
function tsJest(): TsJestTransformer {
  const { TsJestTransformer: Transformer } = require('ts-jest') as typeof import('ts-jest');
  return (loaded ??= new Transformer({
    // Our own, because ts-jest cannot use TypeScript 7, which the project may have.
    compiler: require.resolve('typescript'),
    diagnostics: false,
    tsconfig: {
      isolatedModules: true,
      module: 'commonjs',
      target: 'es2022',
      esModuleInterop: true,
      verbatimModuleSyntax: false,
    },
  }));
}

type Args = Parameters<TsJestTransformer['process']>;

export = {
  process: (...args: Args): unknown => tsJest().process(...args),
  getCacheKey: (...args: Args): string => tsJest().getCacheKey(...args),
};
