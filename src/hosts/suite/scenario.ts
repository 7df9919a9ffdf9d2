import { checkSpec } from '../../run/check-spec';
import type { FinishedRun } from '../../run/spec';
import { captureOrigin } from '../../util/text/stack';
import { UsageError } from '../../util/text/usage-error';
import { declareFromFile, declareScenario, type Modifiers } from './declare-scenario';
import type { Scenario } from './scenario-types';
import { testFile } from './test-file';

function withEach(defaults: readonly unknown[], modifiers: Modifiers) {
  const declare = (title: string, spec: unknown, body?: unknown): void =>
    declareScenario({ ...modifiers, title, layers: [...defaults, spec], body, origin: captureOrigin(declare) });

  const each = (...table: unknown[]) =>
    function declareRows(template: string, spec: unknown, body?: unknown): void {
      const origin = captureOrigin(declareRows);
      for (const [title, row] of expandTable(template, table)) {
        const layers = [...defaults, typeof spec === 'function' ? Reflect.apply(spec, undefined, row) : spec];
        const rowBody =
          typeof body === 'function'
            ? (run: FinishedRun): unknown => Reflect.apply(body, undefined, [run, ...row])
            : body;
        declareScenario({ ...modifiers, title, layers, body: rowBody, origin });
      }
    };
  function from(...given: unknown[]): void {
    declareFromFile(given, defaults, modifiers, captureOrigin(from));
  }
  return Object.assign(declare, { each, from });
}

/** Each row with its title, by the rules of `test.each`. The library needs no runner, so titles are the same on every host. */
function expandTable(template: string, table: unknown[]): [string, unknown[]][] {
  const { bind } = require('jest-each') as {
    bind(
      add: (title: string, row: () => unknown[]) => void,
      supportsDone: false,
    ): (...table: unknown[]) => (title: string, test: unknown) => void;
  };
  const rows: [string, () => unknown[]][] = [];
  bind((title, row) => rows.push([title, row]), false)(...table)(template, (...row: unknown[]) => row);
  return rows.map(([title, row]) => [title, row()]);
}

function withFailing(defaults: readonly unknown[], mode?: Modifiers['mode']) {
  return Object.assign(withEach(defaults, { mode }), { failing: withEach(defaults, { mode, failing: true }) });
}

function scenarioWith(defaults: readonly unknown[]): Scenario {
  return Object.assign(withFailing(defaults), {
    only: withFailing(defaults, 'only'),
    skip: withFailing(defaults, 'skip'),
    todo: (name: string) => testFile().host.todo(name),
    with(more: unknown) {
      checkSpec('scenario.with', more);
      if (typeof more.expect === 'string')
        throw new UsageError("scenario.with: give expect: 'draft' to each scenario, so that its checks have a place.");
      return scenarioWith([...defaults, more]);
    },
  }) as Scenario;
}

/**
 * Declares one test that runs an agent several times, each in a fresh world, and judges what it did there.
 *
 * @example
 * scenario('an order is cancelled', {
 *   world: shop,
 *   agent: supportAgent,
 *   request: 'Cancel order 1.',
 *   expect: { changes: { orders: { updated: { 1: { status: 'cancelled' } } } } },
 * });
 */
export const scenario: Scenario = scenarioWith([]);
