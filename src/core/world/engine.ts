import type { WorldGuard } from './guarded-world';
import { guards } from './guard';
import type { JsonObject } from '../../util/json/json';
import { cleanUp } from '../../util/scope/clean-up';
import { contextVariable } from '../../util/scope/context';
import { Scope, type RunScope } from '../../util/scope/run-scope';
import type { Doubt } from '../../util/text/doubt';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { realNow } from '../../util/text/real-now';
import type { Secrets } from '../../util/text/secrets';
import type { Arrived, CallEvent, CallLog, Reported, Sent } from '../calls/call-events';
import { deriveCalls, type CallTable } from '../calls/derive-calls';
import type { LoggedCall } from '../calls/logged-call';
import type { OfferedTools } from '../calls/offered-tools';
import type { SdkReport } from '../calls/sdk-report';
import { RuleChecker } from '../rules/rule-checker';
import { WorldData } from '../state/world-data';
import { WriteLog } from '../state/write-log';
import { FaultSchedule } from '../tools/fault-schedule';
import { asJson, resultAsJson, type OwnCall } from '../tools/own-tool';
import { readArguments } from '../tools/read-arguments';
import { ToolRunner, type CallResult } from '../tools/tool-runner';
import type { Blueprint } from './blueprint';
import type { WorldEvent } from './events';
import type { Evidence } from './evidence';
import { LateWork } from './late-work';
import type { Forward } from './reads';
import { refuse } from './refusal';
import { secretsFor } from './supplied';
import type { Call, Patch } from './types';
import { workFollower } from './work-follower';

const MAX_LATE_CALLS_REPORTED = 20;

/** The world of the call or the run that some code is a part of, even after that has ended. */
export const worldInUse = contextVariable<Engine>('world');

/** A world's data, and the log of all that is seen of its calls, from which the table of calls is derived. */
export class Engine {
  readonly rules: RuleChecker;
  readonly faults: FaultSchedule;
  readonly offered: OfferedTools = new Map();
  readonly data: WorldData;
  readonly runner: ToolRunner;
  readonly guard: WorldGuard;
  readonly secrets: Secrets;
  readonly lateWork: LateWork;
  /** Set as the world closes, if its code has left work going. The stores stay open until this has settled. */
  finishing: Promise<void> | undefined;
  /** Settles once what the world had open has been closed, to the errors of what could not be. */
  released: Promise<unknown[]> | undefined;
  /** A run puts its recording in the way. */
  forward: Forward = (_, send) => send();
  /** Logs the calls in answers that are still streaming, which the app may be making already. */
  catchUp = (): void => {};

  /** Finishes what an app in its own process has left going. */
  finishApp: (() => Promise<void>) | undefined;

  private readonly events: CallLog[number][] = [];
  private readonly writes: WriteLog;
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly mistakes = new Set<string>();
  private closedBecause: string | undefined;
  private announced = 0;

  constructor(
    readonly blueprint: Blueprint,
    readonly scope: RunScope<WorldEvent> = new Scope(),
  ) {
    this.data = new WorldData(blueprint, this.fail);
    this.writes = new WriteLog(blueprint);
    this.lateWork = new LateWork(blueprint, this.data);
    this.faults = new FaultSchedule(blueprint.faults);
    this.rules = new RuleChecker(blueprint, this.offered, scope);
    this.runner = new ToolRunner(this);
    this.secrets = secretsFor(blueprint);
    this.guard = blueprint.guardOf(this);
    workFollower()?.followWork();
    scope.on('message', (event) => this.append(event));
    scope.on('connected', (event) => this.append(event));
    scope.on('reported', ({ report }) => this.report(report));
  }

  get table(): CallTable {
    return deriveCalls(this.events, this.blueprint);
  }

  /** The calls so far, without those that are still in one of the world's tools. */
  get log(): LoggedCall[] {
    return this.table.calls.filter(({ progress }) => !progress);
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
    return this.table.calls.length;
  }

  /** The first call that has reached the world, and has not finished. */
  get unfinished(): LoggedCall | undefined {
    return this.table.calls.find(({ progress }) => progress);
  }

  /** Adds to the log, unless the world has closed. */
  append(event: CallEvent): void {
    if (this.isClosed) return;
    this.events.push({ event, time: realNow() });
    this.announce(this.callsMade);
  }

  /** `answer` is given for a call that the provider has run. */
  report(report: SdkReport, answer?: Reported['answer']): void {
    this.catchUp();
    const { name, callId, args: given } = report;
    // What was written before a call started is not its doing.
    if (report.kind === 'started' && !answer) this.noteOutsideWrites();
    const args = given === undefined ? undefined : readArguments(asJson(given)).args;
    const copy = report.kind === 'returned' ? { ...report, result: resultAsJson(report.result) } : report;
    this.append({ kind: 'reported', name, callId, args, report: copy, answer, isOffered: this.offered.has(name) });
  }

  /** The calls that the running code may be a part of. */
  callsInProgress(): LoggedCall[] {
    this.catchUp();
    const { calls, active } = this.table;
    const own = calls[(this.runner.current ?? 0) - 1];
    return own ? [own] : [...active];
  }

  noteSent(sent: Omit<Sent, 'kind'>): void {
    if (sent.calls.length > 0) this.append({ kind: 'sent', ...sent });
  }

  /** Runs code as this world's, and so under its guard. */
  within<Result>(work: () => Result, call?: LoggedCall): Result {
    return worldInUse.run(this, () => guards().run(this.guard.of(call), work));
  }

  /** Whether a rule is broken, or would be by a call that may be running. */
  hasBrokenRule(): boolean {
    if (this.blueprint.invariants.length > 0) this.noteOutsideWrites();
    if (this.rules.violations.length > 0) return true;
    if (this.blueprint.rules.length === 0 || this.isClosed) return false;
    this.catchUp();
    return this.rules.mayBeBroken(this.table);
  }

  /** Makes a call of one of the world's tools. `own` is given where the app's SDK is making it. */
  submit(name: string, sent: unknown, origin?: Pick<Arrived, 'callId'>, own?: OwnCall): Promise<CallResult> {
    const { args, problem } = readArguments(sent);
    const arrived: Arrived = { kind: 'arrived', name, args, callId: origin?.callId, appContext: own?.appContext };
    const nested = this.runner.refuseNested(name);
    if (nested) return Promise.reject(nested);
    this.catchUp();
    if (!this.isClosed) this.announce(this.callsMade + 1);
    if (this.isClosed) return this.refuseLate(arrived);
    this.append(arrived);
    const call = this.table.calls.findLast(({ facts }) => facts.arrived === arrived) as LoggedCall;
    if (!call.response) this.scope.emit({ kind: 'unasked', name, args });
    return this.runner.run(call.number, arrived, problem, own);
  }

  /** Blames what stores have been told since the last look on the calls that the app may be making, or else on none. */
  noteOutsideWrites(): void {
    if (this.blueprint.stores.size === 0 || this.runner.isBusy) return;
    this.catchUp();
    for (const { before, patches, after } of this.data.takeWrites()) this.noteWrite(undefined, before, patches, after);
  }

  /** `writers` are the numbers of the world's calls that may have made the write. With none, it is the app's. */
  noteWrite(writers: readonly number[] | undefined, before: JsonObject, patches: Patch[], state = this.data.state) {
    const calls = writers ?? [...this.table.active.map(({ number }) => number), ...this.runner.agents];
    const { changes } = this.writes.note(calls, before, state, patches);
    if (patches.length === 0) return;
    // What is ignored is mostly the app's own doing, such as its messages, and is left out of an observed call's record.
    const shape = writers || calls.length === 0 ? undefined : this.writes.evidence(state).shape;
    const counted = changes.filter((change) => !shape?.ignoresChange(change));
    this.append({ kind: 'wrote', calls: shape && counted.length === 0 ? [] : calls, changes: counted, patches, state });
    const made = calls.flatMap((number) => this.table.calls[number - 1] ?? []);
    if (changes.length > 0) this.rules.afterWrite(made, state);
  }

  /** Resolves once every call has finished, those that finishing calls lead to included. */
  async settle(): Promise<void> {
    await this.runner.settle();
    if (this.blueprint.stores.size > 0 && !this.isClosed) await this.data.settle();
  }

  /** Fails the run or the test, whoever catches the error that goes with this. */
  readonly fail = (message: string): void => {
    if (this.hasFailedWith(message)) return;
    this.mistakes.add(message);
    this.scope.emit({ kind: 'failure', failure: { kind: 'setup-mistake', message, call: this.runner.current } });
  };

  hasFailedWith(message: string): boolean {
    return this.mistakes.has(message);
  }

  readonly raise = (doubt: Doubt): void => this.scope.emit({ kind: 'doubt', doubt });

  onClose(step: () => unknown): void {
    this.cleanUps.push(step);
  }

  /** Takes no more calls. Those in progress are logged as errors, and only their writes to stores stand. */
  close(because: string): void {
    if (this.isClosed) return;
    // No listener may close the world again meanwhile.
    this.announced = Infinity;
    this.catchUp();
    this.runner.stop(`The call had not finished when ${because}.`);
    this.noteOutsideWrites();
    this.append({ kind: 'closed' });
    this.closedBecause = because;
    this.rules.report(this.table, true);
    this.data.end();
    const finishHere = () => workFollower<Engine>()?.finishWork(this);
    this.finishing =
      this.finishApp?.().then(finishHere, (error: unknown) => this.fail(messageOf(error))) ?? finishHere();
    const closed = this.finishing?.then(() => this.closeStores()) ?? this.closeStores();
    this.released = Promise.all([closed, cleanUp(this.cleanUps)]).then((errors) => errors.flat());
  }

  private closeStores(): Promise<unknown[]> {
    const message = this.lateWork.describe();
    if (message !== undefined) this.scope.emit({ kind: 'failure', failure: { kind: 'late-write', message } });
    return this.data.close();
  }

  private announce(number: number): void {
    if (number <= this.announced) return;
    this.announced = number;
    this.scope.emit({ kind: 'call', number });
  }

  /** The log as a test sees it: calls that the agent has left unmade stand last. */
  get attempts(): LoggedCall[] {
    return [...this.log, ...this.table.pending.filter(({ facts }) => facts.isLeftOver)];
  }

  private refuseLate(arrived: Arrived): Promise<never> {
    const { name, args } = arrived;
    if (this.lateWork.calls < MAX_LATE_CALLS_REPORTED) {
      const table = deriveCalls(
        [...this.events, { event: { ...arrived, callId: undefined }, time: 0 }],
        this.blueprint,
      );
      const call = table.calls.findLast(({ progress }) => progress) as LoggedCall;
      const { violations } = this.rules.judge(call, this.log);
      this.scope.emit({ kind: 'failure', failure: { kind: 'late', name, args, violations } });
    }
    return refuse(`The call of ${oneLine(name)} was refused, because ${this.closedBecause}.`, this.lateWork.calls++);
  }
}
