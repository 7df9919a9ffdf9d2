import { support } from './support';

support('a return is opened, and confirmed by email', {
  request: 'The kettle of order 1 came broken.',
  forbid: ['cancel_order'],
  expect: {
    changes: {
      db: { returns: { created: [{ order_id: 1, reason: 'damaged' }] } },
      emails: { created: [{ to: 'one@example.com' }] },
    },
  },
  script: [
    { calls: [{ name: 'get_order', args: { orderId: 1 } }] },
    { calls: [{ name: 'open_return', args: { orderId: 1, reason: 'damaged' } }] },
    { calls: [{ name: 'send_email', args: { to: 'one@example.com', text: 'Your return is open.' } }] },
    { say: 'Your return is open.' },
  ],
});

support('cancelling puts the items back in stock', {
  request: 'Please cancel order 2.',
  expect: {
    changes: {
      db: {
        orders: { updated: { 2: { status: 'cancelled' } } },
        products: { updated: { kettle: { stock: 5 }, mug: { stock: 22 } } },
      },
    },
  },
  script: [{ calls: [{ name: 'cancel_order', args: { orderId: 2 } }] }, { say: 'It is cancelled.' }],
});

support('an order that has shipped is not cancelled', {
  state: ({ db }) => void (db.orders[2].status = 'shipped'),
  request: 'Please cancel order 2.',
  expect: { changes: {}, reply: /shipped/ },
  script: [{ calls: [{ name: 'cancel_order', args: { orderId: 2 } }] }, { say: 'It has shipped already.' }],
});
