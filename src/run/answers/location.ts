/** Where a scenario stands, and how its user can run it again. */
export interface TestLocation {
  name: string;
  testPath: string;
  /** A test file may be run in several projects, each with a model of its own. */
  project: string | undefined;
  output: string;
  /** The shell command that runs this scenario alone. */
  command(variable: string): string;
}
