import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Shape } from '../diff/shape';
import { isList, isRecord } from '../json/json';
import { readJsonFile } from '../json/json-file';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { UsageError } from '../text/usage-error';
import { endStateOf } from './end-state';
import { RESULTS_FILE, RESULTS_VERSION, type Results, type RunRecord, type ScenarioRecord } from './record';
import { assembleResults } from './summarize';
import { statusOf } from './verdict';

type Check = (value: unknown) => boolean;
type Shard = NonNullable<Results['shard']>;
type Fields = Record<string, Check>;

const text: Check = (value) => typeof value === 'string';
const number: Check = (value) => typeof value === 'number';
const positive: Check = (value) => Number.isSafeInteger(value) && (value as number) > 0;
const oneOf =
  (...allowed: unknown[]): Check =>
  (value) =>
    allowed.includes(value);
const outcome = oneOf('passed', 'failed', 'errored');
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
const numbers = listOf(number);
const changes = listOf(
  having({
    kind: oneOf('created', 'updated', 'deleted', 'reordered'),
    path: listOf((step) => text(step) || number(step)),
    calls: numbers,
  }),
);
const RUN: Fields = {
  number,
  outcome,
  calls: listOf(having({ number, name: text, status: text, error: optional(text), changes })),
  changes,
  violations: listOf(having({ rule: text, message: text })),
  findings: optional(listOf(having({ kind: text, text, calls: numbers, details: optional(texts) }))),
  notes: optional(texts),
  conversation: optional(listOf(having({ role: text, content: text }))),
  traffic: optional(
    listOf(having({ sent: isList, calls: isList, usage: optional(having({ input: number, output: number })) })),
  ),
  durationMs: optional(number),
  endState: optional(text),
  cost: optional(number),
  nextStep: optional(having({ purpose: text, command: text })),
};
const SCENARIO: Fields = {
  name: text,
  file: text,
  line: optional(number),
  title: optional(text),
  variant: optional(text),
  project: optional(text),
  request: optional(text),
  plannedRuns: optional(number),
  minPassRate: optional(number),
  expectedToFail: optional(oneOf(true, false)),
  warnings: optional(texts),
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
  shard: optional(
    (value) => having({ index: positive, count: positive })(value) && (value as Shard).index <= (value as Shard).count,
  ),
  root: optional(text),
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
  const content: unknown = readContent(file);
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
    const complete = completeScenario(scenario);
    // Without its minPassRate, a scenario's verdict cannot be worked out again.
    if (scenario.status === 'passed' && scenario.minPassRate !== undefined && statusOf(complete) !== 'passed') {
      throw new UsageError(
        `${file} is damaged: scenario ${index + 1} has passed, but its runs say otherwise. Run its tests again.`,
      );
    }
    return complete;
  });
  return assembleResults(whole, problems, { shard, root, unusedRecordings });
}

function readContent(file: string): unknown {
  try {
    return readJsonFile(file);
  } catch (error) {
    // The parser quotes the file, which holds a model's text.
    throw new UsageError(`${oneLine(messageOf(error), 1000)}. Run its tests again.`);
  }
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
