import { dirname, resolve } from 'node:path';
import type { Config as Jest } from '@jest/types';
import { print } from '../../../util/json/print';
import { UsageError } from '../../../util/text/usage-error';
import { callingConfigFile, findRequirableEnvironment, inRoot, readPreset } from './config-lookup';
import {
  BASE_OPTION,
  DELEGATING_ENVIRONMENT,
  ENVIRONMENT,
  REPORTER,
  RESOLVER,
  SETUP,
  TRANSFORMER,
  esmOptions,
  transform,
} from './config-parts';

type Options = Jest.InitialOptions;

/** The config that lists others by path, once it has been read. Jest warns of reporters in those others. */
let rootOfProjects: string | undefined;

/**
 * Adds scenarios to a Jest config, and keeps its own preset, transform, environment, reporters and projects.
 *
 * @example
 * // jest.config.js
 * const { withAgentScenarios } = require('agent-scenarios/config');
 *
 * module.exports = withAgentScenarios(async () => ({ reporters: ['default', 'jest-junit'] }));
 */
export function withAgentScenarios<Config extends object>(
  config: () => Config | Promise<Config>,
): () => Promise<Config>;
/**
 * Adds scenarios to a Jest config, or to a promise of one.
 *
 * @example
 * module.exports = withAgentScenarios({ testEnvironment: 'jsdom' });
 */
export function withAgentScenarios<Config extends object>(config?: Config): Config;
export function withAgentScenarios(config: unknown = {}): unknown {
  const file = callingConfigFile(withAgentScenarios);
  if (typeof config === 'function') return async () => extendRoot(await (config as () => unknown)(), file);
  return config instanceof Promise ? config.then((settled) => extendRoot(settled, file)) : extendRoot(config, file);
}

function extendRoot(given: unknown, file: string): Options {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new UsageError(
      `withAgentScenarios() takes a Jest config, or a function that returns one, not ${print(given)}.`,
    );
  }
  const config: Options = given;
  const folder = dirname(file);
  const projects = config.projects?.map((each) => (typeof each === 'string' ? each : extendProject(each, folder)));
  const listsPaths = projects?.some((each) => typeof each === 'string');
  if (listsPaths) rootOfProjects ??= file;
  return {
    // A project's path may lead back to this config.
    ...(projects?.length && !listsPaths ? config : extendProject(config, folder)),
    ...(projects && { projects }),
    ...((rootOfProjects ?? file) === file && reportersOf(config, folder)),
  };
}

const rootOf = ({ rootDir = '.' }: Options, folder: string) => resolve(folder, inRoot(folder, rootDir));

/** `undefined` where the preset cannot be read. Whatever it may have set must then be left alone. */
const presetOf = (config: Options, folder: string): Options | undefined =>
  config.preset ? readPreset(config.preset, rootOf(config, folder)) : {};

function reportersOf(config: Options, folder: string): Options {
  const preset = presetOf(config, folder);
  const reporters = config.reporters ?? (preset && (preset.reporters ?? ['default']));
  const isOurs = (entry: string | [string, unknown]) =>
    [REPORTER, 'agent-scenarios/reporter'].includes(typeof entry === 'string' ? entry : entry[0]);
  return !reporters || reporters.some(isOurs) ? {} : { reporters: [...reporters, REPORTER] };
}

function extendProject(config: Options, folder: string): Options {
  const preset = presetOf(config, folder);
  const setupFiles = config.setupFilesAfterEnv ?? [];
  const isSetUp = [...(preset?.setupFilesAfterEnv ?? []), ...setupFiles].some((file) =>
    [SETUP, 'agent-scenarios/setup'].includes(file),
  );
  return {
    ...config,
    ...(preset && loadingOf(config, preset)),
    ...(!isSetUp && { setupFilesAfterEnv: [SETUP, ...setupFiles] }),
    ...environmentOf(config, preset, rootOf(config, folder)),
  };
}

/** This pattern matches no file. Jest loads our transformer all the same, which is how ES modules come to load. */
const NO_FILE = '(?!)';

function loadingOf(config: Options, preset: Options): Options {
  const theirs = config.transform ?? preset.transform;
  const hasOurs = Object.values({ ...preset.transform, ...config.transform }).includes(TRANSFORMER);
  return {
    ...(!hasOurs && { transform: theirs ? { ...config.transform, [NO_FILE]: TRANSFORMER } : transform() }),
    ...(!config.resolver && !preset.resolver && { resolver: RESOLVER }),
    ...esmOptions(config.extensionsToTreatAsEsm ?? preset.extensionsToTreatAsEsm),
  };
}

function environmentOf(config: Options, preset: Options | undefined, rootDir: string): Options {
  const name = config.testEnvironment ?? (preset && (preset.testEnvironment ?? 'node'));
  if (name === 'node' || name === 'jest-environment-node') return { testEnvironment: ENVIRONMENT };
  const options = config.testEnvironmentOptions ?? (preset && (preset.testEnvironmentOptions ?? {}));
  const base = name && findRequirableEnvironment(name, rootDir);
  if (!base || !options || base === ENVIRONMENT || base === DELEGATING_ENVIRONMENT) return {};
  return { testEnvironment: DELEGATING_ENVIRONMENT, testEnvironmentOptions: { ...options, [BASE_OPTION]: base } };
}
