import { readFileSync } from 'node:fs';
import { embed } from 'ai';
import OpenAI from 'openai';
import { readModelRequest } from '../../src/edge/model/model-request';
import { asForeign, counter, KEY, play, recordingFile, UNCHANGED } from '../model/stage';
import { AGENTS, gateway, google, googleForAi, invoke } from './agents';
import { cloud } from './cloud';
import { awsFrame, VECTOR } from './wire';

const cases = Object.entries(AGENTS).flatMap(([name, rest]) =>
  [false, true].map((stream) => [name, stream, ...rest] as const),
);

describe.each(cases)('%s, streamed: %s', (_, stream, api, model, own) => {
  const spec = (more: object = {}) => ({
    agent: ({ request, world }: any) => own(request, () => world.tools.add(), stream),
    expect: { changes: { count: { becomes: 1 } }, reply: /^Done\.$/ },
    prices: { [model]: { input: 10, cachedInput: 1, output: 100 } },
    ...more,
  });

  test('is counted and recorded, replays offline, and fails closed', async () => {
    const live = await play(spec(), 'record');
    expect([live.text, live.warnings, cloud.paths.length]).toEqual(['', undefined, 2]);
    const each = { api, model, source: 'live', usage: { input: 7, cachedInput: 4, output: 3 }, cost: 0.000334 };
    expect(live.runs[0]!.traffic).toMatchObject([
      { ...each, calls: [{ name: 'add', args: '{"by":1}' }], ...(stream && { firstTokenMs: expect.any(Number) }) },
      { ...each, text: 'Done.', sent: [{ role: 'tool', text: expect.stringContaining('1') }] },
    ]);
    expect(live.runs[0]!.traffic[0]!.sent.at(-1)).toEqual({ role: 'user', text: 'Add one' });
    expect(readFileSync(recordingFile(), 'utf8')).not.toContain(KEY);

    const replayed = await play(spec(), 'replay');
    expect([replayed.text, replayed.runs[0]!.cost]).toEqual(['', 0.000668]);
    expect((await play(spec({ request: 'Add two' }), 'replay')).text).toMatch(
      /errored[^]*- "Add one"\s+\+ "Add two"[^]*=refresh/,
    );
    expect((await play(spec(), 'replay', { name: 'other' })).text).toContain('There is no recording');
    expect(cloud.paths).toHaveLength(2);
  });

  test('is scripted, and a forbidden call that the agent drops still counts', async () => {
    expect((await play(spec({ script: [{ calls: [{ name: 'add' }] }, { say: 'Done.' }] }))).text).toBe('');
    const script = [{ calls: [{ name: 'add' }, { name: 'wipe' }] }, { say: 'Done.' }];
    expect((await play(spec({ script, world: counter() }))).runs[0]!.violations).toHaveLength(1);
    expect(cloud.paths).toEqual([]);
  });

  test('errors the run if it gives no answer, although the agent catches that', async () => {
    cloud.instead = { type: 'application/json', chunks: ['{"error":{"message":"Out of order"}}'] };
    const agent = () => own('Hi', async () => 1, stream).catch(() => 'Sorry.');
    expect((await play({ agent, expect: UNCHANGED })).text).toMatch(/errored[^]*Out of order/);
  });
});

test("an exception in the middle of Bedrock's stream errors the run", async () => {
  const chunks = [awsFrame('messageStart', {}), awsFrame('throttlingException', { message: 'Too many' }, 'exception')];
  cloud.instead = { type: 'application/vnd.amazon.eventstream', chunks };
  const agent = () => AGENTS.Converse![2]('Hi', async () => 1, true).catch(() => 'Sorry.');
  expect((await play({ agent, expect: UNCHANGED })).text).toContain('Too many (throttlingException)');
});

test.each([false, true])('InvokeModel of a model that takes a prompt, streamed: %s', async (stream) => {
  const agent = async () =>
    (await invoke('meta.llama3', { prompt: 'Hi' }, stream)).map((each) => each.generation).join('');
  const spec = { agent, expect: { reply: /^Done\.$/ } };
  expect((await play(spec, 'record')).runs[0]).toMatchObject({
    outcome: 'passed',
    traffic: [{ usage: { input: 7, output: 3 } }],
  });
  expect((await play(spec, 'replay')).text).toBe('');
  expect((await play({ ...spec, script: [{ say: 'Done.' }] })).text).toBe('');
  expect(cloud.paths).toHaveLength(1);
});

const openai = () => new OpenAI({ baseURL: `${cloud.url}/v1`, apiKey: KEY });
const ofGoogle = (vertex: boolean) => async (contents: string) =>
  (await google(vertex).models.embedContent({ model: 'text-embedding-005', contents })).embeddings![0]!.values;

describe.each<[string, (text: string) => Promise<unknown>, number | undefined]>([
  ['openai', async (input) => (await openai().embeddings.create({ model: 'e', input })).data[0]!.embedding, 2],
  ['the gateway', async (value) => (await embed({ model: gateway().embeddingModel('e'), value })).embedding, 2],
  [
    '@ai-sdk/google',
    async (value) => (await embed({ model: googleForAi().embedding('e'), value })).embedding,
    undefined,
  ],
  ['@google/genai', ofGoogle(false), undefined],
  ['Vertex', ofGoogle(true), 2],
  ['Titan', async (inputText) => (await invoke('amazon.titan-embed-text-v2:0', { inputText }))[0].embedding, 2],
  [
    'Cohere on Bedrock',
    async (text) => (await invoke('cohere.embed-v3', { texts: [text] }))[0].embeddings[0],
    undefined,
  ],
])('embeddings of %s', (_, embedOf, tokens) => {
  test('are counted, recorded and replayed', async () => {
    const spec = {
      agent: ({ request }: any) => embedOf(request),
      expect: { reply: (got: any) => `${got}` === `${VECTOR}` },
    };
    const [run] = (await play(spec, 'record')).runs;
    expect([run!.outcome, run!.traffic[0]!.api, run!.traffic[0]!.usage?.input]).toEqual([
      'passed',
      'embeddings',
      tokens,
    ]);
    expect((await play(spec, 'replay')).text).toBe('');
    expect((await play({ ...spec, request: 'Other' }, 'replay')).status).toBe('errored');
    expect(cloud.paths).toHaveLength(1);
  });

  test('take no step of a script, and get vectors that follow their words', async () => {
    const agent = async () => {
      const [one, same, other] = await Promise.all(['red mug', 'Red mug!', 'blue lamp'].map(embedOf));
      expect([one, Math.hypot(...(one as number[]))]).toEqual([same, expect.closeTo(1)]);
      expect(one).not.toEqual(other);
      return AGENTS.Converse![2]('Hi', async () => 1, false);
    };
    const spec = { agent, script: [{ say: 'Done.' }], expect: { reply: 'Done.' } };
    const { text } = await asForeign([cloud.url, cloud.http2Url], () => play(spec));
    expect(cloud.paths).toEqual([]);
    expect(text).toBe('');
  });
});

test("under a script, the test's own mock answers for embeddings", async () => {
  const agent = async () => {
    await AGENTS.Converse![2]('Hi', async () => 1, false);
    return `${(await openai().embeddings.create({ model: 'e', input: 'a' })).data[0]!.embedding}`;
  };
  expect((await play({ agent, script: [{ say: 'Done.' }], expect: { reply: `${VECTOR}` } })).text).toBe('');
});

test('a recording that lacks an API gets the command to refresh it', async () => {
  const recorded = {
    agent: () => invoke('meta.llama3', { prompt: 'Hi' }).then(() => 'Done.'),
    expect: { reply: 'Done.' },
  };
  await play(recorded, 'record', { name: 'older' });
  const agent = () => openai().embeddings.create({ model: 'e', input: 'a' }).then(recorded.agent);
  const { text } = await play({ ...recorded, agent }, 'replay', { name: 'older' });
  expect(text).toMatch(/the API "embeddings", and the recording has no request to it[^]*MODE=refresh/);
  expect((await play({ ...recorded, agent }, 'refresh', { name: 'older' })).text).toBe('');
});

test('the Conversations API is replayed, with each of its methods', async () => {
  const agent = async () => {
    const { conversations } = openai();
    const { id } = await conversations.create({ metadata: { user: 'a' } });
    await conversations.items.list(id, { limit: 2 });
    await conversations.delete(id);
    return id;
  };
  for (const mode of ['record', 'replay'] as const)
    expect((await play({ agent, expect: { reply: 'conv_live' } }, mode)).text).toBe('');
  expect(cloud.paths).toHaveLength(3);
});

test("a response with no input is seen, and an app's own conversations are not", async () => {
  const agent = async () => {
    await fetch(`${cloud.url}/v1/conversations`, { method: 'POST', body: '{}' });
    return (await openai().responses.create({ model: 'm', conversation: 'conv_1' })).output_text;
  };
  const { text, runs } = await play({ agent, script: [{ say: 'Done.' }], expect: { reply: 'Done.' } });
  expect([text, runs[0]!.traffic.length, cloud.paths]).toEqual(['', 1, ['/v1/conversations']]);
});

test("a stored interaction is replayed, and an app's own interactions are not seen", async () => {
  const done = {
    id: 'v1_b',
    status: 'completed',
    steps: [{ type: 'model_output', content: [{ type: 'text', text: 'Hi' }] }],
  };
  cloud.instead = { type: 'application/json', chunks: [JSON.stringify(done)] };
  const agent = async () => {
    const { interactions } = google();
    const { id } = await interactions.create({ model: 'm', input: 'Hi' });
    return (await interactions.get(id)).id;
  };
  for (const mode of ['record', 'replay'] as const) {
    const { text, runs } = await play({ agent, expect: { reply: 'v1_b' } }, mode);
    expect([text, runs[0]!.traffic.map(({ api }) => api)]).toEqual(['', ['gemini-interactions', 'provider-service']]);
  }
  expect(cloud.paths).toHaveLength(2);

  const own = { method: 'POST', body: JSON.stringify({ agent: 'Ann', model: 'Golf', input: 'A call' }) };
  expect(await readModelRequest([`${cloud.url}/v1/interactions`, own])).toBeUndefined();
  expect(await readModelRequest([`${cloud.url}/v1/interactions/1`])).toBeUndefined();
});
