// What the suite and a test runner know of each other.
import { INVOCATION_VARIABLE } from '../../util/realms';
import type { Origin } from '../../edge/outside-guard';
import type { TimerWatch } from '../../edge/timer-watch';
import type { WorldWatcher } from './world-watcher';

/** A test runner, as one test file sees it. `Test` is whatever stands for one of its tests. */
export interface Host<Test = unknown> {
  readonly file: TestPlace;
  readonly invocation: Invocation;
  readonly timers: TimerWatch;
  declare(test: DeclaredTest): void;
  todo(title: string): void;
  /** The test whose code is running, if that can be told. It throws if the host could not fail that test. */
  currentTest(): Test | undefined;
  /** `undefined` for a test's code, and for the runner's. */
  originOfCode(): Origin | undefined;
  /** Called once, as the suite joins the file. The host must then tell `failures` of each test's end, and of the file's. */
  attach(failures: WorldWatcher<Test>): void;
  /** Fails the whole suite, for what has gone wrong after the last chance to fail a test. */
  fail(error: Error): void;
  /** Gives the shell command that runs only this test, with a variable set. */
  rerunCommand(name: string): (variable: string) => string;
}

/** A test file in one of the runner's projects. */
export interface TestPlace {
  testPath: string;
  /** Tells the project from others, in the journal. */
  project?: string;
  /** The project's name in the user's config. */
  projectName?: string;
}

export type Task = 'audit' | 'explore' | 'review' | 'draft' | 'capture';

/** How the runner was started, which a worker cannot see for itself. */
export interface Invocation {
  rootDir: string;
  /** Where the reporter will write, if there is one. */
  reportFolder?: string;
  /** The folder that workers append their events to, while the reporter or a command is there to read them. */
  journal?: string;
  /** What scenarios do in place of their tests. */
  task?: Task;
}

/** As a command or a runner's main process has put it in the environment. */
export function announcedInvocation(): Invocation | undefined {
  const announced = process.env[INVOCATION_VARIABLE];
  return announced ? (JSON.parse(announced) as Invocation) : undefined;
}

/** A scenario's test. It must have no time limit: each run has its own, which does not count the wait for a slot. */
export interface DeclaredTest {
  title: string;
  /** The scenario's place among the scenarios of its file. */
  index: number;
  mode?: 'only' | 'skip';
  /** How many tests the host must let run at once. With 0, this one runs alone. */
  concurrency: number;
  /** Has the stack of the user's line. */
  origin: Error;
  /** The output folder, where its failed runs are saved. */
  output: string;
  /** `name` has the titles of its groups too, with spaces between. It names the recording, so all hosts must agree on it. */
  run(name: string): Promise<void>;
}

/** The part of the runner's result for one test file that is checked against the journal. */
export interface FileResult {
  testFilePath: string;
  testExecError?: { message: string; stack?: string | null };
  failureMessage?: string | null;
  testResults: { title: string; fullName: string; status: string; failureMessages: string[] }[];
}
