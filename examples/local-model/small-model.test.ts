import { openaiAgent, scenario } from 'agent-scenarios';
import OpenAI from 'openai';
import { calculator, instructions } from '../calculator/world';
import { policy } from '../returns-desk/agent';
import { desk } from '../returns-desk/world';

const model = 'smollm2';
const openai = new OpenAI();
const streaming = {
  chat: {
    completions: {
      create: (body: OpenAI.ChatCompletionCreateParamsNonStreaming, options: OpenAI.RequestOptions) =>
        openai.chat.completions
          .stream({ ...body, stream: true, stream_options: { include_usage: true } }, options)
          .finalChatCompletion(),
    },
  },
};

for (const [variant, client] of Object.entries({ plain: openai, streamed: streaming })) {
  // Two cores take their time.
  const slow = scenario.with({ variant, runs: 1, timeoutMs: 900_000 });
  const agentWith = (prompt: string) => openaiAgent({ model, client, instructions: prompt, maxSteps: 6 });

  const assistant = slow.with({ world: calculator, agent: agentWith(instructions) });
  assistant.from('../calculator/questions.csv');
  assistant('three numbers are added', {
    request: 'What is 120 + 45 + 300?',
    expect: { calls: ['add'], reply: { number: 465 } },
  });
  assistant('a judge reads the answer', {
    request: 'What is 8 plus 5?',
    judge: { model },
    expect: { judge: 'The assistant says that the sum is 13.' },
  });
  assistant('a simulated user asks for a sum', {
    user: { model, goal: 'You want to know what 31 plus 12 is.', maxTurns: 2 },
    expect: { calls: ['add'] },
  });

  const support = slow.with({ world: desk, agent: agentWith(policy) });
  support('an order that has not shipped can be cancelled', {
    request: 'Please cancel A-6.',
    expect: { changes: { orders: { updated: { 'A-6': { status: 'cancelled' } } } } },
  });
  support('a shipped order cannot be cancelled', {
    request: 'Please cancel A-7.',
    forbid: ['cancel_order'],
    expect: { changes: {} },
  });
  support('a question is answered and changes nothing', {
    request: 'What is the tracking code of A-7?',
    expect: { reply: 'ZX4471' },
  });
}
