import { announce } from '../report/publish';
import { compareResults, type Comparison } from '../report/results/compare';
import { readResults } from '../report/results/read-results';
import { describeComparison } from '../report/subjects/comparison';
import type { Results } from '../run/record/record';
import { UsageError } from '../util/text/usage-error';
import { say } from './say';

const EXIT_CODES: Record<Comparison['verdict'], number> = { 'no-worse': 0, worse: 1, inconclusive: 2 };

export async function compare(base: string, head: string, { allowRemoved }: { allowRemoved?: boolean }): Promise<void> {
  const comparison = compareResults(await readWhole(base), await readWhole(head), allowRemoved);
  announce(describeComparison(comparison), say);
  process.exitCode = EXIT_CODES[comparison.verdict];
}

async function readWhole(path: string): Promise<Results> {
  const results = await readResults(path);
  const { shard } = results;
  if (shard && shard.count > 1)
    throw new UsageError(`${path} is shard ${shard.index}/${shard.count}. Merge the shards first.`);
  return results;
}
