import { testForRegression } from '../../report/results/exact-test';
import type { Rate } from '../../report/results/review';
import type { Trial } from './messages';

/** The chance that a review calls any scenario worse, where none is. */
export const ALPHA = 0.05;

export const isJudged = ({ outcome }: Trial) => outcome !== 'errored';

/** With `rules`, only to break one of them is to fail. */
export const fails = (trial: Trial, rules?: readonly string[]) =>
  rules ? trial.broken.some((rule) => rules.includes(rule)) : trial.outcome === 'failed';

export function rateOf(trials: readonly Trial[], rules?: readonly string[]): Rate {
  const judged = trials.filter(isJudged);
  return { passed: judged.filter((trial) => !fails(trial, rules)).length, runs: judged.length };
}

export const shareOf = ({ passed, runs }: Rate) => passed / runs;

/** The rules that these runs break, and that no recorded run is known to have. */
export function newViolations(trials: readonly Trial[], recorded: readonly Trial[]): string[] {
  const known = new Set(recorded.flatMap(({ broken }) => broken));
  return [...new Set(trials.flatMap(({ broken }) => broken))].filter((rule) => !known.has(rule));
}

/** Where no more runs fail than before, the rules that more of them break. */
export function risenViolations(first: readonly Trial[], recorded: readonly Trial[]): string[] {
  const hasRisen = (rules?: string[]) => shareOf(rateOf(first, rules)) < shareOf(rateOf(recorded, rules));
  return hasRisen() ? [] : [...new Set(first.flatMap(({ broken }) => broken))].filter((rule) => hasRisen([rule]));
}

/** The chance of so few passes on the second side, if the sides were alike. It is valid for one look only. */
export function chanceOf(...pairs: [Rate, Rate][]): number {
  const sample = ({ passed, runs }: Rate) => ({ passed, failed: runs - passed });
  return testForRegression(pairs.map(([base, head]) => ({ base: sample(base), head: sample(head) }))).pValue;
}

/** Shares of its wealth, bet for a collapse and for a lesser fall. */
const STAKES = [0.9, 0.5];
/** A scenario is cleared once the odds are 10 to 1 against a fall of this much. */
const FALL = 0.3;
const ODDS_TO_CLEAR = 10;
const STAKES_TO_CLEAR = [0.6, 1.2];

/**
 * A test by betting, on pairs of fresh runs. If the new side is no worse, a bet that it alone fails cannot expect to gain.
 * So the chance that the wealth ever reaches 1/level is at most `level`, however often it is looked at (Ville's inequality).
 */
export class PairedTest {
  /** For each pair: 1 if only the new side failed, -1 if only the old one did. */
  private readonly falls: number[] = [];

  constructor(private readonly level: number) {}

  get pairs(): number {
    return this.falls.length;
  }

  add(oldFails: boolean, newFails: boolean): void {
    this.falls.push(Number(newFails) - Number(oldFails));
  }

  get isWorse(): boolean {
    return wealthOf(this.falls, STAKES) >= 1 / this.level;
  }

  get isCleared(): boolean {
    const gains = this.falls.map((fall) => FALL - fall);
    return wealthOf(gains, STAKES_TO_CLEAR) >= ODDS_TO_CLEAR;
  }

  /** How many more pairs can be run at once, with no fear that fewer would have shown it worse. */
  get next(): number {
    let more = 1;
    while (more < 6 && wealthOf([...this.falls, ...Array<number>(more).fill(1)], STAKES) < 1 / this.level) more++;
    return more;
  }
}

const wealthOf = (gains: readonly number[], stakes: readonly number[]) =>
  stakes.reduce((sum, stake) => sum + gains.reduce((wealth, gain) => wealth * (1 + stake * gain), 1), 0) /
  stakes.length;
