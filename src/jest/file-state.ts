import type { DeadKeys } from '../model/live-source';
import type { Pool } from '../runner/pool';
import type { Settings } from '../runner/settings';
import type { Recorder, RecorderHost } from './recorder';

/** What the environment offers the library inside the sandbox. It stays this small for test files with no world. */
export interface EnvironmentLink extends RecorderHost<object> {
  project: string | undefined;
  projectName: string | undefined;
  /** Set by the library once it is loaded. */
  recorder?: Recorder<object>;
  /** The stack that the next test to be declared should have, so that editors find the user's line. */
  nextStack?: () => string;
  /** The index of the scenario that the next test to be declared is. */
  nextScenario?: number;
  /** How many tests Jest must let run at once. Set only in a file that declares a concurrent scenario. */
  concurrency?: number;
}

/** What one test file's scenarios share. */
interface FileState {
  declared: number;
  settings?: Settings;
  pool?: Pool;
  deadKeys?: DeadKeys;
  /** By full name, the scenario that has the use of that name's recording. */
  recorded: Map<string, number>;
}

// On the global object, so that both outlive `jest.resetModules()`.
export const LINK = Symbol.for('agent-scenarios.environment');
const STATE = Symbol.for('agent-scenarios.file-state');

const shared = globalThis as { [LINK]?: EnvironmentLink; [STATE]?: FileState };

export const environmentLink = (): EnvironmentLink | undefined => shared[LINK];
export const fileState = (): FileState => (shared[STATE] ??= { declared: 0, recorded: new Map() });
