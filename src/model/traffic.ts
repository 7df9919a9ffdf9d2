import { AsyncLocalStorage } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';
import type { Json } from '../json/json';
import type { Secrets } from '../text/secrets';
import type { Engine } from '../world/engine';
import { CallLedger, type AskedCall } from './call-ledger';
import { CrossingWatch } from './crossed-runs';
import { NOT_PASSED_ON, whyDropped } from './dropped-call';
import { isEmpty, type Exchange, type Speaker } from './exchange';
import { Failures, type Question } from './failures';
import { hookFetch, ROUTES, type Fetch, type FetchHost, type Route } from './fetch-hook';
import { GrowingBody } from './growing-body';
import { readModelRequest, type ModelRequest } from './model-request';
import { offeredTools } from './offered-tools';
import { stringIn } from './protocols/loose';
import { causeOf, readAnswer, refusal, toResponse } from './raw-response';
import { addedBy, DeltaWriter } from './recording/request-delta';
import type { Tape } from './recording/tape';
import type { Answer, Said } from './protocols/protocol';
import { ScriptSource } from './script-source';
import type { Source } from './source';

const host = globalThis as FetchHost;
const routes = (host[ROUTES] ??= new AsyncLocalStorage());

const MAX_ERROR_LENGTH = 2000;
const ABORTED = "It was aborted before its answer came, by the client's time limit or by the agent.";
const TRUNCATED = 'It was stopped at the token limit, before any answer or call. Raise that limit.';

interface TrafficOptions {
  engine: Engine;
  secrets: Secrets;
  /** Aborts when the run is cut off. */
  signal: AbortSignal;
  /** The tools whose calls the agent is expected to hold back. */
  blocked: readonly string[];
  onLateRequest(): void;
}

/** One run's requests to its model. */
export class Traffic {
  readonly exchanges: Exchange[] = [];
  readonly tape: Tape = [];
  /** Whose requests are on their way. */
  readonly waitingFor: Speaker[] = [];
  /** The tools that the model called, and that the agent or the provider has in place of the world. */
  readonly otherTools = new Set<string>();

  private readonly ledger: CallLedger;
  private readonly crossing: CrossingWatch;
  private readonly bodies = new GrowingBody();
  private readonly deltas = new DeltaWriter();
  private open = true;
  private readonly scripts = new Map<Speaker, ScriptSource>();
  private readonly failures = new Failures();
  private beingLogged: AskedCall | undefined;

  constructor(
    private readonly source: Source,
    private readonly options: TrafficOptions,
  ) {
    this.ledger = new CallLedger([...options.engine.blueprint.tools.keys()]);
    this.crossing = new CrossingWatch(() =>
      options.engine.messages.flatMap(({ role, content }) => (role === 'user' && content !== '' ? [content] : [])),
    );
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
    return (...request) => routes.run(undefined, this.routeFor(speaker, true), fetch, ...request);
  }

  /** Requests that `work` makes through the global `fetch` belong to this run. */
  within<T>(speaker: Speaker, work: () => T): T {
    // Again, in case msw, nock or a mock has replaced `fetch` since.
    hookFetch(host);
    return routes.run(this.routeFor(speaker, false), work);
  }

  /** The response that asked for this call, so that rules can tell calls that were asked for together. */
  responseFor(name: string, args: Json): object | undefined {
    const asked = this.beingLogged ?? this.ledger.claim(name, args);
    if (!asked) this.crossing.receivedUnasked(name, args);
    return asked?.response;
  }

  /** The model was seen to ask for a call of this tool, which will be logged whether or not it reaches the world. */
  awaitsCallOf(name: string): boolean {
    return this.ledger.awaits(name);
  }

  /** Logs, as invalid, the calls that the model asked for and the agent has not passed on. */
  logDroppedCalls(): void {
    for (const call of this.ledger.take(() => true)) this.logDropped(call, undefined);
  }

  /** As `logDroppedCalls`, but calls that a body could still approve are left waiting. */
  awaitApprovals(): void {
    this.ledger.markWaiting();
    for (const call of this.ledger.take(({ waiting }) => !waiting)) this.logDropped(call, undefined);
  }

  get waitingCalls(): { name: string; args: Json; error: string }[] {
    return this.ledger.waiting.map(({ name, args }) => ({ name, args, error: NOT_PASSED_ON }));
  }

  /** Some request failed, and what was answered later may or may not have been a fallback for it. */
  get hasDoubtfulFallback(): boolean {
    return this.failures.isInDoubt;
  }

  /** For a client whose requests do not come this way. */
  noteFailure(message: string, speaker: Speaker = 'agent'): void {
    if (!this.failures.has(speaker)) this.failures.failed(this.questionOf(speaker), message);
  }

  /** Takes no more requests, and says why the run cannot be judged, if it cannot. */
  close(agentFinished: boolean): string | undefined {
    this.open = false;
    this.crossing.end();
    this.shareResults();
    return this.trouble(agentFinished);
  }

  trouble(agentFinished: boolean): string | undefined {
    const fromScripts = [...this.scripts].map(([speaker, script]) =>
      script.trouble(agentFinished && speaker === 'agent'),
    );
    return [this.crossing.trouble, this.source.trouble?.(), ...fromScripts, this.failures.latest].find(Boolean);
  }

  private logDropped(call: AskedCall, result: string | undefined): void {
    const { engine, blocked } = this.options;
    // The agent's own tools, such as a handoff or a structured answer, are not meant to reach the world.
    if (call.offered && !call.isWorldTool) return void this.otherTools.add(call.name);
    if (this.crossing.trouble !== undefined || this.crossing.wentElsewhere(call)) return;
    this.beingLogged = call;
    // A world that has closed refuses the call, and reports that itself.
    engine.submit(call.name, call.text, whyDropped(call, result, engine, blocked.includes(call.name))).catch(() => {});
    this.beingLogged = undefined;
  }

  /** The agent has answered these calls, so any of them that has not reached the world never will. */
  private logAnsweredCalls(sent: readonly Said[]): void {
    const results = new Map(sent.map(({ callId, text }) => [callId, text]));
    for (const call of this.ledger.take(({ id }) => id !== undefined && results.has(id)))
      this.logDropped(call, results.get(call.id));
  }

  private questionOf(speaker: Speaker, request?: ModelRequest): Question {
    const turn = this.options.engine.messages.filter(({ role }) => role === 'user').length;
    if (!request) return { speaker, turn };
    const { protocol, body } = request;
    const content = () => ({ messages: protocol.messagesIn(body), offersTools: offeredTools(body).length > 0 });
    return { speaker, turn, content };
  }

  /** Requests repeat the tools' results, which are most of a run's record. Equal texts need only one place in memory. */
  private shareResults(): void {
    const texts = this.options.engine.calls.flatMap(({ result }) => (typeof result === 'string' ? [result] : []));
    const shared = new Map(texts.map((text) => [text, text]));
    for (const said of this.exchanges.flatMap(({ sent }) => sent)) said.text = shared.get(said.text) ?? said.text;
  }

  private routeFor(speaker: Speaker, isExplicit: boolean): Route {
    return async (next, ...args) => {
      const request = await readModelRequest(args, this.bodies.parse);
      if (!request) return next(...args);
      const wasCutOff = this.options.signal.aborted;
      if (!wasCutOff) request.signal?.throwIfAborted();
      if (this.open && !wasCutOff) return this.exchange(speaker, request, () => next(...args));
      if (!wasCutOff && (isExplicit || this.crossing.ownsLateRequest(request.protocol.messagesIn(request.body))))
        this.options.onLateRequest();
      return toResponse(await new Promise((resolve) => setImmediate(resolve, refusal('The run has ended.'))));
    };
  }

  private async exchange(speaker: Speaker, request: ModelRequest, send: () => Promise<Response>): Promise<Response> {
    const { engine, secrets, signal } = this.options;
    for (const credential of request.credentials) secrets.add(credential);
    const { protocol, body, url } = request;
    const taped: Tape[number] = { api: protocol.name, request: this.deltas.next(body) };
    const sent = protocol.messagesIn(addedBy(taped.request)).filter(({ role }) => role !== 'assistant');
    if (speaker === 'agent') this.crossing.sent(sent, body);
    this.logAnsweredCalls(sent);

    const exchange: Exchange = {
      speaker,
      api: protocol.name,
      model: stringIn(body.model),
      sent,
      callsBefore: engine.callsMade,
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
      const { truncated = false, hosted = [], ...said } = answer;
      Object.assign(exchange, said, { status: response.status });
      saidNothing = truncated && isEmpty(answer);
      ending = response;
      if (answer.error === undefined && speaker === 'agent') {
        this.ledger.expect(answer, body);
        for (const name of hosted) this.otherTools.add(name);
      }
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
      if (!signal.aborted) {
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
