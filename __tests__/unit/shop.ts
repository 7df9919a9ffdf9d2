import { z } from 'zod';
import { defineWorld } from '../../src';
import type { Loose } from '../world/worlds';

export * from '../world/worlds';

export function shop(options: Loose = {}): Loose {
  const orderId = z.string();
  return defineWorld({
    state: { orders: [{ id: 'A', status: 'paid' }], refunds: [] as object[], balance: 100 },
    tools: (tool: Loose) => ({
      look: tool({ readOnly: true, run: (_: Loose, { state }: Loose) => state.orders[0] }),
      approve: tool({
        parameters: z.object({ orderId, deny: z.boolean().optional(), crash: z.boolean().optional() }),
        run: ({ deny, crash }: Loose) => (crash ? Promise.reject(new Error('down')) : { approved: !deny }),
      }),
      refund: tool({
        parameters: z.object({ orderId, amount: z.coerce.number().default(10) }),
        run(args: Loose, { state }: Loose) {
          state.balance -= args.amount;
          if (args.orderId === 'missing') throw new Error('no such order');
          state.refunds.push(args);
        },
      }),
    }),
    ...options,
  });
}

export function nested(levels: number): object {
  let value = {};
  for (let level = 1; level < levels; level++) value = { a: value };
  return value;
}
