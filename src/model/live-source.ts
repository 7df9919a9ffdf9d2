import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { files } from '../json/json-file';
import type { Secrets } from '../text/secrets';
import type { ModelRequest } from './model-request';
import { readAnswer, readWhole, refusal, type RawResponse } from './raw-response';
import type { Served, Source } from './source';

const SPENT_QUOTA = /insufficient_quota|billing_hard_limit|credit balance is too low/i;
// Google turns a key down with HTTP 400.
const BAD_KEY = /API key not valid|pass a valid API key/i;

/** The keys that a provider has turned down for good. With a `folder`, every worker learns of them. */
export class DeadKeys {
  private readonly reasons = new Map<string, string>();

  constructor(private readonly folder?: string) {}

  reasonFor(request: ModelRequest): string | undefined {
    const name = fingerprint(request);
    const file = this.folder && join(this.folder, name);
    return (
      this.reasons.get(name) ??
      (file && files.existsSync(file) ? files.readFileSync(file, 'utf8') || undefined : undefined)
    );
  }

  add(request: ModelRequest, reason: string): void {
    const name = fingerprint(request);
    this.reasons.set(name, reason);
    if (this.folder && files.existsSync(this.folder)) files.writeFileSync(join(this.folder, name), reason);
  }
}

/** With the model, since behind a gateway each model may have a key and a quota of its own. */
function fingerprint({ url, credentials, body }: ModelRequest): string {
  const digest = createHash('sha256').update(JSON.stringify([url.origin, url.pathname, body.model, credentials]));
  return `${digest.digest('hex').slice(0, 16)}.refused`;
}

function isFinal({ status }: RawResponse, error: string): boolean {
  return status === 401 || status === 402 || SPENT_QUOTA.test(error) || BAD_KEY.test(error);
}

export class LiveSource implements Source {
  readonly offline = false;

  constructor(
    private readonly deadKeys: DeadKeys,
    private readonly secrets: Secrets,
  ) {}

  async serve(request: ModelRequest, send: () => Promise<Response>): Promise<Served> {
    const reason = this.deadKeys.reasonFor(request);
    if (reason !== undefined) {
      const error = `${reason}\nAfter that answer, no more requests are sent with this key.`;
      return { response: refusal(error), answer: { text: '', calls: [], error } };
    }
    const response = await readWhole(await send());
    const answer = readAnswer(request.protocol, response);
    if (answer.error !== undefined && isFinal(response, answer.error))
      this.deadKeys.add(request, this.secrets.redact(answer.error));
    return { response, answer };
  }
}
