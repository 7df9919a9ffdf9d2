import type { Json, JsonObject } from '../../util/json/json';
import type { RunScope } from '../../util/scope/run-scope';
import type { WorldEvent } from '../world/events';
import type { Patch } from '../world/types';

/** Where a world keeps its `state`, which tools are handed. */
export interface MemoryStore {
  /** Data of one run's own, which starts as `start`. */
  open(start: JsonObject, scope: RunScope<WorldEvent>): OpenMemory;
}

export interface OpenMemory {
  /** The data now, frozen. It shares with earlier states whatever no call has written to. */
  readonly state: JsonObject;
  /** Carries out one call. If it rejects, or the store is closed meanwhile, the state is as before. */
  around(call: StoreCall): Promise<{ result: Json | undefined; patches: Patch[] }>;
  close(): void;
}

export interface StoreCall {
  tool: { name: string; readOnly?: boolean };
  args: JsonObject;
  /** Runs the tool. `stateFor` may ask whether the code that wants the state is in strict mode. */
  run(stateFor: (isStrict: () => boolean) => object): Promise<unknown>;
}
