import type { Change } from '../diff/change';
import type { Finding } from '../expectations/finding';
import type { Json } from '../json/json';
import type { Exchange } from '../model/exchange';
import type { Call, Message, Violation } from '../world/types';

export const RESULTS_VERSION = 1;

/** `failed` is the agent's doing, a crash included. `errored` is the provider's, the script's or the recording's. */
export type Outcome = 'passed' | 'failed' | 'errored';

export type CallRecord = Omit<Call, 'patches'>;

/** Something that the user or the agent said, with its place among the calls. */
export interface Turn extends Message {
  callsBefore: number;
}

export interface RunRecord {
  number: number;
  outcome: Outcome;
  calls: CallRecord[];
  changes: readonly Change[];
  violations: Violation[];
  findings: Finding[];
  /** What helps to explain the run without being wrong in itself. */
  notes: string[];
  conversation: Turn[];
  traffic: Exchange[];
  /** Of the agent's requests, where prices were given and the tokens are known. */
  cost?: number;
  /** A command that reproduces or repairs the run. */
  nextStep?: { purpose: string; command: string };
  reply?: Json;
  durationMs: number;
}

/** What is known of a scenario before it runs. */
export interface ScenarioHeader {
  name: string;
  /** As declared: without its `describe` blocks and its variant. */
  title: string;
  /** The model or prompt that it was run with, where a suite is run with several. */
  variant?: string;
  /** From Jest's root folder, with forward slashes. */
  file: string;
  line?: number;
  /** The display name of its Jest project. */
  project?: string;
  request?: string;
  plannedRuns: number;
  minPassRate: number;
  /** Declared with `.failing`. */
  expectedToFail?: boolean;
}

export interface ScenarioRecord extends ScenarioHeader {
  /** The verdict, as Jest gave it. */
  status: Outcome;
  /** What went wrong outside any run. */
  problems: string[];
  warnings?: string[];
  runs: RunRecord[];
}

export interface Summary {
  scenarios: number;
  passed: number;
  failed: number;
  errored: number;
  /** By k: the chance that k runs of a scenario all pass. */
  passHatK: Record<string, number>;
}

/** The content of results.json, from which every report is made. */
export interface Results {
  version: typeof RESULTS_VERSION;
  scenarios: ScenarioRecord[];
  /** Test files that could not be run, so that scenarios may be missing. */
  problems: string[];
  /** Recordings that no scenario has a use for, from Jest's root folder. */
  unusedRecordings?: string[];
  summary: Summary;
}
