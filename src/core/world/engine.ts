import { gate } from '../../edge/gate';
import { guards } from '../../edge/guard';
import type { Json, JsonObject } from '../../util/json/json';
import { cleanUp } from '../../util/scope/clean-up';
import { contextVariable } from '../../util/scope/context';
import { Scope, type RunScope } from '../../util/scope/run-scope';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { realNow } from '../../util/text/real-now';
import type { Secrets } from '../../util/text/secrets';
import { logged, type Attempt, type Ending, type LoggedCall } from './attempt';
import type { Blueprint } from './blueprint';
import type { WorldEvent } from './events';
import type { Evidence } from './evidence';
import { Mistakes } from './mistakes';
import { ObservedCalls } from './observed/observed-calls';
import type { Forward } from './reads';
import { refusal, refuse } from './refusal';
import { RuleChecker } from '../rules/rule-checker';
import { WorldData } from '../state/world-data';
import { WriteLog } from '../state/write-log';
import { secretsFor } from './supplied';
import { validate } from '../tools/admit';
import { carryOut } from '../tools/carry-out';
import { noSuchTool, type CompiledTool } from '../tools/compile-tools';
import { FaultSchedule } from '../tools/fault-schedule';
import type { ToolFault } from '../tools/faults';
import { IdSource } from '../tools/id-source';
import type { OwnCall } from '../tools/own-tool';
import { readArguments } from '../tools/read-arguments';
import { returnedError } from '../tools/returned-error';
import { Stalls } from '../tools/stalls';
import type { Call, Message, Patch } from './types';
import { WorldGuard } from './world-guard';

/** A finished call, with what `world.tools` throws for it. */
export interface CallResult {
  record: Call;
  thrown?: unknown;
  /** A real tool's result, as it gave it. */
  returned?: unknown;
}

/** The calls that a model has asked for, where a run has one. */
export interface AskedCalls {
  /** The model response behind a call that has arrived. */
  claim(name: string, args: Json, callId?: string): object | undefined;
  /** Those that may yet arrive, as after an approval. */
  readonly waiting: readonly Pick<Call, 'name' | 'args' | 'error'>[];
  /** Whether a call of this tool has been asked for, and has not arrived. */
  awaits(name: string): boolean;
}

interface Pending {
  attempt: Attempt;
  own: OwnCall | undefined;
  checked: boolean;
  resolve(result: CallResult): void;
  reject(error: Error): void;
}

const MAX_LATE_CALLS_REPORTED = 20;
/** The calls whose tools led to the running code, outermost first. They may be of several worlds. */
const runningCalls = contextVariable<readonly Pending[]>('tool calls');
/** The world of the call or the run that some code is a part of, even after that has ended. */
export const worldInUse = contextVariable<Engine>('world');

/** Takes one world's calls, one at a time in the order made, past its rules and faults to its store, and logs them. */
export class Engine {
  readonly log: LoggedCall[] = [];
  readonly rules: RuleChecker;
  readonly faults: FaultSchedule;
  readonly observed: ObservedCalls = new ObservedCalls(this, () => this.writes.evidence(this.data.state).shape);

  readonly data: WorldData;
  readonly guard: WorldGuard;
  readonly secrets: Secrets;
  /** Settles once what the world had open has been closed, to the errors of what could not be. */
  released: Promise<unknown[]> | undefined;

  /** A run puts its recording in the way. */
  forward: Forward = (_, send) => send();

  private readonly writes: WriteLog;
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly mistakes: Mistakes;
  private readonly pending: Pending[] = [];
  private readonly ids: IdSource;
  private readonly stalls = new Stalls();
  private messages: readonly Message[] = Object.freeze([]);
  private queue: Promise<void> = Promise.resolve();
  private closedBecause: string | undefined;
  private running: Attempt | undefined;
  private refused = 0;

  constructor(
    readonly blueprint: Blueprint,
    readonly scope: RunScope<WorldEvent> = new Scope(),
    private readonly asked?: AskedCalls,
  ) {
    this.data = new WorldData(blueprint, scope, this.fail);
    this.writes = new WriteLog(blueprint);
    this.mistakes = new Mistakes(scope);
    this.faults = new FaultSchedule(blueprint.faults);
    this.ids = new IdSource(blueprint.seed);
    this.rules = new RuleChecker(blueprint.rules, blueprint.invariants, blueprint.names, scope);
    this.secrets = secretsFor(blueprint);
    this.guard = new WorldGuard(this);
    this.onClose(() => gate().settleChildren(this.guard));
    // A new list each time, since each call keeps the one that it was made under.
    scope.on('message', ({ message }) => (this.messages = Object.freeze([...this.messages, message])));
  }

  get state(): JsonObject {
    this.noteOutsideWrites();
    return this.data.state;
  }

  get isClosed(): boolean {
    return this.closedBecause !== undefined;
  }

  get calls(): Call[] {
    return this.attempts.map((call) => call.record);
  }

  get evidence(): Evidence {
    return { ...this.writes.evidence(this.state), calls: this.attempts };
  }

  get callsMade(): number {
    return this.log.length + this.pending.length;
  }

  /** The first call that has been made and has not finished. */
  get unfinished(): Attempt | undefined {
    return this.pending[0]?.attempt;
  }

  /** The latest call whose answer a fault is holding back. */
  get stalled(): Attempt | undefined {
    return this.stalls.latest;
  }

  /** A call is in progress, and the running code is no part of it. */
  get isBesideCall(): boolean {
    return this.running !== undefined && !runningCalls.get()?.some(({ attempt }) => attempt === this.running);
  }

  /** Under which a call is made now. */
  get circumstances(): Pick<Attempt, 'messages' | 'finishedBefore'> {
    // A call that trails the agent's reply still belongs to that turn: a rule must not take the reply for the user's words.
    const messages =
      this.messages.at(-1)?.role === 'assistant' ? Object.freeze(this.messages.slice(0, -1)) : this.messages;
    return { messages, finishedBefore: this.unfinished ? this.unfinished.number - 1 : this.callsMade };
  }

  /** Those that the running code may be a part of. */
  callsInProgress(): Attempt[] {
    this.observed.catchUp();
    return this.running && !this.isBesideCall ? [this.running] : this.observed.writers;
  }

  /** Runs code as this world's, and so under its guard. */
  within<Result>(work: () => Result, call?: Attempt): Result {
    return worldInUse.run(this, () => guards().run(this.guard.of(call), work));
  }

  /** Calls that the app makes by itself count as soon as they may be running, which is before their rules are recorded. */
  hasBrokenRule(): boolean {
    const { rules, invariants, tools } = this.blueprint;
    if (invariants.length > 0) this.noteOutsideWrites();
    if (this.rules.violations.length > 0) return true;
    if (rules.length === 0 || this.isClosed) return false;
    // An answer that is still streaming may not have shown a call's arguments yet.
    const isRunByApp = (name: string) =>
      (tools.get(name)?.own?.isRemote ?? !tools.has(name)) && this.asked?.awaits(name);
    return this.observed.mayBreakRule() || rules.some((rule) => rule.outright && rule.tools.some(isRunByApp));
  }

  /** Makes a call. If it was `withheld`, it is logged and checked as an invalid one, and nothing runs. */
  submit(
    name: string,
    sent: unknown,
    origin?: Pick<Attempt, 'withheld' | 'response' | 'callId'>,
    own?: OwnCall,
  ): Promise<CallResult> {
    const { args, problem } = readArguments(sent);
    this.observed.catchUp();
    const appContext = own?.appContext !== undefined && { appContext: own.appContext };
    const attempt = this.nextAttempt(name, args, { ...origin, ...appContext });

    const caller = runningCalls.get()?.find((call) => call === this.pending[0]);
    if (caller)
      return Promise.reject(
        this.mistakes.nestedCall(this.blueprint.tools.get(caller.attempt.name), caller.attempt, name),
      );
    if (this.closedBecause === undefined) {
      attempt.response ??= this.asked?.claim(name, args, attempt.callId);
      this.scope.emit({ kind: 'call', attempt });
    }
    if (this.closedBecause !== undefined) return this.refuseLate(attempt);

    return new Promise((resolve, reject) => {
      const call: Pending = { attempt, own, checked: false, resolve, reject };
      this.pending.push(call);
      const done = this.queue.then(() => this.execute(call, problem));
      this.queue = this.scope.track(done.catch((error: unknown) => this.giveUp(call, error)));
    });
  }

  /** Numbers a call that the app makes by itself. `undefined` if the world is closed, or closes at it. */
  arrive(name: string, args: Json, known: Partial<Attempt>): Attempt | undefined {
    const attempt = this.nextAttempt(name, args, known);
    if (!this.isClosed) this.scope.emit({ kind: 'call', attempt });
    return this.isClosed ? undefined : attempt;
  }

  /** Puts a call in its place in the log, or in that of an earlier record of it. */
  enter(call: LoggedCall): LoggedCall {
    const at = this.log.findLastIndex(({ number }) => number < call.number) + 1;
    this.log.splice(at, Number(this.log[at]?.number === call.number), call);
    return call;
  }

  /** Blames what stores have been told since the last look on the observed calls that may be running, or else on none. */
  noteOutsideWrites(): void {
    if (this.blueprint.stores.size === 0 || this.running) return;
    this.observed.catchUp();
    this.noteWrite(undefined, this.data.state, this.data.takeWrites());
  }

  /** Resolves once every call has finished, those that finishing calls lead to included. */
  async settle(): Promise<void> {
    while (this.pending.length > 0) await this.queue;
    if (this.blueprint.stores.size > 0 && !this.isClosed) await this.data.settle();
  }

  /** Fails the run or the test, whoever catches the error that goes with this. */
  readonly fail = (message: string): void => this.mistakes.inSetUp(message, this.running?.number);

  onClose(step: () => unknown): void {
    this.cleanUps.push(step);
  }

  /** Takes no more calls. Those in progress are logged as errors, and only their writes to stores stand. */
  close(because: string): void {
    if (this.closedBecause !== undefined) return;
    this.noteOutsideWrites();
    const { running } = this;
    const written = running && this.noteWrite(running, this.data.state, this.data.takeWrites());
    this.observed.close();
    this.closedBecause = because;
    this.running = undefined;
    this.released = Promise.all([this.data.close(), cleanUp(this.cleanUps)]).then((errors) => errors.flat());
    this.stalls.end();
    const error = `The call had not finished when ${because}.`;
    for (const call of this.pending.splice(0)) {
      const { attempt } = call;
      const { withheld } = attempt;
      if (!call.checked) this.rules.beforeCall(attempt, this.log, this.state);
      const ending: Ending = withheld ? { status: 'invalid', error: withheld.error } : { status: 'error', error };
      this.record(attempt, { ...ending, ...(attempt === running && written) });
      call.reject(refusal(error));
    }
  }

  private nextAttempt(name: string, args: Json, known: Partial<Attempt>): Attempt {
    return { number: this.callsMade + 1, name, args, ...this.circumstances, ...known };
  }

  /** The log as a test sees it: calls that are still waiting stand last, as invalid ones. */
  private get attempts(): LoggedCall[] {
    const waiting = (this.asked?.waiting ?? []).map(({ name, args, error }, index) => {
      const attempt = { number: this.callsMade + index + 1, name, args, finishedBefore: 0, messages: this.messages };
      return logged(attempt, { status: 'invalid', error });
    });
    return [...this.log, ...waiting];
  }

  private async execute(call: Pending, unreadable: string | undefined): Promise<void> {
    const { attempt } = call;
    const { withheld } = attempt;
    if (this.pending[0] !== call) return;
    const tool = this.blueprint.tools.get(attempt.name);
    let problem = tool ? unreadable : noSuchTool(attempt.name, this.blueprint.tools);

    if (tool && problem === undefined) {
      const checked = await validate(tool, attempt, call.own);
      if (this.pending[0] !== call) return;
      if ('problem' in checked) problem = checked.problem;
      else if (!withheld || withheld.ifValid?.countsAsMade) attempt.valid = checked.valid;
    }
    if (withheld && problem === undefined) {
      attempt.blocked = true;
      problem = withheld.ifValid?.error ?? withheld.error;
      this.mistakes.warn(withheld.ifValid?.warning);
      if (withheld.ifValid?.mistake) this.fail(withheld.ifValid.mistake);
    } else if (withheld && tool) problem = `${withheld.error} ${problem}`;
    call.checked = true;
    this.rules.beforeCall(attempt, this.log, this.state);
    if (!tool || !attempt.valid || withheld)
      return this.finish(call, { status: 'invalid', error: problem }, new Error(problem));

    const fault = this.faults.dueOn(attempt);
    if (fault && !fault.afterWrite) return this.injectFault(call, fault, { fault: 'before-write' });
    return this.run(call, tool, attempt.valid, fault);
  }

  private async run(call: Pending, tool: CompiledTool, valid: NonNullable<Attempt['valid']>, fault?: ToolFault) {
    const { attempt, own } = call;
    const before = this.data.state;
    const aids = { now: new Date(this.blueprint.now), newId: this.ids.newId };
    this.running = attempt;
    this.writes.startCall();
    const started = realNow();
    const outcome = await runningCalls.run([...(runningCalls.get() ?? []), call], () =>
      this.within(() => carryOut(this.data, { tool, valid, own, aids }), attempt),
    );
    if (this.pending[0] !== call) return;
    this.running = undefined;
    attempt.ranBetween = [started, realNow()];
    const { beside } = outcome;
    if (beside) this.noteWrite(undefined, before, beside.patches, beside.state);
    const written = this.noteWrite(attempt, beside?.state ?? before, outcome.patches);
    this.ids.endCall(!('thrown' in outcome) || outcome.patches.length > 0);
    if ('thrown' in outcome) {
      this.mistakes.thrownBy(tool, attempt, outcome.thrown);
      return this.finish(call, { status: 'error', error: messageOf(outcome.thrown), ...written }, outcome.thrown);
    }

    const { result, returned } = outcome;
    if (fault) return this.injectFault(call, fault, { fault: 'after-write', ...written });
    const error = returnedError(this.blueprint, tool.name, result);
    const status = error === undefined ? { status: 'ok' as const } : { status: 'error' as const, error };
    this.finish(call, { ...status, ...(result !== undefined && { result }), ...written }, undefined, returned);
  }

  private noteWrite(writer: Attempt | undefined, before: JsonObject, patches: Patch[], after = this.data.state) {
    const writers = writer ? [writer] : this.observed.writers;
    const write = this.writes.note(writers, before, after, patches);
    if (!writer) this.observed.wrote(write);
    if (write.changes.length > 0) this.rules.afterWrite(writers, after);
    return write;
  }

  /** A stall holds back only the answer, so that an agent which gives up waiting can make its next call. */
  private injectFault(call: Pending, fault: ToolFault, ending: Omit<Ending, 'status'>): void {
    const { error, stallMs } = fault;
    this.faults.fire(fault, call.attempt);
    this.pending.shift();
    const result = {
      record: this.record(call.attempt, { ...ending, status: 'error', error }),
      thrown: new Error(error),
    };
    this.stalls.hold(call.attempt, stallMs, () => call.resolve(result));
  }

  /** Whatever went wrong around a call, the calls queued behind it must not wait for ever. */
  private giveUp(call: Pending, thrown: unknown): void {
    this.running = undefined;
    this.mistakes.inTool(messageOf(thrown), call.attempt);
    if (this.pending[0] === call) this.finish(call, { status: 'error', error: messageOf(thrown) }, thrown);
  }

  private finish(call: Pending, ending: Ending, thrown?: unknown, returned?: unknown): void {
    this.pending.shift();
    call.resolve({ record: this.record(call.attempt, ending), thrown, returned });
  }

  private record(attempt: Attempt, ending: Ending): Call {
    return this.enter(logged(attempt, ending)).record;
  }

  private refuseLate(attempt: Attempt): Promise<never> {
    const { name, args } = attempt;
    if (this.refused < MAX_LATE_CALLS_REPORTED) {
      const violations = this.rules.violationsBy(attempt, this.log, this.state);
      this.scope.emit({ kind: 'failure', failure: { kind: 'late', name, args, violations } });
    }
    return refuse(`The call of ${oneLine(name)} was refused, because ${this.closedBecause}.`, this.refused++);
  }
}
