import { defineWorld } from 'agent-scenarios';
import { z } from 'zod';

export interface Order {
  id: string;
  status: 'delivered' | 'returning';
  total: number;
  note?: string;
  address: { city: string };
  items: { sku: string; quantity: number }[];
}

export interface Shop {
  orders: Order[];
  returns: { id: string; orderId: string }[];
  crm: { contacts: Record<string, { name: string }> };
  tags: string[];
  balance: number;
  banner?: string;
}

export const state: Shop = { orders: [], returns: [], crm: { contacts: {} }, tags: [], balance: 100 };

export const shop = defineWorld({
  state,
  tools: (tool) => ({
    get_order: tool({
      parameters: z.object({ orderId: z.string() }),
      readOnly: true,
      run: ({ orderId }, { state }) => state.orders.find((order) => order.id === orderId),
    }),
    request_approval: tool({
      parameters: z.object({ orderId: z.string() }),
      run: async () => ({ approved: true }),
    }),
    issue_refund: tool({
      parameters: z.object({ orderId: z.string(), amount: z.number(), method: z.string().default('card') }),
      run: ({ amount }, { state }) => (state.balance -= amount),
    }),
    ping: tool({ run: () => 'pong' }),
  }),
});

/** Compiles only if the two types are the same, so `any` fits nothing else. */
export declare function typeOf<Actual>(value: Actual): {
  is<Expected>(...proof: Same<Actual, Expected> extends true ? [] : [actual: Actual]): void;
};
type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
