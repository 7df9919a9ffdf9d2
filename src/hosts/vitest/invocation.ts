import type { Invocation } from '../suite/host';

/** The key under which the main process provides the invocation to workers. */
export const INVOCATION_KEY = 'agent-scenarios';

export interface VitestInvocation extends Invocation {
  pid: number;
  /** The arguments that say which config to use, for the commands that messages print. */
  configArguments: string[];
}
