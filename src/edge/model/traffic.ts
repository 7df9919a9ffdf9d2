import type { Effect } from '../../core/world/effect';
import { guards, openGuard } from '../../core/world/guard';
import { isServedAt, targetOf } from '../addresses';
import { directAddresses, isOwnServer, wayIntoRun, type InContext } from '../servers';
import { isDiverted } from '../services';
import type { JsonObject } from '../../util/json/json';
import { contextVariable } from '../../util/scope/context';
import type { RunScope } from '../../util/scope/run-scope';
import { setImmediate } from '../../util/text/real-timers';
import type { Doubt } from '../../util/text/doubt';
import type { Secrets } from '../../util/text/secrets';
import { UsageError } from '../../util/text/usage-error';
import type { WorldEvent } from '../../core/world/events';
import { hookAwsSdk } from './aws-hook';
import { CROSSED, CrossingWatch } from './crossed-runs';
import type { ModelEvent } from './events';
import { isEmpty, type Exchange, type Speaker } from './exchange';
import { ABORTED, Failures, hasTimedOut, offersTools, watchAbort } from './failures';
import { hookFetch, type Fetch, type Route } from './fetch-hook';
import { GrowingBody } from './growing-body';
import { callModel } from './model-call';
import { isSigned, readModelRequest, withBody, type ModelRequest } from './model-request';
import { priceOf, type Prices } from './prices';
import { stringIn } from './protocols/loose';
import type { Answer } from './protocols/protocol';
import { refusal, toResponse } from './raw-response';
import { addedBy, DeltaWriter } from './recording/request-delta';
import type { Ending, SentRequest } from './recording/stored-run';
import type { CompiledStep } from './script';
import { ScriptSource } from './script-source';
import type { Outlet, Source } from './source';

const routes = contextVariable<Route>('route');

const MAX_ERROR_LENGTH = 2000;
const SIGNED_EDIT = "The edit cannot be undone, since AWS's signature covers the request. Use a Bedrock API key.";
const SIGNED_FAULT =
  "A fault cannot change what the model is told, since AWS's signature covers the request. Use a Bedrock API key, or put the fault on a service.";
const TRUNCATED = 'It was stopped at the token limit, before any answer or call. Raise that limit.';

interface Options {
  secrets: Secrets;
  prices: Prices;
  /** Hears each of the agent's requests before it goes out. Resolves to the body that is to go in its place, if any. */
  hearRequest(request: ModelRequest): Promise<JsonObject | undefined>;
  /** Those of the run's calls so far, for a script. */
  results: () => unknown[];
  /** The app's own servers are to handle requests as a part of the run. */
  observesAll?: boolean;
}

/** A run's requests to its model. */
export class Traffic {
  readonly exchanges: Exchange[] = [];
  readonly requests: SentRequest[] = [];
  /** Whose requests are on their way. */
  readonly waitingFor: Speaker[] = [];
  private readonly userTurns: string[] = [];
  readonly crossing = new CrossingWatch(this.userTurns);
  readonly failures = new Failures();

  private readonly bodies = new GrowingBody();
  private readonly deltas = new DeltaWriter();
  private readonly scripts = new Map<Speaker, ScriptSource>();
  private callsMade = 0;
  private open = true;
  private hasAgentEnded = false;

  constructor(
    private readonly source: Source,
    private readonly scope: RunScope<ModelEvent | WorldEvent>,
    private readonly options: Options,
  ) {
    scope.on('message', ({ message }) => message.role === 'user' && this.userTurns.push(message.content));
    scope.on('call', ({ number }) => (this.callsMade = number));
    scope.on('unasked', ({ name, args }) => this.crossing.receivedUnasked(name, args));
  }

  /** Has a stand-in model answer this speaker, whatever the mode. */
  script(steps: readonly CompiledStep[], speaker: Speaker = 'agent'): void {
    this.scripts.set(speaker, new ScriptSource(steps, this.options.results));
  }

  /** None of this speaker's requests reaches a provider, so none needs a key. */
  isOffline(speaker: Speaker = 'agent'): boolean {
    return this.scripts.has(speaker) || this.source.offline;
  }

  isScripted(): boolean {
    return this.scripts.has('agent');
  }

  fetchFor(speaker: Speaker): Fetch {
    return (...request) => routes.run(undefined, () => this.routeFor(speaker, true)(fetch, ...request));
  }

  /** Requests that `work` makes through the global `fetch` belong to this run. */
  within<T>(speaker: Speaker, work: () => T): T {
    // Again, in case msw, nock or a mock has replaced `fetch` since.
    hookFetch(globalThis);
    hookAwsSdk();
    const enter: InContext = (part) => routes.run(this.routeFor(speaker, false), part);
    return wayIntoRun().run(this.options.observesAll ? enter : undefined, () => enter(work));
  }

  /** For a client whose requests do not come this way. */
  noteFailure(message: string, speaker: Speaker = 'agent'): void {
    if (!this.failures.latest(speaker)) this.failures.failed({ speaker, turn: this.userTurns.length }, message);
  }

  /** Only the judge may ask from now on. */
  endAgent(): void {
    this.hasAgentEnded = true;
  }

  close(): void {
    this.open = false;
    this.crossing.end();
  }

  /** Why the run cannot be judged, if it cannot. */
  error(agentFinished: boolean): string | undefined {
    if (this.crossing.isCrossed) return CROSSED;
    const ofScripts = [...this.scripts].map(([speaker, script]) => script.error(agentFinished && speaker === 'agent'));
    return [this.source.error?.(), ...ofScripts, this.failures.latest('agent'), this.failures.latest()].find(Boolean);
  }

  doubtsAboutScripts(agentFinished: boolean): Doubt[] {
    return [...this.scripts.values()].flatMap((script) => script.doubts(agentFinished));
  }

  private routeFor(speaker: Speaker, isExplicit: boolean): Route {
    const { scope, options } = this;
    const isOpen = () => this.open && !(speaker === 'agent' && this.hasAgentEnded);
    return async (next, ...args) => {
      let request = await readModelRequest(args, this.bodies.parse);
      // What is sent to a service may look like a model's request, and must not go out as one.
      if (!request || isDiverted(request.url) || isServedAt(request.url, directAddresses())) return next(...args);
      // A fault on an observed call changes what the model is told of it.
      const isObserved = speaker === 'agent' && isOpen() && !request.protocol.isAside;
      const retold = isObserved && (await scope.track(options.hearRequest(request)));
      if (retold) request = await scope.track(this.changed(request, retold, SIGNED_FAULT));
      const rewritten = !this.scripts.has(speaker) && this.source.rewrite?.(request);
      if (rewritten) request = await scope.track(this.changed(request, rewritten, SIGNED_EDIT));
      if (!scope.signal.aborted) {
        request.signal?.throwIfAborted();
        if (isOpen()) return scope.track(this.exchange(speaker, request, next));
        if (isExplicit || this.crossing.ownsLateRequest(request.protocol.messagesIn(request.body)))
          scope.emit({ kind: 'late-request' });
      }
      return toResponse(await new Promise((resolve) => setImmediate(resolve, refusal('The run has ended.'))));
    };
  }

  private async changed(request: ModelRequest, body: JsonObject, ifSigned: string): Promise<ModelRequest> {
    if (!this.isOffline() && isSigned(request.args)) {
      this.scope.emit({ kind: 'failure', failure: { kind: 'setup-mistake', message: ifSigned } });
      throw new UsageError(ifSigned);
    }
    const args = withBody(request.args, body);
    return (await readModelRequest(args)) ?? { ...request, args };
  }

  private exchange(speaker: Speaker, request: ModelRequest, next: Fetch): Promise<Response> {
    const { scope, failures, crossing, callsMade: callsBefore } = this;
    const { secrets, prices } = this.options;
    for (const credential of request.credentials) secrets.addKey(credential);
    const { protocol, body, url } = request;
    const entry: SentRequest = { api: protocol.name, request: this.deltas.next(body), callsBefore };
    const sent = protocol.messagesIn(addedBy(entry.request)).filter(({ role }) => role !== 'assistant');
    const isAgentsTurn = speaker === 'agent' && !protocol.isAside;
    if (isAgentsTurn) crossing.sent(sent, body);
    scope.emit({ kind: 'request', count: this.exchanges.length + 1 });

    const script = this.scripts.get(speaker);
    const exchange: Exchange = {
      speaker,
      api: protocol.name,
      model: stringIn(body.model),
      source: script ? 'script' : this.source.offline ? 'replay' : 'live',
      sent,
      callsBefore,
      text: '',
      calls: [],
      latencyMs: 0,
    };
    this.exchanges.push(exchange);
    const attempt = failures.start({ speaker, turn: this.userTurns.length, request });
    // This ending stays if the run is cut off first.
    if (!script) entry.ending = { aborted: true };
    this.requests.push(entry);
    this.waitingFor.push(speaker);

    const wasAbortedByTimer = watchAbort(request.signal);
    const onStream = (soFar: () => Answer) => {
      if (isAgentsTurn) scope.emit({ kind: 'answering', soFar: () => crossing.answered(soFar()) });
    };
    const onEnd = (ending: Ending, answer: Answer) => {
      this.waitingFor.splice(this.waitingFor.indexOf(speaker), 1);
      const byTimer = wasAbortedByTimer();
      const { truncated = false, hosted: _, ...said } = answer;
      const cost = priceOf(exchange.model, answer.usage, prices);
      Object.assign(exchange, said, cost !== undefined && { cost });
      exchange.error &&= secrets.redact(exchange.error).slice(0, MAX_ERROR_LENGTH);
      if (!script && (!scope.signal.aborted || 'aborted' in ending)) entry.ending = ending;
      // A request that the run's own limit cut off is no fault of the provider's.
      if (scope.signal.aborted) return;

      if (!script) Object.assign(entry, { endedAfter: this.requests.length, hasFailed: answer.error !== undefined });
      if (isAgentsTurn) scope.emit({ kind: answer.error === undefined ? 'answer' : 'no-answer', answer });
      crossing.answered(answer);
      // A request with no tools may be a probe of one token.
      const error = exchange.error ?? (truncated && isEmpty(answer) && offersTools(request) ? TRUNCATED : undefined);
      const message = `The ${speaker}'s model request to ${url.host} failed. ${error}`;
      if (error === undefined) failures.answered(attempt);
      else if (error === ABORTED && !hasTimedOut(request.signal)) failures.aborted(attempt, message, byTimer);
      else failures.failed(attempt, message);
    };
    const send: Outlet['send'] = (onLeaving) => sendToProvider(next, request.args, onLeaving);
    const serve = (wait: Outlet['wait']) => (script ?? this.source).serve(request, { send, wait });
    return callModel(request, exchange, scope, { serve, onStream, onEnd });
  }
}

/** A run may use its model. A server of the test's own that plays one is no part of the run. */
async function sendToProvider(next: Fetch, args: Parameters<Fetch>, onLeaving?: () => void): Promise<Response> {
  let isTold = false;
  function passed(effect: Effect): void {
    if (isTold || effect.kind !== 'network') return;
    isTold = true;
    if (!isOwnServer(targetOf(effect))) onLeaving?.();
  }
  const [input, init] = args;
  // A request's body can be sent only once.
  const send = () =>
    typeof input === 'object' && 'clone' in input
      ? next(input.clone(), { signal: input.signal, ...init })
      : next(...args);
  return wayIntoRun().run(undefined, () => guards().run(openGuard({ passed }), send));
}
