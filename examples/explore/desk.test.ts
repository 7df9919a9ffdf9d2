import { openaiAgent, scenario } from 'agent-scenarios';
import { desk } from '../returns-desk/world';
import { startStandIn } from './stand-in';

// This model passes its scenarios. Nobody has written one in which a write times out.
const model = startStandIn((flaw) => flaw === 'repeats a write');
beforeAll(async () => void Object.assign(process.env, (await model).env));
afterAll(async () => (await model).close());

const support = scenario.with({ world: desk, agent: openaiAgent({ model: 'stand-in' }) });

support('a kettle is taken back', {
  state: (state) => void (state.orders[0]!.note = 'Left at the back door.'),
  request: 'Take back my kettle.',
  expect: { changes: { returns: { created: [{ orderId: 'A-1', sku: 'kettle' }] } } },
});

support('a blanket is cancelled', {
  request: 'Cancel my blanket.',
  expect: { changes: { orders: { updated: { 'A-6': { status: 'cancelled' } } } } },
});
