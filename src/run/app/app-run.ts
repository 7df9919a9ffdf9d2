import type { Finding } from '../../core/expectations/finding';
import type { Engine } from '../../core/world/engine';
import { SOON_MS, type AppTimer } from '../../edge/app/control';
import { gate } from '../../edge/gate';
import { delayedJobs, hasAddedJob } from '../../edge/stores/redis/delayed-jobs';
import type { Scope } from '../../util/scope/run-scope';
import { doubt } from '../../util/text/doubt';
import { oneLine } from '../../util/text/one-line';
import { realElapsed, realNow } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import type { Plan } from '../plan';
import type { RunContext, RunEvent } from '../run-context';
import { attach, type AppCopy, type AppStart, type Attached } from './app-copy';
import { variablesOf } from './app-variables';
import { AppWork, describeTimer } from './app-work';
import { serverClient } from './server-client';
import type { CompiledServer, Server } from './server-options';

/** For an app that is known never to rest, and for what its slow timers lead to. */
const LIMIT_MS = { acknowledged: 2000, late: 15_000 };
/** An answer from a host in `allowHosts` that does not speak HTTP is waited for so long. */
const REAL_HOST_MS = 200;
/** A job that is so long overdue has no worker. */
const JOB_TAKEN_MS = 1500;

const unendedLoop = (timer: AppTimer) =>
  `The run has started a loop on ${describeTimer(timer)} that had not ended after 100 turns, so what it does later is unseen, and the app is started anew. ` +
  'If it is meant to stay, have the server\'s "setup" ask the route that starts it.';

export const quietMsOf = ({ blueprint }: Engine) => (blueprint.allowed.hosts.length > 0 ? REAL_HOST_MS : 0);
export const outputLines = (lines: readonly string[]) =>
  lines.length > 0
    ? ["The end of the app's output:", ...lines.map((line) => `| ${oneLine(line, 300)}`)]
    : ['The app has printed nothing.'];

type Parts = RunContext & { scope: Scope<RunEvent>; engine: Engine; plan: Pick<Plan, 'acknowledged'> };

/** One run's use of an app in its own process. */
export class AppRun {
  readonly server: Server;
  /** The run is waiting for the app to be idle. */
  isWaiting = false;
  private readonly work: AppWork;
  private showsOutput = false;

  /** To be called from the run's code. `onCrash` is to end the run. */
  static async begin(copy: AppCopy, parts: Parts, onCrash: (finding: Finding) => void): Promise<AppRun> {
    const attached = await attach(copy, parts.engine, (copy.facts.start as AppStart).ways, 'started');
    return new AppRun(copy, attached, parts, onCrash);
  }

  private constructor(
    private readonly copy: AppCopy,
    private readonly attached: Attached,
    private readonly parts: Parts,
    private readonly onCrash: (finding: Finding) => void,
  ) {
    const { engine, scope, secrets } = parts;
    const { signIn } = copy.facts.start as AppStart;
    for (const variables of variablesOf(engine.blueprint.server as CompiledServer)) secrets.addVariables(variables);
    this.work = new AppWork(copy, attached, quietMsOf(engine));
    const onAnswer = (name: string, { status, redirected, url }: Response) => {
      this.showsOutput ||= status >= 500;
      if (redirected) scope.emit({ kind: 'note', text: `The app redirected ${name} to ${new URL(url).pathname}.` });
    };
    const onSent = (name: string, response: Promise<Response>) =>
      scope.track(
        response.then(
          (each) => onAnswer(name, each),
          () => (this.showsOutput = true),
        ),
      );
    ({ server: this.server } = serverClient(copy.facts.port, signIn, { secrets, signal: scope.signal, onSent }));
    engine.finishApp = () => this.finish().finally(() => attached.detach());
    if (engine.isClosed) attached.detach();
  }

  /** Resolves once the app has done all that the run has led to. If the agent has failed, the app's output may say why. */
  async settle(hasAgentFailed = false): Promise<void> {
    this.showsOutput ||= hasAgentFailed;
    const { engine, scope, plan } = this.parts;
    const isAcknowledged = plan.acknowledged.includes('late-write');
    const deadline = realElapsed() + (isAcknowledged ? LIMIT_MS.acknowledged : Infinity);
    let writes = engine.evidence.writes.length;
    async function hasWritten(): Promise<boolean> {
      await engine.settle();
      return writes < (writes = engine.evidence.writes.length);
    }
    await scope.settle();
    this.isWaiting = true;
    const isOver = () => scope.signal.aborted || (realElapsed() > deadline && !scope.isBusy);
    let isIdle = await this.work.finish({ isOver, hasWritten });
    // A job may have fallen due just as the app was found idle.
    while (isIdle && ((await this.hasJobSoon()) || (hasAddedJob(engine.evidence) && (await hasWritten())))) {
      while (!isOver() && (await this.hasJobSoon())) await sleep(50);
      isIdle = await this.work.finish({ isOver, hasWritten });
    }
    this.isWaiting = false;
    if (!isIdle && (this.copy.facts.start as AppStart).rests) this.copy.isFit = false;
    const { unended } = this.work;
    if (unended && !isAcknowledged) {
      this.copy.isFit = false;
      engine.raise(doubt('late-write', unendedLoop(unended)));
    }
    if (this.work.ending !== undefined && !scope.signal.aborted) this.onCrash(await this.crash());
  }

  /** Redis holds a queue's worker until its job is due, and that cannot be cut short. */
  private async hasJobSoon(): Promise<boolean> {
    const { engine } = this.parts;
    await engine.settle();
    // The job's time is on the app's clock.
    const now = realNow() + this.attached.shiftMs;
    const isSoon = (inMs: number) => inMs > -JOB_TAKEN_MS && inMs <= SOON_MS;
    return delayedJobs(engine.evidence).some(({ dueAt }) => isSoon(dueAt - now));
  }

  /** Once the run has ended, its slow timers show what they would have done in a later one. */
  private async finish(): Promise<void> {
    const { engine, scope, traffic } = this.parts;
    const { copy, work } = this;
    // A run that is cut off is aborted just after its world has closed.
    await Promise.resolve();
    // An app that has had no answer from its model only repeats that.
    const isCause = work.ending === undefined && traffic.error(false) === undefined;
    if (isCause && (this.showsOutput || scope.signal.aborted)) {
      const { lines } = await copy.app.output();
      if (lines.length > 0) scope.emit({ kind: 'note', text: outputLines(lines).join('\n') });
    }
    if (scope.signal.aborted) {
      copy.isFit = false;
      return;
    }
    const [fired, deadline] = [new Set<string>(), realElapsed() + LIMIT_MS.late];
    function onTimer(timer: AppTimer): void {
      fired.add(describeTimer(timer));
      engine.guard.earlyTimer = { isRoutine: timer.repeats, describe: () => describeTimer(timer) };
      gate().refreshChildren();
    }
    const hasWritten = () => engine.lateWork.check(true, () => [...fired].slice(-3));
    const isOver = () => realElapsed() > deadline;
    if (work.hasSlowTimers && !(await work.finish({ isLate: true, seesLaterTime: true, isOver, hasWritten, onTimer })))
      copy.isFit = false;
    engine.guard.earlyTimer = undefined;
    if (work.ending === undefined) return;
    const { text, details = [] } = await this.crash();
    const cause = fired.size > 0 ? `${[...fired].at(-1)} was run early, and ` : '';
    const message = [`After the run's end, ${cause}${text}`, ...details].join('\n');
    scope.emit({ kind: 'failure', failure: { kind: 'late-write', message } });
  }

  private async crash(): Promise<Finding> {
    const details = outputLines((await this.copy.app.output()).lines);
    return { kind: 'crash', text: `the app ${this.work.ending}`, details, calls: [] };
  }
}
