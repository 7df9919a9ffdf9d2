import type { Finding } from '../../core/expectations/finding';
import type { Staleness } from '../../edge/model/edits/staleness';
import type { Exchange } from '../../edge/model/exchange';
import type { Judgement, RunRecord } from '../record/record';
import type { Doubt } from '../../util/text/doubt';
import type { Evidence } from '../../core/world/evidence';
import type { OfferedTools } from '../../core/calls/offered-tools';

/** The agent came to its end, and had every answer that it asked for. */
export interface Finished {
  kind: 'finished';
  evidence: Evidence;
  /** One for each turn. */
  replies: readonly unknown[];
  exchanges: readonly Exchange[];
  /** The faults that no call met, in words. */
  unfired: readonly string[];
  /** The agent was seen to have the world, or one of its tools. */
  hadWorld: boolean;
  bodyReadWorld: boolean;
}

/** The run is over, however it ended. Whatever follows in the log is late. */
export interface Closed {
  kind: 'closed';
  evidence: Evidence;
  exchanges: readonly Exchange[];
  isScripted: boolean;
  /** Some request failed or was given up, and only another question was answered. */
  hasFailed: boolean;
  wasGivenUp: boolean;
  /** The tools that the model called, and that the world lacks. */
  unknownTools: readonly string[];
  offered: OfferedTools;
  replies: readonly unknown[];
  bodyReadReply: boolean;
  /** The fields of stores that nothing read. */
  unreached: readonly string[];
}

/** Something that happened in a run. A run only appends these, and `assess` alone says what they come to. */
export type LogEntry =
  | Finished
  | Closed
  /** Wrong in itself, as a broken rule, a crash or a timeout is. */
  | { kind: 'finding'; finding: Finding }
  | { kind: 'doubt'; doubt: Doubt }
  /** A failed clean-up is shown, and says nothing of the agent. */
  | { kind: 'failed-clean-up'; reason: string }
  | { kind: 'note'; text: string }
  | { kind: 'judged'; judgements: Judgement[] }
  /** A model's answer could not be had. With `isCrossed`, the run's calls may be another run's. */
  | { kind: 'no-answer'; reason: string; isCrossed?: boolean }
  /** Every request of a replay matched, but its verdict cannot stand for the live one. */
  | { kind: 'departure'; reason: string }
  /** How a request of a replay differed from the recorded one. */
  | { kind: 'stale'; stale: Staleness[] }
  | { kind: 'next-step'; nextStep: NonNullable<RunRecord['nextStep']> };

export type RunLog = readonly LogEntry[];
