import { contextVariable } from '../../util/scope/context';
import type { RunScope } from '../../util/scope/run-scope';
import type { JsonObject } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { clearTimeout, setTimeout } from '../../util/text/real-timers';
import { UsageError } from '../../util/text/usage-error';
import type { Arrived, CallEvent, Ended, ValidArguments } from '../calls/call-events';
import type { CallTable } from '../calls/derive-calls';
import type { LoggedCall } from '../calls/logged-call';
import type { RuleChecker } from '../rules/rule-checker';
import type { WorldData } from '../state/world-data';
import type { Blueprint } from '../world/blueprint';
import type { WorldEvent } from '../world/events';
import { refusal } from '../world/refusal';
import type { Call, Patch } from '../world/types';
import { CarryOut, type Outcome } from './carry-out';
import { noSuchTool, type CompiledTool } from './compile-tools';
import type { FaultSchedule } from './fault-schedule';
import type { ToolFault } from './faults';
import type { OwnCall } from './own-tool';
import { eventsForThrown } from './tool-bug';
import { validateCall } from './validate-call';

/** A finished call, with what `world.tools` throws for it. */
export interface CallResult {
  record: Call;
  thrown?: unknown;
  /** A real tool's result, as it gave it. */
  returned?: unknown;
}

/** What is used here of the world's engine. */
interface Engine {
  readonly blueprint: Blueprint;
  readonly scope: RunScope<WorldEvent>;
  readonly data: WorldData;
  readonly table: CallTable;
  readonly rules: RuleChecker;
  readonly faults: FaultSchedule;
  readonly fail: (message: string) => void;
  append(event: CallEvent): void;
  catchUp(): void;
  within<Result>(work: () => Result, call: LoggedCall): Result;
  noteWrite(writers: readonly number[] | undefined, before: JsonObject, patches: Patch[], after?: JsonObject): void;
  hasFailedWith(message: string): boolean;
}

interface Job {
  number: number;
  arrived: Arrived;
  tool: CompiledTool | undefined;
  own: OwnCall | undefined;
  /** The running calls whose tools have led to this one. */
  callers: readonly Job[];
  resolve(result: CallResult): void;
  reject(error: Error): void;
}

/** The calls whose tools led to the running code, outermost first. They may be of several worlds. */
const runningCalls = contextVariable<readonly Job[]>('tool calls');

const isFake = ({ tool }: Job) => (tool?.own?.mode ?? 'fake') === 'fake';
/** Such a tool hands its work to another agent, whose calls are to blame for what is written meanwhile. */
const isAgent = ({ tool }: Job) => tool?.own?.mode === 'observed';
const numbersOf = (jobs: Iterable<Job>) => [...jobs].map(({ number }) => number).sort((one, other) => one - other);

/** Runs the calls of one world's tools. They start in the order made. Fakes take turns, and real tools overlap. */
export class ToolRunner {
  private readonly carryOut: CarryOut;
  private readonly jobs = new Map<Job, Promise<void>>();
  private readonly running = new Set<Job>();
  /** The calls that have run since the stores were last read. They are blamed together for what is found there. */
  private readonly batch = new Set<Job>();
  /** The calls whose answers a fault is holding back. */
  private readonly stalls = new Map<Job, NodeJS.Timeout | undefined>();
  private queue: Promise<void> = Promise.resolve();

  constructor(private readonly engine: Engine) {
    this.carryOut = new CarryOut(engine);
  }

  /** The number of the innermost call that the running code is a part of. */
  get current(): number | undefined {
    return this.callers.at(-1)?.number;
  }

  /** The stores are not to be read now, since a call may be halfway through a transaction. */
  get isBusy(): boolean {
    return this.batch.size > 0;
  }

  /** A call is in progress, and the running code is no part of any. */
  get isBesideCall(): boolean {
    return this.isBusy && this.callers.every(isAgent);
  }

  get agents(): number[] {
    return numbersOf([...this.running].filter(isAgent));
  }

  /** The number of the latest call whose answer a fault is holding back. */
  get stalled(): number | undefined {
    return [...this.stalls.keys()].at(-1)?.number;
  }

  /** A fake has the turn, so a call that it makes would never start. */
  refuseNested(name: string): UsageError | undefined {
    const caller = this.callers.find(isFake);
    if (!caller) return undefined;
    const message =
      `The tool ${caller.arrived.name} called the tool ${oneLine(name)} of its own world, which would wait for ever: ` +
      'fakes run one at a time. Share a plain function between the two tools instead.';
    this.engine.scope.emit({ kind: 'failure', failure: { kind: 'tool-mistake', message, call: caller.number } });
    return new UsageError(message);
  }

  /** `unreadable` says why the arguments are no JSON object. */
  run(number: number, arrived: Arrived, unreadable: string | undefined, own?: OwnCall): Promise<CallResult> {
    const { blueprint, scope } = this.engine;
    return new Promise((resolve, reject) => {
      const tool = blueprint.tools.get(arrived.name);
      const job: Job = { number, arrived, tool, own, callers: this.callers, resolve, reject };
      const turn = this.queue;
      let passTurn: () => void;
      this.queue = new Promise((pass) => (passTurn = pass));
      const done = turn
        .then(() => this.execute(job, unreadable, passTurn))
        .catch((thrown: unknown) => this.giveUp(job, thrown))
        .finally(() => passTurn());
      this.jobs.set(job, scope.track(done));
    });
  }

  async settle(): Promise<void> {
    while (this.jobs.size > 0) await Promise.all(this.jobs.values());
  }

  /** Ends each call in progress with this error. Stalled calls are never answered. */
  stop(error: string): void {
    this.running.clear();
    this.readStores();
    for (const timer of this.stalls.values()) clearTimeout(timer);
    for (const job of this.jobs.keys()) {
      this.end(job, { error });
      job.reject(refusal(error));
    }
  }

  private get callers(): Job[] {
    return (runningCalls.get() ?? []).filter((job) => this.running.has(job));
  }

  private async execute(job: Job, unreadable: string | undefined, passTurn: () => void): Promise<void> {
    const { engine } = this;
    const { arrived, tool } = job;
    if (!this.jobs.has(job)) return;
    const refused = tool ? unreadable : noSuchTool(arrived.name, engine.blueprint.tools);
    const { valid, problem = refused } = tool && !refused ? await validateCall(tool, arrived.args, job.own) : {};
    if (!this.jobs.has(job)) return;
    if (this.isAlone(job)) this.readStores();
    engine.append({ kind: 'checked', call: arrived, valid, problem });
    engine.rules.report(engine.table);
    if (!tool || !valid) return job.resolve({ record: this.end(job, {}), thrown: new Error(problem) });
    const fault = engine.faults.dueOn(this.rowOf(job));
    if (fault && !fault.afterWrite) return this.injectFault(job, fault);
    this.running.add(job);
    if (!isAgent(job)) this.batch.add(job);
    const running = this.runTool(job, tool, valid);
    if (!isFake(job)) passTurn();
    const outcome = await running;
    if (!this.jobs.has(job)) return;
    if ('thrown' in outcome) {
      const { thrown } = outcome;
      if (!engine.hasFailedWith(messageOf(thrown)))
        for (const event of eventsForThrown(tool, job.number, thrown)) engine.scope.emit(event);
      job.resolve({ record: this.end(job, { error: messageOf(thrown) }), thrown });
    } else if (fault) this.injectFault(job, fault);
    else job.resolve({ record: this.end(job, { result: outcome.result }), returned: outcome.returned });
  }

  private async runTool(job: Job, tool: CompiledTool, valid: ValidArguments): Promise<Outcome> {
    const { engine } = this;
    const { data, blueprint } = engine;
    const work = () => this.carryOut.call({ number: job.number, tool, valid, own: job.own });
    const outcome = await runningCalls.run([...(runningCalls.get() ?? []), job], () =>
      engine.within(work, this.rowOf(job)),
    );
    if (blueprint.stores.size > 0 && this.isAlone(job)) await data.settle();
    this.running.delete(job);
    if (this.isAlone(job)) this.readStores();
    return outcome;
  }

  /** No other call is running, but for those that are waiting for this one, or for an agent. */
  private isAlone(job: Job): boolean {
    return [...this.running].every((other) => other === job || isAgent(other) || job.callers.includes(other));
  }

  private readStores(): void {
    const { engine } = this;
    const writers = this.batch.size > 0 ? numbersOf(this.batch) : undefined;
    this.batch.clear();
    for (const job of this.running) if (!isAgent(job)) this.batch.add(job);
    engine.catchUp();
    for (const { isBesideCall, before, patches, after } of engine.data.takeWrites())
      engine.noteWrite(isBesideCall ? undefined : writers, before, patches, after);
  }

  /** A stall holds back only the answer, so that an agent which gives up waiting can make its next call. */
  private injectFault(job: Job, fault: ToolFault): void {
    const { error, stallMs, afterWrite } = fault;
    this.engine.faults.fire(fault, job.number);
    const record = this.end(job, { error, fault: afterWrite ? 'after-write' : 'before-write' });
    const answer = () => {
      this.stalls.delete(job);
      job.resolve({ record, thrown: new Error(error) });
    };
    if (stallMs === 0) answer();
    else this.stalls.set(job, stallMs === Infinity ? undefined : setTimeout(answer, stallMs));
  }

  /** Whatever went wrong around a call, its caller must not wait for ever. */
  private giveUp(job: Job, thrown: unknown): void {
    const message = messageOf(thrown);
    this.running.delete(job);
    this.batch.delete(job);
    this.engine.scope.emit({ kind: 'failure', failure: { kind: 'tool-mistake', message, call: job.number } });
    if (this.jobs.has(job)) job.resolve({ record: this.end(job, { error: message }), thrown });
  }

  private end(job: Job, ending: Omit<Ended, 'kind' | 'call'>): Call {
    const { engine } = this;
    this.jobs.delete(job);
    engine.append({ kind: 'ended', call: job.arrived, ...ending });
    engine.rules.report(engine.table);
    return this.rowOf(job).record;
  }

  private rowOf({ number }: Job): LoggedCall {
    return this.engine.table.calls[number - 1] as LoggedCall;
  }
}
