import { print } from '../../util/json/print';
import { realNow } from '../../util/text/real-now';
import type { Secrets } from '../../util/text/secrets';
import { outlookOf, retryAfterOf, type Outlook } from './limits/outlook';
import type { Providers, Turn } from './limits/providers';
import type { Result } from './limits/suite-log';
import type { ModelRequest } from './model-request';
import { priceOf, type Prices } from './prices';
import { failedWith, stringIn } from './protocols/loose';
import type { Answer } from './protocols/protocol';
import { headOf, readAnswer, readWhole, refusal, type RawResponse } from './raw-response';
import type { Outlet, Served, Source } from './source';

export { Providers } from './limits/providers';

const MAX_TRIES = 20;
/** Fewer than most text has, so that an estimate errs towards the cap. */
const CHARACTERS_IN_A_TOKEN = 3;

interface LiveOptions {
  secrets: Secrets;
  prices: Prices;
  /** Aborts when the run is cut off. */
  signal: AbortSignal;
}

type Granted = Exclude<Turn, { refusal: string }>;

/** Sends a run's requests to their provider, each in its turn, and again after a rate limit. */
export class LiveSource implements Source {
  readonly offline = false;
  private readonly open = new Map<Granted, ModelRequest>();

  constructor(
    private readonly providers: Providers,
    private readonly options: LiveOptions,
  ) {
    // A request that is never answered must not keep its place.
    options.signal.addEventListener('abort', () => {
      for (const [turn, request] of this.open) this.end(turn, this.spendOf(request));
    });
  }

  async serve(request: ModelRequest, outlet: Outlet): Promise<Served> {
    for (let tries = 1, notBefore = 0; ; tries++) {
      const turn = await this.providers.take(request, this.options.signal, outlet, notBefore);
      if ('refusal' in turn) return refused(turn.refusal, turn.status);
      // Only now, since the key may have been turned down meanwhile.
      const objection = this.objectionTo(request);
      if (objection !== undefined) {
        turn.end({ how: 'lost' });
        return refused(objection);
      }

      const { retryInMs, ...served } = await this.send(request, outlet, turn);
      if (retryInMs === undefined || turn.isDown() || tries === MAX_TRIES) return served;
      notBefore = realNow() + retryInMs;
    }
  }

  private objectionTo(request: ModelRequest): string | undefined {
    const reason = this.providers.whyKeyIsDead(request);
    if (reason !== undefined) return `${reason}\nAfter that answer, no more requests are sent with this key.`;
    const model = stringIn(request.body.model);
    const hasPrice = request.protocol.isFree || Object.hasOwn(this.options.prices, model);
    if (hasPrice || this.providers.limits.maxSuiteCost === undefined) return undefined;
    return `"maxSuiteCost" cannot hold without the price of ${print(model)}, so it was not sent. Add that to the scenario's "prices".`;
  }

  private async send(request: ModelRequest, outlet: Outlet, turn: Granted): Promise<Served & { retryInMs?: number }> {
    this.open.set(turn, request);
    let isProviders = false;
    const sent = await outlet
      .send(() => (isProviders = true))
      .catch((error: unknown) => {
        // A provider charges for what it had begun.
        this.end(turn, request.signal?.aborted ? this.spendOf(request) : { how: 'lost' });
        throw error;
      });
    if (sent.ok && sent.body) {
      const onEnd = (answer: Answer) => {
        if (answer.error !== undefined) this.noteFailure(request, headOf(sent), answer.error);
        this.end(turn, this.spendOf(request, answer));
      };
      return { response: headOf(sent), rest: sent.body, onEnd };
    }

    const response = await readWhole(sent);
    const answer = readAnswer(request.protocol, response);
    const { error = '' } = answer;
    if (this.noteFailure(request, response, error) !== 'wait' || !isProviders) {
      this.end(turn, { how: 'lost' });
      return { response, answer };
    }
    const retryAfterMs = retryAfterOf(response);
    this.end(turn, { how: 'refused', retryAfterMs, error: this.options.secrets.redact(error).slice(0, 300) });
    // The waiting has been done, and an SDK's own would count towards `timeoutMs`.
    const headers = [...new Map(response.headers).set('x-should-retry', 'false')];
    return { response: { ...response, headers }, answer, retryInMs: retryAfterMs ?? 0 };
  }

  private noteFailure(request: ModelRequest, response: RawResponse, error: string): Outlook {
    const outlook = outlookOf(response, error);
    if (outlook === 'dead key') this.providers.noteDeadKey(request, this.options.secrets.redact(error));
    return outlook;
  }

  private end(turn: Granted, result: Result): void {
    this.open.delete(turn);
    turn.end(result);
  }

  /** A cap must hold where the provider does not count, as for a stream that was stopped. */
  private spendOf({ body }: ModelRequest, { usage: counted, text = '', calls = [] }: Partial<Answer> = {}): Result {
    const estimate = (value: unknown) => Math.ceil(JSON.stringify(value).length / CHARACTERS_IN_A_TOKEN);
    const usage = counted ?? { input: estimate(body), output: estimate([text, calls]) };
    const cost = priceOf(stringIn(body.model), usage, this.options.prices) ?? 0;
    return { how: 'answered', tokens: usage.input + usage.output, cost };
  }
}

function refused(error: string, status?: number): Served {
  return { response: refusal(error, status), answer: failedWith(error) };
}
