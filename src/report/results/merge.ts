import { groupBy } from '../../util/json/group-by';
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
  const held = parts.flatMap((part) => part.results.scenarios.map((scenario) => ({ part, scenario })));
  for (const [first, ...rest] of groupBy(held, ({ scenario }) => scenarioKey(scenario)).values()) {
    const other = rest.find(({ part }) => part !== first?.part);
    if (!first || !other) continue;
    const both = `${first.part.source} and ${other.part.source}`;
    throw new UsageError(
      `${both} both hold the scenario ${print(first.scenario.name)}. Give each part of one run once.`,
    );
  }
  const all = parts.map(({ results }) => results);
  const unused = [...new Set(all.flatMap(({ unusedRecordings = [] }) => unusedRecordings))].sort();
  const scenarios = held.map(({ scenario }) => scenario);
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

  const byIndex = groupBy(parts, ({ results }) => results.shard?.index);
  for (const [earlier, again] of byIndex.values())
    if (earlier && again)
      throw new UsageError(`${describe(earlier)}, and so is ${again.source}. Give each shard once.`);
  const indexes = Array.from({ length: Math.min(total, parts.length + 100) }, (_, index) => index + 1);
  const missing = indexes.filter((index) => !byIndex.has(index)).map((index) => `${index}/${total}`);
  if (missing.length === 0) return;
  throw new UsageError(
    `Missing: ${numbered('shard', missing)}. Give the output folder of every shard. One that was killed leaves none, and so does one with no test file unless the runner has --passWithNoTests.`,
  );
}
