import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { Octokit } from '@octokit/rest';
import axios from 'axios';
import Stripe from 'stripe';
import { Pool, request as undici } from 'undici';
import { realTools } from '../../src/sdk/real/ai';
import type { Run } from '../../src/run/spec';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { defineWorld } from '../../src/run/define-world';
import { recordingFile } from '../model/stage';
import { agent, paid, PAY, payments, playApp, playCode, post, toolsWith, wholeApp } from './support';

const withService = (options: object) => wholeApp({ stores: { pay: payments(options) } });
const sentIn = ({ run }: Awaited<ReturnType<typeof playApp>>) => run.changes.map(({ after }) => after);
const ANY = { expect: { changes: 'any', reply: () => true } };

async function byNode({ request }: Pick<typeof http, 'request'>, url: string, options = {}) {
  const outgoing = request(url, { method: 'POST', ...options }).end('{"amount":40}');
  const [response] = await once(outgoing, 'response');
  return Buffer.concat(await response.toArray()).toString();
}

describe('clients', () => {
  const keptAlive = new https.Agent({ keepAlive: true, maxSockets: 1 });
  const CLIENTS: [string, (body: object) => Promise<unknown>][] = [
    ['fetch', async (body) => (await post('/refunds', body)).json()],
    ['axios', async (body) => (await axios.post(`${PAY}/refunds`, body, { proxy: false })).data],
    [
      'axios, on one connection',
      async (body) => (await axios.post(`${PAY}/refunds`, body, { proxy: false, httpsAgent: keptAlive })).data,
    ],
    [
      'undici',
      async (body) => (await undici(`${PAY}/refunds`, { method: 'POST', body: JSON.stringify(body) })).body.json(),
    ],
  ];

  test.each(CLIENTS)('%s: each of 12 overlapping runs has its own writes and its own state', async (_, send) => {
    const answer = (_: Request, { state }: any) => Response.json(++state.count);
    const world = withService({ state: { count: 0 }, answer });
    async function app({ number }: Run) {
      const counts = [];
      for (const pause of [number % 3, 0, 1]) counts.push(await sleep(pause).then(() => send({ amount: number })));
      return counts.join();
    }
    const { runs } = await playCode(app, { world, runs: 12, ...ANY });
    for (const { number, reply, changes } of runs) {
      expect(reply).toBe('1,2,3');
      expect(changes.map(({ after }: any) => after.body?.amount ?? after).sort()).toEqual(
        [3, number, number, number].sort(),
      );
    }
  });

  test('node:http and node:https', async () => {
    const app = async () =>
      (await byNode(https, `${PAY}/refunds`)) + (await byNode(http, 'http://pay.example.test/refunds'));
    expect(await playCode(app, { expect: { changes: paid(40, 40), reply: '{}{}' } })).toMatchObject({ text: '' });
  });

  const stripe = () => new Stripe('sk_test_0123456789abcdefghij', { host: 'pay.example.test', telemetry: false });

  test("Stripe's, whose retry of a lost reply pays once", async () => {
    const world = withService({ answer: (_: Request, { newId }: any) => Response.json({ id: newId('re') }) });
    const app = async () => (await stripe().refunds.create({ charge: 'ch_1', amount: 40 })).id;
    const played = await playCode(app, { world, faults: [{ store: 'pay', afterWrite: true }], ...ANY });
    expect([played.text, played.run.reply]).toEqual(['', expect.stringMatching(/^re-/)]);
    expect(sentIn(played)).toEqual([
      { method: 'POST', path: '/v1/refunds', query: {}, body: { charge: 'ch_1', amount: '40' } },
    ]);
  });

  test("Octokit's", async () => {
    const octokit = new Octokit({ baseUrl: PAY, auth: 'dummy-token' });
    const played = await playCode(
      () => octokit.issues.create({ owner: 'o', repo: 'r', title: 'T' }).then(() => ''),
      ANY,
    );
    expect(sentIn(played)).toMatchObject([{ path: '/repos/o/r/issues', body: { title: 'T' } }]);
  });

  test("MCP's, whose streams stay open, and of whose posts only the call is a write", async () => {
    const server = new McpServer({ name: 'pay', version: '1' });
    server.registerTool('refund', {}, () => sleep(5, { content: [] }));
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => 'one' });
    await server.connect(transport);
    async function app() {
      const client = new Client({ name: 'app', version: '1' });
      await client.connect(new StreamableHTTPClientTransport(new URL(PAY)));
      await client.listTools();
      await client.callTool({ name: 'refund' });
    }
    const world = withService({ answer: (request: Request) => transport.handleRequest(request) });
    const played = await playCode(app, { world, ...ANY }).finally(() => server.close());
    expect([played.text, sentIn(played)]).toMatchObject(['', [{ operation: 'tools/call' }]]);
  });

  test("a request that has waited in undici's pool is not given to another run", async () => {
    const pool = new Pool(PAY, { connections: 1 });
    const send = () =>
      pool.request({ method: 'POST', path: '/refunds', body: '{"amount":40}' }).then(({ body }) => body.text());
    const app = () => Promise.all([send(), send()]).catch(() => '');
    expect((await playCode(app, { expect: { changes: paid(40, 40) } })).text).toBe('');
    const { outcomes, text } = await playCode(app, { runs: 3, ...ANY });
    expect([outcomes, text]).toEqual(['failed failed failed', expect.stringContaining('cannot be told whose it is')]);
  });

  test('HTTP/2 is refused, even if the app catches that', async () => {
    async function app() {
      const session = http2.connect(PAY).on('error', () => {});
      await (async () => once(session.request({ ':method': 'POST' }).end(), 'response'))().catch(() => {});
      session.destroy();
    }
    expect((await playCode(app, ANY)).text).toContain('in a way that its store cannot answer');
  });
});

describe('sent', () => {
  const form = new FormData();
  form.append('note', 'a');
  form.append('file', new Blob(['text']), 'a.txt');

  test.each([
    ['JSON', { body: '\uFEFF{"a":[1]}', headers: { 'content-type': 'application/json' } }, { a: [1] }],
    ['a form', { body: new URLSearchParams('a=1&a=2&b[c]=é') }, { a: ['1', '2'], 'b[c]': 'é' }],
    ['parts', { body: form }, { note: 'a', file: { name: 'a.txt', content: 'text' } }],
    ['text', { body: 'a=1' }, 'a=1'],
    ['broken JSON', { body: '{"a', headers: { 'content-type': 'application/json' } }, '{"a'],
    ['bytes', { body: Uint8Array.of(255) }, { sha256: expect.any(String), size: 1 }],
    ['gzip', { body: gzipSync('{"a":1}'), headers: { 'content-encoding': 'gzip' } }, { a: 1 }],
    ['none', {}, null],
  ])('has a body of %s', async (_, init, body) => {
    const played = await playCode(() => fetch(`${PAY}/a%20b?x=1`, { method: 'PUT', ...init }), ANY);
    expect(sentIn(played)).toEqual([{ method: 'PUT', path: '/a%20b', query: { x: '1' }, body }]);
  });

  test('lacks reads, and writes that were refused', async () => {
    const answer = ({ url }: Request) => new Response('', { status: url.endsWith('/bad') ? 402 : 200 });
    const world = withService({ answer, reads: ['POST /shops/*/search'] });
    const app = () =>
      Promise.all([fetch(PAY), post('/shops/1/search', {}), post('/bad', {}), post('/shops/1/2/search', {})]).then(
        () => '',
      );
    expect(sentIn(await playCode(app, { world, ...ANY }))).toMatchObject([{ path: '/shops/1/2/search' }]);
  });

  test('has a write that was redirected once', async () => {
    const answer = ({ url }: Request) => (url.endsWith('/old') ? Response.redirect(`${PAY}/refunds`, 307) : undefined);
    expect((await playCode(() => post('/old', { amount: 40 }), { world: withService({ answer }) })).text).toBe('');
  });

  test("has a write that looks like a model's request", async () => {
    const played = await playCode(() => post('/surveys/1/responses', { prompt: 'Why?' }), ANY);
    expect([sentIn(played).length, played.run.traffic]).toEqual([1, []]);
  });

  test('a field that is named like a credential can be checked', async () => {
    const expecting = (card_token: string) => ({
      expect: { changes: { pay: { sent: { created: [{ body: { card_token } }] } } } },
    });
    const app = () => post('/a', { card_token: 'tok_0123456789' });
    expect((await playCode(app, expecting('tok_0123456789'))).text).toBe('');
    expect((await playCode(app, expecting('tok_9876543210'))).status).toBe('failed');
  });

  test('has a read that a header turns into a write', async () => {
    const app = () => fetch(PAY, { headers: { 'x-http-method-override': 'delete' } });
    expect(sentIn(await playCode(app, ANY))).toHaveLength(1);
  });

  test.each([
    ['fetch', () => void post('/refunds', { amount: 40 })],
    ['https', () => void byNode(https, `${PAY}/refunds`)],
  ])('has a write by %s that nobody awaited', async (_, app) => {
    expect((await playCode(app, { expect: { changes: paid(40) } })).text).toBe('');
  });

  test('a write after the end fails the run', async () => {
    let late: Promise<unknown> = Promise.resolve();
    const played = await playCode(() => void (late = sleep(100).then(() => post('/a', {}).catch(() => {}))), ANY);
    await late;
    expect(played.latest()[0]!.findings[0]!.text).toContain('after its run had ended');
  });

  test('no credential is kept, wherever it was sent', async () => {
    const world = withService({ answer: ({ headers }: Request) => new Response(headers.get('authorization')) });
    const app = () =>
      post(
        '/a?key=query-value-1&keyword=hat',
        { user: { password: 'body-value-1' }, note: 'client_secret=text-value-1' },
        { authorization: 'Bearer header-value-1', 'x-trace': 'trace-value' },
      );
    const played = await playCode(app, { world, ...ANY });
    expect(sentIn(played)).toMatchObject([
      { query: { key: '[redacted]', keyword: 'hat' }, body: { user: { password: '[redacted]' } } },
    ]);
    expect(JSON.stringify(played)).not.toMatch(/-value/);
  });
});

describe('fails the run, even if the app catches the error', () => {
  const big = 'x'.repeat(10 * 2 ** 20 + 1);
  test.each<[string, object, () => Promise<unknown>, string]>([
    ['a read with no answer', {}, () => fetch(`${PAY}/a`), 'GET pay.example.test/a, a read that nothing answers'],
    [
      'an answer that throws',
      { answer: () => JSON.parse('') },
      () => post('/a', {}),
      'for POST pay.example.test/a, threw',
    ],
    ['an answer that is no Response', { answer: () => ({ id: 1 }) }, () => post('/a', {}), 'returned { id: 1 }'],
    ['a large body', {}, () => post('/a', { big }), 'larger than the limit of 10 MB'],
    [
      'a large body in chunks',
      {},
      () =>
        byNode(
          {
            request: (...args: any[]) => {
              const made = (https.request as any)(...args);
              made.on('error', () => {}).write(big);
              return made;
            },
          },
          PAY,
        ),
      'limit of 10 MB',
    ],
    [
      'a state that is no JSON',
      { answer: (_: Request, { state }: any) => void (state.at = new Map()) },
      () => post('/a', {}),
      'could not be read',
    ],
  ])('%s', async (_, options, app, words) => {
    expect((await playCode(() => app().catch(() => ''), { world: withService(options), ...ANY })).text).toContain(
      words,
    );
  });

  test.each([{}, { 'content-length': `${2 ** 40}` }])(
    'an endless upload, which is read no further: %j',
    async (headers) => {
      let megabytes = 0;
      async function* body() {
        while (++megabytes < 200) yield new Uint8Array(2 ** 20);
      }
      const app = () => fetch(PAY, { method: 'PUT', body: body(), duplex: 'half', headers } as any).catch(() => '');
      expect((await playCode(app, ANY)).text).toContain('limit of 10 MB');
      await sleep(150);
      expect(megabytes).toBeLessThan(50);
    },
  );

  test('a service that the world lacks', async () => {
    const { text } = await playCode(() => post('/a', {}).catch(() => ''), { world: wholeApp({ stores: {} }), ...ANY });
    expect(text).toContain('in a world that lacks its store');
  });
});

test('outside a run, only a read is answered', async () => {
  payments({ state: { keys: 'k' }, answer: (_: Request, { state }: any) => new Response(state.keys) });
  expect(await (await fetch(PAY)).text()).toBe('k');
  await expect(post('/a', {})).rejects.toMatchObject({ cause: { message: expect.stringContaining('outside a run') } });
});

test.each([
  [{ host: 'https://a.test' }, 'a host with no scheme'],
  [{ host: [] }, 'a host with no scheme'],
  [{ host: 'a.test', reads: ['/search'] }, 'such as "POST /refunds"'],
  [{ host: 'a.test', idempotencyKey: true }, 'the name of a header'],
  [{ host: 'a.test', state: { sent: [] } }, 'Rename that key'],
])('the options %j are refused', (options, words) => {
  expect(() => serviceStore(options)).toThrow(words);
});

test('two stores for one host are refused', () => {
  expect(() => wholeApp({ stores: { a: payments(), b: payments() } })).toThrow('as another does');
});

test("a scenario's state replaces the service's", async () => {
  const world = withService({ state: { plan: 'a' }, answer: (_: Request, { state }: any) => new Response(state.plan) });
  const { text } = await playCode(() => fetch(PAY), { world, state: { pay: { plan: 'b' } }, expect: { reply: /^b$/ } });
  expect(text).toBe('');
});

test('a fake, a real tool and a plain test can use it', async () => {
  const tools = toolsWith();
  const world = defineWorld({
    stores: { pay: payments() },
    tools: realTools(tools, {
      real: ['refund'],
      fake: { look: ({ id }) => post('/refunds', { amount: id }).then(() => 1) },
    }),
  });
  const made = await world.create();
  await made.tools.look({ id: 1 });
  await made.tools.refund({ amount: 2 });
  expect(made.changes).toMatchObject([{ calls: [1] }, { calls: [2] }]);
  expect(await playApp({ world, agent: agent({}, { tools }) })).toMatchObject({ text: '', codes: [] });
});

describe('faults', () => {
  const blind = async (args: object) => (await post('/refunds', args).catch(() => post('/refunds', args))).status;
  const tryOnce = () =>
    post('/refunds', { amount: 40 }).then(
      ({ status }) => `${status}`,
      () => 'lost',
    );

  test('a blind retry after a lost reply pays twice, and the failure says why', async () => {
    const faults = [{ store: 'pay', request: 'POST /refunds', afterWrite: true }];
    const { text, run } = await playApp({ agent: agent({ refund: { execute: blind } }), faults });
    expect(run.calls).toMatchObject([{ status: 'ok', changes: [{}, {}] }]);
    expect(text).toContain(
      'During call 1, by a fault, POST /refunds to pay lost its connection after it had taken effect.',
    );
  });

  test.each([
    [{}, 'lost', 0],
    [{ status: 503 }, '503', 0],
    [{ status: 500, afterWrite: true }, '500', 1],
    [{ request: 'POST /*', stallMs: 20 }, 'lost', 0],
  ])('%j', async (fault, reply, writes) => {
    const { run, text } = await playCode(tryOnce, { faults: [{ store: 'pay', ...fault }], ...ANY });
    expect([text, run.reply, run.changes.length]).toEqual(['', reply, writes]);
  });

  test("a stall lasts until the app's own time limit", async () => {
    const app = () => fetch(PAY, { method: 'POST', signal: AbortSignal.timeout(200) }).catch(({ name }) => name);
    const { run } = await playCode(app, { faults: [{ store: 'pay', afterWrite: true, stallMs: Infinity }], ...ANY });
    expect([run.reply, run.changes.length]).toEqual(['TimeoutError', 1]);
  });

  test('"on" counts the requests that fit', async () => {
    const app = async () => [(await post('/other', {})).status, await tryOnce(), await tryOnce()].join();
    const { run } = await playCode(app, { faults: [{ store: 'pay', request: 'POST /refunds', on: 2 }], ...ANY });
    expect(run.reply).toBe('200,200,lost');
  });

  test.each([
    [{ request: 'POST /graphql' }, '200,lost,200'],
    [{ operation: 'Pay' }, '200,200,lost'],
  ])('%j loses the reply of the right operation', async (fault, reply) => {
    async function app() {
      const ends = [];
      for (const query of ['{ a }', 'mutation Hold { a }', 'mutation Pay { a }'])
        ends.push(
          await post('/graphql', { query }).then(
            ({ status }) => status,
            () => 'lost',
          ),
        );
      return ends.join();
    }
    const world = withService({ answer: () => Response.json({}) });
    const { run } = await playCode(app, { world, faults: [{ store: 'pay', afterWrite: true, ...fault }], ...ANY });
    expect(run.reply).toBe(reply);
  });

  test('one that never fires fails the run', async () => {
    const { text } = await playApp({ faults: [{ store: 'pay', request: 'POST /refund' }] });
    expect(text).toContain(
      'the fault on request 1 of POST /refund to pay never fired: the app made 0 such requests. It sent POST /refunds',
    );
  });

  test.each([
    [{ store: 'pai' }, 'no service named "pai"'],
    [{ store: 'pay', request: '/refunds' }, 'such as "POST /refunds"'],
    [{ store: 'pay', status: 200 }, '400'],
    [{ store: 'pay', tool: 'refund' }, '"tool"'],
  ])('%j is refused', async (fault, words) => {
    await expect(playApp({ faults: [fault] })).rejects.toThrow(words);
  });
});

describe('forwardReads', () => {
  const reached: string[] = [];
  const real = http.createServer((request, response) => {
    reached.push(`${request.method} ${request.headers.authorization}`);
    if (request.url === '/events') {
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write('data: {"access_token":"stream-value-12"}\n\n');
      return;
    }
    response
      .writeHead(200, { 'set-cookie': 'a=cookie-value' })
      .end(JSON.stringify({ n: reached.length, access_token: 'answer-value-12' }));
  });
  let host = '';
  beforeAll(async () => {
    await once(real.listen(0, '127.0.0.1'), 'listening');
    host = `127.0.0.1:${(real.address() as AddressInfo).port}`;
  });
  afterAll(() => void real.close());

  test('a read goes out and is replayed, and a write never goes out', async () => {
    const world = wholeApp({ stores: { pay: serviceStore({ host, forwardReads: true }) } });
    const read = async (path: string) =>
      (
        (await (
          await fetch(`http://${host}${path}`, { headers: { authorization: 'Bearer header-value' } })
        ).json()) as any
      ).n;
    const app = (path: string) => async () => {
      await fetch(`http://${host}/refunds`, { method: 'POST', body: '{"amount":40}' });
      return `${await read(path)},${await read(path)}`;
    };
    const spec = { world, expect: { changes: paid(40), reply: '1,2' } };
    expect((await playCode(app('/a?api_key=query-value'), spec, 'record')).text).toBe('');
    expect((await playCode(app('/a?api_key=other'), spec, 'replay')).text).toBe('');
    expect(readFileSync(recordingFile(), 'utf8')).not.toContain('-value');

    const missed = await playCode(app('/b'), spec, 'replay');
    expect([missed.outcomes, missed.text]).toEqual(['errored', expect.stringContaining('/b is not in the recording')]);
    expect(reached).toEqual(['GET Bearer header-value', 'GET Bearer header-value']);
  });

  test('a stream that stays open is passed on, and is replayed as far as it came', async () => {
    const world = wholeApp({ stores: { pay: serviceStore({ host, forwardReads: true }) } });
    async function app() {
      const { value } = await (await fetch(`http://${host}/events`)).body!.getReader().read();
      return Buffer.from(value).toString().slice(0, 5);
    }
    reached.length = 0;
    for (const mode of ['record', 'replay'] as const)
      expect((await playCode(app, { world, expect: { changes: {}, reply: 'data:' } }, mode)).text).toBe('');
    expect([reached.length, readFileSync(recordingFile(), 'utf8').includes('-value')]).toEqual([1, false]);
  });
});
