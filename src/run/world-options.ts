import type { KeyFields, PathList } from '../core/state/path-types';
import type { Rule } from '../core/rules/rule-types';
import type { AnyStores, WithStores } from '../core/state/store';
import type { AnyTools, ToolBuilder } from '../core/tools/tool-types';
import type { Invariants } from '../core/world/types';
import type { ServerOptions } from './app/server-options';

/** The parameters after `Tools` are what `defineWorld` infers in order to check rules and paths. */
export interface WorldOptions<
  State,
  Tools extends AnyTools,
  Rules = readonly Rule<State, Tools>[],
  Keyed extends string = string,
  Ordered = readonly unknown[],
  Ignored = readonly unknown[],
  Stores extends AnyStores = Record<never, never>,
  Observe = readonly string[] | 'all',
  Command extends string = string,
> {
  /** JSON data with an object at the top. It is copied, and never changed or frozen. With `stores`, it is optional. */
  state?: State;
  /** Databases and folders. Each stands in the state under its name. */
  stores?: Stores;
  /** An app that runs in its own process. Such a world observes all. */
  server?: ServerOptions & { command: Command };
  /** With `observe: 'all'` or a `server`, it is optional. */
  tools?: (tool: ToolBuilder<NoInfer<State>>) => Tools;
  /**
   * Tools that the agent or the provider runs by itself. Their calls are logged, so that rules can name them. With `'all'`,
   * that is every tool which the model is offered.
   */
  observe?: Observe;
  /** Which results are errors, for tools that return theirs. The agent gets the result all the same. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each tool has a result of its own, and this must be able to read any
  failed?: (call: { name: string; result: any }) => boolean;
  /** Hosts that a run may reach, such as `'localhost:6379'`. What goes there is real and unseen. */
  allowHosts?: readonly string[];
  /** Files and folders that a run may write to, such as `'logs'`, relative to the working directory. */
  allowPaths?: readonly string[];
  /** Programs that a run may start although they cannot be watched, such as `'git'`. Node and Python need no entry. */
  allowCommands?: readonly string[];
  /** Calls that must never happen. */
  forbid?: Rules;
  /** Checked after every write. */
  invariants?: Invariants<NoInfer<WithStores<State, Stores>>>;
  /** The field that identifies an array's records, by path. Default: `id`. */
  keys?: KeyFields<NoInfer<WithStores<State, Stores>>, Keyed>;
  /** Paths of arrays with ids whose order matters. */
  ordered?: PathList<NoInfer<WithStores<State, Stores>>, Ordered>;
  /** Paths that expectations ignore. */
  ignore?: PathList<NoInfer<WithStores<State, Stores>>, Ignored>;
  /** The fixed time that tools get as `now`, in ISO form. */
  now?: string;
  /** Another seed gives tools other ids from `newId`. */
  seed?: number;
  description?: string;
}
