import { tag, tagOf } from '../../../util/realms';
import { builtFile } from '../built-files';
import { resolveFromJest } from '../from-jest';
import { asCommonJs } from './as-commonjs';
import type { Compiled, ProjectConfig } from './compiled';
import { watchingMocks } from './watching-mocks';

type Transform<Result> = (
  this: ScriptTransformer,
  file: string,
  options: { supportsStaticESM?: boolean },
  source?: string,
) => Result;

interface ScriptTransformer {
  _config: ProjectConfig;
  transform: Transform<Compiled>;
  transformAsync: Transform<Promise<Compiled>>;
}

let hooking: Promise<void> | undefined;

/**
 * Adds a last step to whatever Jest does with a file before it runs it. A `transform` in the config cannot be that step.
 * Jest would have to stop ignoring node_modules, and would then hand all of it to the project's own transform, which
 * comes first. And a project's own `transformIgnorePatterns` would turn it off.
 */
export const hookLoading = (): Promise<void> => (hooking ??= hook());

async function hook(): Promise<void> {
  const { createScriptTransformer } = require(resolveFromJest('jest-runner', '@jest/transform')) as {
    createScriptTransformer(config: object): Promise<ScriptTransformer>;
  };
  // The class is not exported.
  const config = { transform: [] };
  const sample = await createScriptTransformer(config);
  const prototype = Object.getPrototypeOf(sample) as ScriptTransformer;
  const { transform, transformAsync } = prototype;
  if ((sample._config as object) !== config || !transform || !transformAsync)
    throw new Error('agent-scenarios cannot load ES modules with this version of Jest. Use Jest 29.7 or 30.');
  if (tagOf(transform, 'loading hook')) return;

  prototype.transform = tag(
    function (file, options, source) {
      return finish(transform.call(this, file, options, source), file, options.supportsStaticESM, this._config);
    } satisfies Transform<Compiled>,
    'loading hook',
  );
  prototype.transformAsync = async function (file, options, source) {
    const compiled = await transformAsync.call(this, file, options, source);
    return finish(compiled, file, options.supportsStaticESM, this._config);
  };
}

const TRANSFORMER = builtFile('transformer');

/** By Jest's own result, which a worker keeps for all of its test files. */
const finished = new WeakMap<Compiled, Compiled>();

function finish(compiled: Compiled, file: string, isModule: boolean | undefined, config: ProjectConfig): Compiled {
  // A worker may also run projects that have no scenarios.
  if (!config.transform.some(([, path]) => path === TRANSFORMER)) return compiled;
  let result = finished.get(compiled);
  if (!result) {
    result = watchingMocks(isModule ? compiled : asCommonJs(compiled, file, config), file, Boolean(isModule), config);
    finished.set(compiled, result);
  }
  return result;
}
