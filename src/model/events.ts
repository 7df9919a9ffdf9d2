import type { Answer, SentMessage } from './protocols/protocol';

export type ModelEvent =
  /** A request is about to go out, with these messages that no earlier one held. */
  | { kind: 'request'; sent: readonly SentMessage[] }
  /** The agent's model has answered a request that offered these tools. The agent has not seen the answer yet. */
  | { kind: 'answer'; answer: Answer; offered: readonly string[] }
  /** The agent asked its model after the run's end, and was refused. */
  | { kind: 'late-request' };
