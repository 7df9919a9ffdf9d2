import { outlookOf } from '../../../src/edge/model/limits/outlook';
import { Pace } from '../../../src/edge/model/limits/pace';
import { calling, failing } from '../provider';
import { asForeign, loop, newClient, play, provider } from '../stage';

const quota = (quotaId: string) => ({ details: [{ violations: [{ quotaId }] }, { retryDelay: '34s' }] });
const SOON = { 'retry-after': '1' };

test.each<[string, number, object, Record<string, string>]>([
  ['dead key', 429, { type: 'insufficient_quota', code: 'credit_balance_exhausted' }, {}],
  ['dead key', 429, quota('GenerateRequestsPerDayPerProjectPerModel-FreeTier'), {}],
  ['dead key', 402, {}, {}],
  ['dead key', 401, {}, SOON],
  ['wait', 429, { type: 'insufficient_quota' }, SOON],
  ['wait', 429, quota('GenerateRequestsPerMinutePerProjectPerModel'), {}],
  ['wait', 402, {}, SOON],
  ['unknown', 402, { metadata: { reason: 'weight_exceeds_budget' } }, {}],
  ['unknown', 402, {}, { ...SOON, 'x-should-retry': 'false' }],
  ['unknown', 503, {}, SOON],
])('%s: HTTP %i with %j and %j', (outlook, status, error, headers) => {
  // Google's streaming endpoint puts its error in a list.
  for (const body of [{ error }, [{ error }]]) {
    const response = { status, headers: Object.entries(headers), body: Buffer.from(JSON.stringify(body)) };
    expect(outlookOf(response, `HTTP ${status}: No.`)).toBe(outlook);
  }
});

test('a 402 with a time is sent again, unseen by the agent', async () => {
  provider.handler = (...args) => ((provider.handler = calling('add')), failing(402, 'In flight')(...args));
  const agent = loop({ client: newClient({ maxRetries: 0 }) });
  const { text } = await asForeign([provider.url], () => play({ agent }));
  expect([text, provider.takeCount()]).toEqual(['', 3]);
});

describe('429s that each name a wait', () => {
  function refuse(pace: Pace, at: number, waitMs: number) {
    pace.sent('a', at);
    pace.refused('a', at + 1, waitMs);
  }

  test.each([
    [10_000, 70_000],
    [34_000, 68_000],
    [60_000, 120_000],
  ])('of %i ms are given up after %i ms', (waitMs, totalMs) => {
    const pace = new Pace();
    let at = 0;
    while ((refuse(pace, at, waitMs), !pace.isDown)) at += waitMs;
    expect(at).toBe(totalMs);
  });

  test('are waited out for as long as answers come between them', () => {
    const pace = new Pace();
    for (let at = 0; at < 600_000; at += 60_000) {
      refuse(pace, at, 50_000);
      expect(pace.isDown).toBe(false);
      pace.sent('b', at + 55_000);
      pace.accepted('b', at + 56_000);
    }
  });
});
