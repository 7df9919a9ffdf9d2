import { tool } from 'ai';
import { z } from 'zod';
import { sql } from './db';
import { pay } from './payments';

/** The tools of one request, which can reach only that customer's orders. */
export function toolsFor(customer: string) {
  const inputSchema = z.object({ orderId: z.number().int() });

  async function find(id: number) {
    const [order] = await sql`SELECT * FROM orders WHERE id = ${id} AND customer = ${customer}`;
    if (!order) throw new Error(`There is no order ${id}.`);
    return order;
  }

  return {
    get_order: tool({
      description: 'Shows an order, with its status and its delivery note.',
      inputSchema,
      execute: ({ orderId }) => find(orderId),
    }),
    refund_order: tool({
      description: 'Refunds an order in full.',
      inputSchema,
      async execute({ orderId }) {
        const { total } = await find(orderId);
        const { id } = await pay('/refunds', { order: orderId, amount: total }, `refund-${orderId}`);
        await sql`UPDATE orders SET status = 'refunded' WHERE id = ${orderId}`;
        return { refund: id, amount: total };
      },
    }),
    send_voucher: tool({
      description: 'Sends a voucher of 5 for an order that came late.',
      inputSchema,
      async execute({ orderId }) {
        await find(orderId);
        return { voucher: (await pay('/vouchers', { order: orderId, amount: 5 })).id };
      },
    }),
  };
}
