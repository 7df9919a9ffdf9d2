import { dirname, join, resolve } from 'node:path';
import { appendEntry, AUDIT_MARK, readOrder } from '../audit/entry-files';
import { print } from '../json/print';
import { DeadKeys } from '../model/live-source';
import { removeReports } from '../report/output-folder';
import { formatScenarioFailure } from '../report/scenario-text';
import { describeWorld } from '../results/describe-world';
import type { ScenarioHeader } from '../results/record';
import { LONGEST_TIMER_MS } from '../runner/check-spec';
import { isScripted, planScenario, type Plan } from '../runner/plan';
import { Pool } from '../runner/pool';
import { runScenario } from '../runner/run-scenario';
import { DEFAULT_OUTPUT, readSettings, type Settings } from '../runner/settings';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { Secrets } from '../text/secrets';
import { errorAt, userFrames, userPlace } from '../text/stack';
import { isUsageError, UsageError } from '../text/usage-error';
import { environmentLink, fileState } from './file-state';
import { install } from './install';
import { readInvocation } from './invocation';
import { currentTestName, jestGlobals, type JestGlobals } from './jest-globals';
import { JOURNAL_VARIABLE, writeJournal, type JournalEvent } from './journal';
import { noticeMissingParts } from './notice';
import { outwaitWatcher } from './outwait-watcher';

export interface Modifiers {
  mode?: 'only' | 'skip';
  failing?: boolean;
}

interface Declaration extends Modifiers {
  title: string;
  layers: readonly unknown[];
  body: unknown;
  origin: Error;
  /** `cases.csv:12`, for one that comes from a file. */
  source?: string;
}

// Read at load, since a test may replace `process.env`.
const journalFolder = process.env[JOURNAL_VARIABLE];
const audit = readOrder();
const invocation = readInvocation();

export function requireJest(): JestGlobals {
  const globals = jestGlobals();
  if (!globals)
    throw new UsageError('scenario() declares a Jest test, so it can only be called in a file that Jest runs.');
  return globals;
}

export function declareScenario(declaration: Declaration): void {
  const { title, layers, body, origin, mode, source } = declaration;
  const globals = requireJest();
  const state = fileState();
  const link = environmentLink();
  const testPath = globals.expect.getState().testPath ?? '';
  const index = state.declared++;
  const journal = (event: JournalEvent) => writeJournal(journalFolder, { testPath, project: link?.project }, event);
  journal({ type: 'declare', index, title });
  if (source) journal({ type: 'cases', file: resolve(source.replace(/:\d+$/, '')) });

  const [plan, settings] = pointingAt(origin, () => {
    if (typeof title !== 'string' || title.trim() === '')
      throw new UsageError(`A scenario's first argument is its name, not ${print(title)}.`);
    return [
      planScenario(`${source ? `${source}: ` : ''}Scenario ${print(title)}`, layers, body),
      (state.settings ??= readSettings(dirname(testPath))),
    ] as const;
  });
  const { variant } = plan.spec;
  const testTitle = variant === undefined ? title : `${title} [${variant}]`;
  if (variant !== undefined) journal({ type: 'declare', index, title: testTitle });
  const pool = (state.pool ??= new Pool(settings.concurrency));
  const deadKeys = (state.deadKeys ??= new DeadKeys(journalFolder));
  const recorder = install();
  if (audit) appendEntry(audit.folder, 'declared');
  if (!journalFolder && !audit)
    outwaitWatcher(globals, testPath, link?.projectName, settings.output ?? join(invocation.rootDir, DEFAULT_OUTPUT));

  async function play(): Promise<Error | undefined> {
    const jestName = currentTestName(globals);
    const name = (audit ? jestName?.slice(0, -AUDIT_MARK.length) : jestName) ?? testTitle;
    const header = headerOf(plan, declaration, name, testPath, settings);
    const { rootDir, jestArguments, reportFolder } = invocation;
    const output = settings.output ?? join(rootDir, DEFAULT_OUTPUT);
    if (audit) {
      const { auditInPlace } = require('./audit-in-place') as typeof import('./audit-in-place');
      await auditInPlace(plan, { ...header, project: link?.projectName }, audit, rootDir);
      return undefined;
    }
    noticeMissingParts({ testPath, hasEnvironment: link !== undefined, journalFolder });
    if (settings.mode !== 'live' && !isScripted(plan) && (state.recorded.get(name) ?? index) !== index) {
      return errorAt(
        origin,
        `Two scenarios of this file are named ${print(name)}, and would share a recording. Rename one.`,
      );
    }
    state.recorded.set(name, index);
    const failTest = recorder?.holdCurrentTest();
    journal({ type: 'start', index, header });
    if (reportFolder !== undefined && state.recorded.size === 1) removeReports(reportFolder);
    const where = { name, testPath, project: link?.projectName, output, jestArguments };
    const record = await runScenario(
      plan,
      header,
      { pool, settings, deadKeys, where },
      {
        onRun: (run) => journal({ type: 'run', index, run }),
        onLate(run, { text, details = [] }) {
          const message = [`Run ${run}: ${text}`, ...details].join('\n  ');
          journal({ type: 'late', index, message });
          failTest?.(errorAt(origin, message));
        },
      },
    );
    journal({ type: 'end', index, status: record.status, problems: record.problems, warnings: record.warnings });
    // With no reporter, nothing else would show them.
    for (const warning of journalFolder ? [] : (record.warnings ?? []))
      process.stderr.write(`Warning, in ${oneLine(header.name)}:\n  ${warning}\n`);
    if (record.status === 'passed') return undefined;
    return errorAt(origin, formatScenarioFailure(record) + (source ? `\n\nFrom ${oneLine(source)}` : ''));
  }

  // A failure stands through `jest.retryTimes()`: running until it passes would hide what repeats are there to show.
  let failure: Error | undefined;
  const test = plan.spec.concurrent ? globals.test.concurrent : globals.test;
  if (link && plan.spec.concurrent) link.concurrency = settings.concurrency;
  if (link) link.nextStack = () => ['Error', ...userFrames(origin)].join('\n');
  if (link) link.nextScenario = index;
  // Each run has its own time limit, which does not count the wait for a slot as Jest's would.
  (mode ? test[mode] : test)(
    audit ? testTitle + AUDIT_MARK : testTitle,
    async () => {
      failure ??= await play();
      if (failure) throw failure;
    },
    LONGEST_TIMER_MS,
  );
}

function headerOf(
  { spec, blueprint }: Plan,
  { title, origin, failing }: Declaration,
  name: string,
  file: string,
  { runs, replay }: Settings,
): ScenarioHeader {
  return new Secrets().redactData({
    name,
    title,
    variant: spec.variant,
    file,
    line: userPlace(origin, file)?.line,
    world: describeWorld(blueprint),
    request: spec.request,
    plannedRuns: replay ? 1 : (spec.runs ?? runs),
    minPassRate: spec.minPassRate ?? 1,
    expectedToFail: failing,
  });
}

export function pointingAt<T>(origin: Error, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isUsageError(error) ? errorAt(origin, messageOf(error)) : error;
  }
}
