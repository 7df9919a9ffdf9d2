import { hookFetch } from '../model/fetch-hook';
import type { CircusEvent, CircusState } from './circus';
import type { Project } from './collector';
import { LINK } from './file-state';
import { resolveFromJest } from './from-jest';
import { JOURNAL_VARIABLE } from './journal';
import { setPlaceholderKeys } from './placeholder-keys';
import { reportTooLate } from './report-too-late';
import { ScenarioPositions } from './scenario-positions';
import { TestTracker } from './test-tracker';

interface Environment {
  global: object;
  teardown(): Promise<void>;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- TypeScript requires exactly this of a mixin's base
export type EnvironmentClass = new (...args: any[]) => Environment;

type EventHandler = (event: CircusEvent, state: CircusState) => void | Promise<void>;

const RECORDS = Symbol.for('agent-scenarios.recording-environment');

/** Adds the recording of worlds to any Jest environment class. */
export function withScenarioRecording<Base extends EnvironmentClass>(base: Base): Base {
  if (RECORDS in base) return base;
  return class AgentScenariosEnvironment extends base {
    static readonly [RECORDS] = true;
    readonly #tracker: TestTracker;
    readonly #positions: ScenarioPositions;
    readonly #inherited: EventHandler | undefined;

    // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as above
    constructor(...args: any[]) {
      super(...(args as unknown[]));
      const [{ projectConfig }, { testPath }] = args as [
        { projectConfig: Project & { testRunner?: string } },
        { testPath: string },
      ];
      const source = { testPath, project: projectConfig.id };
      this.#tracker = new TestTracker(source.project, projectConfig.displayName?.name, (error) => {
        reportTooLate(process.env[JOURNAL_VARIABLE], source, error);
        process.exitCode = 1;
      });
      this.#positions = new ScenarioPositions(this.#tracker, source);
      // That runner sends no events, so no test could be failed from here. With no link, the library fails the file.
      if (!projectConfig.testRunner?.includes('jest-jasmine2')) {
        Object.defineProperty(this.global, LINK, { value: this.#tracker, configurable: true });
      }
      hookFetch(this.global);
      setPlaceholderKeys(testPath, (this.global as { process?: NodeJS.Process }).process?.env ?? {});

      // A base may have its handler on the instance, where it would hide ours.
      const own = Object.getOwnPropertyDescriptor(this, 'handleTestEvent')?.value as EventHandler | undefined;
      this.#inherited = own ?? (base.prototype as { handleTestEvent?: EventHandler }).handleTestEvent;
      Reflect.deleteProperty(this, 'handleTestEvent');
    }

    handleTestEvent(event: CircusEvent, state: CircusState): void | Promise<void> {
      const inherited = () => this.#inherited?.call(this, event, state);
      this.#positions.handle(event, state);
      // Ours first, so that a base that reports results sees the failures that we add.
      const ours = this.#tracker.handle(event, state);
      return ours ? ours.then(inherited) : inherited();
    }

    override async teardown(): Promise<void> {
      this.#tracker.dispose();
      await super.teardown();
    }
  };
}

const { TestEnvironment: NodeEnvironment } = require(resolveFromJest('jest-environment-node')) as {
  TestEnvironment: EnvironmentClass;
};

/** Jest's Node environment, with the recording of worlds. */
export default withScenarioRecording(NodeEnvironment);
