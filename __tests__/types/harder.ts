import { defineWorld, scenario } from 'agent-scenarios';
import { shop, typeOf } from './shop';

const support = scenario.with({ world: shop, agent: ({ request }) => request, variant: 'small' });

support('everything at once', {
  turns: ({ world }) => (typeOf(world.state.balance).is<number>(), ['Yes']),
  user: { model: 'm', goal: 'A refund', facts: ['Order B-7'], maxTurns: 3, script: [{ say: 'Hello' }] },
  judge: { model: 'm' },
  faults: [{ tool: 'issue_refund', args: { amount: 5 }, on: [1, 2], afterWrite: true, stallMs: 10 }],
  budget: { calls: 3, tokens: 100, cost: 0.1 },
  prices: { m: { input: 1, output: 2 } },
  now: '2025-03-14',
  forbid: [{ tool: 'ping', when: ({ messages }) => (typeOf(messages[0]!.role).is<'user' | 'assistant'>(), true) }],
  expect: { judge: ['It apologises.'] },
});

// @ts-expect-error No such tool.
support('a fault', { faults: [{ tool: 'refund' }] });
// @ts-expect-error An argument of another tool.
support('a fault', { faults: [{ tool: 'get_order', args: { amount: 5 } }] });
// @ts-expect-error The word is 'every'.
support('a fault', { faults: [{ tool: 'ping', on: 'all' }] });
// @ts-expect-error No goal.
support('a user', { user: { model: 'm' } });
// @ts-expect-error Criteria go in `expect`.
support('a judge', { judge: 'It apologises.' });
// @ts-expect-error No such budget.
support('a budget', { budget: { dollars: 1 } });

defineWorld({
  state: {},
  seed: 1,
  now: '2025-03-14',
  tools: (tool) => ({
    stamp: tool({ run: (_, { now, newId }) => [typeOf(now).is<Date>(), typeOf(newId('R', 7)).is<string>()] }),
  }),
});
