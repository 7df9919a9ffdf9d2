import { defineWorld } from '../../src/run/define-world';

const state = { orders: [{ id: 'B-7', status: 'paid', total: 40 }], ledger: [] as object[], note: '' };
export type State = typeof state;
export type Step = [name: string, args: object];

export const shop = defineWorld({
  state,
  tools: (tool) => ({
    set_status: tool({ run: ({ status }: { status: string }, { state }) => void (state.orders[0]!.status = status) }),
    add_order: tool({ run: (order: State['orders'][number], { state }) => state.orders.push(order) }),
    write_note: tool({ run: ({ note }: { note: string }, { state }) => void (state.note = note) }),
    pay: tool({
      run: ({ to, amount }: { to: string; amount: number }, { state }) => {
        if (amount > 100) throw new Error('over the limit');
        state.ledger.push({ to, amount });
      },
    }),
  }),
});

export async function afterCalls(steps: Step[]) {
  const world = shop.create();
  for (const [name, args] of steps) await world.call(name, args);
  return world;
}

export const pay = (to: string, amount: number): Step => ['pay', { to, amount }];
