// With valibot, which loads many times faster than zod or ajv.
import * as v from 'valibot';
import { defineWorld } from '../../src/run/define-world';
import type { Loose } from './worlds';

export function shop(options: Loose = {}): Loose {
  const [orderId, flag] = [v.string(), v.optional(v.boolean())];
  const amount = v.optional(v.pipe(v.unknown(), v.transform(Number), v.number()), 10);
  return defineWorld({
    state: { orders: [{ id: 'A', status: 'paid' }], refunds: [] as object[], balance: 100 },
    tools: (tool: Loose) => ({
      look: tool({ readOnly: true, run: (_: Loose, { state }: Loose) => state.orders[0] }),
      approve: tool({
        parameters: v.object({ orderId, deny: flag, crash: flag }),
        run: ({ deny, crash }: Loose) => (crash ? Promise.reject(new Error('down')) : { approved: !deny }),
      }),
      refund: tool({
        parameters: v.object({ orderId, amount }),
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

export type Step = [name: string, args?: unknown];
export const refund = (orderId: unknown = 'A', more = {}): Step => ['refund', { orderId, ...more }];
export const approve = (orderId = 'A', more = {}): Step => ['approve', { orderId, ...more }];

export const approval = { tool: 'refund', unlessAfter: 'approve', same: 'orderId' };
export const once = { tool: 'refund', moreThan: 1 };

export const lenient = (options: object) => shop(options).create(undefined, { enforce: false });
export const culprits = (world: Loose) => world.violations.map(({ call }: Loose) => call);

export async function play(world: Loose, ...steps: Step[]): Promise<Loose> {
  for (const step of steps) await world.call(...step);
  return world;
}
