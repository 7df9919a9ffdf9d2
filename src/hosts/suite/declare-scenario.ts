import { dirname, resolve } from 'node:path';
import { problemIn, type Case } from '../files/case';
import { print } from '../../util/json/print';
import { planScenario } from '../../run/plan';
import { outputOf, readSettings } from '../../run/settings';
import { isUsageError, UsageError } from '../../util/text/usage-error';
import { pointingAt } from './pointing-at';
import { scenarioTest } from './scenario-test';
import { testFile } from './test-file';
import { checkOptions, kinds } from '../../util/json/check-options';
import type { ScenarioSpec } from '../../run/spec';

export interface Modifiers {
  mode?: 'only' | 'skip';
  failing?: boolean;
}

export interface Declaration extends Modifiers {
  title: string;
  layers: readonly unknown[];
  body?: unknown;
  origin: Error;
  /** For one that comes from a file of cases. */
  source?: Case & { file: string };
}

/** Checks a scenario, and gives the host its test. */
export function declareScenario(declaration: Declaration): void {
  const { title, origin, mode, failing, source } = declaration;
  const file = testFile();
  const index = file.declared++;
  // First, so that the reporter knows of a scenario that is lost to a mistake.
  file.journal({ type: 'declare', index, title });
  const plan = pointingAt(origin, () => planOf(declaration));
  const settings = pointingAt(origin, () => (file.settings ??= readSettings(dirname(file.path))));

  const { variant, concurrent = settings.concurrent } = plan.spec;
  const testTitle = variant === undefined ? title : `${title} [${variant}]`;
  if (testTitle !== title) file.journal({ type: 'declare', index, title: testTitle });
  const output = outputOf(settings, file.host.invocation.rootDir);
  const place = source && `${source.file}:${source.line}`;
  const run = scenarioTest({ plan, settings, output, index, title, origin, failing, place });
  const concurrency = concurrent ? settings.concurrency : 0;
  file.host.declare({ title: testTitle, index, mode, concurrency, origin, output, run });
}

function planOf({ title, layers, body, source }: Declaration) {
  if (typeof title !== 'string' || title.trim() === '')
    throw new UsageError(`A scenario's first argument is its name, not ${print(title)}.`);
  try {
    return planScenario(`Scenario ${print(title)}`, layers, body, source?.rowTools);
  } catch (error) {
    throw source && isUsageError(error) ? problemIn(source.file, source, error) : error;
  }
}

export function declareFromFile(
  [path, options = {}]: unknown[],
  defaults: readonly unknown[],
  modifiers: Modifiers,
  origin: Error,
): void {
  const { file, cases } = pointingAt(origin, () => {
    if (typeof path !== 'string') throw new UsageError(`scenario.from() takes the path of a file, not ${print(path)}.`);
    checkOptions('scenario.from()', options, { columns: kinds.record });
    const { path: testPath, journal } = testFile();
    const absolute = resolve(dirname(testPath), path);
    // First, so that watch mode follows a file that cannot be read yet.
    journal({ type: 'input', file: absolute });
    const { readCases } = require('../files/read-cases') as typeof import('../files/read-cases');
    return readCases(absolute, (options as { columns?: Record<string, unknown> }).columns);
  });
  for (const entry of cases) {
    const layers = [...defaults, entry.rowTools ? withDefaultExpectations(entry.spec, defaults) : entry.spec];
    declareScenario({ ...modifiers, title: entry.name, layers, origin, source: { ...entry, file } });
  }
}

/** A row always has an `expect`, and cannot repeat the default one, which would otherwise never be checked. */
function withDefaultExpectations(row: ScenarioSpec, defaults: readonly unknown[]): ScenarioSpec {
  const shared = (defaults as ScenarioSpec[]).findLast((layer) => layer.expect)?.expect;
  if (!shared) return row;
  const reply = [shared.reply ?? [], row.expect?.reply ?? []].flat();
  return { ...row, expect: { ...shared, ...row.expect, ...(reply.length > 0 && { reply }) } };
}
