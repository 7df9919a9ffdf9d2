import '../adapters/fixtures/loopback-only';
import { readFileSync } from 'node:fs';
import { Ollama, type Message } from 'ollama';
import { readModelRequest } from '../../src/edge/model/model-request';
import { asForeign, KEY, play, provider, recordingFile, UNCHANGED } from '../model/stage';

const host = () => provider.url.replace('/v1', '');
const client = () => new Ollama({ host: host(), headers: { authorization: `Bearer ${KEY}` } });
const END = { done: true, done_reason: 'stop', prompt_eval_count: 7, eval_count: 3 };
const said = (content: string, more = {}) => ({ message: { role: 'assistant', content, ...more }, done: false });
const CALLS = { tool_calls: [{ function: { name: 'add', arguments: { by: 1 } } }] };
const linesOf = (...lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

/** As Ollama answers: with no ids, and with a last line that holds only the counts. */
function serve() {
  provider.handler = ({ messages, stream }: any, response) => {
    const isDone = messages.at(-1).role === 'tool';
    if (!stream) return { ...(isDone ? said('Done.') : said('', CALLS)), ...END };
    const pieces = isDone ? [said('', { thinking: 'Hm' }), said('Do'), said('ne.')] : [said('', CALLS)];
    response.end(linesOf(...pieces, { ...said(''), ...END }));
  };
}

const looping =
  (stream: boolean, add = (world: any): unknown => world.tools.add()) =>
  async ({ request, world }: any) => {
    const messages: Message[] = [{ role: 'user', content: request }];
    const tools = [{ type: 'function', function: { name: 'add' } }];
    for (;;) {
      const answer = await client().chat({ model: 'm', messages, tools, stream } as any);
      const message = { role: 'assistant', content: '', tool_calls: [] as any[] };
      for await (const part of stream ? answer : ([answer] as any)) {
        message.content += part.message.content;
        message.tool_calls.push(...(part.message.tool_calls ?? []));
      }
      messages.push(message);
      if (message.tool_calls.length === 0) return message.content;
      for (const { function: call } of message.tool_calls)
        messages.push({ role: 'tool', tool_name: call.name, content: `${call.name === 'add' && (await add(world))}` });
    }
  };

describe.each([false, true])('streamed: %s', (stream) => {
  const spec = { agent: looping(stream), expect: { changes: { count: { becomes: 1 } }, reply: /^Done\.$/ } };
  const script = [{ calls: [{ name: 'add' }] }, { say: 'Done.' }];

  test('a chat is counted and recorded, replays offline, and fails closed', async () => {
    serve();
    for (const mode of ['record', 'replay'] as const) {
      const { text, warnings, runs } = await play(spec, mode);
      const each = { api: 'ollama-chat', model: 'm', usage: { input: 7, output: 3 } };
      expect([text, warnings]).toEqual(['', undefined]);
      expect(runs[0]!.traffic).toMatchObject([
        { ...each, calls: [{ name: 'add', args: '{"by":1}' }] },
        { ...each, text: 'Done.', sent: [{ role: 'tool', text: '1' }] },
      ]);
    }
    expect(readFileSync(recordingFile(), 'utf8')).not.toContain(KEY);
    expect((await play({ ...spec, request: 'Add two' }, 'replay')).text).toContain('+ "Add two"');
    expect(provider.takeCount()).toBe(2);
  });

  test('a chat is scripted, and a forbidden call that the agent drops still counts', async () => {
    expect((await play({ ...spec, script })).text).toBe('');
    const dropping = [{ calls: [{ name: 'add' }, { name: 'wipe' }] }, { say: 'Done.' }];
    expect((await play({ ...spec, script: dropping })).text).toContain('1 violation');
    expect(provider.takeCount()).toBe(0);
  });

  test("a tool of the agent's own that answers for the world's is noticed, although results have no ids", async () => {
    serve();
    const { warnings } = await play({ agent: looping(stream, () => 'Added elsewhere.'), expect: UNCHANGED });
    expect(warnings).toEqual([expect.stringContaining('something else answered')]);
  });

  test('generate is recorded, replayed and scripted', async () => {
    provider.handler = (_, response) =>
      stream
        ? void response.end(linesOf({ response: 'Do', done: false }, { response: 'ne.', ...END }))
        : { response: 'Done.', ...END };
    async function agent() {
      const answer = await client().generate({ model: 'm', prompt: 'Hi', stream } as any);
      let text = '';
      for await (const part of stream ? answer : ([answer] as any)) text += part.response;
      return text;
    }
    const asked = { agent, expect: { reply: /^Done\.$/ } };
    for (const played of [
      await play(asked, 'record'),
      await play(asked, 'replay'),
      await play({ ...asked, script: script.slice(1) }),
    ])
      expect(played.runs).toMatchObject([{ outcome: 'passed', traffic: [{ api: 'ollama-generate', text: 'Done.' }] }]);
    expect(provider.takeCount()).toBe(1);
  });
});

test.each([
  ['an error in the stream', linesOf(said('Do'), { error: 'Out of memory' }), 'Out of memory'],
  ['an error alone', linesOf({ error: 'No such model' }), 'No such model'],
  ['a stream with no end', linesOf(said('Do')), 'stream ended before'],
  ['no room for an answer', linesOf({ ...said(''), ...END, done_reason: 'length' }), 'token limit'],
])('%s errors the run, although the agent catches it', async (_, body, words) => {
  provider.handler = (_request, response) => void response.end(body);
  const agent = (run: any) => looping(true)(run).catch(() => 'Sorry.');
  expect((await play({ agent, expect: UNCHANGED })).text).toMatch(RegExp(`errored[^]*${words}`));
});

test('a stream that the agent stops is replayed as far as it came', async () => {
  provider.handler = (_, response) => void response.write(`${linesOf(said('One'))}{"mess`);
  async function agent() {
    const stream = await client().chat({ model: 'm', messages: [], stream: true });
    for await (const { message } of stream) return (stream.abort(), message.content);
  }
  for (const mode of ['record', 'replay'] as const)
    expect((await play({ agent, expect: { reply: 'One' } }, mode)).text).toBe('');
});

test.each([
  [
    'embed',
    { embeddings: [[1, 0]], prompt_eval_count: 2 },
    async () => (await client().embed({ model: 'e', input: 'mug' })).embeddings[0],
  ],
  [
    'embeddings',
    { embedding: [1, 0] },
    async () => (await client().embeddings({ model: 'e', prompt: 'mug' })).embedding,
  ],
])('%s is recorded and replayed, and takes no step of a script', async (_, answer, embed) => {
  provider.handler = () => answer;
  for (const mode of ['record', 'replay'] as const) {
    const { runs } = await play({ agent: async () => `${await embed()}`, expect: { reply: '1,0' } }, mode);
    expect(runs).toMatchObject([{ outcome: 'passed', traffic: [{ api: 'embeddings', sent: [{ text: 'mug' }] }] }]);
  }
  const agent = async (run: any) => `${Math.hypot(...(await embed())!)} ${await looping(false)(run)}`;
  const { text } = await asForeign([host()], () => play({ agent, script: [{ say: 'Hi' }], expect: { reply: '1 Hi' } }));
  expect([text, provider.takeCount()]).toEqual(['', 1]);
});

describe('a request that is read, and not sent', () => {
  const read = (port: number, body: object) =>
    readModelRequest([`http://127.0.0.1:${port}/api/chat`, { method: 'POST', body: JSON.stringify(body) }]);

  test("is Ollama's on its port, and streams by default, but is the app's own on another", async () => {
    const body = { model: 'm', messages: [] };
    expect([(await read(11434, body))?.body.stream, await read(3000, body)]).toEqual([true, undefined]);
  });

  test('is the same whichever ids its SDK has made up', async () => {
    const steady = async (id: string) => {
      const messages = [{ tool_calls: [{ id, function: { name: 'add' } }] }, { role: 'tool', tool_call_id: id }];
      const { protocol, body } = (await read(11434, { model: 'm', messages }))!;
      return protocol.steady!(body);
    };
    expect(await steady('a')).toEqual(await steady('b'));
  });
});
