import { groupBy } from '../../util/json/group-by';
import { OUT_OF_RUNS } from './buyer';
import { ALPHA, newViolations, rateOf, risenViolations, shareOf } from './evidence';
import type { Finding, Purpose, ReviewEvent, Round, Studied, TestJob, Trial } from './messages';

/** About what it takes to show a collapse. Under a limit, it is better to finish a few tests than to begin them all. */
const RUNS_FOR_A_TEST = 16;
export const MAX_SEARCHES = 10;

/** All that is known of one stale scenario. */
export class Case {
  readonly findings: Finding[] = [];
  /** Why it was given no runs, or no test. */
  passedOver: string | undefined;
  isSearched = false;
  private readonly tried: { purpose: Purpose; trial: Trial }[] = [];

  constructor(readonly studied: Studied) {}

  add(purpose: Purpose, trial: Trial): void {
    this.tried.push({ purpose, trial });
  }

  /** Those that this review has paid for. */
  bought(...purposes: Purpose[]): Trial[] {
    return this.tried.filter(({ purpose }) => purposes.includes(purpose)).map(({ trial }) => trial);
  }

  get first(): Trial[] {
    return [...this.studied.reused, ...this.bought('first')];
  }

  /** Every run of the agent as it is. */
  get current(): Trial[] {
    return [...this.first, ...this.bought('further', 'now')];
  }

  get rules(): string[] {
    return newViolations(this.current, this.studied.recorded);
  }

  /** With any, its test asks only whether it breaks them. */
  get testedRules(): string[] {
    return this.rules.length > 0 ? this.rules : risenViolations(this.first, this.studied.recorded);
  }

  found<Step extends Finding['step']>(step: Step): Extract<Finding, { step: Step }> | undefined {
    return this.findings.find((finding): finding is Extract<Finding, { step: Step }> => finding.step === step);
  }
}

/** The stale scenarios, and which of them get runs in each of a review's two rounds. */
export class Docket {
  readonly cases: Case[];
  readonly firstRuns: number = 0;

  constructor(
    readonly scenarios: readonly Studied[],
    private readonly maxRuns = Infinity,
  ) {
    this.cases = scenarios.filter(({ state }) => state === 'stale').map((studied) => new Case(studied));
    for (const each of this.cases) {
      const { length } = each.studied.toBuy;
      if (this.firstRuns + length <= maxRuns) this.firstRuns += length;
      else each.passedOver = OUT_OF_RUNS;
    }
  }

  hear(event: Exclude<ReviewEvent, { type: 'studied' }>): void {
    const own = this.cases.find(({ studied }) => studied.key === event.key);
    if (event.type === 'tried') own?.add(event.purpose, event.trial);
    else own?.findings.push(event.finding);
  }

  firstRound(): Round {
    const jobs = this.cases
      .filter(({ passedOver }) => !passedOver)
      .map(({ studied: { key, recorded, reused, toBuy } }) => [
        key,
        { step: 'first', studied: { recorded, reused, toBuy } },
      ]);
    return this.roundOf(Object.fromEntries(jobs) as Round['jobs']);
  }

  testRound(): Round {
    const left = this.maxRuns - this.firstRuns - this.cases.flatMap((each) => each.bought('further')).length;
    const suspects = this.suspects();
    const tested = suspects.slice(0, Math.ceil(left / RUNS_FOR_A_TEST));
    for (const each of suspects.slice(tested.length)) each.passedOver = OUT_OF_RUNS;

    // Pairs are fresh, so only the scenarios that get them need share the chance of a false alarm. A recording has
    // had its part in making a suspect, so a test against it takes the share of one among all.
    const hasOldSide = ({ studied }: Case) => studied.hunks.length > 0;
    const forPairs = (ALPHA * this.cases.filter(hasOldSide).length) / this.cases.length;
    const inPairs = tested.filter((each) => hasOldSide(each) && each.rules.length === 0).length;
    const jobs = tested.map((each, rank): [string, TestJob] => {
      const { key, hunks, isWhole, recorded } = each.studied;
      const rules = each.testedRules.length > 0 ? each.testedRules : undefined;
      const level = each.rules.length > 0 ? ALPHA : hasOldSide(each) ? forPairs / inPairs : ALPHA / this.cases.length;
      each.isSearched = rank < MAX_SEARCHES;
      const studied = { hunks, isWhole, recorded: rateOf(recorded, rules) };
      return [key, { step: 'test', studied, level, rules, search: each.isSearched }];
    });
    return this.roundOf(Object.fromEntries(jobs));
  }

  /** The worst of each kind of failure first, and then the next of each. */
  private suspects(): Case[] {
    const all = this.cases
      .filter((each) => (each.rules.length > 0 ? each.studied.hunks.length > 0 : each.found('first')?.isSuspect))
      .sort((one, other) => shareOf(rateOf(one.current)) - shareOf(rateOf(other.current)));
    return [...groupBy(all, ({ current }) => current.flatMap(({ causes }) => causes)[0]).values()]
      .flatMap((alike) => alike.map((each, turn) => ({ each, turn })))
      .sort((one, other) => one.turn - other.turn)
      .map(({ each }) => each);
  }

  private roundOf(jobs: Round['jobs']): Round {
    return { jobs, ...(this.maxRuns < Infinity && { extraRuns: this.maxRuns - this.firstRuns }) };
  }
}
