import { dirname, resolve } from 'node:path';
import { unexpectedChange } from '../expectations/finding';
import { readCases } from '../files/read-cases';
import { print } from '../json/print';
import type { Body } from '../runner/spec';
import { UsageError } from '../text/usage-error';
import { requireEngine } from '../world/expose';
import { declareScenario, pointingAt, requireJest, type Modifiers } from './declare-scenario';

export function declareFromFile(
  path: unknown,
  defaults: readonly unknown[],
  modifiers: Modifiers,
  origin: Error,
): void {
  const { file, cases } = pointingAt(origin, () => {
    if (typeof path !== 'string') throw new UsageError(`scenario.from() takes the path of a file, not ${print(path)}.`);
    return readCases(resolve(dirname(requireJest().expect.getState().testPath ?? ''), path));
  });
  for (const { name, line, spec, changesOnlyBy } of cases) {
    const body = changesOnlyBy && onlyChangesBy(changesOnlyBy);
    declareScenario({
      ...modifiers,
      title: name,
      layers: [...defaults, spec],
      body,
      origin,
      source: `${file}:${line}`,
    });
  }
}

function onlyChangesBy(tools: readonly string[]): Body {
  return ({ world }) => {
    const { changes, calls, shape } = requireEngine('scenario.from()', world);
    const isStray = (number: number) => !tools.includes(calls[number - 1]?.name ?? '');
    const findings = changes
      .filter((change) => !shape.passesOver(change) && change.calls.some(isStray))
      .map(unexpectedChange);
    if (findings.length > 0)
      throw Object.assign(new Error('Another tool changed the state.'), { matcherResult: { findings } });
  };
}
