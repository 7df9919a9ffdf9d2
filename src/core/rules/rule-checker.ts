import { isRecord, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import type { RunScope } from '../../util/scope/run-scope';
import { doubt, type Doubt } from '../../util/text/doubt';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import type { CallTable } from '../calls/derive-calls';
import {
  endsAfterStartOf,
  hasSucceeded,
  isCallOf,
  mayHaveRun,
  withArgumentsOfSdk,
  type LoggedCall,
} from '../calls/logged-call';
import { misfits, type OfferedTools } from '../calls/offered-tools';
import { OUTSIDE } from '../diff/change';
import { declaredFields } from '../tools/compile-tools';
import type { WorldEvent } from '../world/events';
import type { Violation } from '../world/types';
import { alwaysTrue, ask, askWatching, watchState, type Checking } from './ask';
import type { CompiledRule } from './compile-rules';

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
  const onOdd = (answer: unknown) => isRecord(answer) || checking.raise(alwaysTrue(what, answer));
  return askWatching((watch) => ask(what, holds, watchState(what, state, watch, checking), onOdd));
}

export function checkStartingState(state: JsonObject, invariants: readonly Invariant[]): void {
  const broken = invariants.find((invariant) => !holdsIn(state, invariant));
  if (!broken) return;
  throw new UsageError(
    `The starting state already breaks the invariant ${print(broken[0])}. Correct the state or the invariant.`,
  );
}

/** What the rules make of one call. `mistakes` are those of predicates that gave no answer. */
export interface Verdict {
  violations: Violation[];
  doubts: Doubt[];
  mistakes: string[];
}

const MAY_HAVE_RUN = 'It may have run. If the agent is meant to hold it back, add it to expect.blocked';

/** Holds one world's table of calls against its rules, and its writes against its invariants. */
export class RuleChecker {
  /** The violations that are certain. A call is judged for good once no later event can change its verdict. */
  readonly violations: Violation[] = [];
  private readonly broken = new Set<Invariant>();
  /** How many calls have been judged for good, and how many have had their `failed` asked for good. */
  private judged = 0;
  private ended = 0;

  constructor(
    private readonly world: {
      rules: readonly CompiledRule[];
      invariants: readonly Invariant[];
      names: readonly string[];
      failed?: object;
    },
    private readonly offered: OfferedTools,
    private readonly scope: RunScope<WorldEvent>,
  ) {}

  /** Every rule counts a call that may have run, unless the scenario expects the agent to have held it back. */
  judge(call: LoggedCall, earlier: readonly LoggedCall[], mayBeSending = false): Verdict {
    const verdict: Verdict = { violations: [], doubts: [], mistakes: [] };
    const { name, number, record } = call;
    const checking: Checking = {
      collections: this.world.names,
      hasFailed: this.world.failed !== undefined,
      raise: (each) => verdict.doubts.push(each),
      offeredArguments: () => declaredFields(this.offered.get(name)?.() ?? {}),
    };
    for (const rule of call.isExpected ? [] : this.rulesOn(call)) {
      try {
        const why = rule.whyForbidden(call, earlier, checking);
        const asRun = why === undefined ? withArgumentsOfSdk(call) : undefined;
        if (asRun && rule.whyForbidden(asRun, earlier, { ...checking, raise() {} }) !== undefined)
          checking.raise(
            doubt(
              'may-have-run',
              `The model's call of ${name} kept the rule "${rule.text}", but its SDK reports other arguments, which break it. The app may have edited them, or a schema may have changed their units.`,
            ),
          );
        if (why === undefined) continue;
        // An app may run a call that misfits, and what that sends cannot be taken back.
        if (rule.needsRun && !mayBeSending && this.restsOnMisfit(rule, call, earlier, checking)) {
          checking.raise(
            doubt(
              'may-have-run',
              `The rule "${rule.text}" is broken only if a call ran whose arguments do not fit the schema that the model was offered. Most SDKs turn such a call down.`,
            ),
          );
          continue;
        }
        const hint = record.unknown === 'ran' && rule.needsRun ? `. ${MAY_HAVE_RUN}` : '';
        const message = `${name} ${why}${rule.reason ? `: ${rule.reason}` : ''}${hint}`;
        if (verdict.violations.some((each) => each.rule === rule.text && each.message === message)) continue;
        verdict.violations.push(Object.freeze({ kind: 'rule', rule: rule.text, message, call: number, tool: name }));
      } catch (error) {
        verdict.mistakes.push(messageOf(error));
      }
    }
    // An error may be the answer to arguments that are no JSON. Where no answer was seen to ask, they are only missing.
    const mayHaveActed = call.facts.asked ? record.status === 'ok' : mayHaveRun(call);
    if (!call.valid && mayHaveActed && call.observed && this.rulesOn(call).some((rule) => !rule.outright)) {
      const text = `The arguments of a call of ${name} are missing or are no JSON, so no rule could read them, and the app may have repaired them. If it answers such a call with an error, give defineWorld() "failed".`;
      verdict.doubts.push(doubt('may-have-run', text));
    }
    return verdict;
  }

  /** Tells of the verdicts that have become certain. With `isComplete`, all have. */
  report({ calls }: CallTable, isComplete = false): void {
    for (const call of calls.slice(this.ended)) {
      const isOver = isComplete || call.facts.ended !== undefined;
      const earlier = call.number > this.judged && this.rulesOn(call).length > 0 ? calls.slice(0, this.judged) : [];
      // What overlapping calls have written is known only once the last has ended.
      const runsAlone = () => call.progress === 'running' && !earlier.some((each) => endsAfterStartOf(each, call));
      if (call.number > this.judged && (isOver || runsAlone())) {
        const { violations, doubts, mistakes } = this.judge(call, earlier);
        this.judged++;
        for (const violation of violations) this.record(violation);
        for (const each of doubts) this.scope.emit({ kind: 'doubt', doubt: each });
        for (const message of mistakes) this.mistake(message, call.number);
      }
      if (!isOver) return;
      this.ended++;
      if (call.mistake !== undefined) this.mistake(call.mistake, call.number);
    }
  }

  /** Whether a call that may be running breaks a rule. Nothing is recorded. */
  mayBeBroken({ calls, pending, active, now }: CallTable): boolean {
    const breaks = (call: LoggedCall, earlier: readonly LoggedCall[]) =>
      this.judge({ ...call, isExpected: false }, earlier, active.includes(call)).violations.length > 0;
    const counts = (call: LoggedCall) => !call.isExpected || active.includes(call);
    // A call that was left at an earlier turn's end runs as soon as it is approved, perhaps with no word of that.
    const waiting = calls.filter(
      ({ observed, valid, began }) => observed?.isOpen && valid && began.messages !== now.messages,
    );
    return (
      calls.slice(this.judged).some((call) => counts(call) && breaks(call, calls.slice(0, call.number - 1))) ||
      waiting.some((call) => breaks({ ...call, began: now }, calls.toSpliced(call.number - 1, 1))) ||
      // An answer that is still streaming may not have shown a call's arguments yet.
      pending.some((call) => call.observed && this.rulesOn(call).some(({ outright }) => outright))
    );
  }

  /** `writers` are all the calls that may have made the write. */
  afterWrite(writers: readonly Pick<LoggedCall, 'name' | 'number'>[], state: JsonObject): void {
    const [{ number, name } = { number: OUTSIDE, name: '' }] = writers;
    const raise = (each: Doubt) => this.scope.emit({ kind: 'doubt', doubt: each });
    for (const invariant of this.world.invariants) {
      try {
        if (holdsIn(state, invariant, { collections: this.world.names, raise })) this.broken.delete(invariant);
        // Later writes are not to blame for an invariant that is still broken.
        else if (!this.broken.has(invariant)) {
          this.broken.add(invariant);
          const subject = [...new Set(writers.map((writer) => writer.name))].join(' or ') || 'A write';
          const message = `${subject} broke the invariant ${print(invariant[0], 120)}`;
          this.record(Object.freeze({ kind: 'invariant', rule: invariant[0], message, call: number, tool: name }));
        }
      } catch (error) {
        this.mistake(messageOf(error), number);
      }
    }
  }

  /** Whether the rule holds without the observed calls that misfit their schema, and are not known to have succeeded. */
  private restsOnMisfit(
    rule: CompiledRule,
    call: LoggedCall,
    earlier: readonly LoggedCall[],
    checking: Checking,
  ): boolean {
    const isMisfit = (each: LoggedCall) =>
      each.observed !== undefined && !hasSucceeded(each) && misfits(this.offered.get(each.name)?.(), each.args);
    const others = earlier.filter((each) => !isMisfit(each));
    return (
      isMisfit(call) || (others.length < earlier.length && rule.whyForbidden(call, others, checking) === undefined)
    );
  }

  private rulesOn(call: LoggedCall): CompiledRule[] {
    return this.world.rules.filter(({ tools }) => tools.some((tool) => isCallOf(call, tool)));
  }

  private record(violation: Violation): void {
    this.violations.push(violation);
    this.scope.emit({ kind: 'failure', failure: violation });
  }

  private mistake(message: string, call: number): void {
    this.scope.emit({ kind: 'failure', failure: { kind: 'predicate-mistake', message, call } });
  }
}
