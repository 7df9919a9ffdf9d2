import type { Circus, Config } from '@jest/types';
import { gate } from '../../../edge/gate';
import { hookFetch } from '../../../edge/model/fetch-hook';
import { slotsOf, tag, tagOf } from '../../../util/realms';
import type { EventHandler } from './circus';
import { resolveFromJest } from '../from-jest';
import { setPlaceholderKeys } from '../../suite/placeholder-keys';
import { CircusTracker } from './circus-tracker';
import { cloneInSandbox } from './own-clones';

interface Environment {
  global: object;
  setup(): Promise<void>;
  teardown(): Promise<void>;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- TypeScript requires exactly this of a mixin's base
export type EnvironmentClass = new (...args: any[]) => Environment;

/**
 * Adds the recording of worlds to any Jest environment class.
 *
 * @example
 * import { withScenarioRecording } from 'agent-scenarios/environment';
 * import { TestEnvironment } from 'jest-environment-node';
 *
 * class DatabaseEnvironment extends TestEnvironment {}
 * export default withScenarioRecording(DatabaseEnvironment);
 */
export function withScenarioRecording<Base extends EnvironmentClass>(base: Base): Base {
  if (tagOf(base, 'environment class')) return base;
  class AgentScenariosEnvironment extends base {
    readonly #tracker: CircusTracker;
    readonly #stopWatching: () => void;
    readonly #removeKeys: () => void;
    readonly #inherited: EventHandler | undefined;

    // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as above
    constructor(...args: any[]) {
      super(...(args as unknown[]));
      const [{ projectConfig, globalConfig }, { testPath }] = args as [
        { projectConfig: Config.ProjectConfig; globalConfig: Config.GlobalConfig },
        { testPath: string },
      ];
      const file = { testPath, project: projectConfig.id, projectName: projectConfig.displayName?.name };
      this.#tracker = new CircusTracker(file, globalConfig);
      // That runner sends no events, so no test could be failed from here. With no link, the library fails the file.
      if (!projectConfig.testRunner?.includes('jest-jasmine2')) slotsOf(this.global).set('environment', this.#tracker);
      hookFetch(this.global);
      cloneInSandbox(this.global);
      this.#stopWatching = gate().watchFile(this.global);
      setPlaceholderKeys(testPath, (this.global as { process?: NodeJS.Process }).process?.env ?? {});
      // A child inherits the real variables, and not the test file's copy.
      this.#removeKeys = setPlaceholderKeys(testPath, process.env);

      // A base may have its handler on the instance, where it would hide ours.
      const own = Object.getOwnPropertyDescriptor(this, 'handleTestEvent')?.value as EventHandler | undefined;
      this.#inherited = own ?? (base.prototype as { handleTestEvent?: EventHandler }).handleTestEvent;
      Reflect.deleteProperty(this, 'handleTestEvent');
    }

    override setup(): Promise<void> {
      // Marks all that Jest goes on to do with this file. Work that an earlier file has left going has no such mark.
      this.#tracker.context.enterWith({ origin: 'background' });
      return super.setup();
    }

    handleTestEvent(event: Circus.Event, state: Circus.State): void | Promise<void> {
      const inherited = () => this.#inherited?.call(this, event, state);
      // Ours first, so that a base that reports results sees the failures that we add.
      const ours = this.#tracker.handle(event, state);
      return ours ? ours.then(inherited) : inherited();
    }

    override async teardown(): Promise<void> {
      await this.#tracker.dispose();
      this.#stopWatching();
      this.#removeKeys();
      await super.teardown();
    }
  }
  return tag(AgentScenariosEnvironment, 'environment class');
}

const { TestEnvironment: NodeEnvironment } = require(resolveFromJest('jest-environment-node')) as {
  TestEnvironment: EnvironmentClass;
};

/**
 * Jest's Node environment, with the recording of worlds.
 *
 * @example
 * // jest.config.js
 * module.exports = { testEnvironment: 'agent-scenarios/environment' };
 */
export default withScenarioRecording(NodeEnvironment);
