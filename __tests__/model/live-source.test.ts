import { spawnSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import nock from 'nock';
import { retryAfterOf } from '../../src/edge/model/limits/outlook';
import { Providers } from '../../src/edge/model/live-source';
import { formatSpend } from '../../src/report/figures';
import { summarize } from '../../src/report/results/summarize';
import { calling, failing, says, type Handler } from './provider';
import { asForeign, ask, loop, newClient, play, provider, stage, swallowing, UNCHANGED } from './stage';

nock.restore();

const playLive: typeof play = (...args) => asForeign([provider.url], () => play(...args));
const once = () => loop({ client: newClient({ maxRetries: 0 }) });
const limited = (headers: Record<string, string> = {}) => failing(429, 'Slow down', 'rate_limit', headers);

/** Answers slowly, and refuses what is past `most` in flight. */
function crowded(most: number) {
  const seen = { inFlight: 0, peak: 0 };
  provider.handler = (...args) => {
    if (seen.inFlight >= most) return limited()(...args);
    seen.peak = Math.max(seen.peak, ++seen.inFlight);
    setTimeout(
      () => (
        seen.inFlight--,
        args[1].setHeader('content-type', 'application/json').end(JSON.stringify(calling('add')(...args)))
      ),
      30,
    );
  };
  return seen;
}

function firstThen(first: Handler) {
  const times: number[] = [];
  provider.handler = (...args) => (times.push(performance.now()) === 1 ? first : calling('add'))(...args);
  return times;
}

describe("a provider's 429", () => {
  test('errors no run, although the agent never retries', async () => {
    crowded(3);
    const { text, runs } = await playLive({ agent: once(), runs: 24 });
    expect([text, new Set(runs.map(({ traffic }) => traffic.length))]).toEqual(['', new Set([2])]);
  });

  test.each(['rate_limit', 'insufficient_quota'])(
    'with Retry-After is waited out, outside timeoutMs: %s',
    async (code) => {
      const times = firstThen(failing(429, 'Slow down', code, { 'retry-after': '1' }));
      const { text, runs } = await playLive({ agent: once(), timeoutMs: 800 });
      expect([text, times[1]! - times[0]! >= 995, runs[0]!.traffic[0]!.waitedMs! >= 995]).toEqual(['', true, true]);
    },
  );

  test('does not keep a run that then hangs from timing out', async () => {
    firstThen(limited());
    const agent = (run: any) => once()(run).then(() => new Promise(() => {}));
    expect((await playLive({ agent, timeoutMs: 300 })).text).toContain('no end after 300 ms');
  });

  test('holds up another worker too', async () => {
    const times = firstThen(limited({ 'retry-after-ms': '600' }));
    const worker = () => play({ agent: once() }, 'live', { providers: new Providers({}, stage.folder) });
    const late = new Promise((resolve) => setTimeout(resolve, 300)).then(worker);
    await asForeign([provider.url], () => Promise.all([worker(), late]));
    expect(times[1]! - times[0]!).toBeGreaterThan(595);
  });

  test('for hours errors the runs at once, is not asked again, and leaves a fallback free', async () => {
    provider.handler = (...args) => (args[0].model === 'm' ? limited({ 'retry-after': '7200' })(...args) : says('Hi'));
    const providers = new Providers();
    expect((await playLive({}, 'live', { providers })).text).toMatch(/errored[^]*HTTP 429: Slow down/);
    expect((await playLive({ runs: 3 }, 'live', { providers })).text).toMatch(/Slow down[^]*was not sent again/);
    expect(provider.takeCount()).toBe(1);
    const agent = (run: any) => loop()(run).catch(() => loop({ fields: { model: 'other' } })(run));
    expect((await playLive({ agent, expect: { reply: 'Hi' } }, 'live', { providers })).text).toBe('');
  });

  test.each<[string, Handler]>([
    ['one request that is too large', failing(429, 'Request too large for m', undefined, {})],
    ['x-should-retry: false', limited({ 'x-should-retry': 'false' })],
  ])("is the agent's at once for %s", async (_, handler) => {
    provider.handler = handler;
    expect([(await playLive({ agent: once() })).status, provider.takeCount()]).toEqual(['errored', 1]);
  });
});

describe("the 429 of a test's own mock reaches the agent", () => {
  const agent = async () => {
    const client = newClient({ maxRetries: 0 });
    const status = await ask(client, 'Hi').catch((error) => error.status);
    await ask(client, 'Hi');
    return `${status}`;
  };
  const spec = { agent, expect: { reply: '429' } };

  test('from a server that it started', async () => {
    provider.handler = (...args) => ((provider.handler = () => says('Hi')), limited()(...args));
    expect((await play(spec)).text).toBe('');
  });

  test('from nock', async () => {
    nock.activate();
    nock(provider.url).post('/chat/completions').reply(429).post('/chat/completions').reply(200, says('Hi'));
    expect((await playLive(spec).finally(nock.restore)).text).toBe('');
  });
});

test.each<[[string, string][], string, number | undefined]>([
  [[['retry-after', '2']], '', 2000],
  [[['retry-after', '0']], '', 0],
  [
    [
      ['retry-after', '2'],
      ['retry-after-ms', '15.5'],
    ],
    '',
    15.5,
  ],
  [[['retry-after', 'Wed, 21 Oct 2015 07:28:00 GMT']], '', 0],
  [[['retry-after', 'soon']], '', undefined],
  [[], '{"error":{"details":[{"retryDelay": "3.5s"}]}}', 3500],
])('the time to wait in %j %s is %s', (headers, body, ms) => {
  expect(retryAfterOf({ status: 429, headers, body: Buffer.from(body) })).toBe(ms);
});

describe('a limit that is set', () => {
  const twoWorkers = (limits: object, spec: object) =>
    Promise.all([1, 2].map(() => play(spec, 'live', { providers: new Providers(limits, stage.folder) })));

  test('maxInFlight holds over two workers, and is used in full', async () => {
    const seen = crowded(Infinity);
    expect((await twoWorkers({ maxInFlight: 3 }, { runs: 6 })).map(({ text }) => text)).toEqual(['', '']);
    expect(seen.peak).toBe(3);
  });

  test('requestsPerMinute holds over two workers', async () => {
    const started = performance.now();
    await twoWorkers({ requestsPerMinute: 1200 }, { runs: 2 });
    expect([provider.takeCount(), performance.now() - started >= 7 * 50]).toEqual([8, true]);
  });

  test('gets back the place of a worker that died, and of a run that timed out', async () => {
    const limits = { maxInFlight: 1 };
    const bid = {
      id: 'x',
      pid: spawnSync(process.execPath, ['-v']).pid,
      origin: new URL(provider.url).origin,
      model: 'm',
      limits,
    };
    appendFileSync(join(stage.folder, 'requests.log'), `${JSON.stringify({ bid, at: 0 })}\n`);
    firstThen(() => {});
    const { outcomes } = await play({ runs: 2, timeoutMs: 500 }, 'live', {
      providers: new Providers(limits, stage.folder),
    });
    expect(outcomes).toBe('failed passed');
  });

  test.each([
    [{ maxSuiteTokens: 45 }, 'spent 50 tokens, and "maxSuiteTokens" is 45'],
    [{ maxSuiteCost: 0.00045 }, 'spent 0.0005, and "maxSuiteCost" is 0.00045'],
  ])('%j stops two workers, and errors the runs of an agent that catches it', async (cap, words) => {
    const spec = {
      runs: 5,
      agent: swallowing(loop()),
      expect: { changes: 'any', calls: ['add'] },
      prices: { m: { input: 10, output: 10 } },
    };
    const texts = (await twoWorkers({ ...cap, maxInFlight: 1 }, spec)).map(({ status, text }) => `${status} ${text}`);
    expect([provider.takeCount(), texts]).toEqual([
      5,
      Array(2).fill(expect.stringMatching(RegExp(`^errored[^]*${words}`))),
    ]);
  });

  test('a cap holds where the provider counts nothing, and a cost needs a price', async () => {
    provider.handler = () => ({ ...says('Hi'), usage: { prompt_tokens: 0, completion_tokens: 0 } });
    const under = (limits: object) =>
      play({ runs: 9, expect: UNCHANGED }, 'live', { providers: new Providers({ ...limits, maxInFlight: 1 }) });
    expect([(await under({ maxSuiteTokens: 100 })).status, provider.takeCount()]).toEqual(['errored', 2]);
    expect([(await under({ maxSuiteCost: 9 })).text, provider.takeCount()]).toEqual([
      expect.stringContaining('the price of "m"'),
      0,
    ]);
  });

  test('a cap of nothing lets scripts and replays pass', async () => {
    await play({}, 'record');
    const options = { providers: new Providers({ maxSuiteTokens: 0, maxSuiteCost: 0 }) };
    expect((await play({}, 'replay', options)).text).toBe('');
    expect((await play({ script: [{ calls: [{ name: 'add' }] }, { say: 'Hi' }] }, 'live', options)).text).toBe('');
  });
});

describe('tokens', () => {
  test.each([
    [{ prompt_tokens: 20, completion_tokens: 198, total_tokens: 5218 }, '5,218 tokens (20 in, 5,198 out), against'],
    [{ prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 }, 'The tokens are unknown'],
  ])('%j does not pass a budget of 1,000', async (usage, words) => {
    provider.handler = () => ({ ...says('Hi'), usage });
    expect((await play({ budget: { tokens: 1000 }, expect: UNCHANGED })).text).toContain(words);
  });

  test("the summary has the judge's too, at the cached rate, and what a replay saved", async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 800 } };
    provider.handler = () => ({ ...says('{"pass":true}'), usage });
    const spec = { judge: { model: 'j', client: newClient() }, expect: { judge: 'Kind' } };
    const prices = { m: { input: 10, cachedInput: 1, output: 20 } };
    const lines = async (mode: 'record' | 'replay', more: object) =>
      formatSpend(summarize([await play({ ...spec, ...more }, mode)]));
    const tokens = '2,200 tokens (2,000 in, 1,600 of them cached, 200 out) in 2 requests';
    expect(await lines('record', { prices: { ...prices, j: { input: 1, output: 1 } } })).toEqual([
      `Spent: ${tokens}, cost 0.00590`,
    ]);
    expect(await lines('replay', { prices })).toEqual([
      `Replay saved: at least ${tokens}, cost 0.00480; 1 request had no price`,
    ]);
    expect(await lines('replay', {})).toEqual([`Replay saved: ${tokens}`]);
  });
});
