import type { JsonObject } from '../../util/json/json';
import type { ToolTable } from '../tools/compile-tools';

/** The part of a world's definition that its table of calls depends on. */
export interface CallContext {
  tools: ToolTable;
  /** The starting state. It has the stores' data once they have been seeded. */
  start: JsonObject;
  /** Says which results are errors, for tools that return theirs. */
  failed?(call: { name: string; result: unknown }): unknown;
  /** The calls that the scenario expects the agent to hold back. */
  blocked: readonly { tool: string; args?: unknown }[];
  /** The author says that the app's gate may be inside a tool, so a tool that has run may have held its call back. */
  hasOwnGate?: boolean;
}
