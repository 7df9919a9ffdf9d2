import { asking, CLIENT, echoing, fakeProvider } from './in-process';
import { chatTools } from 'agent-scenarios/openai';
import OpenAI from 'openai';
import { zodFunction } from 'openai/helpers/zod';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';

const order = z.object({ lines: z.array(z.object({ sku: z.string() })), note: z.string().nullable() });

test.each([
  ['zod 4', order],
  ['zod 3', z3.object({ lines: z3.array(z3.object({ sku: z3.string() })), note: z3.string().nullable() })],
])('chat.completions.parse sends a strict tool in %s as it sends its own', async (_, parameters) => {
  const args = { lines: [], note: null };
  const { fetch, requests } = fakeProvider(asking(args));
  const { choices } = await new OpenAI({ ...CLIENT, fetch }).chat.completions.parse({
    model: 'some-model',
    messages: [],
    tools: chatTools(echoing(parameters).create()),
  });
  expect(requests[0].tools).toEqual([
    { type: 'function', function: { ...zodFunction({ name: 'act', parameters }).function, description: '' } },
  ]);
  expect(choices[0]?.message.tool_calls).toMatchObject([{ function: { parsed_arguments: args } }]);
});

test('chat.completions.create sends the same tool as it is, with its optional arguments', async () => {
  const { fetch, requests } = fakeProvider({ content: 'Hi' });
  const tools = chatTools(echoing(z.object({ note: z.string().optional() })).create());
  await new OpenAI({ ...CLIENT, fetch }).chat.completions.create({ model: 'some-model', messages: [], tools });
  const parameters = { type: 'object', properties: { note: { type: 'string' } } };
  expect(requests[0].tools).toEqual([{ type: 'function', function: { name: 'act', description: '', parameters } }]);
});

async function sentByParse(parameters?: object) {
  const { fetch, requests } = fakeProvider({ content: 'Hi' });
  const tools = chatTools(echoing(parameters).create());
  await new OpenAI({ ...CLIENT, fetch }).chat.completions.parse({ model: 'some-model', messages: [], tools });
  return requests[0].tools[0].function;
}

test.each([
  ['no schema', undefined],
  ['a JSON Schema', { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }],
])('a tool with %s has a strict form', async (_, parameters) => {
  expect(await sentByParse(parameters)).toMatchObject({
    strict: true,
    parameters: { ...parameters, additionalProperties: false },
  });
});

test('a schema that has no strict form is refused, by its tool and field', async () => {
  await expect(sentByParse(z.object({ note: z.string().optional() }))).rejects.toThrow(
    /^chatTools\(\): the schema of act has no strict form\..*note/,
  );
});
