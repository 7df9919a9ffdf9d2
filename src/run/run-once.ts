import { performance } from 'node:perf_hooks';
import { assess } from './checks/assess';
import type { LogEntry, RunLog } from './checks/run-log';
import { gate } from '../edge/gate';
import { loadRelay } from '../edge/relay/load';
import { UsageError } from '../util/text/usage-error';
import { unguarded } from '../core/world/guard';
import { fromFailure, type Finding } from '../core/expectations/finding';
import type { StoredRun } from '../edge/model/recording/stored-run';
import type { RunRecord } from './record/record';
import { shareTexts } from './record/share-texts';
import { messageOf } from '../util/text/message-of';
import type { Secrets } from '../util/text/secrets';
import type { Doubt } from '../util/text/doubt';
import { openStores } from '../core/world/current-world';
import type { Evidence } from '../core/world/evidence';
import { expose } from '../core/world/expose';
import { act } from './act';
import type { AppCopy } from './app/app-copy';
import { loadApps } from './app/load';
import { conclude } from './conclude';
import { cutOff, limitCalls, limitRequests, timeOut } from './cut-off';
import { makeParts, type MakeSource, type Parts } from './parts';
import type { Prepared } from './prepare';
import { currentRun, type RunEvent } from './run-context';
import { factsOf, storedRunOf } from './run-record';
import type { Run } from './spec';
import { TimeLimit } from './time-limit';

const LATE_REQUEST: Finding = {
  kind: 'late-call',
  text: 'the agent asked its model after the end, and was refused',
  details: [
    'Await every request before the agent returns. If a queue that runs share sent it, give the client `fetch: run.fetch`.',
  ],
  calls: [],
};

const NO_SERVER: Run['server'] = {
  url: '',
  fetch: () =>
    Promise.reject(new UsageError('run.server needs a world with a server. Give defineWorld() server: { command }.')),
};

/** A run that is over. */
export interface Played {
  readonly record: RunRecord;
  /** The doubts that the scenario has not acknowledged. They do not change the run's outcome. */
  readonly doubts: Doubt[];
  readonly advice: string[];
  readonly log: RunLog;
  readonly evidence: Evidence;
  /** For any output that is made from `log` or `evidence`, which have the real values. */
  readonly secrets: Secrets;
  /** The run has used a host or a program that its world allows. */
  readonly hasUsedDeclared: boolean;
  /** Adds to its log, and gives the run as it is then assessed. */
  with(entry: LogEntry): Played;
  /** What a replay of it needs. */
  store(): StoredRun;
}

/** A run in a fresh world, which writes what happens to its log, and decides nothing. */
export class SingleRun {
  private readonly parts: Parts;
  private readonly limit: TimeLimit;
  private askedLate = false;
  private assessAgain: (() => Played) | undefined;

  /** `onLate` hears of what goes wrong after the run has ended. */
  constructor(
    plan: Prepared,
    number: number,
    source: MakeSource,
    private readonly onLate: (finding: Finding, played: Played) => void,
    private readonly copy?: AppCopy,
  ) {
    const expire = () => timeOut(this.parts);
    this.limit = new TimeLimit(plan.timeoutMs, expire);
    this.parts = makeParts(plan, number, source, expire);
    this.parts.scope.onAny((event) => this.hear(event));
  }

  /** The promise never rejects. */
  async play(): Promise<Played> {
    const { scope, engine, traffic, secrets, log } = this.parts;
    const started = performance.now();
    this.limit.release();
    const finished = await Promise.race([
      scope.aborted.then(() => false),
      currentRun.run(scope, () => engine.within(() => traffic.within('agent', () => this.playInside()))),
    ]);
    this.limit.hold();

    traffic.close();
    const reason = traffic.error(finished);
    const { isCrossed } = traffic.crossing;
    if (reason !== undefined) log.push({ kind: 'no-answer', reason: secrets.redactMessages(reason), isCrossed });
    for (const doubt of traffic.doubtsAboutScripts(finished)) log.push({ kind: 'doubt', doubt });
    const errors = [...(await Promise.all([engine.released, this.parts.repeats?.close()])), await scope.end()];
    for (const error of errors.flatMap((some) => some ?? []))
      log.push({ kind: 'failed-clean-up', reason: messageOf(error) });
    const { evidence } = engine;
    log.push({
      kind: 'closed',
      evidence,
      exchanges: traffic.exchanges,
      isScripted: traffic.isScripted(),
      ...traffic.failures.inDoubt,
      unknownTools: engine.table.unknownTools,
      offered: engine.offered,
      replies: this.parts.conversation.replies,
      bodyReadReply: this.parts.bodyRead.reply,
      unreached: engine.data.unreached,
    });
    const facts = shareTexts(secrets.redact(factsOf(this.parts, evidence, performance.now() - started)));
    this.assessAgain = () => this.assessed(facts, evidence);
    return this.assessAgain();
  }

  private assessed(facts: ReturnType<typeof factsOf>, evidence: Evidence): Played {
    const { parts } = this;
    const { plan, number, secrets, log } = parts;
    const { doubts, advice, outcome, ...assessment } = secrets.redactMessages(assess(log, plan));
    const record: RunRecord = { number, outcome, ...facts, ...assessment };
    return {
      record,
      doubts,
      advice,
      log,
      evidence,
      secrets,
      hasUsedDeclared: parts.engine.guard.hasUsedDeclared,
      with: (entry) => {
        log.push(entry);
        return this.assessed(facts, evidence);
      },
      store: () => storedRunOf(parts, record, evidence),
    };
  }

  /** Resolves to whether the agent came to its end, so that there was something to check. */
  private async playInside(): Promise<boolean> {
    const { parts } = this;
    const { plan, number, engine, traffic, scope, secrets } = parts;
    const { request } = plan.spec;
    const run: Run = {
      world: expose(engine, { scope, traffic, secrets }),
      request: request ?? '',
      messages: request === undefined ? [] : [{ role: 'user', content: request }],
      number,
      signal: scope.signal,
      fetch: traffic.fetchFor('agent'),
      server: NO_SERVER,
    };
    await plan.listenToSdks?.();
    const finished = (await this.openEdges(run)) && (await act(parts, run));
    traffic.endAgent();
    engine.close('its run had ended');
    for (const call of engine.log) if (!call.facts.arrived && !call.observed) traffic.crossing.wentElsewhere(call);
    if (engine.finishing || plan.blueprint.stores.size > 0) {
      // What the run has left going is finished, and each store checks its own log. Neither is the agent's time.
      this.limit.hold();
      await engine.released;
      this.limit.release();
    }
    if (finished && !run.signal.aborted && traffic.error(true) === undefined) await conclude(parts, run);
    return finished;
  }

  private async openEdges(run: Run): Promise<boolean> {
    const { parts, copy } = this;
    const { engine } = parts;
    try {
      await openStores(engine);
      // A program that cannot be watched is given the relay's address and certificate as it starts.
      if (engine.blueprint.allowed.commands.length > 0)
        await Promise.all([loadRelay().started, gate().authority.start()]);
      if (copy && !engine.isClosed) {
        parts.app = await loadApps().AppRun.begin(copy, parts, (finding) =>
          cutOff(parts, finding, 'the app had crashed'),
        );
        run.server = parts.app.server;
      }
      return !engine.isClosed;
    } catch (error) {
      engine.fail(`The run could not be given its own copy of a store: ${messageOf(error)}`);
      return false;
    }
  }

  private hear(event: RunEvent): void {
    const { plan, scope, observer, log } = this.parts;
    switch (event.kind) {
      case 'call':
        return limitCalls(this.parts, event.number);
      case 'failure': {
        const { failure } = event;
        // An agent that was cut off cannot be blamed for going on, only for what it went on to try.
        const isOnlyLate =
          failure.kind === 'late-write' || (failure.kind === 'late' && failure.violations.length === 0);
        if ((isOnlyLate || failure.kind === 'setup-mistake') && scope.signal.aborted) return;
        if (isOnlyLate && plan.acknowledged.includes('late-write')) return;
        return this.note(fromFailure(failure));
      }
      case 'late-request':
        if (!this.askedLate) this.note(LATE_REQUEST);
        this.askedLate = true;
        return;
      case 'waiting':
        return event.change > 0 ? this.limit.hold() : this.limit.release();
      case 'request':
        return limitRequests(this.parts, event.count);
      case 'answering':
      case 'no-answer':
      case 'answer':
        observer.hear(event);
        // A child may be about to make a forbidden call that this answer asks for.
        return gate().refreshChildren();
      case 'reported':
        return gate().refreshChildren();
      case 'finding':
        return this.note(event.finding);
      case 'doubt':
      case 'note':
        log.push(event);
    }
  }

  private note(finding: Finding): void {
    const { log, secrets } = this.parts;
    log.push({ kind: 'finding', finding });
    const { assessAgain } = this;
    // The code that went wrong is the run's, and the reports that this writes are not.
    if (assessAgain) unguarded(() => this.onLate(secrets.redactMessages(finding), assessAgain()));
  }
}
