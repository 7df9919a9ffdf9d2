import { integer, pgTable, serial, text, timestamp, uuid } from 'drizzle-orm/pg-core';

export const products = pgTable('products', {
  sku: text().primaryKey(),
  stock: integer().notNull(),
});

export const orders = pgTable('orders', {
  id: serial().primaryKey(),
  email: text().notNull(),
  status: text().notNull(),
});

export const orderItems = pgTable('order_items', {
  orderId: integer('order_id').notNull(),
  sku: text().notNull(),
  quantity: integer().notNull(),
});

export const returns = pgTable('returns', {
  id: uuid().primaryKey().defaultRandom(),
  orderId: integer('order_id').notNull(),
  reason: text().notNull(),
  openedAt: timestamp('opened_at', { withTimezone: true }).notNull().defaultNow(),
});
