import type { Hunk } from '../../edge/model/edits/hunks';
import type { Staleness } from '../../edge/model/edits/staleness';
import type { ScenarioPlace } from '../../report/results/exploration';
import type { Outcome } from '../../run/record/record';
import type { Rate, ShownRun } from '../../report/results/review';
import type { Request } from '../../report/results/spend';

// What the command and the scenarios, which run in the runner's workers, tell each other.

/** What is kept of one run. A recorded run that can no longer be replayed has only an outcome. */
export interface Trial {
  outcome: Outcome;
  /** For one that errored. */
  error?: string;
  /** The rules that it broke. */
  broken: string[];
  causes: string[];
  end?: { state: string; changes: { kind: string; text: string }[] };
  shown?: ShownRun;
  requests: Request[];
}

/** What a replay has found out about a scenario, at no cost. */
export interface Studied {
  key: string;
  place: ScenarioPlace;
  output: string;
  state: 'fresh' | 'unrecorded' | 'stale';
  minPassRate: number;
  stale: Staleness[];
  /** Those that can be undone, and whether they are all that differs. */
  hunks: Hunk[];
  isWhole: boolean;
  recorded: Trial[];
  /** Answers that passed when they were recorded fail with today's code or checks. */
  failsInReplay: boolean;
  /** The first runs that an earlier review has paid for, and the numbers of the others. */
  reused: Trial[];
  toBuy: number[];
}

export interface FirstJob {
  step: 'first';
  studied: Pick<Studied, 'recorded' | 'reused' | 'toBuy'>;
}

export interface TestJob {
  step: 'test';
  studied: Pick<Studied, 'hunks' | 'isWhole'> & { recorded: Rate };
  /** Its share of the chance of a false alarm. */
  level: number;
  /** With these, a run fails if it breaks one. */
  rules?: string[];
  search: boolean;
}

/** In the journal's folder. While it is absent, scenarios are only studied. */
export const ROUND_FILE = 'round.json';

export interface Round {
  jobs: Record<string, FirstJob | TestJob>;
  /** How many runs all rounds may make beyond the first ones, if there is a limit. */
  extraRuns?: number;
}

/** What a run was made for. `old` and `now` are the sides of a test. */
export type Purpose = 'first' | 'further' | 'old' | 'now' | 'search';

export type Finding =
  | { step: 'first'; isSuspect: boolean; doubt?: string }
  | { step: 'test'; verdict: 'worse' | 'cleared' | 'undecided'; doubt?: string }
  | { step: 'search'; hunks: string[]; alone: Rate; without: Rate; isOneOfSeveral: boolean }
  | { step: 'search'; doubt: string };

export type ReviewEvent =
  | { type: 'studied'; studied: Studied }
  | { type: 'tried'; key: string; purpose: Purpose; trial: Trial }
  | { type: 'found'; key: string; finding: Finding };
