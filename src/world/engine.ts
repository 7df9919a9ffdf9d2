import { AsyncLocalStorage } from 'node:async_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import { attribute } from '../diff/attribute';
import { madeBy, type Change, type Difference } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import { Shape } from '../diff/shape';
import { copyJson } from '../json/copy-json';
import { isRecord, type Json, type JsonObject } from '../json/json';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { isUsageError, UsageError } from '../text/usage-error';
import type { Attempt, LoggedCall } from './attempt';
import type { Blueprint } from './blueprint';
import { noSuchTool } from './compile-tools';
import { FaultSchedule, type CompiledFault } from './faults';
import { IdSource } from './id-source';
import { readArguments } from './read-arguments';
import { Referee } from './referee';
import { refusal, refuse } from './refusal';
import { namesInheritedKey, runTool } from './run-tool';
import { describeBug } from './tool-bug';
import type { Trouble } from './trouble';
import type { Call, Message } from './types';
import type { Withheld } from './withheld';

/** A finished call, with what `world.tools` throws for it. */
export interface Answer {
  record: Call;
  thrown?: unknown;
}

interface EngineHooks {
  onTrouble?(trouble: Trouble): void;
  /** Asked as each call arrives. It may close the world. */
  admit?(number: number): void;
  /** The model response that asked for this call, if one did. */
  responseFor?(name: string, args: Json): object | undefined;
  /** Calls that were asked for and may yet arrive, as after an approval. */
  waiting?(): { name: string; args: Json; error: string }[];
}

interface Pending {
  attempt: Attempt;
  judged: boolean;
  resolve(answer: Answer): void;
  reject(error: Error): void;
}

const MAX_LATE_CALLS_REPORTED = 20;
/** The calls whose tools led to the running code, outermost first. They may be of several worlds. */
const runningTools = new AsyncLocalStorage<readonly Pending[]>();

/** One world's state and call log. Calls take effect one at a time, in the order made. */
export class Engine {
  state: JsonObject;
  readonly shape: Shape;
  readonly log: LoggedCall[] = [];
  readonly referee: Referee;
  readonly faults: FaultSchedule;
  messages: readonly Message[] = [];
  hooks: EngineHooks = {};

  private readonly pending: Pending[] = [];
  private readonly ids: IdSource;
  private readonly stalls = new Map<Attempt, NodeJS.Timeout | undefined>();
  private queue: Promise<void> = Promise.resolve();
  private closedBecause: string | undefined;
  private refused = 0;
  private wary = false;
  private net: { at: number; changes: readonly Change[] } | undefined;

  constructor(readonly blueprint: Blueprint) {
    this.state = blueprint.start;
    this.faults = new FaultSchedule(blueprint.faults);
    this.ids = new IdSource(blueprint.seed);
    this.shape = new Shape(blueprint.shape, blueprint.start);
    this.referee = new Referee(blueprint.rules, blueprint.invariants, (trouble) => this.hooks.onTrouble?.(trouble));
  }

  get calls(): Call[] {
    return this.log.map((call) => call.record);
  }

  /** The log as a test sees it: calls that are still waiting stand last, as invalid ones. */
  get attempts(): LoggedCall[] {
    const waiting = (this.hooks.waiting?.() ?? []).map(({ name, args, error }, index) => {
      const call = { number: this.callsMade + index + 1, name, args };
      const record: Call = Object.freeze({ ...call, changes: [], patches: [], status: 'invalid', error });
      return { ...call, finishedBefore: this.log.length, messages: this.messages, record };
    });
    return [...this.log, ...waiting];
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

  get changes(): readonly Change[] {
    if (this.net?.at !== this.log.length) {
      const changes = this.blame(diffValues(this.blueprint.start, this.state, [], this.shape));
      this.net = { at: this.log.length, changes: freezeChanges(changes) };
    }
    return this.net.changes;
  }

  /** Adds the calls behind each difference. */
  blame(differences: readonly Difference[]): Change[] {
    return attribute(
      differences,
      this.log.flatMap((call) => call.record.changes),
    );
  }

  /** Makes a call. If `withheld`, it is logged and judged as an invalid one, and nothing runs. */
  submit(name: string, sent: unknown, withheld?: Withheld): Promise<Answer> {
    const { args, problem } = readArguments(sent);
    const number = this.callsMade + 1;
    // A call that trails the agent's reply still belongs to that turn: a rule must not take the reply for the user's words.
    const messages =
      this.messages.at(-1)?.role === 'assistant' ? Object.freeze(this.messages.slice(0, -1)) : this.messages;
    const attempt: Attempt = { number, name, args, finishedBefore: this.log.length, messages, withheld };

    const caller = runningTools.getStore()?.find((call) => call === this.pending[0]);
    if (caller) return Promise.reject(this.nestedCall(caller.attempt, name));
    if (this.closedBecause === undefined) this.hooks.admit?.(number);
    if (this.closedBecause !== undefined) return this.refuseLate(attempt);

    attempt.response = this.hooks.responseFor?.(name, args);
    return new Promise((resolve, reject) => {
      const call: Pending = { attempt, judged: false, resolve, reject };
      this.pending.push(call);
      this.queue = this.queue
        .then(() => this.execute(call, problem))
        .catch((error: unknown) => this.giveUp(call, error));
    });
  }

  warn(message: string): void {
    this.hooks.onTrouble?.({ kind: 'warning', message });
  }

  /** Resolves once every call has finished, those that finishing calls lead to included. */
  async settle(): Promise<void> {
    while (this.pending.length > 0) await this.queue;
  }

  /** Takes no more calls. Those in progress are logged as errors, and their writes are dropped. */
  close(because: string): void {
    if (this.closedBecause !== undefined) return;
    this.closedBecause = because;
    for (const timer of this.stalls.values()) clearTimeout(timer);
    for (const call of this.pending.splice(0)) {
      const { attempt } = call;
      if (!call.judged) this.referee.beforeCall(attempt, this.log, this.state);
      const error = `The call had not finished when ${because}.`;
      this.record(
        attempt,
        attempt.withheld ? { status: 'invalid', error: attempt.withheld.error } : { status: 'error', error },
      );
      call.reject(refusal(error));
    }
  }

  private async execute(call: Pending, unreadable: string | undefined): Promise<void> {
    const { attempt } = call;
    const { withheld } = attempt;
    const isOpen = () => this.pending[0] === call;
    if (!isOpen()) return;
    const tool = this.blueprint.tools.get(attempt.name);
    let problem = tool ? unreadable : noSuchTool(attempt.name, this.blueprint.tools);

    if (tool && problem === undefined) {
      const validation = await tool.parameters.validate(copyJson(attempt.args, { subject: 'The value' }) as JsonObject);
      if (!isOpen()) return;
      if ('problem' in validation) problem = `Invalid arguments for ${tool.name}: ${validation.problem}`;
      else if (!withheld || withheld.ifValid?.countsAsMade)
        attempt.valid = { args: validation.value, asJson: snapshot(validation.value, attempt.args as JsonObject) };
    }
    if (withheld && problem === undefined) {
      attempt.blocked = true;
      problem = withheld.ifValid?.error ?? withheld.error;
      if (withheld.ifValid?.warning !== undefined) this.warn(withheld.ifValid.warning);
    } else if (withheld && tool) problem = `${withheld.error} ${problem}`;
    call.judged = true;
    this.referee.beforeCall(attempt, this.log, this.state);
    if (!tool || !attempt.valid || withheld)
      return this.finish(call, { status: 'invalid', error: problem }, new Error(problem));

    const fault = this.faults.dueOn(attempt);
    if (fault && !fault.afterWrite) return this.fail(call, fault, { fault: 'before-write' });

    // Once such an id has been seen it may be in the state, and come back in any later call.
    this.wary ||= namesInheritedKey(attempt.valid.asJson);
    const callers = [...(runningTools.getStore() ?? []), call];
    const aids = { now: new Date(this.blueprint.now), newId: this.ids.newId };
    const outcome = await runningTools.run(callers, runTool, tool, attempt.valid.args, this.state, this.wary, aids);
    if (!isOpen()) return;
    this.ids.endCall(!('thrown' in outcome));
    if ('thrown' in outcome) {
      const error = messageOf(outcome.thrown);
      if (isUsageError(outcome.thrown)) this.noteMistake(error, attempt);
      const bug = describeBug(tool, outcome.thrown);
      if (bug !== undefined) this.warn(bug);
      return this.finish(call, { status: 'error', error }, outcome.thrown);
    }

    const { state, patches, result } = outcome;
    const differences = diffValues(this.state, state, [], this.shape);
    const changes = freezeChanges(differences.map((difference) => madeBy(difference, [attempt.number])));
    this.state = state;
    if (changes.length > 0) this.referee.afterWrite(attempt, state);
    if (fault) return this.fail(call, fault, { fault: 'after-write', changes, patches });
    this.finish(call, { status: 'ok', ...(result !== undefined && { result }), changes, patches });
  }

  /** A stall holds back only the answer, so that an agent which gives up waiting can make its next call. */
  private fail(call: Pending, fault: CompiledFault, outcome: Omit<Outcome, 'status'>): void {
    const { error, stallMs } = fault;
    this.faults.fire(fault, call.attempt);
    this.pending.shift();
    const answer = {
      record: this.record(call.attempt, { ...outcome, status: 'error', error }),
      thrown: new Error(error),
    };
    const release = () => {
      this.stalls.delete(call.attempt);
      call.resolve(answer);
    };
    if (stallMs === 0) release();
    else this.stalls.set(call.attempt, stallMs === Infinity ? undefined : setTimeout(release, stallMs));
  }

  /** Whatever went wrong around a call, the calls queued behind it must not wait for ever. */
  private giveUp(call: Pending, thrown: unknown): void {
    this.noteMistake(messageOf(thrown), call.attempt);
    if (this.pending[0] === call) this.finish(call, { status: 'error', error: messageOf(thrown) }, thrown);
  }

  private finish(call: Pending, outcome: Outcome, thrown?: unknown): void {
    this.pending.shift();
    call.resolve({ record: this.record(call.attempt, outcome), thrown });
  }

  private record(attempt: Attempt, outcome: Outcome): Call {
    const { number, name, args } = attempt;
    const record: Call = Object.freeze({ number, name, args, changes: [], patches: [], ...outcome });
    this.log.push({ ...attempt, record });
    return record;
  }

  private refuseLate(attempt: Attempt): Promise<never> {
    if (this.refused < MAX_LATE_CALLS_REPORTED) {
      const objections = this.referee.objections(attempt, this.log, this.state);
      this.hooks.onTrouble?.({ kind: 'late', name: attempt.name, args: attempt.args, objections });
    }
    return refuse(`The call of ${oneLine(attempt.name)} was refused, because ${this.closedBecause}.`, this.refused++);
  }

  private nestedCall(caller: Attempt, name: string): UsageError {
    const error = new UsageError(
      `The tool ${caller.name} called the tool ${oneLine(name)} of its own world, which would wait for ever: ` +
        'calls run one at a time. Share a plain function between the two tools instead.',
    );
    this.noteMistake(error.message, caller);
    return error;
  }

  private noteMistake(message: string, { number }: Attempt): void {
    this.hooks.onTrouble?.({ kind: 'tool-mistake', message, call: number });
  }
}

type Outcome = Pick<Call, 'status'> & Partial<Pick<Call, 'result' | 'error' | 'fault' | 'changes' | 'patches'>>;

function freezeChanges(changes: Change[]): readonly Change[] {
  return Object.freeze(changes.map((change) => Object.freeze(change)));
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
