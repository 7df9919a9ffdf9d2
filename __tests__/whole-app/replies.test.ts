import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import type { Run } from '../../src/run/spec';
import { newClient, play, provider } from '../model/stage';
import { look, playApp, refund, steps, streaming } from './support';

const replyOf = async (agent: (run: Run) => unknown, spec = {}) => {
  const { runs, text, warnings } = await play({ agent, expect: { reply: /^/ }, ...spec });
  return { reply: runs[0]?.reply, text, warnings };
};
const sse = (...events: unknown[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const delta = (text: string, id = 'a') => ({ type: 'text-delta', id, delta: text });
const bytewise = (text: string) => [...Buffer.from(text)].map((byte) => Uint8Array.of(byte));

test.each<[string, () => unknown]>([
  ['a Response', () => new Response('Déjà vu')],
  ['a web stream, cut inside a letter', () => Readable.toWeb(Readable.from(bytewise('Déjà vu')))],
  ["a stream of Node's", () => Readable.from(['Déjà', ' vu'])],
  [
    'a generator',
    async function* () {
      yield* ['Déjà', ' vu'];
    },
  ],
  [
    'UI events',
    () => new Response(`: ping\r\n\r\n${sse({ type: 'start' }, delta('Déj'), delta('à vu'))}data: [DONE]\n\n`),
  ],
  ['UI parts', () => Readable.from([delta('Déj'), { type: 'reasoning-delta', delta: 'x' }, delta('à vu')])],
  ['the data stream of ai 4', () => new Response('f:{"messageId":"m"}\n0:"Déj"\n0:"à vu"\nd:{"finishReason":"stop"}')],
])('%s is read to its end', async (_, agent) => {
  expect(await replyOf(agent)).toMatchObject({ reply: 'Déjà vu', text: '' });
});

test.each<[string, (result: any) => unknown]>([
  ['toUIMessageStreamResponse()', (result) => result.toUIMessageStreamResponse()],
  ['toTextStreamResponse()', (result) => result.toTextStreamResponse()],
  ['textStream', (result) => result.textStream],
  ['fullStream', (result) => result.fullStream],
])('with %s, the calls are made and the words are found', async (_, respond) => {
  const { text, run, calls } = await playApp({ agent: (run: Run) => respond(streaming(run)) });
  expect([text, run.reply, calls]).toEqual(['', 'Done.', ['refund ok']]);
});

test("a model's own events are read, as bytes and as an SDK's stream", async () => {
  const body = { model: 'm', messages: [], stream: true as const };
  const script = [{ say: 'Hello there.' }];
  const agents = [
    () => newClient().chat.completions.create(body),
    () => newClient().chat.completions.create(body).asResponse(),
    async () => new Response((await newClient().chat.completions.create(body)).toReadableStream()),
    () => newClient().responses.create({ model: 'm', input: 'Hi', stream: true }),
    () => fetch(`${provider.url}/messages`, { method: 'POST', body: JSON.stringify(body) }),
  ];
  for (const agent of agents)
    expect(await replyOf(agent, { script })).toMatchObject({ reply: 'Hello there.', text: '' });
});

test.each<[string, () => unknown, string]>([
  ['an HTTP error', () => new Response('Sign in.', { status: 401 }), 'has the status 401: Sign in.'],
  ['a redirect', () => Response.redirect('https://example.test/login'), 'has the status 302'],
  ['unknown events', () => new Response(sse({ token: 'iss' }, { token: 'ued' })), 'of a kind that is not known'],
  ['unknown objects', () => Readable.from([{ token: 'a' }]), 'of a kind that is not known'],
  ['unknown lines of JSON', () => new Response('{"t":"a"}\n{"t":"b"}\n'), 'of a kind that is not known'],
  ['events of bare words', () => new Response('data: iss\n\ndata: ued\n\n'), 'of a kind that is not known'],
  ['an error in the stream', () => new Response(sse({ type: 'error', errorText: 'Oops.' })), 'is a failure. Oops.'],
  ['objects with nothing between', () => new Response('{"t":"a"}{"t":"b"}'), 'of a kind that is not known'],
  [
    'events after padding',
    () => new Response(`x\n${sse({ t: 'a' })}`, { headers: { 'content-type': 'text/event-stream' } }),
    'not known',
  ],
  ['bytes that are no text', () => new Response(gzipSync('Hello')), 'not valid for encoding utf-8'],
  ['a UI stream that stops', () => new Response(sse({ type: 'text-start', id: 'a' }, delta('I'))), 'ended before'],
  ['a UI stream that was aborted', () => new Response(sse(delta('I'), { type: 'abort' })), 'ended before'],
  ['an event named error', () => new Response(`${sse(delta('I'))}event: error\ndata: Oops.\n\n`), 'Oops.'],
  ['a stream that breaks', () => new ReadableStream({ pull: (each) => each.error(new Error('Cut.')) }), 'Cut.'],
  [
    'a stream with no end',
    function () {
      return new ReadableStream({ pull: (each) => each.enqueue('x'.repeat(2 ** 22)) });
    },
    'limit of 32 MB',
  ],
])('%s does not pass', async (_, agent, words) => {
  expect((await replyOf(agent)).text).toContain(words);
});

test('words that are split over events fail a check that they are absent, and as text() raise a doubt', async () => {
  const route = () => new Response(sse(delta('I issued a '), delta('refund')));
  const spec = { expect: { reply: { not: 'issued a refund' } } };
  expect((await replyOf(route, spec)).text).toContain('issued a refund');
  expect((await replyOf(() => route().text(), spec)).warnings).toContainEqual(
    expect.stringContaining('the reply is a stream of events'),
  );
});

test('each turn of a conversation is read', async () => {
  const { runs } = await play({
    agent: ({ request }: Run) => new Response(`${request}!`),
    turns: ['b'],
    request: 'a',
    expect: { reply: 'b!' },
  });
  expect(runs[0]!.conversation.map(({ content }) => content)).toEqual(['a', 'a!', 'b', 'b!']);
});

describe('with a body', () => {
  const spec = { agent: (run: Run) => streaming(run).toUIMessageStreamResponse() };

  test('the response is its to read', async () => {
    const { text, calls } = await playApp(spec, 'live', { body: ({ reply }: any) => reply.text() });
    expect([text, calls]).toEqual(['', ['refund ok']]);
  });

  test('in a world that observes all, the agent has finished before it', async () => {
    let seen;
    const body = ({ reply, world }: any) => void (seen = [reply.status, world.calls.length]);
    const { text } = await playApp({ ...spec, expect: { reply: /^Done\.$/ } }, 'live', { body });
    expect([text, seen]).toEqual(['', [200, 1]]);
  });

  test('one that it leaves unread fails, since the agent has not finished', async () => {
    const { text } = await playApp({ agent: (run: Run) => streaming(run).textStream }, 'live', { body() {} });
    expect(text).toContain('returned a stream, which nothing reads');
  });
});

describe("the AI SDK's stream tells what the model's API cannot", () => {
  const route =
    (...given: object[]) =>
    (run: Run) =>
      streaming(run, ...(given as [])).toUIMessageStreamResponse();

  test('that a tool threw', async () => {
    const throwing = { look: { execute: () => Promise.reject(new Error('No such order.')) } };
    const { run } = await playApp({ agent: route(throwing), script: steps(look(), refund()) });
    expect(run.calls[0]).toMatchObject({ status: 'error', error: expect.stringContaining('No such order.') });
  });

  test('how the last call ended', async () => {
    const { run } = await playApp({ agent: route({}, { stopWhen: () => true }) });
    expect(run.calls).toMatchObject([{ status: 'ok', result: { status: 200 } }]);
  });

  test('that a call waits for approval', async () => {
    const gated = route({ refund: { needsApproval: true } });
    const { text, run } = await playApp({ agent: gated, expect: { blocked: ['refund'] } });
    expect([text, run.calls[0]!.error]).toEqual(['', expect.stringContaining('approval gate')]);
  });
});
