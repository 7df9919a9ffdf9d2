import type { Sample } from './statistics';

/** The same scenario on both sides of a comparison. */
export interface Pair {
  base: Sample;
  head: Sample;
}

interface TestResult {
  /** The chance of so few passes in head overall, if the agent were the same. */
  pValue: number;
  suiteIsWorse: boolean;
  /** The positions of the pairs that are worse beyond doubt by themselves. */
  worsePairs: number[];
}

/** The chance of a false alarm, all tests together. */
const ALPHA = 0.05;
/** The most of that chance that goes to single scenarios. */
const ALPHA_FOR_PAIRS = 0.01;
const ROUNDING = 1e-12;

/** The chances of each number of passes in head, from the fewest possible, and where the real number stands. */
interface Distribution {
  chances: number[];
  observed: number;
}

/**
 * If the agent is the same, a scenario's passes fall between base and head by chance alone, hypergeometrically.
 * One scenario by itself is Fisher's exact test. Their sum is the exact form of the Cochran-Mantel-Haenszel test.
 */
export function testForRegression(pairs: readonly Pair[]): TestResult {
  const distributions = pairs.map(hypergeometric);
  // Tarone's rule: a scenario with too few runs ever to reach the level takes no share of it.
  const smallest = distributions.map(({ chances }) => chances[0] ?? 1);
  let shares = 1;
  while (smallest.filter((chance) => chance <= ALPHA_FOR_PAIRS / shares).length > shares) shares++;
  const level = ALPHA_FOR_PAIRS / shares;
  const spent = distributions.reduce((sum, each) => sum + (tails(each).findLast((tail) => tail <= level) ?? 0), 0);

  const pValue = pValueOf(distributions.reduce(convolve, { chances: [1], observed: 0 }));
  return {
    pValue,
    suiteIsWorse: pValue <= ALPHA - spent + ROUNDING,
    worsePairs: distributions.flatMap((each, position) => (pValueOf(each) <= level ? [position] : [])),
  };
}

function tails({ chances }: Distribution): number[] {
  let sum = 0;
  return chances.map((chance) => (sum += chance));
}

function pValueOf(distribution: Distribution): number {
  return Math.min(1, tails(distribution)[distribution.observed] ?? 1);
}

function hypergeometric({ base, head }: Pair): Distribution {
  const passes = base.passed + head.passed;
  const failures = base.failed + head.failed;
  const drawn = head.passed + head.failed;
  const fewest = Math.max(0, drawn - failures);
  // In logarithms, since C(2000, 1000) is past the largest number.
  const logs = [0];
  for (let got = fewest; got < Math.min(drawn, passes); got++) {
    const ratio = ((passes - got) * (drawn - got)) / ((got + 1) * (failures - drawn + got + 1));
    logs.push((logs.at(-1) ?? 0) + Math.log(ratio));
  }
  const top = Math.max(...logs);
  const weights = logs.map((log) => Math.exp(log - top));
  const total = weights.reduce((sum, weight) => sum + weight);
  return { chances: weights.map((weight) => weight / total), observed: head.passed - fewest };
}

function convolve(one: Distribution, other: Distribution): Distribution {
  if (other.chances.length === 1) return one;
  const chances = new Array<number>(one.chances.length + other.chances.length - 1).fill(0);
  one.chances.forEach((first, at) => {
    other.chances.forEach((second, offset) => (chances[at + offset] = (chances[at + offset] ?? 0) + first * second));
  });
  return { chances, observed: one.observed + other.observed };
}
