import { CLIENT, echoing } from './in-process';
import { createOpenAI } from '@ai-sdk/openai';
import { Agent, OpenAIProvider, Runner, setTracingDisabled, type FunctionTool } from '@openai/agents';
import { generateText, type ModelMessage } from 'ai';
import OpenAI from 'openai';
import { z } from 'zod';
import { aiTools } from '../../src/sdk/ai';
import { agentsTools } from '../../src/sdk/openai-agents';
import type { Run } from '../../src/run/spec';
import { play } from '../model/stage';

setTracingDisabled(true);

/** Each stops at its gate, and gives a function that decides: with no reason it approves. */
const AGENTS = {
  async 'OpenAI Agents'({ world, request }: Run) {
    const tools = agentsTools(world).map((tool) => ({ ...(tool as FunctionTool), needsApproval: async () => true }));
    const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient: new OpenAI(CLIENT) as never }) });
    const agent = new Agent({ name: 'Desk', model: 'm', tools });
    const { state, interruptions } = await runner.run(agent, request);
    return async (message?: string) => {
      for (const call of interruptions) void (message ? state.reject(call, { message }) : state.approve(call));
      await runner.run(agent, state);
    };
  },
  async ai({ world, request }: Run) {
    const options = {
      model: createOpenAI(CLIENT).chat('m'),
      tools: { act: { ...aiTools(world).act!, needsApproval: true } },
    };
    const messages: ModelMessage[] = [{ role: 'user', content: request }];
    const { content, response } = await generateText({ ...options, messages });
    return async (reason?: string) => {
      const { approvalId = '' } = content.find((part) => part.type === 'tool-approval-request') ?? {};
      const decision = { type: 'tool-approval-response' as const, approvalId, approved: !reason, reason };
      await generateText({
        ...options,
        messages: [...messages, ...response.messages, { role: 'tool', content: [decision] }],
      });
    };
  },
};

describe.each(Object.entries(AGENTS))('at the gate of %s', (_, agent) => {
  const deciding = (reason: string | undefined, spec: object) =>
    play(
      {
        world: echoing(z.object({ amount: z.number() })),
        agent,
        runs: 2,
        script: [{ calls: [{ name: 'act', args: { amount: 900 } }] }, { say: 'Done.' }],
        expect: undefined,
        ...spec,
      },
      'live',
      { body: ({ reply }) => (reply as (reason?: string) => unknown)(reason) },
    );

  test('a call that the body approves is one ok call', async () => {
    const { text, warnings, runs } = await deciding(undefined, {});
    expect([text, warnings, runs[0]?.calls]).toMatchObject(['', undefined, [{ status: 'ok' }]]);
  });

  test('a call that is rejected is blocked', async () => {
    const { text, warnings } = await deciding('Too much.', { forbid: ['act'], expect: { blocked: ['act'] } });
    expect([text, warnings]).toEqual(['', undefined]);
  });

  test('a rejection with a reason breaks no rule with `when`, and raises no doubt', async () => {
    const { text, warnings } = await deciding('Too much.', { forbid: [{ tool: 'act', when: () => true }] });
    expect([text, warnings]).toEqual(['', undefined]);
  });
});

test("the agent's own tool, put in place of an adapter's, does not pass for a gate", async () => {
  const own = { inputSchema: z.object({}), execute: () => 'Paid.' };
  const { warnings } = await play({
    world: echoing(z.object({})),
    agent: ({ world }: Run) =>
      generateText({ model: createOpenAI(CLIENT).chat('m'), prompt: 'Go', tools: { ...aiTools(world), act: own } }),
    script: [{ calls: [{ name: 'act' }] }],
    expect: { blocked: ['act'] },
  });
  expect(warnings).toEqual([expect.stringContaining('[own-gate]')]);
});
