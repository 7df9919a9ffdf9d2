import { withoutReasoning } from '../text/reasoning';
import type { RequestedCall, SentMessage, Usage } from './protocols/protocol';

/** Who asks: the agent under test, a simulated user or a judge. */
export type Speaker = 'agent' | 'user' | 'judge';

/** One request to a model, and what came of it. */
export interface Exchange {
  speaker: Speaker;
  api: string;
  model: string;
  /** The messages that earlier requests had not held, without the model's own. */
  sent: SentMessage[];
  /** How many calls the world had received by then. */
  callsBefore: number;
  text: string;
  calls: RequestedCall[];
  /** Absent where the provider did not say. */
  usage?: Usage;
  latencyMs: number;
  /** Absent where no response came. */
  status?: number;
  error?: string;
}

/** The tokens of all answered requests, or `undefined` if those of any are unknown. */
export function totalUsage(exchanges: readonly Exchange[]): Usage | undefined {
  const total = { input: 0, output: 0 };
  for (const { usage, error } of exchanges) {
    if (!usage && error === undefined) return undefined;
    total.input += usage?.input ?? 0;
    total.output += usage?.output ?? 0;
  }
  return total;
}

/** The model neither spoke nor asked for a call. */
export function isEmpty({ text, calls }: Pick<Exchange, 'text' | 'calls'>): boolean {
  return calls.length === 0 && withoutReasoning(text).trim() === '';
}
