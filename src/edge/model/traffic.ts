import type { Effect } from '../effect';
import { guards, openGuard } from '../guard';
import { targetOf } from '../addresses';
import { isOwnServer, wayIntoRun, type InContext } from '../servers';
import { isDiverted } from '../services';
import type { JsonObject } from '../../util/json/json';
import { contextVariable } from '../../util/scope/context';
import type { RunScope } from '../../util/scope/run-scope';
import { setImmediate } from '../../util/text/real-timers';
import type { Secrets } from '../../util/text/secrets';
import { UsageError } from '../../util/text/usage-error';
import type { WorldEvent } from '../../core/world/events';
import { hookAwsSdk } from './aws-hook';
import { CROSSED, CrossingWatch } from './crossed-runs';
import type { ModelEvent } from './events';
import { isEmpty, type Exchange, type Speaker } from './exchange';
import { Failures, type Question } from './failures';
import { hookFetch, type Fetch, type Route } from './fetch-hook';
import { GrowingBody } from './growing-body';
import { ABORTED, hasTimedOut, ModelCall, watchAbort, type Outcome } from './model-call';
import { isSigned, readModelRequest, withBody, type ModelRequest } from './model-request';
import { priceOf, type Prices } from './prices';
import { stringIn } from './protocols/loose';
import type { Answer } from './protocols/protocol';
import { refusal, toResponse } from './raw-response';
import { addedBy, DeltaWriter } from './recording/request-delta';
import type { SentRequest } from './recording/stored-run';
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
  hearRequest?(request: ModelRequest): Promise<JsonObject | undefined>;
  /** The app's own servers are to handle requests as a part of the run. */
  observesAll?: boolean;
}

/** One run's requests to its model. */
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
  script(steps: readonly Answer[], speaker: Speaker = 'agent'): void {
    this.scripts.set(speaker, new ScriptSource(steps));
  }

  /** None of this speaker's requests reaches a provider, so none needs a key. */
  isOffline(speaker: Speaker = 'agent'): boolean {
    return this.scripts.has(speaker) || this.source.offline;
  }

  isScripted(speaker: Speaker = 'agent'): boolean {
    return this.scripts.has(speaker);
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
    if (!this.failures.has(speaker)) this.failures.failed(this.questionOf(speaker), message);
  }

  close(): void {
    this.open = false;
    this.crossing.end();
  }

  /** Why the run cannot be judged, if it cannot. */
  error(agentFinished: boolean): string | undefined {
    const ofScripts = [...this.scripts].map(([speaker, script]) => script.error(agentFinished && speaker === 'agent'));
    return this.crossing.isCrossed
      ? CROSSED
      : [this.source.error?.(), ...ofScripts, this.failures.latest].find(Boolean);
  }

  private questionOf(speaker: Speaker, request?: ModelRequest): Question {
    const turn = this.userTurns.length;
    if (!request) return { speaker, turn };
    const { protocol, body } = request;
    const content = () => ({ messages: protocol.messagesIn(body), offersTools: protocol.toolsIn(body).length > 0 });
    return { speaker, turn, content, aside: protocol.isAside && protocol.name };
  }

  private routeFor(speaker: Speaker, isExplicit: boolean): Route {
    return async (next, ...given) => {
      const read = await readModelRequest(given, this.bodies.parse);
      // What is sent to a service may look like a model's request, and must not go out as one.
      if (!read || isDiverted(read.url)) return next(...given);
      const isObserved = speaker === 'agent' && this.open && !read.protocol.isAside;
      let [request, args] = [read, given];
      if (isObserved) [request, args] = await this.scope.track(this.retold(request, args));
      const rewritten = this.source.rewrite?.(request);
      if (rewritten) [request, args] = await this.scope.track(this.changed(request, args, rewritten, SIGNED_EDIT));
      const wasCutOff = this.scope.signal.aborted;
      if (!wasCutOff) request.signal?.throwIfAborted();
      const [input, init] = args;
      // A real tool may ask a model too, and that is recorded and replayed like the agent's own requests.
      const send: Outlet['send'] = async (onLeaving) =>
        toProvider(
          onLeaving,
          // A request's body can be sent only once.
          () =>
            typeof input === 'object' && 'clone' in input
              ? next(input.clone(), { signal: input.signal, ...init })
              : next(...args),
        );
      if (this.open && !wasCutOff) return this.scope.track(this.exchange(speaker, request, send));
      if (!wasCutOff && (isExplicit || this.crossing.ownsLateRequest(request.protocol.messagesIn(request.body))))
        this.scope.emit({ kind: 'late-request' });
      return toResponse(await new Promise((resolve) => setImmediate(resolve, refusal('The run has ended.'))));
    };
  }

  /** A fault on an observed call changes what the model is told of it. */
  private async retold(request: ModelRequest, given: Parameters<Fetch>) {
    const body = await this.options.hearRequest?.(request);
    return body ? this.changed(request, given, body, SIGNED_FAULT) : ([request, given] as const);
  }

  private async changed(request: ModelRequest, given: Parameters<Fetch>, body: JsonObject, ifSigned: string) {
    if (!this.isOffline() && isSigned(given)) {
      this.scope.emit({ kind: 'failure', failure: { kind: 'setup-mistake', message: ifSigned } });
      throw new UsageError(ifSigned);
    }
    const args = withBody(given, body);
    return [(await readModelRequest(args)) ?? request, args] as const;
  }

  private exchange(speaker: Speaker, request: ModelRequest, send: Outlet['send']): Promise<Response> {
    const { scope } = this;
    const { secrets, prices } = this.options;
    for (const credential of request.credentials) secrets.addKey(credential);
    const { protocol, body, url } = request;
    const entry: SentRequest = { api: protocol.name, request: this.deltas.next(body), callsBefore: this.callsMade };
    const sent = protocol.messagesIn(addedBy(entry.request)).filter(({ role }) => role !== 'assistant');
    const isAgentsTurn = speaker === 'agent' && !protocol.isAside;
    if (isAgentsTurn) this.crossing.sent(sent, body);
    scope.emit({ kind: 'request', count: this.exchanges.length + 1 });

    const script = this.scripts.get(speaker);
    const exchange: Exchange = {
      speaker,
      api: protocol.name,
      model: stringIn(body.model),
      source: script ? 'script' : this.source.offline ? 'replay' : 'live',
      sent,
      callsBefore: this.callsMade,
      text: '',
      calls: [],
      latencyMs: 0,
    };
    this.exchanges.push(exchange);
    const attempt = this.failures.start(this.questionOf(speaker, request));
    // So it stays if the run is cut off first.
    if (!script) entry.ending = { aborted: true };
    this.requests.push(entry);
    this.waitingFor.push(speaker);

    const wasAbortedByTimer = watchAbort(request.signal);
    const onStream = (soFar: () => Answer) => {
      const noted = () => {
        const answer = soFar();
        this.crossing.answered(answer);
        return answer;
      };
      if (isAgentsTurn) scope.emit({ kind: 'answering', soFar: noted });
    };
    const onOutcome = ({ ending, answer, figures, stop }: Outcome) => {
      this.waitingFor.splice(this.waitingFor.indexOf(speaker), 1);
      const byTimer = wasAbortedByTimer();
      const { truncated = false, hosted: _, ...said } = answer;
      const cost = priceOf(exchange.model, answer.usage, prices);
      Object.assign(exchange, said, figures, cost !== undefined && { cost }, stop && { stopped: stop });
      exchange.error &&= secrets.redact(exchange.error).slice(0, MAX_ERROR_LENGTH);
      // A request that the run's own limit cut off is no fault of the provider's.
      if (scope.signal.aborted) return void (script || ('aborted' in ending && (entry.ending = ending)));

      if (!script)
        Object.assign(entry, { ending, endedAfter: this.requests.length, hasFailed: answer.error !== undefined });
      if (isAgentsTurn) scope.emit({ kind: answer.error === undefined ? 'answer' : 'no-answer', answer });
      this.crossing.answered(answer);
      // With no tools it may be a probe of one token.
      const saidNothing = truncated && isEmpty(answer) && protocol.toolsIn(body).length > 0;
      const error = exchange.error ?? (saidNothing ? TRUNCATED : undefined);
      const message = `The ${speaker}'s model request to ${url.host} failed. ${error}`;
      if (error === undefined) this.failures.answered(attempt);
      else if (error === ABORTED && !hasTimedOut(request.signal)) this.failures.aborted(attempt, message, byTimer);
      else this.failures.failed(attempt, message);
    };
    const call = new ModelCall(request, scope, { onStream, onOutcome });
    return call.make((outlet) => (script ?? this.source).serve(request, outlet), send);
  }
}

/** A run may use its model. A server of the test's own that plays one is no part of the run. */
function toProvider<T>(onLeaving: (() => void) | undefined, send: () => T): T {
  let isTold = false;
  function passed(effect: Effect): void {
    if (isTold || effect.kind !== 'network') return;
    isTold = true;
    if (!isOwnServer(targetOf(effect))) onLeaving?.();
  }
  return wayIntoRun().run(undefined, () => guards().run(openGuard({ passed }), send));
}
