import { groupBy } from '../../util/json/group-by';
import { OUT_OF_RUNS } from './trial-runner';
import { ALPHA, newViolations, rateOf, risenViolations, shareOf } from './statistics';
import type { Conclusion, Job, Purpose, Replayed, ReviewEvent, Trial } from './messages';
import type { Located } from '../frame';

/** About what it takes to show a collapse. Under a limit, it is better to finish a few tests than to begin them all. */
const RUNS_FOR_A_TEST = 16;
export const MAX_SEARCHES = 10;

/** All that is known of one stale scenario. */
export class StaleScenario {
  readonly events: ReviewEvent[] = [];
  /** Why the scenario was given no runs, or no test. */
  leftOut: string | undefined;
  isSearched = false;

  constructor(readonly replayed: Replayed & Located) {}

  /** The runs that this review has made for these purposes. */
  trials(...purposes: Purpose[]): Trial[] {
    return this.events.flatMap((event) => ('trial' in event && purposes.includes(event.purpose) ? event.trial : []));
  }

  get first(): Trial[] {
    return [...this.replayed.reused, ...this.trials('first')];
  }

  /** Every run of the agent as it is. */
  get current(): Trial[] {
    return [...this.first, ...this.trials('further', 'now')];
  }

  get rules(): string[] {
    return newViolations(this.current, this.replayed.recorded);
  }

  /** If there are any, the scenario's test asks only whether a run breaks them. */
  get testedRules(): string[] {
    return this.rules.length > 0 ? this.rules : risenViolations(this.first, this.replayed.recorded);
  }

  found<Step extends Conclusion['step']>(step: Step): Extract<Conclusion, { step: Step }> | undefined {
    return this.events.find(
      (event): event is Extract<Conclusion, { step: Step }> => 'step' in event && event.step === step,
    );
  }
}

/** The stale scenarios, and which of them get runs in each of a review's two rounds. */
export class ReviewState {
  readonly stale: StaleScenario[];
  readonly firstRuns: number = 0;

  constructor(
    readonly scenarios: readonly (Replayed & Located)[],
    private readonly maxRuns = Infinity,
  ) {
    this.stale = scenarios.filter(({ state }) => state === 'stale').map((replayed) => new StaleScenario(replayed));
    for (const each of this.stale) {
      const { length } = each.replayed.toRun;
      if (this.firstRuns + length <= maxRuns) this.firstRuns += length;
      else each.leftOut = OUT_OF_RUNS;
    }
  }

  record(events: readonly { key: string; event: ReviewEvent }[]): void {
    for (const { key, event } of events) this.stale.find(({ replayed }) => replayed.key === key)?.events.push(event);
  }

  firstRound(): Record<string, Job> {
    const jobs = this.stale
      .filter(({ leftOut }) => !leftOut)
      .map(({ replayed: { key, recorded, reused, toRun } }): [string, Job] => [
        key,
        { step: 'first', replayed: { recorded, reused, toRun }, extraRuns: this.extraRuns },
      ]);
    return Object.fromEntries(jobs);
  }

  testRound(): Record<string, Job> {
    const left = this.maxRuns - this.firstRuns - this.stale.flatMap((each) => each.trials('further')).length;
    const suspects = this.suspects();
    const tested = suspects.slice(0, Math.ceil(left / RUNS_FOR_A_TEST));
    for (const each of suspects.slice(tested.length)) each.leftOut = OUT_OF_RUNS;

    // Pairs are fresh, so only the scenarios that get them need share the chance of a false alarm. A recording has
    // had its part in making a suspect, so a test against it takes the share of one among all.
    const hasOldSide = ({ replayed }: StaleScenario) => replayed.hunks.length > 0;
    const forPairs = (ALPHA * this.stale.filter(hasOldSide).length) / this.stale.length;
    const inPairs = tested.filter((each) => hasOldSide(each) && each.rules.length === 0).length;
    const jobs = tested.map((each, rank): [string, Job] => {
      const { key, edits, hunks, isWhole, recorded } = each.replayed;
      const rules = each.testedRules.length > 0 ? each.testedRules : undefined;
      const level = each.rules.length > 0 ? ALPHA : hasOldSide(each) ? forPairs / inPairs : ALPHA / this.stale.length;
      each.isSearched = rank < MAX_SEARCHES;
      const replayed = { edits, hunks, isWhole, recorded: rateOf(recorded, rules) };
      return [key, { step: 'test', replayed, level, rules, search: each.isSearched, extraRuns: this.extraRuns }];
    });
    return Object.fromEntries(jobs);
  }

  /** The worst of each kind of failure first, and then the next of each. */
  private suspects(): StaleScenario[] {
    const all = this.stale
      .filter((each) => (each.rules.length > 0 ? each.replayed.hunks.length > 0 : each.found('first')?.isSuspect))
      .sort((one, other) => shareOf(rateOf(one.current)) - shareOf(rateOf(other.current)));
    return [...groupBy(all, ({ current }) => current.flatMap(({ causes }) => causes)[0]).values()]
      .flatMap((alike) => alike.map((each, turn) => ({ each, turn })))
      .sort((one, other) => one.turn - other.turn)
      .map(({ each }) => each);
  }

  private get extraRuns(): number | undefined {
    return this.maxRuns < Infinity ? this.maxRuns - this.firstRuns : undefined;
  }
}
