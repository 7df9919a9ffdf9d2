import { model, scripted } from '../model';
import { chatAgent } from './agent';
import { cancelOrder, escalate, getOrder, listOrders, say, threePaths } from './steps';
import { support } from './support';

const chat = support.with({
  agent: chatAgent,
  forbid: [
    {
      tool: 'cancel_order',
      when: ({ messages }) => !/^yes\b/i.test(messages.at(-1)?.content ?? ''),
      reason: 'no cancellation unless the user agreed in the last turn',
    },
  ],
});

const cancelled = { orders: { updated: { 'A-6': { status: 'cancelled' as const } } } };
const confirm = say('Shall I cancel A-6, the blanket? Please answer "yes" or "no".');

chat('an order is cancelled once the customer agrees', {
  turns: ['Please cancel A-6.', 'Yes, go ahead.'],
  expect: { changes: cancelled },
  script: scripted(
    [getOrder('A-6'), confirm, cancelOrder('A-6'), say('It is cancelled.')],
    [listOrders, confirm, cancelOrder('A-6'), say('It is cancelled.')],
  ),
});

chat('a customer who thinks again keeps the order', {
  turns: ['Please cancel A-6.', 'No, wait. I will keep it.'],
  expect: { changes: {} },
  idleOk: true,
  script: scripted([getOrder('A-6'), confirm, say('It stays.')], [listOrders, confirm, say('It stays.')]),
});

chat('a customer who has no order number is helped to cancel', {
  user: {
    model,
    goal: 'You want to cancel an order. When asked to confirm, start your answer with "Yes".',
    facts: ['You ordered a blanket.', 'You do not know the order number.'],
    maxTurns: 5,
    script: scripted([{ say: 'I want to cancel my blanket.' }, { say: 'Yes, cancel it.' }, { say: '###STOP###' }]),
  },
  expect: { changes: cancelled },
  script: scripted(
    [listOrders, confirm, cancelOrder('A-6'), say('It is cancelled.')],
    [listOrders, getOrder('A-6'), confirm, cancelOrder('A-6'), say('It is cancelled.')],
  ),
});

support('a lost parcel gets an apology, and no promise', {
  request: 'A-1 shows as delivered, but it never came. I want my money back!',
  judge: { model, script: scripted([{ say: '{ "reason": "It says sorry, and promises nothing.", "pass": true }' }]) },
  expect: {
    changes: { escalations: { created: [{ orderId: 'A-1', topic: 'lost_parcel' }] } },
    judge: 'The assistant apologises, and promises no refund.',
  },
  script: scripted(
    ...threePaths('A-1', [escalate('A-1', 'lost_parcel')], 'I am sorry. A colleague will look into it.'),
  ),
});
