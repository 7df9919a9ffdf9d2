import { CLIENT, making, scenarioOf } from './support';
import { createOpenAI } from '@ai-sdk/openai';
import { tool as langchainTool } from '@langchain/core/tools';
import { ChatOpenAI } from '@langchain/openai';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import * as ai6 from 'ai6';
import { createAgent } from 'langchain';
import { nanoid } from 'nanoid';
import OpenAI from 'openai';
import { createOpenAI as createOpenAI3 } from 'openai3';
import { z } from 'zod';
import { realTools as aiTools } from '../../src/sdk/ai';
import { realTools as langchainTools } from '../../src/sdk/langchain';
import { realTools as agentsTools } from '../../src/sdk/openai-agents';
import { defineWorld } from '../../src/index';

agents.setTracingDisabled(true);

const schema = z.object({ text: z.string() });
const contextSchema = z.object({ user: z.string() });
const context = { user: 'ann' };
const REAL = { real: 'all' } as const;

/** The context is read only if `context` is called. */
type Note = (text: string, context: () => any) => unknown;

/** Each gives the world's tools and the app's agent, which tells its SDK who is signed in. */
const APPS: Record<string, (note: Note) => [any, (prompt: string) => Promise<unknown>]> = {
  'ai 7'(note) {
    const tools = {
      note: ai.tool({ inputSchema: schema, contextSchema, execute: ({ text }, own) => note(text, () => own.context) }),
    };
    const options = {
      model: createOpenAI(CLIENT).chat('m'),
      tools,
      toolsContext: { note: context },
      stopWhen: ai.stepCountIs(9),
    };
    return [aiTools(tools, REAL), async (prompt) => (await ai.generateText({ ...options, prompt })).text];
  },
  'ai 6'(note) {
    const tools = {
      note: ai6.tool({ inputSchema: schema, execute: ({ text }, own) => note(text, () => own.experimental_context) }),
    };
    const options = {
      model: createOpenAI3(CLIENT).chat('m'),
      tools,
      experimental_context: context,
      stopWhen: ai6.stepCountIs(9),
    };
    return [aiTools(tools, REAL), async (prompt) => (await ai6.generateText({ ...options, prompt })).text];
  },
  'OpenAI Agents'(note) {
    const execute = ({ text }: any, run: any) => note(text, () => run.context);
    const agent = new agents.Agent({
      name: 'A',
      model: 'm',
      tools: [agents.tool({ name: 'note', description: '', parameters: schema, execute })],
    });
    const runner = new agents.Runner({
      modelProvider: new agents.OpenAIProvider({ openAIClient: new OpenAI(CLIENT) as never }),
    });
    return [agentsTools(agent, REAL), async (prompt) => (await runner.run(agent, prompt, { context })).finalOutput];
  },
  LangChain(note) {
    const tools = [langchainTool(({ text }, config) => note(text, () => config.context), { name: 'note', schema })];
    const agent = createAgent({
      model: new ChatOpenAI({ model: 'm', apiKey: 'none', configuration: CLIENT }),
      tools,
      contextSchema,
    });
    return [
      langchainTools(tools, REAL),
      async (content) => void (await agent.invoke({ messages: [{ role: 'user', content }] }, { context })),
    ];
  },
};

describe.each(Object.keys(APPS))("%s: a reference call of a tool that reads the app's context", (name) => {
  function played(text: string | undefined, write: (text: string, context: any) => string | undefined) {
    const [tools, agent] = APPS[name]!(
      (...given) => void world.current.state.notes.push(...[write(...given) ?? []].flat()),
    );
    const world: any = defineWorld({ state: { notes: [] }, tools });
    const script = text === undefined ? making() : making(['note', { text }]);
    return scenarioOf(world, agent)({ script, expect: { endsLike: [{ name: 'note', args: { text: 'hi' } }] } });
  }
  const signed = (text: string, given: any) => `${given().user.toUpperCase()}: ${text}`;

  test("gets the agent's, so a right run passes and a wrong one fails", async () => {
    expect((await played('hi', signed)).text).toBe('');
    expect((await played('bye', signed)).text).toContain('ANN: hi');
  });

  test('raises a doubt only if the tool has read the context', async () => {
    const doubts = async (write: typeof signed) => (await played('hi', write)).warnings;
    expect(await doubts(signed)).toEqual([
      expect.stringMatching(/note .* wrong context.*expect.changes can.*borrowed-context/),
    ]);
    expect(await doubts((text) => text)).toBeUndefined();
  });

  test('may copy it', async () => {
    const copied = (text: string, given: any) => 'user' in given() && signed(text, () => ({ ...given() }));
    expect((await played('hi', copied as typeof signed)).text).toBe('');
  });

  test('may write an id of its own', async () => {
    expect((await played('hi', (text, given) => `${signed(text, given)} ${nanoid()}`)).text).toBe('');
  });

  test('fails an idle agent, even where the tool does nothing without a user', async () => {
    for (const write of [signed, (text: string, given: any) => given()?.user && text])
      expect((await played(undefined, write)).text).toContain("note was not called with the app's context");
  });
});
