import Ajv, { type ErrorObject } from 'ajv';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Shape } from '../../core/diff/shape';
import { isRecord } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { UsageError } from '../../util/text/usage-error';
import { endStateOf } from '../../run/record/end-state';
import {
  RESULTS_FILE,
  RESULTS_VERSION,
  type Results,
  type RunRecord,
  type ScenarioRecord,
} from '../../run/record/record';
import { parseResults } from './results-file';
import { shareTexts } from '../../run/record/share-texts';
import { assembleResults } from './summarize';
import { statusOf } from '../../run/record/verdict';

const schema = require('../../../schema/results.schema.json') as object;

/** Opens a results.json, or the one in a folder. Its figures are worked out anew from its runs. */
export async function readResults(path: string, { keepGates = false } = {}): Promise<Results> {
  const file = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, RESULTS_FILE) : path;
  if (!statSync(file, { throwIfNoEntry: false })) {
    throw new UsageError(
      `${file} does not exist. Give the output folder of a finished run of the suite, or its ${RESULTS_FILE}.`,
    );
  }
  const content = await parseResults(file).catch((error: unknown) => {
    // The parser quotes the file, which holds a model's text.
    const reason = oneLine(messageOf(error), 500);
    throw new UsageError(`${file} cannot be read as JSON in UTF-8: ${reason}. Run its tests again.`);
  });
  if (isRecord(content) && typeof content.version === 'number' && content.version > RESULTS_VERSION) {
    throw new UsageError(
      `${file} has format version ${content.version}, and this release reads version ${RESULTS_VERSION}. Upgrade agent-scenarios.`,
    );
  }

  const damaged = (what: string) => new UsageError(`${file} is damaged: ${what}. Run its tests again.`);
  const isValid = new Ajv({ allowUnionTypes: true, validateSchema: false }).compile<Stored>(schema);
  if (!isValid(content)) throw damaged(`${placeOf(isValid.errors?.[0])} is missing or malformed`);
  const { scenarios, problems = [], shard, root, unusedRecordings } = content;
  if (shard && shard.index > shard.count) throw damaged('"shard" is missing or malformed');
  const whole = scenarios.map((scenario, index) => {
    const complete = completeScenario(scenario);
    // Without its minPassRate, a scenario's verdict cannot be worked out again.
    if (scenario.status === 'passed' && scenario.minPassRate !== undefined && statusOf(complete) !== 'passed')
      throw damaged(`scenario ${index + 1} has passed, but its runs say otherwise`);
    return complete;
  });
  const results = assembleResults(whole, problems, { shard, root, unusedRecordings });
  return keepGates ? { ...results, gates: content.gates ?? [] } : results;
}

type Stored = Partial<Results> & Pick<Results, 'scenarios'>;

/** `"calls" of run 2 of scenario 1` */
function placeOf(error: ErrorObject | undefined): string {
  const [, scenario, run, field] =
    /^(?:\/scenarios\/(\d+)(?:\/runs\/(\d+))?)?(?:\/(\w+))?/.exec(error?.instancePath ?? '') ?? [];
  const first = run ? 'number' : scenario ? 'name' : 'version';
  const of = (noun: string, index: string | undefined) => (index ? ` of ${noun} ${Number(index) + 1}` : '');
  return `"${field ?? (error?.params.missingProperty as string | undefined) ?? first}"${of('run', run)}${of('scenario', scenario)}`;
}

/** Version 1 requires only a few fields. */
function completeScenario(scenario: ScenarioRecord): ScenarioRecord {
  const { name, runs, title = name, problems = [], plannedRuns = runs.length, minPassRate = 1 } = scenario;
  return { ...scenario, title, problems, plannedRuns, minPassRate, runs: runs.map(completeRun) };
}

function completeRun(run: RunRecord): RunRecord {
  const defaults = { findings: [], notes: [], conversation: [], traffic: [], durationMs: 0 };
  const { endState = endStateOf(run.changes, new Shape()) } = run;
  return shareTexts({ ...defaults, ...run, endState });
}
