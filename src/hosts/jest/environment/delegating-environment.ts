import { UsageError } from '../../../util/text/usage-error';
import { BASE_OPTION } from '../config/config-parts';
import { environmentIn } from '../config/config-lookup';
import { withScenarioRecording } from './environment';

interface Configs {
  projectConfig: { testEnvironmentOptions: Record<string, unknown> };
}

/** Stands in a config for the project's own environment. Constructing it gives that one, with the recording added. */
export default class DelegatingEnvironment {
  constructor(configs: Configs, context: unknown) {
    const { [BASE_OPTION]: base, ...testEnvironmentOptions } = configs.projectConfig.testEnvironmentOptions;
    if (typeof base !== 'string') {
      throw new UsageError(
        `withAgentScenarios() keeps the name of your test environment in "testEnvironmentOptions", which has since been replaced. Set those options in the config that you pass to it, or name the environment with --env too.`,
      );
    }
    const Environment = withScenarioRecording(environmentIn(base));
    return new Environment(
      { ...configs, projectConfig: { ...configs.projectConfig, testEnvironmentOptions } },
      context,
    );
  }
}
