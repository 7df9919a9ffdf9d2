import { defineWorld } from 'agent-scenarios';
import { serviceStore } from 'agent-scenarios/stores';
import OpenAI from 'openai';
import type { Run } from '../src/run/spec';
import { medians, time } from './support/measure';
import { startModel } from './support/model-server';
import { oneRun } from './support/one-run';
import { reportCost } from './support/report';

test('overlapping runs', async () => {
  const model = await startModel(
    ({ messages }) => (messages.length > 1 ? { say: 'Done.' } : { calls: [{ name: 'refund', args: { amount: 40 } }] }),
    200,
  );
  const client = new OpenAI({ baseURL: model.env.OPENAI_BASE_URL, apiKey: model.env.OPENAI_API_KEY });
  const agentWith = (refund: (args: string, run: Run) => Promise<unknown>) => async (run: Run) => {
    const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: 'user', content: 'Refund it.' }];
    const tools = [{ type: 'function' as const, function: { name: 'refund' } }];
    for (;;) {
      const { message } = (await client.chat.completions.create({ model: 'm', messages, tools })).choices[0]!;
      const [call] = (message.tool_calls ?? []) as OpenAI.ChatCompletionMessageFunctionToolCall[];
      if (!call) return message.content;
      const content = JSON.stringify(await refund(call.function.arguments, run));
      messages.push(message, { role: 'tool', tool_call_id: call.id, content });
    }
  };
  const withFakes = {
    world: defineWorld({
      state: { sent: [] as object[] },
      tools: (tool) => ({ refund: tool({ run: (body, { state }) => (state.sent.push({ body }), {}) }) }),
    }),
    agent: agentWith(async (args, { world }) => (await world.call('refund', args)).result),
    expect: { changes: { sent: { created: [{ body: { amount: 40 } }] } } },
  };
  const withService = {
    world: defineWorld({ stores: { pay: serviceStore({ host: 'pay.example.test' }) }, observe: 'all' }),
    agent: agentWith(async (body) =>
      (await fetch('https://pay.example.test/refunds', { method: 'POST', body })).json(),
    ),
    expect: { changes: { pay: withFakes.expect.changes } },
  };
  const twelve = (spec: object) => () => time(() => Promise.all(Array.from({ length: 12 }, () => oneRun(spec, 1))));
  const ms = await medians({ baseline: twelve(withFakes), ours: twelve(withService) }, { rounds: 15 });
  model.close();
  reportCost({ work: 'A service: 12 overlapping runs, 200 ms model', against: 'The same with fakes', ...ms }, 1.1);
});
