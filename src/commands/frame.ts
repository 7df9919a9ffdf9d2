import type { Providers } from '../edge/model/live-source';
import type { Exploration, ScenarioPlace } from '../report/results/exploration';
import type { Review } from '../report/results/review';
import type { TestLocation } from '../run/answers/location';
import type { Plan } from '../run/plan';
import type { Pool } from '../run/pool';
import type { ScenarioHeader } from '../run/record/record';
import { count } from '../util/text/count';
import type { History } from './history';

/**
 * A command that runs the user's suite, with each scenario doing the command's work in place of its test. `plan` and
 * `run` are called in the runner's workers, and `assemble` in the command's own process. What passes between is JSON.
 */
export interface SuiteCommand<Planned = object, Job = unknown, Event = unknown> {
  description: string;
  /** Called once for each selected scenario. No model can be asked. */
  plan(scenario: CommandScenario): Promise<Planned>;
  /** Does one scenario's job of a round, against the model. Events are sent at once, so an interruption loses none. */
  run?(scenario: CommandScenario, job: Job, send: (event: Event) => void): Promise<void>;
  /** Starts the rounds that the plans call for, publishes the result, and returns the verdict. */
  assemble(suite: PlannedSuite<Planned, Job, Event>): CommandVerdict | Promise<CommandVerdict>;
}

/** `passed` means that all was judged, apart from what the user left out. */
export const EXIT_CODES = { passed: 0, failed: 1, undecided: 2 };
export type CommandVerdict = keyof typeof EXIT_CODES;

export const worstOf = (verdicts: readonly CommandVerdict[]): CommandVerdict =>
  (['failed', 'undecided'] as const).find((verdict) => verdicts.includes(verdict)) ?? 'passed';

/** A scenario, as a worker gives it to a command. */
export interface CommandScenario {
  plan: Plan;
  header: ScenarioHeader;
  where: TestLocation;
  pool: Pool;
  providers: Providers;
  /** A run with a doubt does not pass, so a command cannot judge it either. */
  strict: boolean | undefined;
  /** A folder that all workers share until the command ends. */
  sharedFolder: string;
  history: () => Promise<History>;
  /** The `command` of `where`, for a scenario of another name. */
  rerunCommand: (name: string) => TestLocation['command'];
}

/** What the frame adds to each scenario's plan. */
export interface Located {
  /** Names the scenario in jobs and events. */
  key: string;
  place: ScenarioPlace;
  /** The output folder. */
  output: string;
}

export interface PlannedSuite<Planned, Job, Event> {
  /** By file, and then as declared. There is at least one. */
  scenarios: (Planned & Located)[];
  /** How many scenarios were skipped or filtered out. */
  skipped: number;
  output: string;
  sharedFolder: string;
  maxRuns: number;
  /** What has cut the work short, such as a failed runner or a signal. No round starts after the first of them. */
  problems: string[];
  say: (text: string) => void;
  /** Prints the plan and removes the command's last report. Throws if the plan is incomplete, or under `--max-runs 0`. */
  begin: (plan: string) => void;
  /** Starts the runner with a job for each of these scenarios, by key. `activity` labels the progress line, unless `onEvent` hears of each event at once. */
  runRound: (
    activity: string,
    jobs: Record<string, Job>,
    onEvent?: (event: Event) => void,
  ) => Promise<{ key: string; event: Event }[]>;
  publish: (result: Exploration | Review) => Promise<void>;
}

/** In the shared folder. While this file is absent, scenarios plan. */
export const JOBS_FILE = 'jobs.json';

/** What a scenario writes to the journal under a command. */
export type CommandEvent = { type: 'command'; key: string } & (
  { stage: 'started' | 'ended' } | { stage: 'planned'; planned: Located } | { stage: 'sent'; event: unknown }
);

export const describeLimit = (maxRuns: number) =>
  `The runs ask your model. ${maxRuns === Infinity ? 'Set a limit with --max-runs.' : `It stops at ${count(maxRuns, 'run')} in all.`}`;
