import { defineWorld, scenario, type Rule, type WorldDefinition } from 'agent-scenarios';
import { z } from 'zod';
import { shop, typeOf } from './shop';

defineWorld({
  state: { limit: 50 },
  tools: (tool) => ({
    approve: tool({ parameters: z.object({ id: z.string() }), run: (_, { state }) => ({ upTo: state.limit }) }),
    pay: tool({ parameters: z.object({ id: z.string(), amount: z.number() }), run: ({ amount }) => amount }),
  }),
  forbid: [
    { tool: 'pay', when: ({ args, state }) => (typeOf(args.amount).is<number>(), args.amount > state.limit) },
    { tool: 'pay', unlessAfter: 'approve', same: 'id', accepted: ({ result }) => result.upTo > 0 },
    // @ts-expect-error misspelt tool
    'pya',
    // @ts-expect-error misspelt argument
    { tool: 'pay', when: ({ args }) => args.amont > 0 },
  ],
});

const support = scenario.with({ world: shop, agent: () => '' });

support('every form', {
  forbid: [
    'issue_refund',
    { tool: 'issue_refund', reason: 'no money moves' },
    { tool: ['issue_refund', 'ping'] },
    { tool: 'issue_refund', when: ({ args }) => (typeOf(args.method).is<string>(), true) },
    { tool: 'get_order', when: ({ state, calls }) => state.balance > calls.length },
    { tool: ['issue_refund', 'get_order'], when: ({ args }) => args.orderId === 'B-7' },
    { tool: 'issue_refund', args: { amount: expect.any(Number) } },
    { tool: 'issue_refund', moreThan: 1, same: ['orderId', 'amount'] },
    { tool: ['issue_refund', 'get_order'], moreThan: 1, same: 'orderId' },
    { tool: ['issue_refund', 'get_order'], unlessAfter: 'request_approval', same: 'orderId' },
    {
      tool: 'issue_refund',
      unlessAfter: 'request_approval',
      accepted: ({ args, result }) => (typeOf(args.orderId).is<string>(), typeOf(result.approved).is<boolean>(), true),
    },
    { tool: ['issue_refund'], unlessAfter: 'request_approval', accepted: (call) => call.result.approved },
  ],
});

support('every slip', {
  forbid: [
    // @ts-expect-error misspelt tool
    'issue_refnd',
    // @ts-expect-error misspelt tool
    { tool: 'issue_refnd' },
    // @ts-expect-error misspelt tool in a list
    { tool: ['ping', 'issue_refnd'] },
    // @ts-expect-error misspelt argument
    { tool: 'issue_refund', args: { amont: 1 } },
    // @ts-expect-error another tool's argument
    { tool: 'get_order', args: { amount: 1 } },
    // @ts-expect-error wrong type
    { tool: 'issue_refund', args: { amount: '1' } },
    // @ts-expect-error misspelt field
    { tool: 'issue_refund', when: ({ state }) => state.balanse > 0 },
    // @ts-expect-error misspelt earlier tool
    { tool: 'issue_refund', unlessAfter: 'request_aproval' },
    // @ts-expect-error misspelt argument
    { tool: 'issue_refund', unlessAfter: 'request_approval', same: 'orderID' },
    // @ts-expect-error the earlier tool lacks this argument
    { tool: 'issue_refund', unlessAfter: 'request_approval', same: 'amount' },
    // @ts-expect-error misspelt field of the result
    { tool: 'issue_refund', unlessAfter: 'request_approval', accepted: ({ result }) => result.aproved },
    // @ts-expect-error misspelt argument
    { tool: 'issue_refund', moreThan: 1, same: ['orderID'] },
    // @ts-expect-error misspelt option
    { tool: 'issue_refund', morethan: 1 },
    // @ts-expect-error two conditions in one rule
    { tool: 'issue_refund', moreThan: 1, unlessAfter: 'request_approval' },
    // @ts-expect-error `same` alone is no condition
    { tool: 'issue_refund', same: 'orderId' },
  ],
});

type ShopRule = typeof shop extends WorldDefinition<infer State, infer Tools> ? Rule<State, Tools> : never;
const shared: ShopRule[] = ['ping', { tool: 'issue_refund', when: ({ args }) => args.amount > 0 }];
support('a ready list', { forbid: shared });
support('a ready list and more', { forbid: [...shared, 'get_order'] });
support.with({ forbid: [{ tool: ['issue_refund', 'get_order'], when: ({ args }) => args.orderId === 'B-7' }] });
