import { bucket, fixedWindow, inFlightAtMost, simulate, slidingWindow, type Limit } from './simulation';

// The clock is the simulation's, so nothing here is timed.

describe.each(['none', 'seconds', 'exact'] as const)('with Retry-After as %s', (hint) => {
  test.each<[string, () => Limit, number]>([
    ['5 in flight', () => inFlightAtMost(5), 9600],
    ['a bucket of 10 a second', () => bucket(10, 10), 23_200],
    ['10 in any second', () => slidingWindow(10, 1000), 23_200],
    ['10 in each second', () => fixedWindow(10, 1000), 22_830],
  ])('%s is used nearly in full', (_, limit, leastMs) => {
    const { ms, answered, refused } = simulate({ limit: limit(), hint, latencyMs: 200, requests: 240 });
    expect(answered).toBe(240);
    expect(ms / leastMs).toBeLessThan(1.25);
    // Most are of the first 64, which go out together.
    expect(refused).toBeLessThan(90);
  });

  test('a limit per minute is waited out', () => {
    expect(simulate({ limit: slidingWindow(60, 60_000), hint, latencyMs: 200, requests: 130 }).answered).toBe(130);
  });

  test('a provider that refuses everything is given up after about a minute, and few requests', () => {
    const { ms, refused } = simulate({ limit: () => 900, hint, latencyMs: 200, requests: 64 });
    expect([ms > 60_000, ms < 75_000, refused < 85]).toEqual([true, true, true]);
  });

  test.each([inFlightAtMost(2), bucket(5, 5)])('the rate climbs back once a limit is lifted', (early) => {
    const limit: Limit = (now, inFlight) => (now < 10_000 ? early(now, inFlight) : undefined);
    const { sentAt } = simulate({ limit, hint, latencyMs: 200, requests: 12_000 });
    // 64 runs that each take 200 ms.
    expect(1000 / (sentAt.at(-1)! - sentAt.at(-1001)!)).toBeGreaterThan(0.8 * (64 / 200));
  });
});

test('a window that was learnt too wide, from answers that a busy worker read late, narrows and is not taken for a rate', () => {
  const { ms } = simulate({ limit: inFlightAtMost(5), hint: 'none', latencyMs: 200, requests: 240, lateMs: 300 });
  expect(ms / 9600).toBeLessThan(1.2);
});

test('a limit that allows no burst does not narrow the window of a slow model to nothing', () => {
  const { ms } = simulate({ limit: bucket(10, 1), hint: 'none', latencyMs: 3000, requests: 240 });
  expect(ms / 26_900).toBeLessThan(2.8);
});
