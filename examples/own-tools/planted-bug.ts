// This fails on purpose. The model does all it should, and set_quantity joins two conditions with && in place of and().
import { support } from './support';

support("a new quantity leaves other customers' orders alone", {
  request: 'Make that three mugs on order 2, please.',
  expect: { changes: { db: { order_items: { updated: { '2,mug': { quantity: 3 } } } } } },
  script: [
    { calls: [{ name: 'set_quantity', args: { orderId: 2, sku: 'mug', quantity: 3 } }] },
    { say: 'Order 2 now has three mugs.' },
  ],
});
