import { asking, CLIENT, echoing, fakeProvider, logOf } from './in-process';
import { tool, ToolInputParsingException } from '@langchain/core/tools';
import { ChatOpenAI } from '@langchain/openai';
import { scenario } from 'agent-scenarios';
import { langchainTools } from 'agent-scenarios/langchain';
import { createAgent, providerStrategy } from 'langchain';
import { z } from 'zod';
import { chatTools } from 'agent-scenarios/openai';
import type { Json } from '../../src/util/json/json';
import { fromVersion1 } from '../../src/edge/model/recording/version-1';

const messages = [{ role: 'user', content: 'Act.' }];
const modelOn = (fetch?: typeof globalThis.fetch) =>
  new ChatOpenAI({ model: 'some-model', apiKey: CLIENT.apiKey, configuration: { ...CLIENT, fetch } });

function toolFor(parameters: object) {
  const world = echoing(parameters).create();
  return { world, act: langchainTools(world)[0]! };
}

const range = String.raw`^\d\-\d$`;

describe.each([
  ['a pattern with a flag', z.object({ v: z.string().regex(/^ab$/i) }), 'AB', 'ba'],
  ['a coercion', z.object({ v: z.coerce.number() }), '7', 'seven'],
  ['a fallback', z.object({ v: z.number().catch(0).pipe(z.number().max(5)) }), 'none', 6],
  ['a spare escape', z.object({ v: z.string().regex(new RegExp(range)) }), '1-2', '12'],
  ['a spare escape in a JSON Schema', { properties: { v: { pattern: range } } }, '1-2', '12'],
])('%s', (_, parameters, good, bad) => {
  test("gets the schema's own verdict, and each call is logged once", async () => {
    const { world, act } = toolFor(parameters);
    await act.invoke({ v: good });
    await expect(act.invoke({ v: bad })).rejects.toThrow();
    expect(logOf(world)).toEqual([
      ['ok', { v: good }],
      ['invalid', { v: bad }],
    ]);
  });
});

test("a bad call gets LangChain's own error", async () => {
  const { world, act } = toolFor(z.object({ n: z.number() }));
  const error = await act.invoke({ n: '7' }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ToolInputParsingException);
  expect(error.message).toContain('#/properties/n/type: Instance type "string" is invalid');
  expect(logOf(world)).toEqual([['invalid', { n: '7' }]]);
  const own = tool(() => '', { name: 'act', schema: act.schema, verboseParsingErrors: true });
  await expect(own.invoke({ n: '7' })).rejects.toHaveProperty('message', error.message);
});

test('what createAgent tells the model of a bad call is the same on every machine', async () => {
  const { act } = toolFor(z.object({ n: z.number() }));
  const { fetch, requests } = fakeProvider(asking({ n: '7' }), { content: 'Done.' });
  await createAgent({ model: modelOn(fetch), tools: [act] }).invoke({ messages });
  expect(requests[1].messages.at(-1).content).toContain('Expected "number"');
  expect(requests[1].messages.at(-1).content).not.toContain('node_modules');
});

test('arguments that were encoded twice are bad', async () => {
  const { world, act } = toolFor(z.object({ n: z.number() }));
  await expect(act.invoke({ type: 'tool_call', id: 'c', name: 'act', args: '{"n":7}' } as never)).rejects.toThrow();
  expect(logOf(world)).toEqual([['invalid', '{"n":7}']]);
});

test('the model is not told to mend an argument that was good', async () => {
  const { act } = toolFor(z.object({ n: z.coerce.number(), sure: z.boolean() }));
  const error = await act.invoke({ n: '7', sure: 'yes' }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ToolInputParsingException);
  expect(error.message).toMatch(/Invalid arguments for act: sure: [^;]*$/);
});

test('a transform runs once, and callbacks see the call', async () => {
  const double = jest.fn((n: number) => n * 2);
  const { act } = toolFor(z.object({ n: z.number().transform(double) }));
  const handleToolEnd = jest.fn();
  Object.assign(act, { callbacks: [{ handleToolEnd, awaitHandlers: true }] });
  const answer = await act.invoke({ type: 'tool_call', id: 'c', name: 'act', args: { n: 2 } });
  expect(answer).toMatchObject({ tool_call_id: 'c', content: '{"n":4}' });
  expect(double).toHaveBeenCalledTimes(1);
  expect(handleToolEnd).toHaveBeenCalledTimes(1);
});

scenario(
  'where the model is seen, too, each call is logged once',
  {
    world: echoing(z.object({ n: z.coerce.number() })),
    runs: 1,
    script: [{ calls: ['seven', '7'].map((n) => ({ name: 'act', args: { n } })) }, { say: 'Done.' }],
  },
  async ({ world }) => {
    await createAgent({ model: modelOn(), tools: langchainTools(world) }).invoke({ messages });
    expect(logOf(world)).toEqual([
      ['invalid', { n: 'seven' }],
      ['ok', { n: '7' }],
    ]);
  },
);

test("with a responseFormat, strict tools are sent as LangChain's own are", async () => {
  const schema = z.object({ lines: z.array(z.object({ sku: z.string().describe('The item') })) });
  async function toolsSent(tools: any[]) {
    const { fetch, requests } = fakeProvider(asking({ lines: [] }), { content: '{"done":true}' });
    const responseFormat = providerStrategy(z.object({ done: z.boolean() }));
    await createAgent({ model: modelOn(fetch), tools, responseFormat }).invoke({ messages });
    return requests[0].tools;
  }
  const world = echoing(schema).create();
  const sent = await toolsSent(langchainTools(world));
  expect(sent).toEqual(await toolsSent([tool(() => '', { name: 'act', description: '', schema })]));
  expect(sent).toMatchObject([{ function: { strict: true, parameters: { additionalProperties: false } } }]);
  expect(logOf(world)).toEqual([['ok', { lines: [] }]]);
});

test('a recording that holds the open form of a schema still replays', () => {
  const line = z.object({ sku: z.string().describe('The item'), count: z.int().min(1).default(1) });
  const schema = z.object({
    lines: z.array(line),
    note: z.string().nullish(),
    kind: z.enum(['a', 'b']).default('a'),
    to: z.email().optional(),
    n: z.coerce.number(),
    cents: z.string().transform(Number),
    tags: z.record(z.string(), z.string()),
  });
  const world = echoing(schema).create();
  const [open, closed] = [chatTools(world)[0]?.function.parameters, langchainTools(world)[0]?.schema];
  expect(closed).not.toEqual(open);
  expect(fromVersion1(open as Json, closed as Json)).toEqual(closed);
});
