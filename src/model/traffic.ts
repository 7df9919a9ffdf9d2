import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';
import { contextVariable } from '../scope/context';
import type { RunScope } from '../scope/run-scope';
import type { Secrets } from '../text/secrets';
import type { WorldEvent } from '../world/events';
import { networkGuards } from '../world/network-guard';
import { CROSSED, CrossingWatch } from './crossed-runs';
import type { ModelEvent } from './events';
import { isEmpty, type Exchange, type Speaker } from './exchange';
import { Failures, type Question } from './failures';
import { hookFetch, type Fetch, type Route } from './fetch-hook';
import { GrowingBody } from './growing-body';
import { readModelRequest, type ModelRequest } from './model-request';
import { stringIn } from './protocols/loose';
import type { Answer } from './protocols/protocol';
import { causeOf, readAnswer, refusal, toResponse } from './raw-response';
import { addedBy, DeltaWriter } from './recording/request-delta';
import type { Tape } from './recording/tape';
import { ScriptSource } from './script-source';
import type { Source } from './source';

const routes = contextVariable<Route>('route');

const MAX_ERROR_LENGTH = 2000;
const ABORTED = "It was aborted before its answer came, by the client's time limit or by the agent.";
const TRUNCATED = 'It was stopped at the token limit, before any answer or call. Raise that limit.';

/** One run's requests to its model. */
export class Traffic {
  readonly exchanges: Exchange[] = [];
  readonly tape: Tape = [];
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
    private readonly secrets: Secrets,
  ) {
    scope.on('message', ({ message }) => message.role === 'user' && this.userTurns.push(message.content));
    scope.on('call', ({ attempt: { number, name, args, response } }) => {
      this.callsMade = number;
      if (!response) this.crossing.receivedUnasked(name, args);
    });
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
    return routes.run(this.routeFor(speaker, false), work);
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
    return { speaker, turn, content };
  }

  private routeFor(speaker: Speaker, isExplicit: boolean): Route {
    return async (next, ...args) => {
      const request = await readModelRequest(args, this.bodies.parse);
      if (!request) return next(...args);
      const wasCutOff = this.scope.signal.aborted;
      if (!wasCutOff) request.signal?.throwIfAborted();
      // A real tool may ask a model too, and that is recorded and replayed like the agent's own requests.
      const send = () => networkGuards().run(undefined, () => next(...args));
      if (this.open && !wasCutOff) return this.scope.track(this.exchange(speaker, request, send));
      if (!wasCutOff && (isExplicit || this.crossing.ownsLateRequest(request.protocol.messagesIn(request.body))))
        this.scope.emit({ kind: 'late-request' });
      return toResponse(await new Promise((resolve) => setImmediate(resolve, refusal('The run has ended.'))));
    };
  }

  private async exchange(speaker: Speaker, request: ModelRequest, send: () => Promise<Response>): Promise<Response> {
    const { secrets, scope } = this;
    for (const credential of request.credentials) secrets.add(credential);
    const { protocol, body, url } = request;
    const taped: Tape[number] = { api: protocol.name, request: this.deltas.next(body), callsBefore: this.callsMade };
    const sent = protocol.messagesIn(addedBy(taped.request)).filter(({ role }) => role !== 'assistant');
    if (speaker === 'agent') this.crossing.sent(sent, body);
    scope.emit({ kind: 'request', sent });

    const exchange: Exchange = {
      speaker,
      api: protocol.name,
      model: stringIn(body.model),
      sent,
      callsBefore: this.callsMade,
      text: '',
      calls: [],
      latencyMs: 0,
    };
    this.exchanges.push(exchange);
    const attempt = this.failures.start(this.questionOf(speaker, request));
    const script = this.scripts.get(speaker);
    // So it stays if the run is cut off first.
    if (!script) taped.ending = { aborted: true };
    this.tape.push(taped);
    const started = performance.now();
    this.waitingFor.push(speaker);
    let ending: Tape[number]['ending'];
    let saidNothing = false;
    try {
      const { response, answer = readAnswer(protocol, response) } = await (script ?? this.source).serve(request, send);
      if (response.cutBy !== undefined) request.signal?.throwIfAborted();
      const { truncated = false, hosted: _, ...said } = answer;
      Object.assign(exchange, said, { status: response.status });
      // With no tools it may be a probe of one token.
      saidNothing = truncated && isEmpty(answer) && protocol.toolsIn(body).length > 0;
      ending = response;
      if (answer.error === undefined && speaker === 'agent')
        scope.emit({ kind: 'answer', answer, offered: answer.calls.length > 0 ? protocol.toolsIn(body) : [] });
      this.crossing.answered(answer);
      return toResponse(response);
    } catch (error) {
      ending = request.signal?.aborted ? { aborted: true } : { broken: causeOf(error) };
      exchange.error = 'broken' in ending ? `No response came: ${ending.broken}` : ABORTED;
      throw error;
    } finally {
      this.waitingFor.splice(this.waitingFor.indexOf(speaker), 1);
      exchange.latencyMs = Math.round(performance.now() - started);
      exchange.error &&= secrets.redact(exchange.error).slice(0, MAX_ERROR_LENGTH);
      // A request that the run's own limit cut off is no fault of the provider's.
      if (!scope.signal.aborted) {
        if (!script)
          Object.assign(taped, { ending, failedAfter: exchange.error === undefined ? undefined : this.tape.length });
        const error = exchange.error ?? (saidNothing ? TRUNCATED : undefined);
        const message = `The ${speaker}'s model request to ${url.host} failed. ${error}`;
        if (error === undefined) this.failures.answered(attempt);
        else if (error === ABORTED && !hasTimedOut(request)) this.failures.aborted(attempt, message);
        else this.failures.failed(attempt, message);
      }
    }
  }
}

/** By `AbortSignal.timeout()`, which is never the agent's choice. */
function hasTimedOut({ signal }: ModelRequest): boolean {
  return (signal?.reason as Partial<Error> | undefined)?.name === 'TimeoutError';
}
