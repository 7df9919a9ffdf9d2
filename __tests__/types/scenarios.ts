import { defineWorld, openaiAgent, scenario, transcript, type Run, type Step } from 'agent-scenarios';
import { shop, typeOf } from './shop';

export const support = scenario.with({ world: shop, agent: async ({ request }) => ({ text: request }) });

support(
  'everything at once',
  {
    request: 'Refund B-7',
    state: (state) => state.tags.push('new'),
    invariants: { solvent: (state) => state.balance >= 0 },
    expect: {
      changes: { orders: { updated: { 'B-7': { status: 'returning' } } } },
      calls: ['get_order'],
      reply: ['done', /done/, (reply) => (typeOf(reply.text).is<string>(), true)],
    },
    script: [{ calls: [{ name: 'get_order', args: { orderId: 'B-7' } }, { name: 'ping' }] }, { say: 'done' }],
  },
  ({ world, reply }) => {
    typeOf(reply).is<{ text: string }>();
    typeOf(world.state.balance).is<number>();
  },
);
support('a recipe', { expect: { endsLike: (state) => (state.balance = 60), calls: 'none' } });
support('reference calls', { expect: { endsLike: [{ name: 'issue_refund', args: { orderId: 'B-7', amount: 1 } }] } });
support('raw calls', { expect: { changes: 'any' }, script: () => [{ calls: [{ name: 'unknown', args: '{' }] }] });
support('a transcript', { script: transcript([]) });
support('a script by run', { script: ({ number }) => [{ calls: [{ name: 'ping' }], say: `${number}` }] });
support('another agent', { agent: () => 1, expect: { reply: (reply) => reply > 0 } }, ({ reply }) =>
  typeOf(reply).is<number>(),
);
support('an agent for any world', { agent: (run: Run) => run.request, forbid: ['ping'] });
support('another world', {
  world: defineWorld({
    state: { count: 0 },
    tools: (tool) => ({ bump: tool({ run: (_, { state }) => state.count++ }) }),
  }),
  expect: { changes: { count: { becomes: 1 } }, calls: ['bump'] },
});
scenario('no defaults', {
  world: shop,
  agent: ({ world }) => world.tools.ping(),
  expect: { reply: (reply) => reply.length > 0 },
});
scenario('a ready agent', { world: shop, agent: openaiAgent({ model: 'm' }) }, ({ reply }) =>
  typeOf(reply).is<string>(),
);
scenario.with({ agent: openaiAgent({ model: 'm' }) }).with({ world: shop })(
  'layers',
  { expect: { calls: ['ping'] } },
  ({ reply }) => typeOf(reply).is<string>(),
);

// @ts-expect-error misspelt option
support('slip', { reqest: '' });
// @ts-expect-error misspelt expectation
support('slip', { expect: { chnages: {} } });
// @ts-expect-error misspelt key
support('slip', { state: { balanse: 0 } });
// @ts-expect-error misspelt field
support('slip', { expect: { changes: { returns: { created: [{ orderID: 'B-7' }] } } } });
// @ts-expect-error misspelt tool
support('slip', { expect: { calls: ['pnig'] } });
// @ts-expect-error misspelt field
support('slip', { expect: { endsLike: (state) => (state.balanse = 0) } });
// @ts-expect-error misspelt tool
support('slip', { expect: { endsLike: [{ name: 'pnig' }] } });
// @ts-expect-error misspelt argument
support('slip', { expect: { endsLike: [{ name: 'get_order', args: { orderID: 'B-7' } }] } });
// @ts-expect-error missing arguments
support('slip', { expect: { endsLike: [{ name: 'get_order' }] } });
// @ts-expect-error misspelt field of a reply
support('slip', { expect: { said: ['done', (reply) => reply.txet === ''] } });
// @ts-expect-error misspelt field of the reply
support('slip', { expect: { reply: (reply) => reply.txet === '' } });
// @ts-expect-error misspelt tool
support('slip', { script: [{ calls: [{ name: 'pnig', args: {} }] }] });
// @ts-expect-error misspelt argument
support('slip', { script: [{ calls: [{ name: 'get_order', args: { orderID: 'B-7' } }] }] });
// @ts-expect-error misspelt tool
support('slip', { script: () => [{ calls: [{ name: 'pnig' }] }] });
// @ts-expect-error misspelt tool
scenario('slip', { world: shop, agent: ({ world }) => world.tools.pnig() });
// @ts-expect-error misspelt tool
support.with({ forbid: ['pnig'] });
// @ts-expect-error misspelt tool
support.with({ runs: 1 }).only('slip', { forbid: ['pnig'] });
// @ts-expect-error misspelt tool
support.skip.failing('slip', { forbid: ['pnig'] });
// @ts-expect-error misspelt tool
support.failing.each([1])('slip', () => ({ forbid: ['pnig'] }));

support.todo('later');
support.only.failing('known', { forbid: ['ping'] });
support.each([{ id: 'B-7', amount: 1 }])(
  '$id',
  ({ id, amount }) => ({
    request: id,
    expect: {
      changes: { balance: { becomes: amount }, orders: { updated: { [id]: { status: 'returning' } } } },
      calls: ['ping'],
    },
    forbid: [{ tool: 'issue_refund', when: ({ args }) => args.amount > amount }],
    script: [{ calls: [{ name: 'get_order', args: { orderId: id } }] }],
  }),
  ({ reply }, row) => (typeOf(reply.text).is<string>(), typeOf(row.amount).is<number>()),
);
support.each([['B-7', 1]])('%s', (id, amount) => (typeOf(id).is<string>(), typeOf(amount).is<number>(), {}));
support.each(['B-7'])('%s', (request) => ({ request }));
support.each([true, false])('%s', (idleOk) => ({ idleOk }));
support.each<{ request: string }>`
  request
  ${'Hello'}
`('$request', ({ request }) => ({ request }));

// In a variable, the names of tools are only strings.
const keptCalls = [{ name: 'get_order', args: { orderId: 'B-7' } }];
const keptScript = [{ calls: keptCalls }, { say: 'Done.' }];
const keptFaults = [{ tool: 'get_order', afterWrite: true }];
support('kept', { script: keptScript, faults: keptFaults, expect: { endsLike: keptCalls } });
support.each([1])('kept', () => ({ script: () => keptScript }));
support.with({ script: [...keptScript, { say: 'And again.' }] });

support('arguments from results', {
  script: [
    { when: /title/, say: 'A title' },
    { calls: [{ name: 'get_order', args: ({ results }) => ({ orderId: results[0].id }) }] },
  ],
});
support('by run', {
  script: () => [{ calls: [{ name: 'get_order', args: ({ results }) => ({ orderId: results[0] }) }] }],
});
scenario('observed', {
  world: defineWorld({ observe: 'all' }),
  agent: () => '',
  script: [{ calls: [{ name: 'any', args: ({ results }) => ({ id: results[0].id }) }] }],
});
export const steps: Step[] = [{ calls: [{ name: 'any', args: ({ results }) => ({ id: results[0].id }) }] }];
// @ts-expect-error misspelt argument
support('slip', { script: [{ calls: [{ name: 'get_order', args: ({ results }) => ({ orderID: results[0] }) }] }] });
// @ts-expect-error a reference call takes no function
support('slip', { expect: { endsLike: [{ name: 'get_order', args: () => ({ orderId: 'B-7' }) }] } });
