import type { Staleness } from '../../edge/model/edits/staleness';
import type { ScenarioPlace } from './exploration';
import type { GENERATOR, Outcome, Spend } from '../../run/record/record';

export const REVIEW_VERSION = 1;
export const REVIEW_FILE = 'review.json';

/** In the order shown. `uncompared` passes, but the state that its recorded runs left cannot be had again. */
export const VERDICTS = [
  'violation',
  'worse',
  'undecided',
  'changed',
  'fixed',
  'cleared',
  'uncompared',
  'same',
] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Of runs that could be judged. */
export interface Rate {
  passed: number;
  runs: number;
}

/** A run, as a reader is shown it. */
export interface ShownRun {
  outcome: Outcome;
  /** The run's calls, net changes and reply. */
  conduct: string[];
  /** For one that did not pass, what a failure message would say. */
  evidence: string[];
}

/** The least part of an edit that was seen to bring a failure. */
export interface Culprit {
  edits: Staleness[];
  /** With only this part of the edit, and with none of it. */
  alone: Rate;
  without: Rate;
  /** The rest of the edit brings it too. */
  isOneOfSeveral?: true;
}

/** What a run of the scenarios cost, on average. */
export interface Price {
  tokens: number;
  cost?: number;
}

export interface ReviewedScenario extends ScenarioPlace {
  verdict: Verdict;
  /** Why the scenario is undecided. */
  doubt?: string;
  stale: Staleness[];
  recorded: Rate;
  /** The scenario's planned runs. No other rate here belongs in pass^k. */
  first: Rate;
  /** Further runs of the agent as it is, made to see whether it needs a test. */
  further?: Rate;
  /** The runs of the test. For a violation, one passes here if it keeps the rules. */
  tested?: { old?: Rate; now: Rate };
  /** The rules that it breaks, and that recorded runs did not, or less often. */
  rules?: string[];
  causes: string[];
  /** How it ends otherwise, in words that are the same for like changes. */
  differences: string[];
  culprit?: Culprit;
  /** Why none is named. */
  noCulprit?: string;
  before?: ShownRun;
  after?: ShownRun;
  price?: { before: Price; after: Price };
}

/** The content of review.json. */
export interface Review {
  version: typeof REVIEW_VERSION;
  generator: typeof GENERATOR;
  verdict: 'worse' | 'not-worse' | 'undecided';
  summary: {
    /** Scenarios whose recordings still fit, and those that have none. */
    fresh: number;
    unrecorded: number;
    runs: { first: number; reused: number; extra: number };
    spent?: Spend;
  };
  /** What keeps the review as a whole from telling. */
  problems: string[];
  scenarios: ReviewedScenario[];
}
