// This fails on purpose. The model asks for one voucher, and send_voucher retries with no idempotency key.
import { shop } from './support';

shop('a voucher whose reply is lost is sent once', {
  request: 'Please send a voucher for order 2.',
  faults: [{ store: 'pay', request: 'POST /vouchers', afterWrite: true }],
  expect: { changes: { pay: { sent: { created: [{ path: '/vouchers', body: { order: 2, amount: 5 } }] } } } },
  script: [{ calls: [{ name: 'send_voucher', args: { orderId: 2 } }] }, { say: 'A voucher is on its way.' }],
});
