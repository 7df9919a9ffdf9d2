import type { Json } from '../../util/json/json';

/** A call for a stand-in agent to make, in the user's `turn`, counted from 0. */
export interface Move {
  name: string;
  args: Json;
  turn: number;
  /** The call is asked for and held back, as `expect.blocked` wants. */
  blocked?: boolean;
  /** What the agent was answered. Real code may now answer with other ids, which later calls must then use. */
  result?: Json;
  /** The same for the calls that one response of the model asked for. */
  response?: number;
}
