import type { Json } from '../../util/json/json';
import type { Answer } from './protocols/protocol';

/** A call that the model asked for, and that has not reached the world. */
export interface AskedCall {
  id: string | undefined;
  /** The world's name for the tool, if it has that tool. */
  name: string;
  text: string;
  args: Json;
  offered: boolean;
  isWorldTool: boolean;
  /** It is of a provider's tool, and is yet to be approved or run by the app. */
  isHosted?: true;
  response: Answer;
  /** Among that response's calls. */
  position?: number;
  /** The agent has returned without making it. */
  waiting?: boolean;
}
