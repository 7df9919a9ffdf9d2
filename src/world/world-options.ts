import type { KeyFields, PathList } from './path-types';
import type { Rule } from './rule-types';
import type { AnyTools, ToolBuilder } from './tool-types';
import type { Invariants } from './types';

/** The parameters after `Tools` are what `defineWorld` infers in order to check rules and paths. */
export interface WorldOptions<
  State,
  Tools extends AnyTools,
  Rules = readonly Rule<State, Tools>[],
  Keyed extends string = string,
  Ordered = readonly unknown[],
  Ignored = readonly unknown[],
> {
  /** JSON data with an object at the top. It is copied, and never changed or frozen. */
  state: State;
  tools: (tool: ToolBuilder<NoInfer<State>>) => Tools;
  /** Calls that must never happen. */
  forbid?: Rules;
  /** Checked after every write. */
  invariants?: Invariants<NoInfer<State>>;
  /** The field that identifies an array's records, by path. Default: `id`. */
  keys?: KeyFields<NoInfer<State>, Keyed>;
  /** Paths of arrays with ids whose order matters. */
  ordered?: PathList<NoInfer<State>, Ordered>;
  /** Paths that expectations ignore. */
  ignore?: PathList<NoInfer<State>, Ignored>;
  /** The fixed time that tools get as `now`, in ISO form. */
  now?: string;
  /** Another seed gives tools other ids from `newId`. */
  seed?: number;
  description?: string;
}
