import { testsIn, type CircusEvent, type CircusState } from './circus';
import type { EnvironmentLink } from './file-state';
import { JOURNAL_VARIABLE, writeJournal, type JournalSource } from './journal';

/** Tells the reporter which of a file's test results is each scenario's. Names cannot, since tests may share one. */
export class ScenarioPositions {
  private readonly indexes = new Map<object | undefined, number>();

  constructor(
    private readonly link: EnvironmentLink,
    private readonly source: JournalSource,
  ) {}

  handle({ name }: CircusEvent, state: CircusState): void {
    if (name === 'add_test' && this.link.nextScenario !== undefined) {
      // circus has heard the event first, and has added the test.
      this.indexes.set(state.currentDescribeBlock.children.at(-1), this.link.nextScenario);
      this.link.nextScenario = undefined;
    } else if (name === 'run_finish' && this.indexes.size > 0) {
      // Not earlier, since `--randomize` shuffles each block as it comes to it.
      const scenarios = testsIn(state.rootDescribeBlock).map((test) => this.indexes.get(test) ?? null);
      writeJournal(process.env[JOURNAL_VARIABLE], this.source, { type: 'positions', scenarios });
    }
  }
}
