import { AsyncLocalStorage } from 'node:async_hooks';
import { equalJson } from '../json/equal-json';
import type { Json } from '../json/json';
import { count } from '../text/count';
import { messageOf } from '../text/message-of';
import type { Secrets } from '../text/secrets';
import { readArguments } from '../world/read-arguments';
import { hookFetch, ROUTES, type Fetch, type FetchHost, type Route } from './fetch-hook';
import { readModelRequest, type ModelRequest } from './model-request';
import type { Answer } from './protocol';

const host = globalThis as FetchHost;
const routes = (host[ROUTES] ??= new AsyncLocalStorage());

/** One run's requests to its model. */
export class Traffic {
  script: readonly Answer[] | undefined;
  /** How many requests are on their way. */
  waiting = 0;
  private asked = 0;
  private open = true;
  private lastFailure: string | undefined;
  private readonly awaited: { name: string; args: Json; response: object }[] = [];

  constructor(private readonly secrets: Secrets) {}

  /** No request reaches a provider, so none needs a key. */
  get offline(): boolean {
    return this.script !== undefined;
  }

  readonly fetch: Fetch = (...request) => routes.run(undefined, this.route, fetch, ...request);

  /** Requests that `work` makes through the global `fetch` belong to this run. */
  within<T>(work: () => T): T {
    hookFetch(host);
    return routes.run(this.route, work);
  }

  /** The response that asked for this call, so that rules can tell calls that were asked for together. */
  responseFor(name: string, args: Json): object | undefined {
    const at = this.awaited.findIndex((call) => call.name === name && equalJson(call.args, args));
    return at === -1 ? undefined : this.awaited.splice(at, 1)[0]?.response;
  }

  /** For a client whose requests do not come this way. */
  noteFailure(message: string): void {
    this.lastFailure ??= message;
  }

  /** Takes no more requests, and says why the run cannot be judged, if it cannot. */
  close(agentFinished: boolean): string | undefined {
    this.open = false;
    if (this.script && this.asked === 0 && agentFinished) {
      return 'The script was never asked for an answer. Give the client `fetch: run.fetch`, or remove the script.';
    }
    if (this.script && this.asked > this.script.length) {
      return `The agent asked for answer ${this.script.length + 1}, but the script has ${count(this.script.length, 'step')}. Add a step.`;
    }
    return this.lastFailure;
  }

  private readonly route: Route = async (next, ...args) => {
    const request = await readModelRequest(...args);
    if (!request) return next(...args);
    if (!this.open) return refusal('The run has ended.');
    request.credentials.forEach((credential) => this.secrets.add(credential));
    const turn = ++this.asked;
    if (!this.script) return this.live(request, () => next(...args));

    const answer = this.script[turn - 1];
    if (!answer) return refusal('The script has no more steps.');
    this.announce(answer);
    return new Response(request.protocol.write(answer, request.body, turn), {
      headers: { 'content-type': 'application/json' },
    });
  };

  private async live({ protocol, url }: ModelRequest, send: () => Promise<Response>): Promise<Response> {
    this.waiting++;
    try {
      const response = await send();
      const body = await response.clone().text();
      const answer = response.ok ? protocol.read(body) : undefined;
      const failure = answer ? answer.error : `HTTP ${response.status}: ${body}`;
      this.lastFailure = failure && `The model request to ${url.host} failed. ${failure}`;
      if (answer) this.announce(answer);
      return response;
    } catch (error) {
      this.lastFailure = `The model request to ${url.host} failed. ${messageOf((error as Error).cause ?? error)}`;
      throw error;
    } finally {
      this.waiting--;
    }
  }

  private announce(response: Answer): void {
    for (const { name, args } of response.calls) this.awaited.push({ name, args: readArguments(args).args, response });
  }
}

/** As HTTP 400, which no SDK retries. */
function refusal(message: string): Response {
  return Response.json(
    { error: { type: 'invalid_request_error', message: `agent-scenarios: ${message}` } },
    { status: 400 },
  );
}
