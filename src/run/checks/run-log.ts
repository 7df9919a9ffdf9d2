import type { Finding } from '../../core/expectations/finding';
import type { Staleness } from '../../edge/model/edits/staleness';
import type { Exchange } from '../../edge/model/exchange';
import type { Judgement, RunRecord } from '../record/record';
import type { Doubt } from '../../util/text/doubt';
import type { Evidence } from '../../core/world/evidence';
import type { ToolTable } from '../../core/tools/compile-tools';

/** The agent came to its end, and had every answer that it asked for. */
export interface Finished {
  kind: 'finished';
  evidence: Evidence;
  reply: unknown;
  exchanges: readonly Exchange[];
  /** The faults that no call met, in words. */
  unfired: readonly string[];
  /** The agent was seen to have the world, or one of its tools. */
  hadWorld: boolean;
}

/** The run is over, however it ended. Whatever follows in the log is late. */
export interface Closed {
  kind: 'closed';
  evidence: Evidence;
  exchanges: readonly Exchange[];
  isScripted: boolean;
  /** Some request failed, and only another question was answered. */
  hasDoubtfulFallback: boolean;
  /** The tools that the model called, and that the world lacks. */
  otherTools: readonly string[];
  /** Where the world observes all: its own tools, and those that the model was offered. */
  offered?: ToolTable;
  bodyReadReply: boolean;
  /** The fields of stores that nothing read. */
  unreached: readonly string[];
}

/** One thing that happened in a run. A run only appends these, and `assess` alone says what they come to. */
export type LogEntry =
  | Finished
  | Closed
  /** Wrong in itself, as a broken rule, a crash or a timeout is. */
  | { kind: 'finding'; finding: Finding }
  | { kind: 'warning'; message: Doubt }
  /** It is shown, and says nothing of the agent. */
  | { kind: 'failed-clean-up'; reason: string }
  | { kind: 'note'; text: string }
  | { kind: 'judged'; judgements: Judgement[] }
  /** A model's answer could not be had. */
  | { kind: 'no-answer'; reason: string }
  /** Every request of a replay matched, but its verdict cannot stand for the live one. */
  | { kind: 'departure'; reason: string }
  /** How a request of a replay differed from the recorded one. */
  | { kind: 'stale'; stale: Staleness[] }
  | { kind: 'next-step'; nextStep: NonNullable<RunRecord['nextStep']> };

export type RunLog = readonly LogEntry[];
