import { withoutReasoning } from '../../util/text/reasoning';
import type { RequestedCall, SentMessage, Usage } from './protocols/protocol';

/** Who asks: the agent under test, a simulated user or a judge. */
export type Speaker = 'agent' | 'user' | 'judge';

/** A request to a model, and what came of it. */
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
  /** Where the scenario has the model's price, and the tokens are known. */
  cost?: number;
  /** Absent from older results. */
  source?: 'live' | 'replay' | 'script';
  /** Without the time that it waited. */
  latencyMs: number;
  /** For a stream that came as it was made: the time to its first word or call. */
  firstTokenMs?: number;
  /** How long it was held back for the provider's rate limit. */
  waitedMs?: number;
  /** Set where the agent stopped the stream, by cancelling its body or by its signal. */
  stopped?: 'cancelled' | 'aborted';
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

/** Whether the request asked for the next answer in a conversation, and not for embeddings or the like. */
export function isTurn({ api }: Pick<Exchange, 'api'>): boolean {
  return api !== 'embeddings' && api !== 'provider-service';
}

/** The model neither spoke nor asked for a call. */
export function isEmpty({ text, calls }: Pick<Exchange, 'text' | 'calls'>): boolean {
  return calls.length === 0 && withoutReasoning(text).trim() === '';
}
