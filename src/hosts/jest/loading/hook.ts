import { tag, tagOf } from '../../../util/realms';
import { builtFile } from '../built-files';
import { resolveFromJest } from '../from-jest';
import { asCommonJs } from './as-commonjs';
import type { Compiled, ProjectConfig } from './compiled';
import { watchingMocks } from './watching-mocks';
import { getOrInsert } from '../../../util/memoize';

type Arguments = [file: string, options: { supportsStaticESM?: boolean }, source?: string];

interface ScriptTransformer {
  _config: ProjectConfig;
  transform: (this: ScriptTransformer, ...args: Arguments) => Compiled;
  transformAsync: (this: ScriptTransformer, ...args: Arguments) => Promise<Compiled>;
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

  prototype.transform = function (...args) {
    return finish(transform.apply(this, args), args, this._config);
  };
  prototype.transformAsync = async function (...args) {
    return finish(await transformAsync.apply(this, args), args, this._config);
  };
  tag(prototype.transform, 'loading hook');
}

const TRANSFORMER = builtFile('transformer');

/** By Jest's own result, which a worker keeps for all of its test files. */
const finished = new WeakMap<Compiled, Compiled>();

function finish(compiled: Compiled, [file, options]: Arguments, config: ProjectConfig): Compiled {
  // A worker may also run projects that have no scenarios.
  if (!config.transform.some(([, path]) => path === TRANSFORMER)) return compiled;
  const isModule = Boolean(options.supportsStaticESM);
  return getOrInsert(finished, compiled, () =>
    watchingMocks(isModule ? compiled : asCommonJs(compiled, file, config), file, isModule, config),
  );
}
