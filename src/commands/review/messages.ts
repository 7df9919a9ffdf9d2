import type { Edit } from '../../edge/model/edits/edit';
import type { Hunk } from '../../edge/model/edits/hunks';
import type { Staleness } from '../../edge/model/edits/staleness';
import type { Outcome } from '../../run/record/record';
import type { Rate, ShownRun } from '../../report/results/review';
import type { Request } from '../../report/results/spend';

// What the command and the scenarios, which run in the runner's workers, tell each other.

/** What is kept of one run. A recorded run that can no longer be replayed has only an outcome. */
export interface Trial {
  outcome: Outcome;
  /** Why the run errored. */
  error?: string;
  /** For a run with hunks undone: why one of its requests is not known to be as it was recorded. */
  notUndone?: string;
  /** The rules that the run broke. */
  broken: string[];
  causes: string[];
  end?: { state: string; changes: { kind: string; text: string }[] };
  shown?: ShownRun;
  requests: Request[];
}

/** What a replay has found out about a scenario, at no cost. */
export interface Replayed {
  state: 'fresh' | 'unrecorded' | 'stale';
  minPassRate: number;
  stale: Staleness[];
  /** Each set-up that the replay has seen, edited or not. */
  edits: Edit[];
  /** The hunks that can be undone, and whether they are all that differs. */
  hunks: Hunk[];
  isWhole: boolean;
  recorded: Trial[];
  /** Answers that passed when they were recorded fail with today's code or checks. */
  failsInReplay: boolean;
  /** The first runs that an earlier review has paid for, and the numbers of the others. */
  reused: Trial[];
  toRun: number[];
}

export interface FirstJob {
  step: 'first';
  replayed: Pick<Replayed, 'recorded' | 'reused' | 'toRun'>;
}

export interface TestJob {
  step: 'test';
  replayed: Pick<Replayed, 'edits' | 'hunks' | 'isWhole'> & { recorded: Rate };
  /** The scenario's share of the chance of a false alarm. */
  level: number;
  /** With these, a run fails if it breaks one. */
  rules?: string[];
  search: boolean;
}

/** `extraRuns` is how many runs all scenarios and rounds may make beyond the first ones, if there is a limit. */
export type Job = (FirstJob | TestJob) & { extraRuns?: number };

/** What a run was made for. `old` and `now` are the sides of a test. */
export type Purpose = 'first' | 'further' | 'old' | 'now' | 'search';

export type Conclusion =
  | { step: 'first'; isSuspect: boolean; doubt?: string }
  | { step: 'test'; verdict: 'worse' | 'cleared' | 'undecided'; doubt?: string }
  | { step: 'search'; hunks: string[]; alone: Rate; without: Rate; isOneOfSeveral: boolean }
  | { step: 'search'; doubt: string };

export type ReviewEvent = Conclusion | { purpose: Purpose; trial: Trial };
