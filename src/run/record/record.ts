import type { Change } from '../../core/diff/change';
import type { Finding } from '../../core/expectations/finding';
import type { WrongWrite } from '../../core/expectations/wrong-writes';
import type { StoredRow } from '../../core/generated/id-rows';
import type { Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import type { Staleness } from '../../edge/model/edits/staleness';
import type { Exchange } from '../../edge/model/exchange';
import type { Call, Message, Violation } from '../../core/world/types';

export const RESULTS_VERSION = 1;
export const RESULTS_FILE = 'results.json';
export const GENERATOR = 'agent-scenarios';

/** `failed` is the agent's doing, a crash included. `errored` is the provider's, the script's or the recording's. */
export type Outcome = 'passed' | 'failed' | 'errored';

export type CallRecord = Omit<Call, 'patches'>;

/** Something that the user or the agent said, with its place among the calls. */
export interface Turn extends Message {
  callsBefore: number;
  /** A model played the user. */
  simulated?: true;
}

export interface Judgement {
  criterion: string;
  pass: boolean;
  reason: string;
}

export interface RunRecord {
  number: number;
  outcome: Outcome;
  calls: CallRecord[];
  /** Where the world observes all: the tools that the model was offered. */
  offered?: string[];
  changes: readonly Change[];
  /** The same for runs that left the same state. */
  endState: string;
  /** The ids and times in its changes that its own code made, and that another run need not have. */
  generated?: string[];
  /** For each id of the starting data that it names and that may have been drawn, what finds its row in another seed. */
  seedRows?: Record<string, StoredRow>;
  /** For each table that it wrote to, and whose key has several columns. */
  keys?: { table: Path; columns: readonly string[] }[];
  violations: Violation[];
  findings: Finding[];
  /** Where it missed the end state of reference calls. */
  wrongWrites?: WrongWrite[];
  /** What its judge said of each criterion. */
  judgements?: Judgement[];
  /** What helps to explain the run without being wrong in itself. */
  notes: string[];
  conversation: Turn[];
  traffic: Exchange[];
  /** Of the agent's requests, where prices were given and the tokens are known. */
  cost?: number;
  /** Where a request of a replay differed from the recorded one. */
  stale?: Staleness[];
  /** A command that reproduces or repairs the run. */
  nextStep?: { purpose: string; command: string };
  reply?: Json;
  durationMs: number;
}

export interface WorldRecord {
  id: string;
  name: string;
  tools: string[];
  collections: string[];
  /** The world's and the scenario's, without outright bans. */
  rules: { text: string; tools: readonly string[] }[];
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
  /** Absent for a scenario that a hook kept from starting. */
  world?: WorldRecord;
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

/** The sum of some model requests. */
export interface Spend {
  requests: number;
  input: number;
  /** A part of `input`. */
  cachedInput: number;
  output: number;
  /** Absent where no request had a price. */
  cost?: number;
  /** How many requests had no count of tokens, and how many of the rest had no price. */
  uncounted: number;
  unpriced: number;
}

export interface Summary {
  scenarios: number;
  passed: number;
  failed: number;
  errored: number;
  /** By k: the chance that k runs of a scenario all pass. */
  passHatK: Record<string, number>;
  /** By k: the chance that at least one of k runs passes. */
  passAtK: Record<string, number>;
  runs: Record<Outcome, number>;
  /** Wilson's 95% interval for the share of judged runs that pass. */
  passRateInterval?: { low: number; high: number };
  /** What went to providers, and what recordings answered in their place. */
  spent?: Spend;
  saved?: Spend;
}

export interface WorldCoverage {
  world: string;
  scenarios: number;
  tools: number;
  toolsNeverCalled: string[];
  /** Of those that were called. */
  toolsNeverFailed: string[];
  rulesNeverApproached: string[];
  collectionsNeverChanged: string[];
}

export interface GateResult {
  gate: string;
  met: boolean;
  text: string;
}

/** Failed runs that went wrong in the same way. */
export interface Cause {
  text: string;
  tool?: string;
  /** `nth` tells a later scenario of one name from the first. */
  runs: { scenario: string; run: number; nth?: number }[];
}

/**
 * The content of results.json, from which every report is made.
 *
 * @example
 * const results: Results = JSON.parse(readFileSync('agent-scenarios-report/results.json', 'utf8'));
 * console.log(results.summary.passHatK);
 */
export interface Results {
  version: typeof RESULTS_VERSION;
  generator: typeof GENERATOR;
  /** Set under Jest's `--shard`. A shard's gates are left to `merge`. */
  shard?: { index: number; count: number };
  /** Jest's root folder, from the top of the repository, where CI says which that is. */
  root?: string;
  causes: Cause[];
  coverage: WorldCoverage[];
  gates: GateResult[];
  scenarios: ScenarioRecord[];
  /** Test files that could not be run, so that scenarios may be missing. */
  problems: string[];
  /** Recordings that no scenario has a use for, from Jest's root folder. */
  unusedRecordings?: string[];
  summary: Summary;
}

/** What makes a scenario the same one in two runs of a suite. */
export function scenarioKey({ project, file, name }: ScenarioHeader): string {
  return JSON.stringify([project, file, name]);
}
