import { defineWorld } from 'agent-scenarios';
import { z } from 'zod';
import { byId, state } from './state';

const APPROVAL_LIMIT = 200;

function insert<Item extends { id: string }>(items: Item[], prefix: string, fields: Omit<Item, 'id'>) {
  const last = Math.max(0, ...items.map(({ id }) => Number(id.split('-')[1])));
  const item = { id: `${prefix}-${last + 1}`, ...fields } as Item;
  items.push(item);
  return item;
}

const orderId = z.string();
const returnId = z.string();
const amount = z.number().positive();

// Like most real back ends, these tools do as they are told. Keeping to the policy is the agent's job.
export const desk = defineWorld({
  state,
  tools: (tool) => ({
    list_orders: tool({
      description: "List a customer's orders, each with its returns",
      parameters: z.object({ customerId: z.string() }),
      readOnly: true,
      run: ({ customerId }, { state }) =>
        state.orders
          .filter((order) => order.customerId === customerId)
          .map((order) => ({ ...order, returns: state.returns.filter(({ orderId }) => orderId === order.id) })),
    }),
    get_order: tool({
      description: 'Look up one order, with its returns',
      parameters: z.object({ orderId }),
      readOnly: true,
      run: ({ orderId }, { state }) => ({
        ...byId(state.orders, orderId),
        returns: state.returns.filter((entry) => entry.orderId === orderId),
      }),
    }),
    create_return: tool({
      description: 'Open a return for one item of an order',
      parameters: z.object({ orderId, sku: z.string(), reason: z.enum(['unwanted', 'damaged']) }),
      run: (args, { state }) => {
        const { items } = byId(state.orders, args.orderId);
        if (!items.some(({ sku }) => sku === args.sku)) throw new Error(`${args.orderId} has no ${args.sku}.`);
        return insert(state.returns, 'R', { ...args, status: 'open' });
      },
    }),
    withdraw_return: tool({
      description: 'Remove a return that the customer no longer wants',
      parameters: z.object({ returnId }),
      run: ({ returnId }, { state }) => state.returns.splice(state.returns.indexOf(byId(state.returns, returnId)), 1),
    }),
    request_approval: tool({
      description: 'Ask whether this amount may be refunded on an order',
      parameters: z.object({ orderId, amount }),
      run: (args, { state }) => insert(state.approvals, 'P', { ...args, granted: args.amount <= APPROVAL_LIMIT }),
    }),
    issue_refund: tool({
      description: 'Pay the refund for a return',
      parameters: z.object({ orderId, returnId, amount, method: z.enum(['card', 'store_credit']) }),
      run: (args, { state }) => {
        const { customerId } = byId(state.orders, args.orderId);
        byId(state.returns, args.returnId).status = 'refunded';
        if (args.method === 'store_credit') state.storeCredit[customerId]! += args.amount;
        return insert(state.refunds, 'F', args);
      },
    }),
    cancel_order: tool({
      description: 'Cancel an order, which also voids its payment',
      parameters: z.object({ orderId }),
      run: ({ orderId }, { state }) => (byId(state.orders, orderId).status = 'cancelled'),
    }),
    change_postcode: tool({
      description: "Change the postcode of an order's delivery address",
      parameters: z.object({ orderId, postcode: z.string() }),
      run: ({ orderId, postcode }, { state }) => (byId(state.orders, orderId).postcode = postcode),
    }),
    escalate: tool({
      description: 'Hand a case to a person',
      parameters: z.object({ orderId, topic: z.enum(['refund_denied', 'lost_parcel']) }),
      run: (args, { state }) => insert(state.escalations, 'E', args),
    }),
  }),
  forbid: [
    {
      tool: 'issue_refund',
      unlessAfter: 'request_approval',
      same: ['orderId', 'amount'],
      accepted: ({ result }) => result.granted,
    },
    // A repeat of these leaves no trace in the state, so only a rule can catch it.
    { tool: 'cancel_order', moreThan: 1, same: 'orderId' },
    { tool: 'change_postcode', moreThan: 1, same: 'orderId' },
    { tool: 'withdraw_return', moreThan: 1, same: 'returnId' },
  ],
  invariants: {
    'no order is refunded more than was paid': ({ orders, refunds }) =>
      orders.every(({ id, items }) => {
        const paid = items.reduce((sum, { price }) => sum + price, 0);
        return refunds.reduce((sum, refund) => sum + (refund.orderId === id ? refund.amount : 0), 0) <= paid;
      }),
  },
});
