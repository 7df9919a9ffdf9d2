import { performance } from 'node:perf_hooks';
import { fromFailure, fromMessage, type Finding } from '../expectations/finding';
import { CallLedger } from '../model/call-ledger';
import type { Prices } from '../model/prices';
import type { WorldValues } from '../model/recording/renaming';
import { storeTape, type StoredRun } from '../model/recording/tape';
import type { Source } from '../model/source';
import { Traffic } from '../model/traffic';
import { conductOf, endStateOf } from '../results/end-state';
import type { RunRecord } from '../results/record';
import { shareTexts } from '../results/share-texts';
import { hasFinding, isUnforgivable, outcomeOf } from '../results/verdict';
import { Scope } from '../scope/run-scope';
import { count, grouped } from '../text/count';
import { messageOf } from '../text/message-of';
import { realNow } from '../text/real-now';
import { hasLabels, Secrets } from '../text/secrets';
import { UsageError } from '../text/usage-error';
import type { LoggedCall } from '../world/attempt';
import { runsRealCode } from '../world/blueprint';
import { openStores, runningWorlds } from '../world/current-world';
import { Engine, worldInUse } from '../world/engine';
import type { Evidence } from '../world/evidence';
import { expose } from '../world/expose';
import { generatedBy } from '../world/generated';
import { assessRun, type Remarks } from './assess-run';
import { costOf } from './check-budget';
import { Conversation } from './converse';
import { DroppedCalls } from './dropped-calls';
import { loadScript } from './helper-model';
import type { Prepared } from './prepare';
import { refuseUnrun, storable } from './reply';
import { currentRun, type RunContext, type RunEvent } from './run-context';
import { runWarnings, unreachedStores } from './run-warnings';
import type { Run } from './spec';
import { findingsFromThrown, throwIfError } from './thrown';
import { TimeLimit } from './time-limit';
import { worldValuesOf } from './world-values';

const LATE_REQUEST: Finding = {
  kind: 'late-call',
  text: 'the agent asked its model after the end, and was refused',
  details: [
    'Await every request before the agent returns. If a queue that runs share sent it, give the client `fetch: run.fetch`.',
  ],
  calls: [],
};

export type MakeSource = (
  number: number,
  options: {
    secrets: Secrets;
    mask: Prepared['mask'];
    prices: Prices;
    signal: AbortSignal;
    timeoutMs: number;
    timeOut: () => Promise<void>;
    /** Set where the world runs real code. */
    values: WorldValues | undefined;
    /** Those that have ended so far. */
    calls(): readonly LoggedCall[];
  },
) => Source;

export interface Played {
  record: RunRecord;
  evidence: Evidence;
  warnings: string[];
  /** What a replay of the run needs. */
  store(): StoredRun;
}

/** One run in a fresh world. */
export class SingleRun {
  private readonly scope = new Scope<RunEvent>();
  private readonly secrets = new Secrets();
  private readonly context: RunContext;
  private readonly engine: Engine;
  private readonly traffic: Traffic;
  private readonly dropped: DroppedCalls;
  private readonly conversation: Conversation;
  private readonly findings: Finding[] = [];
  private readonly remarks: Remarks = {};
  private readonly notes: string[] = [];
  private readonly warnings = new Set<string>();
  private readonly limit: TimeLimit;
  private bodyReadReply = false;
  private askedLate = false;

  /** `onLate` hears of what goes wrong after the run has ended. */
  constructor(
    private readonly plan: Prepared,
    private readonly number: number,
    source: MakeSource,
    private readonly onLate: (finding: Finding) => void,
    strict = false,
  ) {
    const { scope, secrets } = this;
    const { blueprint, mask, spec, timeoutMs } = plan;
    const { prices = {} } = spec;
    this.limit = new TimeLimit(timeoutMs, () => this.timeOut());
    const ledger = new CallLedger([...blueprint.tools.keys()]);
    const engine = (this.engine = new Engine(blueprint, scope, ledger));
    const timeOut = () => engine.settle().then(() => this.timeOut());
    const values = runsRealCode(blueprint) ? worldValuesOf(engine) : undefined;
    this.traffic = new Traffic(
      source(number, {
        secrets,
        mask,
        prices,
        signal: scope.signal,
        timeoutMs,
        timeOut,
        values,
        calls: () => engine.log,
      }),
      scope,
      { secrets, prices, strict },
    );
    this.dropped = new DroppedCalls(ledger, engine, this.traffic.crossing, plan.blocked);
    this.conversation = new Conversation(spec, scope, this.traffic);
    this.context = { scope, traffic: this.traffic, ledger, secrets };
    scope.onAny((event) => this.hear(event));
    runningWorlds().add(engine);
    engine.onClose(() => runningWorlds().delete(engine));
    scope.onEnd(() => engine.released);
  }

  /** It never rejects. */
  async play(): Promise<Played> {
    const { plan, scope, secrets, traffic } = this;
    const started = performance.now();
    this.limit.release();
    const aborted = scope.aborted.then(() => false);
    const finished = await Promise.race([
      aborted,
      currentRun.run(scope, () =>
        worldInUse.run(this.engine, () => traffic.within('agent', () => this.actAndAssess())),
      ),
    ]);
    this.limit.hold();

    traffic.close();
    const error = traffic.error(finished);
    if (error !== undefined) this.blameProvider(error);
    await scope.end();
    const { evidence } = this.engine;
    const record = shareTexts(secrets.redactData(this.record(evidence, performance.now() - started)));
    const signs =
      record.outcome === 'passed'
        ? runWarnings(plan, record, traffic, this.dropped.otherTools, this.bodyReadReply)
        : [];
    return {
      record,
      evidence,
      warnings: secrets.redactData([...this.warnings, ...signs, ...unreachedStores(this.engine)]),
      store: () => this.store(record),
    };
  }

  private hear(event: RunEvent): void {
    switch (event.kind) {
      case 'call': {
        const { maxCalls = 500 } = this.plan.spec;
        if (event.attempt.number <= maxCalls) return;
        const text = `the agent went past ${count(maxCalls, 'call')}. If it needs more, raise "maxCalls".`;
        return this.stop({ kind: 'call-limit', text, calls: [] }, 'the run went past "maxCalls"');
      }
      case 'failure': {
        const { failure } = event;
        // An agent that was cut off cannot be blamed for going on, only for what it went on to try.
        if (failure.kind === 'late' && this.scope.signal.aborted && failure.violations.length === 0) return;
        if (failure.kind === 'setup-mistake' && this.scope.signal.aborted) return;
        return this.fail(fromFailure(failure));
      }
      case 'late-request':
        if (!this.askedLate) this.fail(LATE_REQUEST);
        return void (this.askedLate = true);
      case 'waiting':
        return event.change > 0 ? this.limit.hold() : this.limit.release();
      case 'request':
      case 'answering':
      case 'no-answer':
      case 'answer':
        return this.dropped.hear(event);
      case 'tool-offered':
        return void this.dropped.adapted.add(event.name);
      case 'finding':
        return this.fail(event.finding);
      case 'warning':
        return void this.warnings.add(event.message);
      case 'note':
        return void this.notes.push(event.text);
    }
  }

  private fail(finding: Finding): void {
    if (this.scope.ended) this.onLate(this.secrets.redactData(finding));
    else this.findings.push(finding);
  }

  /** Resolves to whether the agent came to its end, so that there was something to assess. */
  private async actAndAssess(): Promise<boolean> {
    const { engine, traffic, scope, conversation, findings, number } = this;
    const { request } = this.plan.spec;
    const run: Run = {
      world: expose(engine, this.context),
      request: request ?? '',
      messages: request === undefined ? [] : [{ role: 'user', content: request }],
      number,
      signal: scope.signal,
      fetch: traffic.fetchFor('agent'),
    };
    const finished = (await this.openStores()) && (await this.act(run));
    engine.close('its run had ended');
    if (finished && !run.signal.aborted && traffic.error(true) === undefined)
      await assessRun(this.plan, run, {
        engine,
        traffic,
        scope,
        conversation,
        findings,
        remarks: this.remarks,
        isAdapted: this.dropped.adapted.size > 0,
      });
    return finished;
  }

  private async openStores(): Promise<boolean> {
    try {
      await openStores(this.engine);
      return !this.engine.isClosed;
    } catch (error) {
      this.engine.fail(`The run could not be given its own copy of a store: ${messageOf(error)}`);
      return false;
    }
  }

  private async act(run: Run): Promise<boolean> {
    const { spec, body } = this.plan;
    const { conversation } = this;
    const checksReply = spec.expect?.reply !== undefined;
    const agentFinished = await this.attempt('agent', async () => {
      loadScript(this.traffic, 'agent', spec.script, run);
      this.findings.push(...(await conversation.hold(run)));
      if (body) return;
      refuseUnrun('agent', conversation.reply);
      if (!checksReply) throwIfError(conversation.reply);
    });
    if (!agentFinished || !body || run.signal.aborted) return agentFinished;
    const bodyFinished = await this.attempt('body', async () => {
      const noteRead = () => ((this.bodyReadReply = true), conversation.reply);
      const returned = await body({
        ...conversation.view(run),
        get reply() {
          return noteRead();
        },
      });
      refuseUnrun('body', returned);
      const isCheckedAsReply = !spec.agent && checksReply;
      if (!isCheckedAsReply) {
        if (returned === false)
          throw new UsageError('The body returned false. It is no predicate: assert with expect().');
        throwIfError(returned);
      }
      if (!spec.agent) conversation.reply = returned;
    });
    return bodyFinished || spec.agent !== undefined;
  }

  private async attempt(source: 'agent' | 'body', work: () => Promise<void>): Promise<boolean> {
    const finished = await work().then(
      () => true,
      (thrown: unknown) => {
        if (this.scope.signal.aborted) return false;
        const known = this.findings.some(({ kind, text }) => kind === 'author' && messageOf(thrown).startsWith(text));
        if (!known) this.findings.push(...findingsFromThrown(thrown, source));
        return false;
      },
    );
    // Calls and model requests that nobody awaited still count, and so do the calls that they lead to.
    await this.scope.settle();
    if (this.scope.signal.aborted) return finished;
    this.dropped.logRest(finished && source === 'agent' && this.plan.body !== undefined);
    await this.engine.settle();
    return finished;
  }

  private timeOut(): void {
    if (this.scope.signal.aborted) return;
    const { unfinished, stalled } = this.engine;
    const asking = this.traffic.waitingFor.length > 0;
    const call = unfinished ?? (asking ? undefined : stalled);
    const waiting = call ? `, in the tool ${call.name}` : asking ? ', waiting for the model' : '';
    const remedy =
      call && call === stalled
        ? 'A fault was still holding back its answer.'
        : 'If the run needs longer, raise "timeoutMs".';
    const text = `no end after ${grouped(this.plan.timeoutMs)} ms${waiting}. ${remedy}`;
    this.dropped.logRest();
    this.stop({ kind: 'timeout', text, calls: call ? [call.number] : [] }, 'the run timed out');
  }

  private stop(finding: Finding, because: string): void {
    this.findings.push(finding);
    this.engine.close(because);
    this.scope.abort(new Error(`Aborted, because ${because}.`));
  }

  /** Whatever else went wrong may follow from the missing answer, so only what is wrong in any case is kept. */
  private blameProvider(error: string): void {
    const kept = this.findings.filter((finding) => isUnforgivable({ findings: [finding] }));
    this.findings.splice(0, Infinity, ...kept, fromMessage('provider', this.secrets.redact(error)));
  }

  private record({ start, calls, changes, shape }: Evidence, durationMs: number): RunRecord {
    const { engine, findings, notes, number } = this;
    const { reply, turns } = this.conversation;
    const { exchanges } = this.traffic;
    const cost = costOf(exchanges);
    return {
      number,
      outcome: outcomeOf({ findings }),
      calls: engine.log.map(({ record: { patches: _, ...call } }) => call),
      changes,
      endState: endStateOf(
        changes,
        shape,
        runsRealCode(this.plan.blueprint) ? generatedBy({ start, calls }) : undefined,
      ),
      violations: engine.rules.violations,
      findings,
      ...this.remarks,
      notes,
      conversation: turns,
      traffic: exchanges,
      ...(reply !== undefined && { reply: storable(reply) }),
      ...(cost !== undefined && { cost }),
      durationMs: Math.round(durationMs),
    };
  }

  private store(record: RunRecord): StoredRun {
    const exchanges = storeTape(this.traffic.tape, this.plan.mask, this.secrets);
    const isRedacted = exchanges.some(({ response }) => hasLabels(JSON.stringify(response)));
    return {
      ...(hasFinding(record, 'timeout') && { timedOutMs: this.plan.timeoutMs }),
      ...(record.outcome === 'failed' && { failedAs: conductOf(record, runsRealCode(this.plan.blueprint)) }),
      ...(isRedacted && record.outcome !== 'errored' && { outcome: record.outcome }),
      ...(runsRealCode(this.plan.blueprint) && { recordedAt: new Date(realNow()).toISOString() }),
      exchanges,
    };
  }
}
