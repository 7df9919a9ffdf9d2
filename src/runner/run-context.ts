import type { Traffic } from '../model/traffic';
import type { Secrets } from '../text/secrets';
import type { Engine } from '../world/engine';

/** What the library's own agents and adapters may know of a run, beyond what every agent is given. */
export interface RunContext {
  engine: Engine;
  traffic: Traffic;
  /** Shown if the run does not pass. */
  notes: string[];
  secrets: Secrets;
  /** Has this done when the run ends, however it ends. */
  atEnd(cleanUp: () => unknown): void;
}

// Kept on the world, which survives `{ ...run, request }`.
const CONTEXT = Symbol.for('agent-scenarios.run-context');

export function attachContext(world: object, context: RunContext): void {
  Object.defineProperty(world, CONTEXT, { value: context });
}

export function contextOf(world: object): RunContext | undefined {
  return (world as { [CONTEXT]?: RunContext })[CONTEXT];
}
