import type { Invocation } from '../suite/host';

/** Under which the main process provides it to workers. */
export const INVOCATION_KEY = 'agent-scenarios';

export interface VitestInvocation extends Invocation {
  pid: number;
  /** Those that say which config to use, for the commands that messages print. */
  configArguments: string[];
}
