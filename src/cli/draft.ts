import { statSync } from 'node:fs';
import { draftFromResults, type Choice } from '../commands/draft/draft-from-results';
import { draftFromTrace } from '../commands/draft/draft-from-trace';
import { readInput } from '../commands/draft/read-input';
import { withoutCredentials } from '../commands/draft/redact';
import { isRecord } from '../util/json/json';
import { isOurs } from '../report/output-folder';
import { readResults } from '../report/results/read-results';
import { oneLine } from '../util/text/one-line';
import { isUsageError, UsageError } from '../util/text/usage-error';

export async function draft(file: string, choice: Choice): Promise<string> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`${file} does not exist. Give results.json, a trace, or a log of messages.`);
  const quoted = new Set<string>();
  // Results may be too large to be read whole.
  const content = stats.isDirectory() || isOurs(file) ? undefined : naming(file, () => readInput(file, quoted));
  if (content === undefined || (isRecord(content) && content.version && content.scenarios))
    return draftFromResults(await readResults(file), choice);
  if (choice.run !== undefined) throw new UsageError(`--run is for results.json, and ${file} is none. Leave it out.`);
  return naming(file, () => draftFromTrace(content, choice.name, quoted));
}

function naming<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!isUsageError(error)) throw error;
    throw new UsageError(oneLine(`${file} cannot be drafted from: ${withoutCredentials(error.message)}`, 1000));
  }
}
