import { clearTimeout, setTimeout } from 'node:timers';
import { madeBy, OUTSIDE, type Change } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import { Shape } from '../diff/shape';
import { copyJson } from '../json/copy-json';
import { isRecord, type Json, type JsonObject } from '../json/json';
import { contextVariable } from '../scope/context';
import { Scope, type RunScope } from '../scope/run-scope';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { realNow } from '../text/real-now';
import { isUsageError, UsageError } from '../text/usage-error';
import type { Attempt, LoggedCall } from './attempt';
import type { Blueprint } from './blueprint';
import { carryOut } from './carry-out';
import { noSuchTool, type CompiledTool } from './compile-tools';
import type { WorldEvent } from './events';
import { gatherEvidence, type Evidence, type Write } from './evidence';
import { FaultSchedule, type CompiledFault } from './faults';
import { IdSource } from './id-source';
import type { OwnCall } from './own-tool';
import { readArguments } from './read-arguments';
import { refusal, refuse } from './refusal';
import { RuleChecker } from './rule-checker';
import { describeBug } from './tool-bug';
import type { Call, Message, Patch } from './types';
import { WorldData } from './world-data';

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
  claim(name: string, args: Json): object | undefined;
  /** Those that may yet arrive, as after an approval. */
  readonly waiting: readonly Pick<Call, 'name' | 'args' | 'error'>[];
}

interface Pending {
  attempt: Attempt;
  own: OwnCall | undefined;
  checked: boolean;
  resolve(result: CallResult): void;
  reject(error: Error): void;
}

type Ending = Pick<Call, 'status'> & Partial<Pick<Call, 'result' | 'error' | 'fault' | 'changes' | 'patches'>>;

const NO_CHANGES: readonly Change[] = Object.freeze([]);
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

  readonly data: WorldData;
  /** Settles once what the world had open has been closed. */
  released: Promise<unknown> | undefined;

  private readonly writes: Write[] = [];
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly mistakes = new Set<string>();
  private readonly pending: Pending[] = [];
  private readonly ids: IdSource;
  private readonly stalls = new Map<Attempt, NodeJS.Timeout | undefined>();
  private messages: readonly Message[] = Object.freeze([]);
  private queue: Promise<void> = Promise.resolve();
  private closedBecause: string | undefined;
  private running: Attempt | undefined;
  private refused = 0;
  /** Any write that has not been noted was made after this time. */
  private notedUntil = realNow();
  private gathered: Evidence | undefined;

  constructor(
    readonly blueprint: Blueprint,
    readonly scope: RunScope<WorldEvent> = new Scope(),
    private readonly asked?: AskedCalls,
  ) {
    this.data = new WorldData(blueprint, scope, this.fail);
    this.faults = new FaultSchedule(blueprint.faults);
    this.ids = new IdSource(blueprint.seed);
    this.rules = new RuleChecker(blueprint.rules, blueprint.invariants, blueprint.names, scope);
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
    const { state, writes } = this;
    if (this.gathered?.writes.length !== writes.length)
      this.gathered = gatherEvidence(this.blueprint, state, [...writes]);
    return { ...this.gathered, calls: this.attempts };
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
    return [...this.stalls.keys()].at(-1);
  }

  /** Makes a call. If it was `withheld`, it is logged and checked as an invalid one, and nothing runs. */
  submit(
    name: string,
    sent: unknown,
    origin?: Pick<Attempt, 'withheld' | 'response'>,
    own?: OwnCall,
  ): Promise<CallResult> {
    const { args, problem } = readArguments(sent);
    // A call that trails the agent's reply still belongs to that turn: a rule must not take the reply for the user's words.
    const messages =
      this.messages.at(-1)?.role === 'assistant' ? Object.freeze(this.messages.slice(0, -1)) : this.messages;
    const attempt: Attempt = {
      number: this.callsMade + 1,
      name,
      args,
      finishedBefore: this.log.length,
      messages,
      ...origin,
    };

    const caller = runningCalls.get()?.find((call) => call === this.pending[0]);
    if (caller) return Promise.reject(this.nestedCall(caller.attempt, name));
    if (this.closedBecause === undefined) {
      attempt.response ??= this.asked?.claim(name, args);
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

  /** Resolves once every call has finished, those that finishing calls lead to included. */
  async settle(): Promise<void> {
    while (this.pending.length > 0) await this.queue;
    if (this.blueprint.stores.size > 0 && !this.isClosed) await this.data.settle();
  }

  /** Fails the run or the test, whoever catches the error that goes with this. */
  readonly fail = (message: string): void => {
    if (this.mistakes.has(message)) return;
    this.mistakes.add(message);
    this.scope.emit({ kind: 'failure', failure: { kind: 'setup-mistake', message, call: this.running?.number } });
  };

  onClose(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  /** Takes no more calls. Those in progress are logged as errors, and only their writes to stores stand. */
  close(because: string): void {
    if (this.closedBecause !== undefined) return;
    this.noteOutsideWrites();
    const { running } = this;
    const written = running && this.noteWrite(running, this.data.state, this.data.takeWrites());
    this.closedBecause = because;
    this.running = undefined;
    this.released = Promise.allSettled([this.data.close(), ...this.cleanUps.map(async (cleanUp) => cleanUp())]);
    for (const timer of this.stalls.values()) clearTimeout(timer);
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
      const copy = () => copyJson(attempt.args, { subject: 'The value' }) as JsonObject;
      const validation = (tool.own && call.own?.valid) ?? (await tool.parameters.validate(copy()));
      if (this.pending[0] !== call) return;
      if ('problem' in validation) problem = `Invalid arguments for ${tool.name}: ${validation.problem}`;
      else if (!withheld || withheld.ifValid?.countsAsMade)
        attempt.valid = { args: validation.value, asJson: snapshot(validation.value, attempt.args as JsonObject) };
    }
    if (withheld && problem === undefined) {
      attempt.blocked = true;
      problem = withheld.ifValid?.error ?? withheld.error;
      this.warn(withheld.ifValid?.warning);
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

  private async run(call: Pending, tool: CompiledTool, valid: NonNullable<Attempt['valid']>, fault?: CompiledFault) {
    const { attempt, own } = call;
    const before = this.data.state;
    const aids = { now: new Date(this.blueprint.now), newId: this.ids.newId };
    this.running = attempt;
    this.notedUntil = realNow();
    const outcome = await runningCalls.run([...(runningCalls.get() ?? []), call], () =>
      worldInUse.run(this, () => carryOut(this.data, { tool, valid, own, aids, fail: this.fail })),
    );
    if (this.pending[0] !== call) return;
    this.running = undefined;
    const written = this.noteWrite(attempt, before, outcome.patches);
    this.ids.endCall(!('thrown' in outcome) || outcome.patches.length > 0);
    if ('thrown' in outcome) {
      const error = messageOf(outcome.thrown);
      if (isUsageError(outcome.thrown) && !this.mistakes.has(error)) this.noteMistake(error, attempt);
      this.warn(describeBug(tool, outcome.thrown));
      if (tool.own?.mode === 'real') this.noteCause(attempt, outcome.thrown);
      return this.finish(call, { status: 'error', error, ...written }, outcome.thrown);
    }

    const { result, returned } = outcome;
    if (fault) return this.injectFault(call, fault, { fault: 'after-write', ...written });
    this.finish(call, { status: 'ok', ...(result !== undefined && { result }), ...written }, undefined, returned);
  }

  private noteOutsideWrites(): void {
    if (this.blueprint.stores.size > 0 && !this.running)
      this.noteWrite({ number: OUTSIDE, name: '' }, this.data.state, this.data.takeWrites());
  }

  private noteWrite(writer: Pick<Attempt, 'number' | 'name'>, before: JsonObject, patches: Patch[]): Write {
    const between = [this.notedUntil, (this.notedUntil = realNow())] as const;
    if (patches.length === 0) return { changes: NO_CHANGES, patches };
    const { state } = this.data;
    const shape = new Shape(this.blueprint.shape, this.blueprint.start).between(before, state, patches);
    const changes = diffValues(before, state, [], shape).map((each) => Object.freeze(madeBy(each, [writer.number])));
    const write = { changes: Object.freeze(changes), patches };
    this.writes.push({ ...write, between });
    if (changes.length > 0) this.rules.afterWrite(writer, state);
    return write;
  }

  /** A stall holds back only the answer, so that an agent which gives up waiting can make its next call. */
  private injectFault(call: Pending, fault: CompiledFault, ending: Omit<Ending, 'status'>): void {
    const { error, stallMs } = fault;
    this.faults.fire(fault, call.attempt);
    this.pending.shift();
    const result = {
      record: this.record(call.attempt, { ...ending, status: 'error', error }),
      thrown: new Error(error),
    };
    const release = () => {
      this.stalls.delete(call.attempt);
      call.resolve(result);
    };
    if (stallMs === 0) release();
    else this.stalls.set(call.attempt, stallMs === Infinity ? undefined : setTimeout(release, stallMs));
  }

  /** Whatever went wrong around a call, the calls queued behind it must not wait for ever. */
  private giveUp(call: Pending, thrown: unknown): void {
    this.running = undefined;
    this.noteMistake(messageOf(thrown), call.attempt);
    if (this.pending[0] === call) this.finish(call, { status: 'error', error: messageOf(thrown) }, thrown);
  }

  private finish(call: Pending, ending: Ending, thrown?: unknown, returned?: unknown): void {
    this.pending.shift();
    call.resolve({ record: this.record(call.attempt, ending), thrown, returned });
  }

  private record(attempt: Attempt, ending: Ending): Call {
    const call = logged(attempt, ending);
    this.log.push(call);
    return call.record;
  }

  private refuseLate(attempt: Attempt): Promise<never> {
    const { name, args } = attempt;
    if (this.refused < MAX_LATE_CALLS_REPORTED) {
      const violations = this.rules.violationsBy(attempt, this.log, this.state);
      this.scope.emit({ kind: 'failure', failure: { kind: 'late', name, args, violations } });
    }
    return refuse(`The call of ${oneLine(name)} was refused, because ${this.closedBecause}.`, this.refused++);
  }

  private nestedCall(caller: Attempt, name: string): UsageError {
    const remedy =
      this.blueprint.tools.get(caller.name)?.own?.mode === 'real'
        ? `Give defineWorld() observe: ['${caller.name}'], and it runs beside the calls that it makes.`
        : 'Share a plain function between the two tools instead.';
    const error = new UsageError(
      `The tool ${caller.name} called the tool ${oneLine(name)} of its own world, which would wait for ever: ` +
        `calls run one at a time. ${remedy}`,
    );
    this.noteMistake(error.message, caller);
    return error;
  }

  private noteMistake(message: string, { number }: Attempt): void {
    this.scope.emit({ kind: 'failure', failure: { kind: 'tool-mistake', message, call: number } });
  }

  /** An ORM's error says only that a query failed. */
  private noteCause({ number, name }: Attempt, thrown: unknown): void {
    const { cause } = Object(thrown) as Error;
    if (cause === undefined || messageOf(thrown).includes(messageOf(cause))) return;
    this.scope.emit({
      kind: 'note',
      text: `Call ${number}, ${name}, failed because: ${oneLine(messageOf(cause), 300)}`,
    });
  }

  private warn(message: string | undefined): void {
    if (message !== undefined) this.scope.emit({ kind: 'warning', message });
  }
}

function logged(attempt: Attempt, ending: Ending): LoggedCall {
  const { number, name, args } = attempt;
  return { ...attempt, record: Object.freeze({ number, name, args, changes: [], patches: [], ...ending }) };
}

/** The validated arguments before the tool can change them. A schema's transform may leave something other than JSON. */
function snapshot(validated: unknown, sent: JsonObject): JsonObject {
  try {
    const copy = copyJson(validated, { subject: 'The value', dialect: 'sent' });
    return isRecord(copy) ? copy : sent;
  } catch {
    return sent;
  }
}
