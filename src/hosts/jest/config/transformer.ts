import { hookLoading } from '../loading/hook';
import { babelCompilesTypeScript, babelCompilesTypeScriptAsync, babelJest, instrument } from './transform-babel';
import { tsJestFor, type TransformArguments } from './transform-ts-jest';

const chosen = (...[, path, options]: TransformArguments) =>
  babelCompilesTypeScript(path, options) ? babelJest() : viaTsJest;

const chosenAsync = async (...[, path, options]: TransformArguments) =>
  (await babelCompilesTypeScriptAsync(path, options)) ? babelJest() : viaTsJest;

const viaTsJest = {
  getCacheKey: (...args: TransformArguments): string => tsJestFor(args[2]).getCacheKey(args[0], args[1]),
  process(...[source, path, options]: TransformArguments): { code: string } {
    const compiled = tsJestFor(options).process(source, path);
    return options.instrument ? instrument(compiled.code, path, options) : compiled;
  },
  getCacheKeyAsync: (...args: TransformArguments) => Promise.resolve(viaTsJest.getCacheKey(...args)),
  processAsync: (...args: TransformArguments) => Promise.resolve(viaTsJest.process(...args)),
};

/** Compiles TypeScript with the project's Babel where that can, as Jest alone would, and otherwise with ts-jest. */
const transformer = {
  // Or Jest would count coverage on Babel's output instead of its input, and the project's figures would move.
  canInstrument: true,
  getCacheKey: (...args: TransformArguments): string => chosen(...args).getCacheKey(...args),
  process: (...args: TransformArguments): unknown => chosen(...args).process(...args),
  getCacheKeyAsync: async (...args: TransformArguments): Promise<string> =>
    (await chosenAsync(...args)).getCacheKeyAsync(...args),
  processAsync: async (...args: TransformArguments): Promise<unknown> =>
    (await chosenAsync(...args)).processAsync(...args),
};

/** Jest calls this before each test file, whatever environment that file names. */
export = { createTransformer: () => hookLoading().then(() => transformer) };
