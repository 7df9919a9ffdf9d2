import { hookLoading } from '../loading/hook';
import { babelCompilesTypeScript, babelCompilesTypeScriptAsync, babelJest } from './transform-babel';
import { tsJestFor, type TransformArguments } from './transform-ts-jest';

type Step = 'getCacheKey' | 'process';

function step(name: Step, ...[source, path, options]: TransformArguments): unknown {
  if (babelCompilesTypeScript(path, options)) return babelJest()[name](source, path, options);
  return tsJestFor(options)[name](source, path);
}

async function asyncStep(name: Step, ...[source, path, options]: TransformArguments): Promise<unknown> {
  if (await babelCompilesTypeScriptAsync(path, options)) return babelJest()[`${name}Async`](source, path, options);
  return tsJestFor(options)[name](source, path);
}

/** Compiles TypeScript with the project's Babel where that can, as Jest alone would, and otherwise with ts-jest. */
const transformer = {
  // Or Jest would count coverage on Babel's output instead of its input, and the project's figures would move.
  canInstrument: true,
  getCacheKey: (...args: TransformArguments) => step('getCacheKey', ...args),
  process: (...args: TransformArguments) => step('process', ...args),
  getCacheKeyAsync: (...args: TransformArguments) => asyncStep('getCacheKey', ...args),
  processAsync: (...args: TransformArguments) => asyncStep('process', ...args),
};

/** Jest calls this before each test file, whatever environment that file names. */
export = { createTransformer: () => hookLoading().then(() => transformer) };
