import type { Answer } from './protocols/protocol';

export type ModelEvent =
  /** A request is about to go out, and makes this many in the run. */
  | { kind: 'request'; count: number }
  /** A request has begun or ceased to wait for its turn at the provider. */
  | { kind: 'waiting'; change: 1 | -1 }
  /** The agent's model has begun to stream an answer, whose calls the agent may make before its end. */
  | { kind: 'answering'; soFar: () => Answer }
  /** The agent's model has answered, or the request has failed. The agent has not seen the answer's end yet. */
  | { kind: 'answer' | 'no-answer'; answer: Answer }
  /** The agent asked its model after the run's end, and was refused. */
  | { kind: 'late-request' };
