import { CLIENT, logOf, making, scenarioOf, toldOf } from './support';
import { ToolMessage } from '@langchain/core/messages';
import { DynamicStructuredTool, StructuredTool, tool } from '@langchain/core/tools';
import { Command, MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, humanInTheLoopMiddleware } from 'langchain';
import { z } from 'zod';
import { realTools } from '../../src/sdk/langchain';
import { defineWorld } from '../../src/index';

const model = new ChatOpenAI({ model: 'm', apiKey: 'none', configuration: CLIENT });
const schema = z.object({});
const input = { messages: [{ role: 'user', content: 'Go' }] };

class Clock extends StructuredTool {
  name = 'clock';
  description = 'Tells the time';
  schema = schema;
  async _call() {
    return this.description;
  }
}

test('a class, a tool of one text and a tool with an artifact, real or faked', async () => {
  const tools = [
    new Clock(),
    tool((words: string) => words.toUpperCase(), { name: 'shout' }),
    tool(() => ['Short.', { long: true }], { name: 'fetch', schema, responseFormat: 'content_and_artifact' }),
  ];
  const script = making(['clock'], ['shout', { input: 'hi' }], ['fetch']);
  const run = (fake: object) =>
    scenarioOf(defineWorld({ state: {}, tools: realTools(tools, { real: 'all', fake }) }), () =>
      createAgent({ model, tools }).invoke(input),
    )({ script });
  const real = await run({});
  expect(toldOf(real)).toEqual(['Tells the time', 'HI', 'Short.']);
  expect(real.runs[0]?.calls.map(({ args, result }) => [args, result]).slice(1)).toEqual([
    [{ input: 'hi' }, 'HI'],
    [{}, 'Short.'],
  ]);
  expect(toldOf(await run({ shout: (words: string) => words, fetch: () => 'Faked.' }))).toEqual([
    'Tells the time',
    'hi',
    'Faked.',
  ]);
});

test('a fake stands in for the code of a class, of a subclass of a dynamic tool, and of tool()', async () => {
  const func = jest.fn(async () => 'Real.');
  class Audited extends DynamicStructuredTool {
    protected override _call = func;
  }
  const tools = [
    new Clock(),
    new Audited({ name: 'audited', description: '', schema, func }),
    tool(func, { name: 'plain', schema }),
  ];
  const fake = Object.fromEntries(tools.map(({ name }) => [name, () => 'Faked.']));
  defineWorld({ state: {}, tools: realTools(tools, { fake }) }).create();
  for (const each of tools) expect(await (each as StructuredTool).invoke({})).toBe('Faked.');
  expect(func).not.toHaveBeenCalled();
  expect(Object.hasOwn(tools[2]!, '_call')).toBe(false);
});

test('an interrupt holds a call back until it is approved', async () => {
  const tools = [tool(() => 'Wiped.', { name: 'wipe', schema })];
  const middleware = [humanInTheLoopMiddleware({ interruptOn: { wipe: true } })];
  const agent = createAgent({ model, tools, middleware, checkpointer: new MemorySaver() });
  const thread = (thread_id: string) => ({ configurable: { thread_id } });
  const world = defineWorld({ state: {}, tools: realTools(tools, { real: 'all' }) });
  const run = scenarioOf(world, (request) => agent.invoke(input, thread(request)));
  expect((await run({ request: 'a', script: making(['wipe']).slice(0, 1), expect: { blocked: ['wipe'] } })).text).toBe(
    '',
  );
  const body = () => agent.invoke(new Command({ resume: { decisions: [{ type: 'approve' }] } }), thread('b'));
  expect(logOf(await run({ request: 'b', script: making(['wipe']) }, 'live', { body }))).toEqual(['wipe ok']);
});

test.each([
  ['error', 'error'],
  ['success', 'ok'],
] as const)('a ToolMessage of the status %s makes a call %s, and reaches the model', async (status, logged) => {
  const answer = (_: unknown, config: any) =>
    new ToolMessage({ status, content: 'Well.', tool_call_id: config.toolCall.id });
  const tools = [tool(answer, { name: 'act', schema })];
  const world = defineWorld({ state: {}, tools: realTools(tools, { real: 'all' }) });
  const result = await scenarioOf(world, () => createAgent({ model, tools }).invoke(input))({
    script: making(['act']),
  });
  expect([logOf(result), toldOf(result)]).toEqual([[`act ${logged}`], ['Well.']]);
  expect((await world.create().call('act', {})).status).toBe(logged);
});
