import { performance } from 'node:perf_hooks';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { fromMessage, fromTrouble, type Finding } from '../expectations/finding';
import { storeTape, type StoredRun } from '../model/recording/tape';
import type { Source } from '../model/source';
import { Traffic } from '../model/traffic';
import { endStateOf } from '../results/end-state';
import type { RunRecord } from '../results/record';
import { hasFinding, isUnforgivable, outcomeOf } from '../results/verdict';
import { count, grouped } from '../text/count';
import { messageOf } from '../text/message-of';
import { hasLabels, Secrets } from '../text/secrets';
import { UsageError } from '../text/usage-error';
import { Engine } from '../world/engine';
import { expose } from '../world/expose';
import { assessRun } from './assess-run';
import { costOf } from './check-budget';
import { Conversation } from './converse';
import { currentRun } from './current-run';
import { loadScript } from './helper-model';
import { DEFAULT_TIMEOUT_MS } from './plan';
import type { Prepared } from './prepare';
import { refuseUnrun, storable } from './reply';
import { attachContext } from './run-context';
import { runWarnings } from './run-warnings';
import type { Run } from './spec';
import { findingsFromThrown, throwIfError } from './thrown';

const POLL_MS = 5;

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
    signal: AbortSignal;
    timeoutMs: number;
    timeOut: () => Promise<void>;
  },
) => Source;

export interface Played {
  record: RunRecord;
  warnings: string[];
  /** What a replay of the run needs. */
  store(): StoredRun;
}

/** One run in a fresh world. It never rejects. `onLate` hears of calls that come after it has ended. */
export function runOnce(
  plan: Prepared,
  number: number,
  source: MakeSource,
  onLate: (finding: Finding) => void,
): Promise<Played> {
  return new SingleRun(plan, number, source, onLate).play();
}

class SingleRun {
  private readonly engine: Engine;
  private readonly traffic: Traffic;
  private readonly conversation: Conversation;
  private readonly secrets = new Secrets();
  private readonly controller = new AbortController();
  private readonly findings: Finding[] = [];
  private readonly notes: string[] = [];
  private readonly warnings = new Set<string>();
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly timeoutMs: number;
  private bodyReadReply = false;
  private askedLate = false;
  private ended = false;

  constructor(
    private readonly plan: Prepared,
    private readonly number: number,
    source: MakeSource,
    private readonly onLate: (finding: Finding) => void,
  ) {
    const engine = (this.engine = new Engine(plan.blueprint));
    const { secrets, controller } = this;
    const { mask, spec } = plan;
    const { signal } = controller;
    const timeoutMs = (this.timeoutMs = spec.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const timeOut = () => engine.settle().then(() => this.timeOut());
    const onLateRequest = () => {
      if (!this.askedLate) this.fail(LATE_REQUEST);
      this.askedLate = true;
    };
    this.traffic = new Traffic(source(number, { secrets, mask, signal, timeoutMs, timeOut }), {
      engine,
      secrets,
      signal,
      blocked: spec.expect?.blocked ?? [],
      onLateRequest,
    });
    this.conversation = new Conversation(spec, engine, this.traffic);
  }

  async play(): Promise<Played> {
    const started = performance.now();
    const { signal } = this.controller;
    this.connect();
    const timer = setTimeout(() => this.timeOut(), this.timeoutMs);
    const aborted = new Promise<false>((resolve) => signal.addEventListener('abort', () => resolve(false)));
    const self = {
      fail: (finding: Finding) => this.fail(finding),
      warn: (text: string) => void this.warnings.add(text),
    };
    const acting = currentRun.run(self, () => this.traffic.within('agent', () => this.actAndJudge()));
    const finished = await Promise.race([aborted, acting]);
    clearTimeout(timer);

    const trouble = this.traffic.close(finished);
    if (trouble !== undefined) this.blameProvider(trouble);
    await Promise.allSettled(this.cleanUps.map(async (cleanUp) => cleanUp()));
    this.ended = true;
    const record = this.secrets.redactData(this.record(performance.now() - started));
    const signs =
      record.outcome === 'passed' ? runWarnings(this.plan.spec, this.engine, this.traffic, this.bodyReadReply) : [];
    return { record, warnings: this.secrets.redactData([...this.warnings, ...signs]), store: () => this.store(record) };
  }

  private store(record: RunRecord): StoredRun {
    const exchanges = storeTape(this.traffic.tape, this.plan.mask, this.secrets);
    const isRedacted = exchanges.some(({ response }) => hasLabels(JSON.stringify(response)));
    return {
      ...(hasFinding(record, 'timeout') && { timedOutMs: this.timeoutMs }),
      ...(isRedacted && record.outcome !== 'errored' && { outcome: record.outcome }),
      exchanges,
    };
  }

  private fail(finding: Finding): void {
    if (this.ended) this.onLate(this.secrets.redactData(finding));
    else this.findings.push(finding);
  }

  private connect(): void {
    const { maxCalls = 500 } = this.plan.spec;
    this.engine.hooks = {
      responseFor: (name, args) => this.traffic.responseFor(name, args),
      waiting: () => this.traffic.waitingCalls,
      admit: (call) => {
        if (call <= maxCalls) return;
        const text = `the agent went past ${count(maxCalls, 'call')}. If it needs more, raise "maxCalls".`;
        this.stop({ kind: 'call-limit', text, calls: [] }, 'the run went past "maxCalls"');
      },
      onTrouble: (trouble) => {
        if (trouble.kind === 'warning') return void this.warnings.add(trouble.message);
        // An agent that was cut off cannot be blamed for going on, only for what it went on to try.
        if (trouble.kind === 'late' && this.controller.signal.aborted && trouble.objections.length === 0) return;
        this.fail(fromTrouble(trouble));
      },
    };
  }

  /** Resolves to whether the agent came to its end, so that there was something to judge. */
  private async actAndJudge(): Promise<boolean> {
    const { engine, traffic, notes, secrets, number } = this;
    const { request } = this.plan.spec;
    const world = expose(engine);
    attachContext(world, { engine, traffic, notes, secrets, atEnd: (cleanUp) => void this.cleanUps.push(cleanUp) });
    const messages = request === undefined ? [] : [{ role: 'user' as const, content: request }];
    const run: Run = {
      world,
      request: request ?? '',
      messages,
      number,
      signal: this.controller.signal,
      fetch: traffic.fetchFor('agent'),
    };

    const finished = await this.act(run);
    engine.close('its run had ended');
    if (finished && !run.signal.aborted && traffic.trouble(true) === undefined) {
      await assessRun(this.plan, run, {
        engine,
        traffic,
        notes,
        conversation: this.conversation,
        findings: this.findings,
      });
    }
    return finished;
  }

  private async act(run: Run): Promise<boolean> {
    const { spec, body } = this.plan;
    const { conversation } = this;
    const checksReply = spec.expect?.reply !== undefined;
    const agentFinished = await this.attempt('agent', async () => {
      loadScript(this.traffic, 'agent', spec.script, run);
      this.findings.push(...(await conversation.hold(run, () => this.settle())));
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
        if (this.controller.signal.aborted) return false;
        const known = this.findings.some(({ kind, text }) => kind === 'author' && messageOf(thrown).startsWith(text));
        if (!known) this.findings.push(...findingsFromThrown(thrown, source));
        return false;
      },
    );
    await this.settle();
    if (this.controller.signal.aborted) return finished;
    if (finished && source === 'agent' && this.plan.body) this.traffic.awaitApprovals();
    else this.traffic.logDroppedCalls();
    await this.engine.settle();
    return finished;
  }

  /** Calls and model requests that nobody awaited still count, and so do the calls that they lead to. */
  private async settle(): Promise<void> {
    const awaitsModel = () => this.traffic.waitingFor.length > 0 && !this.controller.signal.aborted;
    do {
      while (awaitsModel()) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      await this.engine.settle();
      await new Promise((resolve) => setImmediate(resolve));
    } while (this.engine.unfinished || awaitsModel());
  }

  private timeOut(): void {
    if (this.controller.signal.aborted) return;
    const { unfinished, stalled } = this.engine;
    const asking = this.traffic.waitingFor.length > 0;
    const call = unfinished ?? (asking ? undefined : stalled);
    const waiting = call ? `, in the tool ${call.name}` : asking ? ', waiting for the model' : '';
    const remedy =
      call && call === stalled
        ? 'A fault was still holding back its answer.'
        : 'If the run needs longer, raise "timeoutMs".';
    const text = `no end after ${grouped(this.timeoutMs)} ms${waiting}. ${remedy}`;
    this.traffic.logDroppedCalls();
    this.stop({ kind: 'timeout', text, calls: call ? [call.number] : [] }, 'the run timed out');
  }

  private stop(finding: Finding, because: string): void {
    this.findings.push(finding);
    this.engine.close(because);
    this.controller.abort(new Error(`Aborted, because ${because}.`));
  }

  /** Whatever else went wrong may follow from the missing answer, so only what is wrong in any case is kept. */
  private blameProvider(trouble: string): void {
    const kept = this.findings.filter((finding) => isUnforgivable({ findings: [finding] }));
    this.findings.splice(0, Infinity, ...kept, fromMessage('provider', this.secrets.redact(trouble)));
  }

  private record(durationMs: number): RunRecord {
    const { engine, findings, notes, number } = this;
    const { reply, turns } = this.conversation;
    const cost = costOf(this.traffic.exchanges, this.plan.spec.prices ?? {});
    return {
      number,
      outcome: outcomeOf({ findings }),
      calls: engine.calls.map(({ patches: _, ...call }) => call),
      changes: engine.changes,
      endState: endStateOf(engine.changes, engine.shape),
      violations: engine.referee.violations,
      findings,
      notes,
      conversation: turns,
      traffic: this.traffic.exchanges,
      ...(reply !== undefined && { reply: storable(reply) }),
      ...(cost !== undefined && { cost }),
      durationMs: Math.round(durationMs),
    };
  }
}
