import { performance } from 'node:perf_hooks';

export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((one, other) => one - other);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

/** The wall time of `work` in milliseconds, as the mean of `times` goes in a row. */
export async function time(work: () => unknown, times = 1): Promise<number> {
  const started = performance.now();
  for (let done = 0; done < times; done++) await work();
  return (performance.now() - started) / times;
}

/** The process's CPU time for `work`, which a busy machine changes less than wall time. For work that never waits. */
export async function cpuTime(work: () => unknown, times = 1): Promise<number> {
  const started = process.cpuUsage();
  for (let done = 0; done < times; done++) await work();
  const { user, system } = process.cpuUsage(started);
  return (user + system) / 1000 / times;
}

/**
 * Samples each contender once a round, and reverses their order from round to round, so that a drift in the machine's
 * speed falls on all alike. Warm-up rounds are dropped.
 */
export async function interleave<Name extends string, Sample>(
  contenders: Record<Name, () => Promise<Sample>>,
  { rounds, warmUps = 1 }: { rounds: number; warmUps?: number },
): Promise<Record<Name, Sample[]>> {
  const names = Object.keys(contenders) as Name[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<Name, Sample[]>;
  for (let round = -warmUps; round < rounds; round++) {
    for (const name of names) {
      const sample = await contenders[name]();
      if (round >= 0) samples[name].push(sample);
    }
    names.reverse();
  }
  return samples;
}

/** Each contender's median, from interleaved samples. */
export async function medians<Name extends string>(
  contenders: Record<Name, () => Promise<number>>,
  options: Parameters<typeof interleave>[1],
): Promise<Record<Name, number>> {
  const samples = Object.entries<number[]>(await interleave(contenders, options));
  return Object.fromEntries(samples.map(([name, taken]) => [name, median(taken)])) as Record<Name, number>;
}

/**
 * Runs two processes at the same moment, for samples so long that the machine's speed drifts between turns by more than
 * they differ. Gives the round with the median ratio, so `rounds` is odd. It needs two free cores.
 */
export async function sideBySide(
  baseline: () => Promise<number>,
  ours: () => Promise<number>,
  { rounds }: { rounds: number },
): Promise<{ baseline: number; ours: number }> {
  for (const warmUp of [baseline, ours]) await warmUp();
  const pairs = [];
  for (let round = 0; round < rounds; round++) {
    const [baselineMs, oursMs] = await Promise.all([baseline(), ours()]);
    pairs.push({ baseline: baselineMs, ours: oursMs });
  }
  return pairs.sort((one, other) => one.ours / one.baseline - other.ours / other.baseline)[(rounds - 1) / 2]!;
}

/** The bytes that are still reachable, on the heap and in buffers. */
export function liveBytes(): number {
  if (!gc) throw new Error('Run benchmarks with `npm run bench`, which exposes the garbage collector.');
  gc();
  gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}
