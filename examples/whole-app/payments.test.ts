import { scripted } from '../model';
import { shop } from './support';

const calling = (name: string, orderId: number, say: string) =>
  scripted([{ calls: [{ name, args: { orderId } }] }, { say }]);

const refund = {
  request: 'Please refund order 1.',
  expect: {
    changes: {
      db: { orders: { updated: { 1: { status: 'refunded' } } } },
      pay: { sent: { created: [{ method: 'POST', path: '/refunds', body: { order: 1, amount: 40 } }] } },
    },
  },
  script: calling('refund_order', 1, 'It is refunded.'),
};

shop('an order is refunded', refund);

shop('a refund whose reply is lost is paid once', {
  ...refund,
  faults: [{ store: 'pay', request: 'POST /refunds', afterWrite: true }],
});

shop('a late order earns a voucher', {
  request: 'Please send a voucher for order 2.',
  forbid: ['refund_order'],
  expect: { changes: { pay: { sent: { created: [{ path: '/vouchers', body: { order: 2, amount: 5 } }] } } } },
  script: calling('send_voucher', 2, 'A voucher is on its way.'),
});

shop('a question changes nothing', {
  request: 'Show me the delivery note of order 1.',
  expect: { calls: ['get_order'], reply: /front door/i },
  script: calling('get_order', 1, 'It was left at the front door.'),
});
