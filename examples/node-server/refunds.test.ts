import { scripted } from '../model';
import { shop } from './world';

const calling = (name: string, orderId: number, say: string) =>
  scripted([{ calls: [{ name, args: { orderId } }] }, { say }]);

const refund = {
  request: 'Please refund order 1.',
  expect: {
    changes: {
      db: { orders: { updated: { 1: { status: 'refunded' } } } },
      pay: { sent: { created: [{ path: '/refunds', body: { order: 1, amount: 40 } }] } },
    },
  },
  script: calling('refund_order', 1, 'It is refunded.'),
};

shop('an order is refunded', refund);

shop('a refund whose reply is lost is paid once', {
  ...refund,
  faults: [{ store: 'pay', request: 'POST /refunds', afterWrite: true }],
});

shop('a question changes nothing', {
  request: 'What did order 2 cost?',
  forbid: ['refund_order'],
  expect: { reply: { number: 15 } },
  script: calling('get_order', 2, 'It cost 15 euros.'),
});
