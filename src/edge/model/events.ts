import type { Answer, SentMessage } from './protocols/protocol';

export type ModelEvent =
  /** A request is about to go out, with these messages that no earlier one held. */
  | { kind: 'request'; sent: readonly SentMessage[] }
  /** A request has begun or ceased to wait for its turn at the provider. */
  | { kind: 'waiting'; change: 1 | -1 }
  /** The agent's model has begun to stream an answer, whose calls the agent may make before its end. */
  | { kind: 'answering'; soFar: () => Answer; offered: readonly string[] }
  /** That stream has failed. */
  | { kind: 'no-answer'; answer: Answer }
  /** The agent's model has answered a request that offered these tools. The agent has not seen the answer's end yet. */
  | { kind: 'answer'; answer: Answer; offered: readonly string[] }
  /** The agent asked its model after the run's end, and was refused. */
  | { kind: 'late-request' };
