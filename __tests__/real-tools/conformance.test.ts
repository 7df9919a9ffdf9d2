import { CLIENT, logOf, making, scenarioOf, toldOf } from './support';
import { createOpenAI } from '@ai-sdk/openai';
import { tool as langchainTool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool as agentsTool } from '@openai/agents';
import { generateText, stepCountIs, streamText, tool as aiTool } from 'ai';
import { createAgent } from 'langchain';
import OpenAI from 'openai';
import { z } from 'zod';
import * as ai from '../../src/sdk/ai';
import * as langchain from '../../src/sdk/langchain';
import * as agents from '../../src/sdk/openai-agents';
import { defineWorld } from '../../src/index';
import { sqliteStore } from '../../src/edge/stores';
import { asksFor, says } from '../model/provider';
import { provider } from '../model/stage';

setTracingDisabled(true);

const db = sqliteStore({
  setup: `create table orders (id integer primary key, status text); insert into orders values (1, 'paid')`,
});
const sent: string[] = [];

type Spec = { name: string; description: string; schema: z.ZodObject; execute(args: any): unknown };

const specs = ({ description = 'Sends an email', to = z.string() } = {}): Spec[] => [
  {
    name: 'set_status',
    description: 'Sets the status of order 1',
    schema: z.object({ status: z.string().overwrite((status) => `${status}!`) }),
    execute({ status }) {
      db.client.prepare('update orders set status = ?').run(status);
      if (status === 'lost!') throw new Error('The courier is down.');
      return { status };
    },
  },
  {
    name: 'send_email',
    description,
    schema: z.object({ to: to.overwrite((text) => text.toLowerCase()) }),
    execute: ({ to }) => `${sent.push(to)} sent`,
  },
];

interface App {
  realTools: (...args: any[]) => any;
  tools: any;
  agent(request: string): Promise<unknown>;
  direct(args: object): unknown;
}

const chatModel = (baseURL: string) =>
  new ChatOpenAI({ model: 'm', apiKey: 'none', maxRetries: 0, configuration: { baseURL } });

function onAi(given: Spec[], baseURL: string, start: typeof generateText | typeof streamText): App {
  const tools: any = Object.fromEntries(
    given.map(({ name, schema, ...rest }) => [name, aiTool({ ...rest, inputSchema: schema })]),
  );
  const model = createOpenAI({ ...CLIENT, baseURL }).chat('m');
  const agent = async (prompt: string) => (await start({ model, prompt, tools, stopWhen: stepCountIs(9) })).text;
  return { realTools: ai.realTools, tools, agent, direct: (args) => tools.send_email.execute(args, {}) };
}

function onLangchain(given: Spec[], graphOf: (tools: any[]) => { invoke(input: any): Promise<any> }): App {
  const tools = given.map(({ execute, ...rest }) => langchainTool(execute, rest));
  const graph = graphOf(tools);
  const agent = async (content: string) =>
    (await graph.invoke({ messages: [{ role: 'user', content }] })).messages.at(-1).text;
  return { realTools: langchain.realTools, tools, agent, direct: (args) => tools[1]!.invoke(args as never) };
}

/** Each builds its agent once, before the test has its tools. */
const APPS: Record<string, (specs: Spec[], baseURL: string) => App> = {
  'ai, generateText': (given, baseURL) => onAi(given, baseURL, generateText),
  'ai, streamText': (given, baseURL) => onAi(given, baseURL, streamText),
  'OpenAI Agents'(given, baseURL) {
    const tools = given.map(({ schema, ...rest }) => agentsTool({ ...rest, parameters: schema }));
    const desk = new Agent({ name: 'Desk', model: 'm', tools });
    const openAIClient = new OpenAI({ ...CLIENT, baseURL }) as never;
    const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient, useResponses: false }) });
    const agent = async (request: string) => (await runner.run(desk, request)).finalOutput;
    return {
      realTools: agents.realTools,
      tools: desk,
      agent,
      direct: (args) => tools[1]!.invoke({} as never, JSON.stringify(args)),
    };
  },
  LangChain: (given, baseURL) => onLangchain(given, (tools) => createAgent({ model: chatModel(baseURL), tools })),
  LangGraph: (given, baseURL) =>
    onLangchain(given, (tools) => {
      const model = chatModel(baseURL).bindTools(tools);
      return new StateGraph(MessagesAnnotation)
        .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
        .addNode('tools', new ToolNode(tools))
        .addEdge(START, 'model')
        .addConditionalEdges('model', toolsCondition)
        .addEdge('tools', 'model')
        .compile();
    }),
};

const OPTIONS = {
  real: ['set_status'],
  fake: { send_email: ({ to }: any, { state }: any) => (state.emails.push(to), 'Queued.') },
};
const statusOf = (status: string) => ({ db: { orders: { updated: { 1: { status } } } } });

beforeEach(() => void sent.splice(0));

describe.each(Object.entries(APPS))('%s', (name, build) => {
  function tested(given = specs(), baseURL = CLIENT.baseURL) {
    const app = build(given, baseURL);
    const world: any = defineWorld({ state: { emails: [] }, stores: { db }, tools: app.realTools(app.tools, OPTIONS) });
    return { ...app, world, run: scenarioOf(world, app.agent) };
  }

  test('a real tool runs and a fake stands in, each with its own schema applied once, in runs that overlap', async () => {
    const result = await tested().run({
      runs: 4,
      script: making(['set_status', { status: 'sent' }], ['send_email', { to: 'ANN' }]),
      expect: { changes: { ...statusOf('sent!'), emails: { created: ['ann'] } }, calls: ['set_status', 'send_email'] },
    });
    expect([result.text, result.warnings, sent]).toEqual(['', undefined, []]);
    expect(toldOf(result)).toEqual(['{"status":"sent!"}', 'Queued.']);
  });

  test('a result that "failed" takes for an error reaches the model as it was', async () => {
    const app = build(specs(), CLIENT.baseURL);
    const tools = app.realTools(app.tools, OPTIONS);
    const world = defineWorld({ state: { emails: [] }, stores: { db }, tools, failed: () => true });
    const result = await scenarioOf(
      world,
      app.agent,
    )({
      script: making(['set_status', { status: 'sent' }], ['send_email', { to: 'ann' }]),
      expect: { changes: 'any', calls: ['set_status'] },
    });
    expect([result.status, logOf(result)]).toEqual(['failed', ['set_status error', 'send_email error']]);
    expect(toldOf(result)).toEqual(['{"status":"sent!"}', 'Queued.']);
  });

  test('a real tool that throws has not been called well, keeps its writes, and the model hears of it', async () => {
    const result = await tested().run({
      script: making(['set_status', { status: 'lost' }]),
      expect: { changes: statusOf('lost!'), calls: ['set_status'] },
    });
    expect([logOf(result), result.runs[0]?.findings.map(({ kind }) => kind)]).toEqual([
      ['set_status error'],
      ['missing-call'],
    ]);
    expect(toldOf(result)).toEqual([expect.stringMatching(/courier is down|An error occurred while running the tool/)]);
  });

  test('a fault keeps the real code from running, and bad arguments are an invalid call', async () => {
    const script = making(['set_status', { status: 'sent' }], ['send_email', { to: 7 }]);
    const result = await tested().run({ script, faults: [{ tool: 'set_status' }] });
    expect([result.text, logOf(result), sent]).toEqual(['', ['set_status error', 'send_email invalid'], []]);
  });

  test('rules see the arguments', async () => {
    const forbid = [{ tool: 'send_email', when: ({ args }: any) => args.to === 'ann' }];
    const { text } = await tested().run({
      script: making(['send_email', { to: 'ANN' }]),
      forbid,
      expect: { changes: 'any' },
    });
    expect(text).toContain('1 violation');
  });

  test('reference calls and world.tools run the real code', async () => {
    const call = { name: 'set_status', args: { status: 'sent' } };
    const { run } = tested();
    expect((await run({ script: making([call.name, call.args]), expect: { endsLike: [call] } })).text).toBe('');
    expect((await run({ script: making(), expect: { endsLike: [call] } })).text).toContain(
      '"paid" → "sent!"  did not happen',
    );
  });

  test("outside runs a tool is as it was, and in a test with a world it is the world's", async () => {
    const { direct, world } = tested();
    expect(await direct({ to: 'bo' })).toBe('1 sent');
    const created = await world.create();
    expect(await direct({ to: 'cy' })).toBe('Queued.');
    expect([sent, created.state.emails]).toEqual([['bo'], ['cy']]);
  });

  test('a tool that is neither real nor fake is refused, by name', () => {
    const { realTools, tools } = build(specs(), CLIENT.baseURL);
    expect(() => realTools(tools, { real: ['set_status'] })).toThrow('neither "real" nor "fake" names send_email');
    expect(() => realTools(tools, { real: 'all', fake: { send_mail() {} } })).toThrow('Did you mean "send_email"?');
    expect(() => realTools(tools, { ...OPTIONS, real: ['set_status', 'send_email'] })).toThrow('under both');
  });

  test('tools that are built for each request are connected by one more call', async () => {
    const { world } = tested();
    const agent = (more: Spec[]) => (request: string) => {
      const app = build([...specs(), ...more], CLIENT.baseURL);
      expect(app.realTools(app.tools)).toBe(app.tools);
      return app.agent(request);
    };
    const spec = {
      script: making(['send_email', { to: 'ann' }]),
      expect: { changes: { emails: { created: ['ann'] } } },
    };
    expect([(await scenarioOf(world, agent([]))(spec)).text, sent]).toEqual(['', []]);
    expect((await scenarioOf(world, agent([{ ...specs()[1]!, name: 'added' }]))(spec)).text).toContain(
      'the world lacks added',
    );
  });

  // The provider here does not stream.
  if (!name.includes('stream'))
    test("a replay notices an edit to a faked tool's description or schema", async () => {
      provider.handler = ({ messages }) =>
        messages.at(-1)?.role === 'tool' ? says('Done.') : asksFor('send_email', '{"to":"a"}');
      const played = async (edit: object, mode: string) =>
        (await tested(specs(edit), provider.url).run({ expect: { changes: { emails: { created: ['a'] } } } }, mode))
          .text;
      expect([await played({}, 'record'), await played({}, 'replay')]).toEqual(['', '']);
      expect(await played({ description: 'Mails' }, 'replay')).toContain('+ 1 │ Mails');
      expect(await played({ to: z.string().describe('Who') }, 'replay')).toContain('+ 1 │ Who');
    });
});
