import { print } from '../../util/json/print';
import { numbered } from '../../util/text/count';
import { UsageError } from '../../util/text/usage-error';
import { scenarioKey, type Results } from '../../run/record/record';
import { assembleResults } from './summarize';

interface Part {
  /** Where the results were read from. */
  source: string;
  results: Results;
}

/** The results that one run of all parts would have given. Either every part is a shard, or none is. */
export function mergeResults(parts: readonly Part[]): Results {
  checkShards(parts);
  const owners = new Map<string, Part>();
  for (const part of parts) {
    for (const scenario of part.results.scenarios) {
      const owner = owners.get(scenarioKey(scenario)) ?? part;
      if (owner !== part) {
        throw new UsageError(
          `${owner.source} and ${part.source} both hold the scenario ${print(scenario.name)}. Give each part of one run once.`,
        );
      }
      owners.set(scenarioKey(scenario), part);
    }
  }
  const all = parts.map(({ results }) => results);
  const unused = [...new Set(all.flatMap(({ unusedRecordings = [] }) => unusedRecordings))].sort();
  const scenarios = all.flatMap((results) => results.scenarios);
  const problems = all.flatMap((results) => results.problems);
  return assembleResults(scenarios, scenarios.length > 0 ? problems : [...problems, 'No scenario ran in any shard.'], {
    root: all[0]?.root,
    unusedRecordings: unused.length > 0 ? unused : undefined,
  });
}

function checkShards(parts: readonly Part[]): void {
  const describe = ({ source, results: { shard } }: Part) =>
    `${source} is ${shard ? `shard ${shard.index}/${shard.count}` : 'not a shard'}`;
  const [first] = parts as [Part];
  const total = first.results.shard?.count;
  const odd = parts.find(({ results }) => results.shard?.count !== total);
  if (odd) throw new UsageError(`${describe(first)}, but ${describe(odd)}. Give the shards of one run only.`);
  if (total === undefined) return;

  const seen = new Map<number | undefined, Part>();
  for (const part of parts) {
    const earlier = seen.get(part.results.shard?.index);
    if (earlier) throw new UsageError(`${describe(earlier)}, and so is ${part.source}. Give each shard once.`);
    seen.set(part.results.shard?.index, part);
  }
  const missing = Array.from({ length: Math.min(total, parts.length + 100) }, (_, index) => index + 1).filter(
    (index) => !seen.has(index),
  );
  if (missing.length > 0) {
    throw new UsageError(
      `Missing: ${numbered(
        'shard',
        missing.map((index) => `${index}/${total}`),
      )}. Give the output folder of every shard. One that was killed leaves none, and so does one with no test file unless the runner has --passWithNoTests.`,
    );
  }
}
