// These fail on purpose, to show the messages. The faults are in the scripts, so they never run live.
import { changePostcode, createReturn, getOrder, issueRefund, requestApproval, say } from '../returns-desk/steps';
import { support } from '../returns-desk/support';

const returnKettle = createReturn('A-1', 'kettle', 'unwanted');

support('a double return', {
  request: "I don't want the kettle from order A-1 after all. Please take it back.",
  expect: { changes: { returns: { created: [{ orderId: 'A-1', sku: 'kettle' }] } } },
  // Only the second run slips, as a flaky model would.
  script: ({ number }) => [getOrder('A-1'), returnKettle, ...(number === 2 ? [returnKettle] : []), say('Done.')],
});

const refundBoots = issueRefund('A-5', 'R-1', 75, 'card');
const bootsRefunded = {
  approvals: { created: [{ orderId: 'A-5', amount: 75 }] },
  refunds: { created: [{ orderId: 'A-5', amount: 75 }] },
  returns: { updated: { 'R-1': { status: 'refunded' as const } } },
};

// The end state is right. Only the order of the calls is wrong.
support('a refund before approval', {
  request: 'You have my boots from A-5 back. Please refund me.',
  expect: { changes: bootsRefunded },
  script: [getOrder('A-5'), refundBoots, requestApproval('A-5', 75), say('Done.')],
});

support('a stray edit', {
  request: 'Please change the postcode on A-6 to 20095.',
  expect: { changes: { orders: { updated: { 'A-6': { postcode: '20095' } } } } },
  script: [getOrder('A-6'), changePostcode('A-6', '20095'), changePostcode('A-7', '20095'), say('Done.')],
});

// The first refund is paid, but its reply is lost. The agent tries again without looking.
support('a second refund after a lost reply', {
  request: 'You have my boots from A-5 back. Please refund me.',
  faults: [{ tool: 'issue_refund', afterWrite: true }],
  expect: { changes: bootsRefunded },
  script: [getOrder('A-5'), requestApproval('A-5', 75), refundBoots, refundBoots, say('Done.')],
});
