import { dirname, resolve } from 'node:path';
import { unexpectedChange } from '../expectations/finding';
import { pointAtKey } from '../files/case';
import { readCases } from '../files/read-cases';
import { print } from '../json/print';
import type { Body, ScenarioSpec } from '../runner/spec';
import { messageOf } from '../text/message-of';
import { errorAt } from '../text/stack';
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
  for (const entry of cases) {
    const { name, line, spec, rowTools } = entry;
    try {
      declareScenario({
        ...modifiers,
        title: name,
        layers: [...defaults, rowTools ? withDefaultExpectations(spec, defaults) : spec],
        body: rowTools?.length ? onlyChangesBy(rowTools) : undefined,
        origin,
        source: `${file}:${line}`,
      });
    } catch (error) {
      const message = pointAtKey(messageOf(error), file, entry);
      throw message === messageOf(error) ? error : errorAt(origin, message);
    }
  }
}

/** A row always has an `expect`, and cannot repeat the default one, which would otherwise never be checked. */
function withDefaultExpectations(row: ScenarioSpec, defaults: readonly unknown[]): ScenarioSpec {
  const shared = (defaults as ScenarioSpec[]).findLast((layer) => layer.expect)?.expect;
  if (!shared) return row;
  const reply = [shared.reply ?? [], row.expect?.reply ?? []].flat();
  return { ...row, expect: { ...shared, ...row.expect, ...(reply.length > 0 && { reply }) } };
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
