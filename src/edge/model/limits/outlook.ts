import { realNow } from '../../../util/text/real-now';
import { parseJson } from '../../../util/json/parse-json';
import { recordIn, recordsIn, stringIn, textOf } from '../protocols/loose';
import type { RawResponse } from '../raw-response';

/** What a failed request says of the next: it would fail too, it may pass after a wait, or nothing. */
export type Outlook = 'dead key' | 'wait' | 'unknown';

const SPENT_QUOTA = /insufficient_quota|billing_hard_limit|credit balance is too low/i;
// Google turns a key down with HTTP 400.
const BAD_KEY = /API key not valid|pass a valid API key/i;
// OpenAI's 429 and OpenRouter's 402 for one request that is over the whole limit. A smaller one may pass.
const TOO_LARGE = /^HTTP 429: Request too large|weight_exceeds_budget/;

/** `words` are the provider's own, as a run's error gives them. */
export function outlookOf(response: RawResponse, words: string): Outlook {
  const { status, headers, body } = response;
  const text = textOf(body);
  const said = `${words}\n${text}`;
  if (status === 401 || BAD_KEY.test(words) || isOverDailyQuota(text)) return 'dead key';
  if (TOO_LARGE.test(said)) return 'unknown';
  // Some providers call a limit per minute a quota, or one on requests in flight a budget. Those come with a time.
  if ((status === 402 || SPENT_QUOTA.test(said)) && retryAfterOf(response) === undefined) return 'dead key';
  const isLimit = status === 429 || status === 402;
  return isLimit && new Map(headers).get('x-should-retry') !== 'false' ? 'wait' : 'unknown';
}

/** Google gives a delay of under a minute with this too. */
function isOverDailyQuota(body: string): boolean {
  return recordsIn([parseJson(body) ?? null].flat())
    .flatMap(({ error }) => recordsIn(recordIn(error).details))
    .flatMap(({ violations }) => recordsIn(violations))
    .some(({ quotaId }) => stringIn(quotaId).includes('PerDay'));
}

/** How long a provider asks to be left alone, in ms, if it says. */
export function retryAfterOf({ headers, body }: RawResponse): number | undefined {
  const named = new Map(headers);
  const after = named.get('retry-after') ?? '';
  const amount = (text = '') => (/^\d*\.?\d+$/.test(text.trim()) ? Number(text) : NaN);
  // Google says it in the body, as a RetryInfo.
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(textOf(body))?.[1];
  const ms = [
    amount(named.get('retry-after-ms')),
    amount(after) * 1000,
    Date.parse(after) - realNow(),
    amount(inBody) * 1000,
  ].find((each) => !Number.isNaN(each));
  return ms === undefined ? undefined : Math.max(ms, 0);
}
