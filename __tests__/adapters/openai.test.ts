import { asking, CLIENT, echoing, fakeProvider } from './in-process';
import { scenario } from 'agent-scenarios';
import { chatTools, responsesTools } from 'agent-scenarios/openai';
import OpenAI from 'openai';
import { zodFunction, zodResponsesFunction } from 'openai/helpers/zod';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';

const strict = { strict: true };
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
    tools: chatTools(echoing(parameters).create(), strict),
  });
  expect(requests[0].tools).toEqual([
    { type: 'function', function: { ...zodFunction({ name: 'act', parameters }).function, description: '' } },
  ]);
  expect(choices[0]?.message.tool_calls).toMatchObject([{ function: { parsed_arguments: args } }]);
});

scenario(
  'responses.parse parses the arguments of a strict tool',
  { world: echoing(order), runs: 1, script: [{ calls: [{ name: 'act', args: { lines: [], note: null } }] }] },
  async ({ world }) => {
    const tools = responsesTools(world, strict);
    expect(tools).toEqual([{ ...zodResponsesFunction({ name: 'act', parameters: order }), description: '' }]);
    const { output } = await new OpenAI(CLIENT).responses.parse({ model: 'some-model', input: 'Act.', tools });
    const call = await world.call('act', output.find((item) => item.type === 'function_call')?.parsed_arguments);
    expect(call.status).toBe('ok');
  },
);

test.each([
  ['no schema', undefined],
  ['a JSON Schema', { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }],
])('a tool with %s has a strict form', (_, parameters) => {
  const [tool] = chatTools(echoing(parameters).create(), strict);
  expect(tool?.function.parameters).toMatchObject({ ...parameters, additionalProperties: false });
});

test('a schema that has no strict form is refused, by its tool and field', () => {
  const world = echoing(z.object({ note: z.string().optional() })).create();
  expect(() => chatTools(world, strict)).toThrow(/^chatTools\(\): the schema of act has no strict form\..*note/);
});

test('an unknown option is refused', () => {
  expect(() => chatTools(echoing().create(), { strct: true } as object)).toThrow('unknown option "strct"');
});
