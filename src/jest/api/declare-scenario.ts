import { dirname } from 'node:path';
import { problemIn, type Case } from '../../files/case';
import { print } from '../../json/print';
import { tag } from '../../realms';
import { LONGEST_TIMER_MS } from '../../runner/check-spec';
import { planScenario } from '../../runner/plan';
import { readSettings } from '../../runner/settings';
import { messageOf } from '../../text/message-of';
import { errorAt, userFrames } from '../../text/stack';
import { isUsageError, UsageError } from '../../text/usage-error';
import { requireJest } from './jest-globals';
import type { ScenarioTest } from '../link';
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

/** Checks a scenario, and gives Jest its test. */
export function declareScenario({ title, layers, body, origin, mode, failing, source }: Declaration): void {
  const globals = requireJest();
  const file = testFile(globals);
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
  const run = scenarioTest({ plan, settings, index, title, testTitle, origin, failing, place });

  const stack = () => ['Error', ...userFrames(origin)].join('\n');
  tag(run, 'scenario test', {
    index,
    stack,
    concurrency: concurrent ? settings.concurrency : 0,
  } satisfies ScenarioTest);
  const test = concurrent ? globals.test.concurrent : globals.test;
  // Each run has its own time limit, which does not count the wait for a slot as Jest's would.
  (mode ? test[mode] : test)(testTitle, run, LONGEST_TIMER_MS);
}

function inCase<T>(source: Declaration['source'], work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw source && isUsageError(error) ? problemIn(source.file, source, error) : error;
  }
}

/** `onFailure` is for telling the reporter that the file had a scenario, which is now lost. */
export function pointingAt<T>(origin: Error, work: () => T, onFailure?: () => void): T {
  try {
    return work();
  } catch (error) {
    onFailure?.();
    throw isUsageError(error) ? errorAt(origin, messageOf(error)) : error;
  }
}
