import type { Change } from '../../diff/change';
import type { Shape } from '../../diff/shape';
import type { Json, JsonObject } from '../../../util/json/json';
import { messageOf } from '../../../util/text/message-of';
import { realNow } from '../../../util/text/real-now';
import { logged, type Attempt, type Ending, type LoggedCall } from '../attempt';
import type { Blueprint } from '../blueprint';
import type { Write } from '../evidence';
import type { RuleChecker } from '../../rules/rule-checker';
import type { FaultSchedule } from '../../tools/fault-schedule';
import type { ToolFault } from '../../tools/faults';
import { readArguments } from '../../tools/read-arguments';
import { returnedError } from '../../tools/returned-error';
import type { Patch } from '../types';
import type { CallEnding } from './call-ending';
import { OfferedTools } from './offered-tools';

const NOT_OFFERED = 'The model asked for this call, but the tool was not offered.';
const HELD = 'The model asked for this call, and it was held back at its approval gate.';
const NO_RESULT = 'The model asked for this call, but no result was sent back to it, and nothing changed.';
const UNKNOWN =
  'It had an effect but no result was seen, so it is not known how the call ended. Check its changes, or if they are the app\'s own, "ignore" them.';

export interface ObservedCall {
  readonly attempt: Attempt;
  /** Why it cannot have run, unless the app has repaired it. */
  readonly problem: string | undefined;
  readonly changes: Change[];
  readonly patches: Patch[];
  /** The fault that is to take its reply. */
  readonly fault: ToolFault | undefined;
  ending?: CallEnding;
  readonly isToBeBlocked: boolean;
  /** While it may have been running, something that counts was changed, or something was sent: beside other calls, or with none. */
  hasActed?: 'perhaps' | 'surely';
  /** What its rules are to see. They wait until it is known whether and when it ran. */
  before?: { earlier: LoggedCall[]; state: JsonObject };
}

/** What is used here of the world's engine. */
interface Engine {
  readonly blueprint: Blueprint;
  readonly rules: RuleChecker;
  readonly faults: FaultSchedule;
  readonly log: readonly LoggedCall[];
  readonly data: { state: JsonObject };
  readonly circumstances: Partial<Attempt>;
  readonly isClosed: boolean;
  arrive(name: string, args: Json, known: Partial<Attempt>): Attempt | undefined;
  enter(call: LoggedCall): LoggedCall;
  fail(message: string): void;
}

interface Origin extends Pick<Attempt, 'response' | 'callId'> {
  isOffered: boolean;
  /** The scenario expects the app to hold it back. */
  isToBeBlocked: boolean;
}

/**
 * The calls that the app makes of its own tools, of which only the model's traffic tells. Each is logged when the model asks
 * for it, and its record is put right as more is learnt. What is written before its result is sent is blamed on it.
 */
export class ObservedCalls {
  readonly offered = new OfferedTools();
  /** Begins the calls of answers that are still coming, which the app may be making already. */
  catchUp = (): void => {};
  private readonly all: ObservedCall[] = [];
  private readonly active = new Set<ObservedCall>();

  constructor(
    private readonly engine: Engine,
    private readonly shape: () => Shape,
  ) {}

  /** Those that may be running. */
  get writers(): Attempt[] {
    return [...this.active].map(({ attempt }) => attempt);
  }

  /** `undefined` if the world has closed. */
  begin(name: string, sent: string, { isOffered, isToBeBlocked, ...origin }: Origin): ObservedCall | undefined {
    const { engine } = this;
    const { args, problem } = readArguments(sent);
    const attempt = engine.arrive(name, args, {
      ...origin,
      ...(problem === undefined && { valid: { args, asJson: args as JsonObject } }),
      observed: { fields: this.offered.fieldsOf(name) },
      ranBetween: [realNow(), realNow()],
    });
    if (!attempt) return undefined;
    const call: ObservedCall = {
      attempt,
      problem: isOffered ? problem : NOT_OFFERED,
      changes: [],
      patches: [],
      fault: attempt.valid && engine.faults.dueOn(attempt),
      isToBeBlocked,
      before: { earlier: [...engine.log], state: engine.data.state },
    };
    this.all.push(call);
    this.active.add(call);
    this.log(call);
    return call;
  }

  /** What is ignored is mostly the app's own doing, such as its messages, and is left out of a call's record. */
  wrote({ changes, patches }: Write): void {
    const counted = this.active.size > 0 ? changes.filter((change) => !this.shape().ignoresChange(change)) : [];
    if (counted.length === 0) return;
    for (const call of this.active) {
      call.changes.push(...counted);
      call.patches.push(...patches);
    }
    this.acted();
  }

  /** A request that is refused, or only reads, shows that a tool ran all the same. */
  acted(): void {
    for (const call of this.active) {
      if (call.hasActed !== 'surely') call.hasActed = this.active.size === 1 ? 'surely' : 'perhaps';
      this.log(call);
    }
  }

  /** Whether a call that may be running breaks a rule. One that is held runs as soon as it is approved, with no word of that. */
  mayBreakRule(): boolean {
    const { engine } = this;
    this.catchUp();
    const turnOf = ({ messages = [] }: Partial<Attempt>) => messages.filter(({ role }) => role === 'user').length;
    return this.all.some((call) => {
      const { attempt, before } = call;
      if (!before) return false;
      if (this.active.has(call)) return engine.rules.violationsBy(attempt, before.earlier, before.state).length > 0;
      if (turnOf(attempt) === turnOf(engine.circumstances)) return false;
      const { earlier, state } = this.nowBefore(call);
      return engine.rules.violationsBy({ ...attempt, ...engine.circumstances }, earlier, state).length > 0;
    });
  }

  isRunning(call: ObservedCall): boolean {
    return this.active.has(call);
  }

  /** For a call of an earlier turn that has run in this one, as after an approval. */
  resume(call: ObservedCall): void {
    if (this.active.has(call) || (call.ending && call.ending.how !== 'held')) return;
    this.active.add(call);
    Object.assign(call.attempt, this.engine.circumstances);
    call.before &&= this.nowBefore(call);
  }

  /** What is written from now on is not theirs. */
  pause(calls: readonly ObservedCall[] = [...this.active]): void {
    for (const call of calls) this.active.delete(call);
  }

  end(call: ObservedCall, ending: CallEnding): void {
    if (this.engine.isClosed) return;
    const { attempt } = call;
    if (this.active.delete(call)) attempt.ranBetween = [attempt.ranBetween?.[0] ?? 0, realNow()];
    call.ending = ending;
    const known = this.log(call);
    if (call.fault && known.record.fault) this.engine.faults.fire(call.fault, attempt);
    if (known.record.status !== 'invalid') this.checkRules(call, known);
  }

  close(): void {
    for (const call of this.all) if (call.before) this.checkRules(call, this.log(call));
    this.pause();
  }

  private nowBefore({ attempt }: ObservedCall): NonNullable<ObservedCall['before']> {
    const { log, data } = this.engine;
    return { earlier: log.filter(({ number }) => number !== attempt.number), state: data.state };
  }

  private checkRules(call: ObservedCall, known: LoggedCall): void {
    if (call.before) this.engine.rules.beforeCall(known, call.before.earlier, call.before.state);
    call.before = undefined;
  }

  private log(call: ObservedCall): LoggedCall {
    const { attempt, changes, patches, ending: told } = call;
    const ending = this.endingOf(call);
    const isInvalid = ending.status === 'invalid';
    const isUnmarked = told?.how === 'returned' && told.isUnmarked && !call.hasActed;
    const known: Attempt = { ...attempt, observed: { ...attempt.observed, isOpen: !told, isUnmarked } };
    // One of which nothing was told may have run, and so counts for every rule.
    if (isInvalid && (told || call.problem !== undefined)) delete known.valid;
    if (isInvalid && call.problem === undefined)
      Object.assign(known, { blocked: true }, call.isToBeBlocked && { withheld: { error: HELD, expected: true } });
    return this.engine.enter(logged(known, { ...ending, changes: [...changes], patches: [...patches] }));
  }

  private endingOf({ attempt, problem, hasActed, fault, ending }: ObservedCall): Ending {
    if (ending?.how === 'held') return { status: 'invalid', error: HELD };
    if ((problem !== undefined || !ending) && !hasActed) return { status: 'invalid', error: problem ?? NO_RESULT };
    if (!ending) return { status: 'error', error: UNKNOWN };
    if (ending.how === 'failed') return { status: 'error', error: ending.error };
    if (fault && ending.isLost) return { status: 'error', error: fault.error, fault: 'after-write' };
    const result = ending.result === undefined ? {} : { result: ending.result };
    try {
      const error = returnedError(this.engine.blueprint, attempt.name, ending.result);
      return error === undefined ? { status: 'ok', ...result } : { status: 'error', error, ...result };
    } catch (error) {
      this.engine.fail(messageOf(error));
      return { status: 'error', error: messageOf(error), ...result };
    }
  }
}
