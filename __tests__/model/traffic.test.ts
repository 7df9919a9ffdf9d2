import type { Run } from '../../src/run/spec';
import { asksFor, calling, failing, says, type Handler } from './provider';
import { ask, loop, newClient, play, provider, swallowing, UNCHANGED } from './stage';

const SCRIPT = [{ calls: [{ name: 'add' }] }, { say: 'Done.' }];

describe('whose request it is', () => {
  test('a client made outside any run serves 40 runs at once, each with its own traffic', async () => {
    const client = newClient();
    const agent = (run: Run) => loop({ client, system: `Run ${run.number}` })(run);
    const { status, runs } = await play({ agent, runs: 40 });
    expect([status, provider.takeCount()]).toEqual(['passed', 80]);
    for (const { number, traffic } of runs) {
      expect(traffic).toMatchObject([
        { sent: [{ text: `Run ${number}` }, { text: 'Add one' }], calls: [{ name: 'add' }], callsBefore: 0 },
        { sent: [{ role: 'tool', text: '1' }], text: 'Done.', usage: { input: 7, output: 3 }, status: 200 },
      ]);
    }
  });

  test('other URLs, and model requests from outside the run, pass a script by', async () => {
    provider.handler = () => says('From the server.');
    let release = () => {};
    const outside = new Promise<void>((resolve) => (release = resolve)).then(() => ask(newClient(), 'Hello'));
    const agent = async (run: Run) => {
      release();
      await outside;
      await fetch(`${provider.url}/chat/completions`);
      await fetch(`${provider.url}/embeddings`, { method: 'POST', body: '{"model":"m"}' });
      await fetch(`${provider.url}/channels/messages`, { method: 'POST', body: '{"text":"Hi"}' });
      return loop()(run);
    };
    const { status, runs } = await play({ agent, script: SCRIPT });
    expect([status, runs[0]?.traffic.length, provider.takeCount()]).toEqual(['passed', 2, 4]);
    expect((await outside).choices[0]?.message.content).toBe('From the server.');
  });

  test('nock, with the network switched off, keeps its own URLs and may be the model', async () => {
    // Loaded here, since loading it replaces `fetch`.
    const nock = require('nock') as typeof import('nock');
    nock.disableNetConnect();
    try {
      nock(provider.url).get('/weather').reply(200, 'Fine').post('/chat/completions').reply(200, says('From nock.'));
      const agent = async (run: Run) => `${await (await fetch(`${provider.url}/weather`)).text()} ${await loop()(run)}`;
      expect((await play({ agent, script: SCRIPT })).runs).toMatchObject([{ outcome: 'passed', reply: 'Fine Done.' }]);
      expect((await play({ expect: UNCHANGED })).runs[0]?.traffic).toMatchObject([{ text: 'From nock.' }]);
    } finally {
      nock.enableNetConnect();
      nock.restore();
    }
    expect(provider.takeCount()).toBe(0);
  });
});

describe('a call that reaches no tool', () => {
  test.each([
    ['a forbidden tool that was not offered', 'wipe', '{}', 'failed', 1],
    ['a tool that does not exist', 'invent', '{}', 'passed', 0],
    ['malformed arguments that the agent passes on', 'add', '{"by":', 'passed', 0],
  ])('is logged once, as invalid: %s', async (_, name, args, outcome, violations) => {
    provider.handler = calling(name, args);
    const [run] = (await play({ expect: UNCHANGED })).runs;
    expect(run).toMatchObject({ outcome, calls: [{ name, status: 'invalid' }], violations: { length: violations } });
  });

  test('counts where the agent stops without answering it', async () => {
    provider.handler = calling('wipe');
    const { text } = await play({ agent: async () => void (await ask(newClient(), 'Hi')), expect: UNCHANGED });
    expect(text).toMatch(/1 violation[^]*wipe/);
  });

  test("is not the agent's own tool, even with the tools masked", async () => {
    provider.handler = calling('handoff');
    const agent = loop({ fields: { tools: [{ type: 'function', function: { name: 'handoff' } }] } });
    expect((await play({ agent, mask: ['tools'], expect: UNCHANGED })).runs[0]?.calls).toEqual([]);
  });

  test('is not one of two calls that share an id', async () => {
    provider.handler = ({ messages }) => (messages.length < 6 ? asksFor('add', '{}', 'call_0') : says('Done.'));
    const { status, runs } = await play({ runs: 3, expect: { changes: { count: { becomes: 2 } } } });
    expect([status, runs[0]?.calls.map((call) => call.status)]).toEqual(['passed', ['ok', 'ok']]);
  });
});

describe('provider trouble', () => {
  const stream = 'data: {"choices":[{"delta":{"content":"Hel"}}]}\n\n';
  test.each<[string, Handler, string]>([
    ['401', failing(401, 'Wrong key'), 'HTTP 401: Wrong key'],
    ['429', failing(429, 'Slow down', 'rate_limit'), 'HTTP 429: Slow down (rate_limit)'],
    ['503', failing(503, 'Overloaded'), 'HTTP 503: Overloaded'],
    ['an error with HTTP 200', () => ({ error: { message: 'No capacity' } }), 'No capacity'],
    ['no choices', () => ({ choices: [] }), 'holds no answer'],
    ['a web page', (_, response) => void response.end('<h1>Sign in</h1>'), 'not a JSON object: <h1>Sign in'],
    ['no response', (_, response) => void response.destroy(), 'No response came: other side closed'],
    ['a stream that ends early', (_, response) => void response.end(stream), 'stream ended before'],
    ['a cut connection', (_, response) => void response.write(stream, () => response.destroy()), 'stream ended before'],
    ["silence past the client's time limit", () => {}, "aborted before its answer came, by the client's time limit"],
  ])('errors the run, swallowed or not: %s', async (name, handler, words) => {
    provider.handler = handler;
    const agent = loop({ client: newClient({ maxRetries: 0, ...(name.startsWith('silence') && { timeout: 20 }) }) });
    for (const each of [agent, swallowing(agent)]) {
      const { status, text } = await play({ agent: each, expect: UNCHANGED, minPassRate: 0 });
      expect([status, text]).toEqual(['errored', expect.stringContaining(words)]);
    }
  });

  test('1 run of 4 passes and 3 get HTTP 503 on every retry', async () => {
    provider.handler = (...args) =>
      (args[0].messages[0]?.content === '1' ? calling('add') : failing(503, 'No'))(...args);
    const { status, outcomes } = await play({ runs: 4, agent: (run: Run) => loop({ system: `${run.number}` })(run) });
    expect([status, outcomes, provider.takeCount()]).toEqual(['errored', 'passed errored errored errored', 2 + 9]);
  });

  test('a request that ran beside the failed one does not make it good', async () => {
    provider.handler = (...args) => (args[0].messages[0]?.content === 'A' ? failing(500, 'Broke')(...args) : says('B'));
    const client = newClient({ maxRetries: 0 });
    const agent = async () => void (await Promise.allSettled([ask(client, 'A'), ask(client, 'B')]));
    expect((await play({ agent, expect: UNCHANGED })).text).toContain('HTTP 500: Broke');
  });

  test.each<[string, Handler, number]>([
    ['a bad key', failing(401, 'Wrong key'), 1],
    ['a bad key at Google', failing(400, 'API key not valid.'), 1],
    ['a spent quota', failing(429, 'Pay up', 'insufficient_quota', {}), 1],
    ['a quota that comes with a time to retry', failing(429, 'Per minute', 'insufficient_quota'), 9],
    ['a rate limit', failing(429, 'Slow down'), 9],
  ])('after %s, the provider is asked no more than it may be', async (_, handler, requests) => {
    provider.handler = handler;
    const agent = async () => {
      for (const words of 'ABC') await ask(newClient(), words).catch(() => {});
    };
    expect([(await play({ agent })).status, provider.takeCount()]).toEqual(['errored', requests]);
  });
});

describe('a queue that runs share', () => {
  /** As in p-limit 3 and p-queue, a task starts in the async context of the one before. */
  function sharedQueue() {
    const waiting: (() => void)[] = [];
    let busy = false;
    const next = () => void ((busy = waiting.length > 0) && waiting.shift()?.());
    return <T>(task: () => Promise<T>) =>
      new Promise<T>((resolve, reject) => {
        waiting.push(() => void task().then(resolve, reject).finally(next));
        if (!busy) next();
      });
  }

  test.each(['live', 'script', 'replay'] as const)('errors the runs and names the remedy: %s', async (source) => {
    if (source === 'replay') await play({ runs: 4 }, 'record');
    const spec = { runs: 4, agent: loop({ queue: sharedQueue() }), ...(source === 'script' && { script: SCRIPT }) };
    const { outcomes, text } = await play(spec, source === 'replay' ? 'replay' : 'live');
    expect([outcomes, text]).toEqual(['errored errored errored errored', expect.stringContaining('fetch: run.fetch')]);
  });

  test("cannot hide one run's swallowed failure behind another's answer", async () => {
    let asked = 0;
    provider.handler = (...args) => (asked++ === 0 ? failing(400, 'No')(...args) : says('Nothing to do.'));
    const { status, text } = await play({
      runs: 2,
      agent: swallowing(loop({ queue: sharedQueue() })),
      expect: UNCHANGED,
    });
    expect([status, text]).toEqual(['errored', expect.stringContaining("taken for another's")]);
  });

  test('does no harm with run.fetch', async () => {
    const queue = sharedQueue();
    const agent = (run: Run) => loop({ queue, client: newClient({ fetch: run.fetch }) })(run);
    expect((await play({ runs: 4, agent })).outcomes).toBe('passed passed passed passed');
  });

  test('is not suspected of an agent that makes a call of its own accord, and drops the same from the model', async () => {
    provider.handler = calling('look');
    const agent = async (run: Run) => (await run.world.call('look', {}), loop()(run));
    expect((await play({ runs: 4, agent, expect: UNCHANGED })).text).toBe('');
  });

  test('is not suspected of an agent that asks twice, with a worked example whose id the server uses too', async () => {
    provider.handler = ({ messages }) => (messages.length === 3 ? asksFor('look', '{}', 'call_0') : says('Done.'));
    let before: Promise<unknown> = Promise.resolve();
    const example = [asksFor('look', '{}', 'call_0').choices[0]?.message, { role: 'tool', tool_call_id: 'call_0' }];
    const agent = async (run: Run) => {
      const fields = { model: 'm', messages: [...example, { role: 'user', content: run.request }] };
      const send = () =>
        run.fetch(`${provider.url}/chat/completions`, { method: 'POST', body: JSON.stringify(fields) });
      await (before = before.then(send));
      await (before = before.then(send));
    };
    expect((await play({ runs: 3, agent, expect: UNCHANGED })).text).toBe('');
  });

  test("is not suspected where one scenario's second turn is another's request", async () => {
    provider.handler = () => says('Sure?');
    let release = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    const other = play({ request: 'Yes', agent: (run: Run) => loop()(run).then(() => released), expect: UNCHANGED });
    const { text } = await play({ turns: ['Yes'], expect: UNCHANGED });
    release();
    expect([text, (await other).text]).toEqual(['', '']);
  });
});
