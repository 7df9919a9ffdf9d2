import { realNow } from '../../../util/text/real-now';
import { textOf } from '../protocols/loose';
import type { RawResponse } from '../raw-response';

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
