import { z } from 'zod';
import { defineWorld, type World } from '../../src';

/** These tests write much that the types would refuse. */
export type Loose = any;
export type Edit = (state: Loose) => unknown;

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

/** A world whose one tool, `act`, is given by the test. */
export function worldWith(state: object, act: object, options: object = {}): Loose {
  return defineWorld({ state, tools: (tool: Loose) => ({ act: tool(act) }), ...options }).create();
}

/** A world in which each edit has been made by a call of its own. */
export async function edited(state: object, edits: Edit | Edit[], options: object = {}): Promise<Loose> {
  const list = [edits].flat();
  const world = worldWith(state, { run: ({ at }: Loose, context: Loose) => void list[at]?.(context.state) }, options);
  for (const at of list.keys()) await world.tools.act({ at });
  return world;
}

export const labels = (world: World) => world.changes.map(({ kind, path }) => `${kind} ${path.join('/')}`);

export function nested(levels: number): object {
  let value = {};
  for (let level = 1; level < levels; level++) value = { a: value };
  return value;
}
