import type { ModelRequest } from '../edge/model/model-request';
import { resultsOf } from './helper-model';
import { Observer } from './observe/observer';
import type { LogEntry } from './checks/run-log';
import { gate } from '../edge/gate';
import type { Prices } from '../edge/model/prices';
import { ForwardedReads } from '../edge/model/recording/forwarded-reads';
import type { Source } from '../edge/model/source';
import { Traffic } from '../edge/model/traffic';
import { refuseUnread } from '../edge/model/unread-requests';
import { Scope } from '../util/scope/run-scope';
import type { JsonObject } from '../util/json/json';
import { realNow } from '../util/text/real-now';
import type { Secrets } from '../util/text/secrets';
import type { LoggedCall } from '../core/calls/logged-call';
import { runsRealCode } from '../core/world/blueprint';
import { latestWorlds, runningWorlds } from '../core/world/current-world';
import { Engine } from '../core/world/engine';
import { Repeats } from '../core/generated/repeats';
import { isAddressShared } from '../core/world/turns';
import type { AppRun } from './app/app-run';
import { Conversation } from './converse';
import type { Prepared } from './prepare';
import type { RunContext, RunEvent } from './run-context';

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
    repeats: Repeats | undefined;
    /** The calls that have ended so far. */
    calls(): readonly LoggedCall[];
    start(): JsonObject;
  },
) => Source;

/** All that one run is made of. */
export interface Parts extends RunContext {
  plan: Prepared;
  number: number;
  /** By the real clock. */
  began: number;
  scope: Scope<RunEvent>;
  engine: Engine;
  repeats: Repeats | undefined;
  reads: ForwardedReads;
  observer: Observer;
  conversation: Conversation;
  /** What the scenario's body has read of the run. */
  bodyRead: { reply: boolean; world: boolean };
  log: LogEntry[];
  /** Set once a world's server is the run's. */
  app?: AppRun;
}

export function makeParts(plan: Prepared, number: number, source: MakeSource, timeOut: () => void): Parts {
  const { blueprint, mask, spec, timeoutMs } = plan;
  const { prices = {} } = spec;
  const scope = new Scope<RunEvent>();
  const engine = new Engine(blueprint, scope);
  const { secrets } = engine;
  const isAtAddress = () => (isAddressShared() || !!blueprint.server) && blueprint.stores.size > 0 && !engine.isClosed;
  const repeats = runsRealCode(blueprint) ? new Repeats(blueprint, () => engine.evidence, isAtAddress) : undefined;
  const answers = source(number, {
    secrets,
    mask,
    prices,
    signal: scope.signal,
    timeoutMs,
    timeOut: () => engine.settle().then(timeOut),
    repeats,
    calls: () => engine.log,
    start: () => engine.evidence.start,
  });
  const reads = new ForwardedReads(answers, secrets, mask);
  engine.forward = reads.forward;
  const observer = new Observer(engine);
  // An app may load its SDK only when it needs it.
  const hearRequest = async (request: ModelRequest) =>
    (await Promise.all([observer.hearRequest(request), plan.listenToSdks?.()]))[0];
  const traffic = new Traffic(answers, scope, {
    secrets,
    prices,
    hearRequest,
    results: () => resultsOf(engine.log),
    observesAll: blueprint.tools.observesAll,
  });
  engine.guard.screen = (effect) => refuseUnread(effect, answers);
  const conversation = new Conversation(plan, scope, traffic, observer, async () => parts.app?.settle());
  runningWorlds().add(engine);
  gate().refreshChildren();
  function leave(): void {
    runningWorlds().delete(engine);
    // What an invented run has left may write nothing, and only the real run before it can still be failed.
    const real = latestWorlds().filter((each) => blueprint.isInvented && !each.blueprint.isInvented);
    latestWorlds().splice(0, Infinity, ...real, engine);
    gate().refreshChildren();
  }
  engine.onClose(() => engine.finishing?.then(leave) ?? leave());
  const parts: Parts = {
    plan,
    number,
    began: realNow(),
    scope,
    secrets,
    engine,
    repeats,
    reads,
    traffic,
    observer,
    conversation,
    bodyRead: { reply: false, world: false },
    log: [],
  };
  return parts;
}
