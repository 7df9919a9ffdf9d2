import { AsyncLocalStorage } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';
import type { Json } from '../json/json';
import type { Secrets } from '../text/secrets';
import type { Engine } from '../world/engine';
import { CallLedger, type AskedCall } from './call-ledger';
import { CrossingWatch } from './crossed-runs';
import type { Exchange, Speaker } from './exchange';
import { Failures } from './failures';
import { hookFetch, ROUTES, type Fetch, type FetchHost, type Route } from './fetch-hook';
import { GrowingBody } from './growing-body';
import { readModelRequest, type ModelRequest } from './model-request';
import { stringIn } from './protocols/loose';
import { causeOf, readAnswer, refusal, toResponse } from './raw-response';
import { addedBy, DeltaWriter } from './recording/request-delta';
import type { Tape } from './recording/tape';
import type { Answer } from './protocols/protocol';
import { ScriptSource } from './script-source';
import type { Source } from './source';

const host = globalThis as FetchHost;
const routes = (host[ROUTES] ??= new AsyncLocalStorage());

const MAX_ERROR_LENGTH = 2000;
const ABORTED = "It was aborted before its answer came, by the client's time limit or by the agent.";

interface TrafficOptions {
  engine: Engine;
  secrets: Secrets;
  /** Aborts when the run is cut off. */
  signal: AbortSignal;
}

/** One run's requests to its model. */
export class Traffic {
  readonly exchanges: Exchange[] = [];
  readonly tape: Tape = [];
  /** Whose requests are on their way. */
  readonly waitingFor: Speaker[] = [];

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

  /** Logs, as invalid, the calls that the model asked for and the agent has not passed on: those with these ids, or all. */
  logDroppedCalls(ids?: readonly (string | undefined)[]): void {
    for (const call of this.ledger.take(ids)) {
      if (this.crossing.trouble !== undefined || this.crossing.wentElsewhere(call)) continue;
      const why = call.offered ? 'the agent did not pass it on' : 'the tool was not offered';
      this.beingLogged = call;
      // A world that has closed refuses the call, and reports that itself.
      this.options.engine.submit(call.name, call.text, `The model asked for this call, but ${why}.`).catch(() => {});
      this.beingLogged = undefined;
    }
  }

  /** For a client whose requests do not come this way. */
  noteFailure(message: string, speaker: Speaker = 'agent'): void {
    if (!this.failures.has(speaker)) this.failures.failed(speaker, message);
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
      if (!wasCutOff && !isExplicit) this.crossing.requestedAfterEnd();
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
    // The agent has answered these calls, so any of them that has not reached the world never will.
    this.logDroppedCalls(sent.map(({ callId }) => callId));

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
    const startedAt = this.failures.start();
    this.tape.push(taped);
    const started = performance.now();
    this.waitingFor.push(speaker);
    const script = this.scripts.get(speaker);
    let ending: Tape[number]['ending'];
    try {
      const { response, answer = readAnswer(protocol, response) } = await (script ?? this.source).serve(request, send);
      if (response.cutBy !== undefined) request.signal?.throwIfAborted();
      Object.assign(exchange, answer, { status: response.status });
      ending = response;
      if (answer.error === undefined && speaker === 'agent') this.ledger.expect(answer, body);
      this.crossing.answered(answer);
      return toResponse(response);
    } catch (error) {
      ending = request.signal?.aborted ? { aborted: true } : { broken: causeOf(error) };
      exchange.error = 'broken' in ending ? `No response came: ${ending.broken}` : ABORTED;
      throw error;
    } finally {
      this.waitingFor.splice(this.waitingFor.indexOf(speaker), 1);
      if (!script)
        Object.assign(taped, { ending, failedAfter: exchange.error === undefined ? undefined : this.tape.length });
      exchange.latencyMs = Math.round(performance.now() - started);
      exchange.error &&= secrets.redact(exchange.error).slice(0, MAX_ERROR_LENGTH);
      // A request that the run's own limit cut off is no fault of the provider's.
      if (!signal.aborted) this.weigh(exchange, startedAt, url.host);
    }
  }

  private weigh({ speaker, error }: Exchange, startedAt: number, provider: string): void {
    if (error === undefined) return this.failures.answered(speaker, startedAt);
    const message = `The ${speaker}'s model request to ${provider} failed. ${error}`;
    if (error === ABORTED) this.failures.aborted(speaker, startedAt, message);
    else this.failures.failed(speaker, message);
  }
}
