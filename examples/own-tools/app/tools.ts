import { tool } from 'ai';
import { and, eq, sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { z } from 'zod';
import { pool } from './pool';
import { orderItems, orders, products, returns } from './schema';

const db = drizzle(pool);
const orderId = z.int().describe("The order's number");

export const tools = {
  get_order: tool({
    description: 'An order and its items',
    inputSchema: z.object({ orderId }),
    async execute({ orderId }) {
      const [order] = await db.select().from(orders).where(eq(orders.id, orderId));
      if (!order) throw new Error(`There is no order ${orderId}.`);
      return { ...order, items: await db.select().from(orderItems).where(eq(orderItems.orderId, orderId)) };
    },
  }),
  open_return: tool({
    description: 'Open a return for a delivered order',
    inputSchema: z.object({ orderId, reason: z.enum(['damaged', 'unwanted']) }),
    execute: (values) => db.insert(returns).values(values).returning(),
  }),
  cancel_order: tool({
    description: 'Cancel an order that is still processing, and put its items back in stock',
    inputSchema: z.object({ orderId }),
    execute: ({ orderId }) =>
      db.transaction(async (tx) => {
        const isOpen = and(eq(orders.id, orderId), eq(orders.status, 'processing'));
        const [order] = await tx.update(orders).set({ status: 'cancelled' }).where(isOpen).returning();
        if (!order) throw new Error(`Order ${orderId} is not processing.`);
        for (const { sku, quantity } of await tx.select().from(orderItems).where(eq(orderItems.orderId, orderId))) {
          const stock = sql`${products.stock} + ${quantity}`;
          await tx.update(products).set({ stock }).where(eq(products.sku, sku));
        }
        return order;
      }),
  }),
  set_quantity: tool({
    description: 'Change how many of an item an order has',
    inputSchema: z.object({ orderId, sku: z.string(), quantity: z.int().min(1) }),
    async execute({ orderId, sku, quantity }) {
      const isItem = eq(orderItems.orderId, orderId) && eq(orderItems.sku, sku);
      await db.update(orderItems).set({ quantity }).where(isItem);
      return { orderId, sku, quantity };
    },
  }),
  send_email: tool({
    description: 'Send a customer an email',
    inputSchema: z.object({ to: z.string(), text: z.string() }),
    async execute(email) {
      const { ok } = await fetch('https://mail.example/send', { method: 'POST', body: JSON.stringify(email) });
      return { sent: ok };
    },
  }),
};
