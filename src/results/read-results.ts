import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Shape } from '../diff/shape';
import { isList, isRecord } from '../json/json';
import { readJsonFile } from '../json/json-file';
import { UsageError } from '../text/usage-error';
import { endStateOf } from './end-state';
import { RESULTS_FILE, RESULTS_VERSION, type Results, type RunRecord, type ScenarioRecord } from './record';
import { assembleResults } from './summarize';

type Check = (value: unknown) => boolean;
type Fields = Record<string, Check>;

const text: Check = (value) => typeof value === 'string';
const number: Check = (value) => typeof value === 'number';
const outcome: Check = (value) => value === 'passed' || value === 'failed' || value === 'errored';
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    isList(value) && value.every(check);
const having = (fields: Fields): Check => {
  const checks = Object.entries(fields);
  return (value) => isRecord(value) && checks.every(([name, check]) => check(value[name]));
};

const texts = listOf(text);
const changes = listOf(having({ kind: text, path: isList, calls: isList }));
const RUN: Fields = {
  number,
  outcome,
  calls: listOf(having({ number, name: text, status: text, changes })),
  changes,
  violations: listOf(having({ rule: text, message: text })),
  findings: optional(listOf(having({ kind: text, text, calls: isList, details: optional(texts) }))),
  notes: optional(texts),
  conversation: optional(listOf(having({ role: text, content: text }))),
  traffic: optional(listOf(having({ sent: isList, calls: isList }))),
  durationMs: optional(number),
};
const SCENARIO: Fields = {
  name: text,
  file: text,
  line: optional(number),
  status: outcome,
  runs: isList,
  problems: optional(texts),
  world: optional(
    having({ id: text, name: text, tools: texts, collections: texts, rules: listOf(having({ text, tools: texts })) }),
  ),
};
const RESULTS: Fields = {
  version: (value) => value === RESULTS_VERSION,
  scenarios: isList,
  problems: optional(texts),
  shard: optional(having({ index: number, count: number })),
  unusedRecordings: optional(texts),
};

/** Opens a results.json, or the one in a folder. Its figures are worked out anew from its runs. */
export function readResults(path: string): Results {
  const file = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, RESULTS_FILE) : path;
  if (!statSync(file, { throwIfNoEntry: false })) {
    throw new UsageError(
      `${file} does not exist. Give the output folder of a finished run of Jest, or its ${RESULTS_FILE}.`,
    );
  }
  const content: unknown = readJsonFile(file);
  if (isRecord(content) && typeof content.version === 'number' && content.version > RESULTS_VERSION) {
    throw new UsageError(
      `${file} has format version ${content.version}, and this release reads version ${RESULTS_VERSION}. Upgrade agent-scenarios.`,
    );
  }

  function check(place: string, value: unknown, fields: Fields): void {
    const bad = Object.keys(fields).find((name) => !isRecord(value) || !fields[name]?.(value[name]));
    if (bad) throw new UsageError(`${file} is damaged: "${bad}"${place} is missing or malformed. Run its tests again.`);
  }

  check('', content, RESULTS);
  const {
    scenarios,
    problems = [],
    shard,
    root,
    unusedRecordings,
  } = content as Partial<Results> & Pick<Results, 'scenarios'>;
  const whole = scenarios.map((scenario, index) => {
    check(` of scenario ${index + 1}`, scenario, SCENARIO);
    scenario.runs.forEach((run, position) => check(` of run ${position + 1} of scenario ${index + 1}`, run, RUN));
    return completeScenario(scenario);
  });
  return assembleResults(whole, problems, { shard, root, unusedRecordings });
}

/** Version 1 requires only a few fields. */
function completeScenario(scenario: ScenarioRecord): ScenarioRecord {
  const { name, runs, title = name, problems = [], plannedRuns = runs.length, minPassRate = 1 } = scenario;
  return { ...scenario, title, problems, plannedRuns, minPassRate, runs: runs.map(completeRun) };
}

function completeRun(run: RunRecord): RunRecord {
  const {
    findings = [],
    notes = [],
    conversation = [],
    traffic = [],
    durationMs = 0,
    endState = endStateOf(run.changes, new Shape()),
  } = run;
  return { ...run, findings, notes, conversation, traffic, durationMs, endState };
}
