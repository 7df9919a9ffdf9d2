import { dirname, resolve } from 'node:path';
import { checkOptions, kinds } from '../../util/json/check-options';
import { print } from '../../util/json/print';
import type { ScenarioSpec } from '../../run/spec';
import { UsageError } from '../../util/text/usage-error';
import { declareScenario, type Modifiers } from './declare-scenario';
import { pointingAt } from './pointing-at';
import { testFile } from './test-file';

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
    journal({ type: 'cases', file: absolute });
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
