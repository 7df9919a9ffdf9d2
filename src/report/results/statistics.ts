/** A scenario's judged runs. Errored runs are in neither number. */
export interface Sample {
  passed: number;
  failed: number;
}

const Z_95 = 1.959963984540054;

const rounded = (value: number) => Number(value.toFixed(12));

/**
 * By k: the mean over samples of C(outcomes, k) / C(runs, k), which is the chance that k runs drawn from a sample all
 * have that outcome. A k for which any sample is too small is left out.
 */
function chanceOfAll(outcome: keyof Sample, all: readonly Sample[]): number[] {
  const samples = all.filter(({ passed, failed }) => passed + failed > 0);
  if (samples.length === 0) return [];
  const fewest = samples.reduce((least, { passed, failed }) => Math.min(least, passed + failed), Infinity);
  const sums = new Array<number>(fewest).fill(0);
  for (const sample of samples) {
    let chance = 1;
    sums.forEach((sum, drawn) => {
      chance *= Math.max(0, sample[outcome] - drawn) / (sample.passed + sample.failed - drawn);
      sums[drawn] = sum + chance;
    });
  }
  return sums.map((sum) => sum / samples.length);
}

const byK = (chances: number[]) => Object.fromEntries(chances.map((chance, index) => [index + 1, rounded(chance)]));

/** The chance that k runs all pass. */
export function passHatK(samples: readonly Sample[]): Record<string, number> {
  return byK(chanceOfAll('passed', samples));
}

/** The chance that at least one of k runs passes. */
export function passAtK(samples: readonly Sample[]): Record<string, number> {
  return byK(chanceOfAll('failed', samples).map((chance) => 1 - chance));
}

/** Wilson's 95% interval for the pass rate, or `undefined` with no judged run. */
export function wilsonInterval({ passed, failed }: Sample): { low: number; high: number } | undefined {
  const runs = passed + failed;
  if (runs === 0) return undefined;
  const centre = passed + Z_95 ** 2 / 2;
  const reach = Z_95 * Math.sqrt((passed * failed) / runs + Z_95 ** 2 / 4);
  const bound = (value: number) => Math.abs(rounded(value / (runs + Z_95 ** 2)));
  return { low: bound(centre - reach), high: bound(centre + reach) };
}
