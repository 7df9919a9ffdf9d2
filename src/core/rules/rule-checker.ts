import { OUTSIDE } from '../diff/change';
import { isRecord, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import type { RunScope } from '../../util/scope/run-scope';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { alwaysTrue, ask, askWatching, watchState, type Checking } from './ask';
import type { Attempt, LoggedCall } from '../world/attempt';
import type { CompiledRule } from './compile-rules';
import type { WorldEvent } from '../world/events';
import type { Violation } from '../world/types';

export type Invariant = readonly [name: string, holds: (state: JsonObject) => unknown];

export function compileInvariants(place: string, invariants: Record<string, unknown> = {}): Invariant[] {
  return Object.entries(invariants).map(([name, holds]) => {
    if (typeof holds === 'function') return [name, holds as Invariant[1]];
    throw new UsageError(`${place}: the invariant ${print(name)} must be a function of the state.`);
  });
}

function holdsIn(state: JsonObject, [name, holds]: Invariant, checking?: Checking): boolean {
  const what = `The invariant ${print(name)}`;
  if (!checking) return ask(what, holds, state);
  // A record is what find() gives for "yes".
  const onOdd = (answer: unknown) => isRecord(answer) || checking.warn(alwaysTrue(what, answer));
  return askWatching((watch) => ask(what, holds, watchState(what, state, watch, checking), onOdd));
}

export function checkStartingState(state: JsonObject, invariants: readonly Invariant[]): void {
  const broken = invariants.find((invariant) => !holdsIn(state, invariant));
  if (!broken) return;
  throw new UsageError(
    `The starting state already breaks the invariant ${print(broken[0])}. Correct the state or the invariant.`,
  );
}

/** Holds one world's calls against its rules and invariants. */
export class RuleChecker {
  readonly violations: Violation[] = [];
  private readonly checking: Checking;
  private readonly broken = new Set<Invariant>();

  constructor(
    private readonly rules: readonly CompiledRule[],
    private readonly invariants: readonly Invariant[],
    collections: readonly string[],
    private readonly scope: RunScope<WorldEvent>,
  ) {
    this.checking = { collections, warn: (message) => scope.emit({ kind: 'warning', message }) };
  }

  /** The rules that an attempt breaks. Nothing is recorded, except a predicate's failure. */
  violationsBy(attempt: Attempt, earlier: readonly LoggedCall[], state: JsonObject): Violation[] {
    if (attempt.withheld?.expected) return [];
    const found = new Map<string, Violation>();
    for (const rule of this.rules.filter(({ tools }) => tools.includes(attempt.name))) {
      const why = this.guarded(attempt, () => rule.whyForbidden(attempt, earlier, state, this.checking));
      if (why === undefined) continue;
      const message = `${attempt.name} ${why}${rule.reason ? `: ${rule.reason}` : ''}`;
      found.set(rule.text + message, {
        kind: 'rule',
        rule: rule.text,
        message,
        call: attempt.number,
        tool: attempt.name,
      });
    }
    return [...found.values()];
  }

  beforeCall(attempt: Attempt, earlier: readonly LoggedCall[], state: JsonObject): void {
    for (const violation of this.violationsBy(attempt, earlier, state)) this.record(violation);
  }

  /** `writers` are all the calls that may have made it. */
  afterWrite(writers: readonly Attempt[], state: JsonObject): void {
    const [attempt = { number: OUTSIDE, name: '' }] = writers;
    for (const invariant of this.invariants) {
      const holds = this.guarded(attempt, () => holdsIn(state, invariant, this.checking));
      if (holds) this.broken.delete(invariant);
      // Later writes are not to blame for an invariant that is still broken.
      if (holds !== false || this.broken.has(invariant)) continue;
      this.broken.add(invariant);
      const message = `${[...new Set(writers.map(({ name }) => name))].join(' or ') || 'A write'} broke the invariant ${print(invariant[0], 120)}`;
      this.record({ kind: 'invariant', rule: invariant[0], message, call: attempt.number, tool: attempt.name });
    }
  }

  private record(violation: Violation): void {
    this.violations.push(Object.freeze(violation));
    this.scope.emit({ kind: 'failure', failure: violation });
  }

  private guarded<T>(attempt: Pick<Attempt, 'number'>, check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      const failure = { kind: 'predicate-mistake', message: messageOf(error), call: attempt.number } as const;
      this.scope.emit({ kind: 'failure', failure });
      return undefined;
    }
  }
}
