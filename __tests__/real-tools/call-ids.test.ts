import { CLIENT, logOf } from './support';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { tool as langchainTool } from '@langchain/core/tools';
import { ChatOpenAI } from '@langchain/openai';
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool as agentsTool } from '@openai/agents';
import { generateText, stepCountIs, tool as aiTool } from 'ai';
import OpenAI from 'openai';
import { z } from 'zod';
import * as ai from '../../src/sdk/ai';
import { anthropicTools } from '../../src/sdk/anthropic';
import * as langchain from '../../src/sdk/langchain';
import * as agents from '../../src/sdk/openai-agents';
import { defineWorld } from '../../src/index';
import { play } from '../model/stage';

setTracingDisabled(true);

const schema = z.object({ amount: z.number() });
const described = { name: 'pay', description: 'Pays' };
const faked = () =>
  defineWorld({ state: {}, tools: (tool) => ({ pay: tool({ parameters: schema, run: () => 'Paid.' }) }) });
const real = (tools: any) => defineWorld({ state: {}, tools });

/** In each SDK, a gate that holds back the model's first call, and passes on what `change` makes of the second. */
type Gated = (tool: any, change: (args: any) => object) => Promise<unknown>;

function gate<Rest extends unknown[]>(pass: (args: any, ...rest: Rest) => unknown, change: (args: any) => object) {
  let calls = 0;
  return async (args: unknown, ...rest: Rest) => (++calls === 1 ? 'Held.' : pass(change(args), ...rest));
}

const withAi: Gated = (tool, change) => {
  const pay = { ...tool, execute: gate((args, options) => tool.execute(args, options), change) };
  return generateText({
    model: createOpenAI(CLIENT).chat('m'),
    prompt: 'Pay',
    tools: { pay },
    stopWhen: stepCountIs(3),
  });
};

const withAgents: Gated = (tool, change) => {
  const gated = gate((args, context, details) => tool.invoke(context, JSON.stringify(args), details), change);
  const pay = {
    ...tool,
    invoke: (context: unknown, text: string, details: unknown) => gated(JSON.parse(text), context, details),
  };
  const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient: new OpenAI(CLIENT) as never }) });
  return runner.run(new Agent({ name: 'Desk', model: 'm', tools: [pay] }), 'Pay');
};

const withLangchain: Gated = async (tool, change) => {
  const model = new ChatOpenAI({ model: 'm', apiKey: 'none', configuration: CLIENT }).bindTools([tool]);
  const call = (await model.invoke('Pay')).tool_calls![1]!;
  await tool.invoke({ ...call, args: change(call.args) });
};

const withAnthropic: Gated = (tool, change) => {
  const tools = [{ ...tool, run: gate((args, context) => tool.run(args, context), change) }];
  const messages = [{ role: 'user' as const, content: 'Pay' }];
  return new Anthropic(CLIENT).beta.messages.toolRunner({ model: 'm', max_tokens: 9, messages, tools }).runUntilDone();
};

const execute = () => 'Paid.';
const OWN = {
  ai: aiTool({ inputSchema: schema, execute }),
  agents: agentsTool({ ...described, parameters: schema, execute }),
  langchain: langchainTool(execute, { ...described, schema }),
};
const ALL = { real: 'all' } as const;

test.each<[string, Gated, unknown, (world: any) => unknown]>([
  ['aiTools', withAi, faked(), (world) => ai.aiTools(world).pay],
  ['agentsTools', withAgents, faked(), (world) => agents.agentsTools(world)[0]],
  ['langchainTools', withLangchain, faked(), (world) => langchain.langchainTools(world)[0]],
  ['anthropicTools', withAnthropic, faked(), (world) => anthropicTools(world)[0]],
  ['realTools of ai', withAi, real(ai.realTools({ pay: OWN.ai }, ALL)), () => OWN.ai],
  ['realTools of OpenAI Agents', withAgents, real(agents.realTools([OWN.agents], ALL)), () => OWN.agents],
  ['realTools of LangChain', withLangchain, real(langchain.realTools([OWN.langchain], ALL)), () => OWN.langchain],
])("with %s, a call whose arguments become another's does not hide that one", async (_, gated, world, toolOf) => {
  const calls = [900, 9].map((amount) => ({ name: 'pay', args: { amount } }));
  const { runs } = await play({
    world,
    agent: async (run: any) => void (await gated(toolOf(run.world), ({ amount }) => ({ amount: amount * 100 }))),
    script: [{ calls }, { say: 'Done.' }],
    expect: { changes: {} },
  });
  expect(runs[0]!.calls).toMatchObject([
    { status: 'ok', args: { amount: 900 } },
    { status: 'invalid', args: { amount: 900 } },
  ]);
});

test('of two calls that are the same, the one that was held back is logged as such', async () => {
  const call = { name: 'pay', args: { amount: 1 } };
  const { runs } = await play({
    world: faked(),
    agent: async ({ world }: any) => {
      const { pay } = ai.aiTools(world) as any;
      let calls = 0;
      const execute = (...given: unknown[]) => (++calls === 1 ? 'Tool execution denied.' : pay.execute(...given));
      const tools = { pay: { ...pay, execute } };
      await generateText({ model: createOpenAI(CLIENT).chat('m'), prompt: 'Pay', tools, stopWhen: stepCountIs(3) });
    },
    script: [{ calls: [call, call] }, { say: 'Done.' }],
    expect: { changes: {} },
  });
  expect(runs[0]!.calls).toMatchObject([
    { status: 'ok' },
    { error: expect.stringContaining('Tool execution denied.') },
  ]);
});

test('a repaired call is logged once, beside a wrong one that was not repaired', async () => {
  const played = await play({
    world: faked(),
    agent: ({ world }: any) =>
      generateText({
        model: createOpenAI(CLIENT).chat('m'),
        prompt: 'Pay',
        tools: ai.aiTools(world),
        experimental_repairToolCall: async ({ toolCall }) =>
          toolCall.toolName === 'settle' ? { ...toolCall, toolName: 'pay', input: '{"amount":1}' } : null,
      }).then(() => {}),
    script: [{ calls: [{ name: 'invent' }, { name: 'settle' }] }],
    expect: { changes: {} },
  });
  expect(logOf(played)).toEqual(['pay ok', 'invent invalid']);
});
