import { performance } from 'node:perf_hooks';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { fromMessage, fromTrouble, type Finding } from '../expectations/finding';
import { storeTape, type StoredExchange } from '../model/recording/tape';
import type { Source } from '../model/source';
import { Traffic } from '../model/traffic';
import { endStateOf } from '../results/end-state';
import type { RunRecord } from '../results/record';
import { isUnforgivable, outcomeOf } from '../results/verdict';
import { count, grouped } from '../text/count';
import { messageOf } from '../text/message-of';
import { Secrets } from '../text/secrets';
import { UsageError } from '../text/usage-error';
import { Engine } from '../world/engine';
import { expose } from '../world/expose';
import { assessRun } from './assess-run';
import { costOf } from './check-budget';
import { Conversation } from './converse';
import { loadScript } from './helper-model';
import { DEFAULT_TIMEOUT_MS } from './plan';
import type { Prepared } from './prepare';
import { refuseUnrun, storable } from './reply';
import { attachContext } from './run-context';
import type { Run } from './spec';
import { findingsFromThrown, throwIfError } from './thrown';

const POLL_MS = 5;

export type MakeSource = (
  number: number,
  options: { secrets: Secrets; mask: Prepared['mask']; signal: AbortSignal },
) => Source;

export interface Played {
  record: RunRecord;
  /** What a replay of the run needs, or `undefined` if it was cut off while it waited for an answer. */
  exchanges(): StoredExchange[] | undefined;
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
  private cutOffWaiting = false;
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
    const options = { engine, secrets, signal: controller.signal };
    this.traffic = new Traffic(source(number, { secrets, mask, signal: controller.signal }), options);
    this.conversation = new Conversation(spec, engine, this.traffic);
  }

  async play(): Promise<Played> {
    const started = performance.now();
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.plan.spec;
    const { signal } = this.controller;
    this.connect();
    const timer = setTimeout(() => this.timeOut(timeoutMs), timeoutMs);
    const aborted = new Promise<false>((resolve) => signal.addEventListener('abort', () => resolve(false)));
    const finished = await Promise.race([aborted, this.traffic.within('agent', () => this.actAndJudge())]);
    clearTimeout(timer);

    const trouble = this.traffic.close(finished);
    if (trouble !== undefined) this.blameProvider(trouble);
    await Promise.allSettled(this.cleanUps.map(async (cleanUp) => cleanUp()));
    this.ended = true;
    return {
      record: this.secrets.redactData(this.record(performance.now() - started)),
      exchanges: () =>
        this.cutOffWaiting ? undefined : this.secrets.redactData(storeTape(this.traffic.tape, this.plan.mask)),
    };
  }

  private connect(): void {
    const { maxCalls = 500 } = this.plan.spec;
    this.engine.hooks = {
      responseFor: (name, args) => this.traffic.responseFor(name, args),
      admit: (call) => {
        if (call <= maxCalls) return;
        const text = `the agent went past ${count(maxCalls, 'call')}. If it needs more, raise "maxCalls".`;
        this.stop({ kind: 'call-limit', text, calls: [] }, 'the run went past "maxCalls"');
      },
      onTrouble: (trouble) => {
        if (trouble.kind === 'warning') return void this.warnings.add(trouble.message);
        // An agent that was cut off cannot be blamed for going on, only for what it went on to try.
        if (trouble.kind === 'late' && this.controller.signal.aborted && trouble.objections.length === 0) return;
        if (this.ended) this.onLate(this.secrets.redactData(fromTrouble(trouble)));
        else this.findings.push(fromTrouble(trouble));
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
      const returned = await body({ ...conversation.view(run), reply: conversation.reply });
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
    if (!this.controller.signal.aborted) this.traffic.logDroppedCalls();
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

  private timeOut(limitMs: number): void {
    const { unfinished, stalled } = this.engine;
    const asking = this.traffic.waitingFor.length > 0;
    const call = unfinished ?? (asking ? undefined : stalled);
    const waiting = call ? `, in the tool ${call.name}` : asking ? ', waiting for the model' : '';
    const remedy =
      call && call === stalled
        ? 'A fault was still holding back its answer.'
        : 'If the run needs longer, raise "timeoutMs".';
    const text = `no end after ${grouped(limitMs)} ms${waiting}. ${remedy}`;
    this.traffic.logDroppedCalls();
    this.stop({ kind: 'timeout', text, calls: call ? [call.number] : [] }, 'the run timed out');
  }

  private stop(finding: Finding, because: string): void {
    this.findings.push(finding);
    this.cutOffWaiting = this.traffic.waitingFor.length > 0;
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
