import { dirname } from 'node:path';
import { problemIn, type Case } from '../files/case';
import { print } from '../../util/json/print';
import { planScenario } from '../../run/plan';
import { outputOf, readSettings } from '../../run/settings';
import { isUsageError, UsageError } from '../../util/text/usage-error';
import { pointingAt } from './pointing-at';
import { scenarioTest } from './scenario-test';
import { testFile } from './test-file';

export interface Modifiers {
  mode?: 'only' | 'skip';
  failing?: boolean;
}

interface Declaration extends Modifiers {
  title: string;
  layers: readonly unknown[];
  body?: unknown;
  origin: Error;
  /** For one that comes from a file of cases. */
  source?: Case & { file: string };
}

/** Checks a scenario, and gives the host its test. */
export function declareScenario({ title, layers, body, origin, mode, failing, source }: Declaration): void {
  const file = testFile();
  const { journal } = file;
  const index = file.declared++;
  const [plan, settings] = pointingAt(
    origin,
    () => {
      if (typeof title !== 'string' || title.trim() === '')
        throw new UsageError(`A scenario's first argument is its name, not ${print(title)}.`);
      const planned = inCase(source, () => planScenario(`Scenario ${print(title)}`, layers, body, source?.rowTools));
      return [planned, (file.settings ??= readSettings(dirname(file.path)))] as const;
    },
    () => journal({ type: 'declare', index, title }),
  );

  const { variant, concurrent = settings.concurrent } = plan.spec;
  const testTitle = variant === undefined ? title : `${title} [${variant}]`;
  journal({ type: 'declare', index, title: testTitle });
  const place = source && `${source.file}:${source.line}`;
  const output = outputOf(settings, file.host.invocation.rootDir);
  const run = scenarioTest({ plan, settings, output, index, title, origin, failing, place });
  const concurrency = concurrent ? settings.concurrency : 0;
  file.host.declare({ title: testTitle, index, mode, concurrency, origin, output, run });
}

function inCase<T>(source: Declaration['source'], work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw source && isUsageError(error) ? problemIn(source.file, source, error) : error;
  }
}
