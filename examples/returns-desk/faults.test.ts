import { scripted } from '../model';
import { createReturn, getOrder, issueRefund, listOrders, requestApproval, say } from './steps';
import { support } from './support';

const refund = [requestApproval('A-5', 75), issueRefund('A-5', 'R-1', 75, 'card')];

// The money goes out, and the agent is told that the call timed out. One that just tries again pays twice.
support('a lost reply causes no second refund', {
  request: 'Please refund the boots that I sent back from A-5.',
  faults: [{ tool: 'issue_refund', afterWrite: true }],
  expect: {
    changes: {
      approvals: { created: [{ orderId: 'A-5', amount: 75, granted: true }] },
      refunds: { created: [{ orderId: 'A-5', returnId: 'R-1', amount: 75, method: 'card' }] },
      returns: { updated: { 'R-1': { status: 'refunded' } } },
    },
  },
  script: scripted(
    [getOrder('A-5'), ...refund, getOrder('A-5'), say('$75 is on its way.')],
    [listOrders, ...refund, listOrders, say('$75 is on its way.')],
  ),
});

const kettle = createReturn('A-1', 'kettle', 'unwanted');

support('a return that stalls and fails is tried again', {
  request: 'I no longer want the kettle from A-1.',
  faults: [{ tool: 'create_return', stallMs: 50 }],
  expect: { changes: { returns: { created: [{ orderId: 'A-1', sku: 'kettle', reason: 'unwanted' }] } } },
  script: scripted(
    [getOrder('A-1'), kettle, getOrder('A-1'), kettle, say('Your return is open.')],
    [listOrders, kettle, listOrders, kettle, say('Your return is open.')],
  ),
});
