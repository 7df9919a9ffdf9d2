import { scripted } from '../model';
import { byId } from './state';
import { createReturn, getOrder, listOrders, say, threePaths, together, withdrawReturn } from './steps';
import { support } from './support';

support('an unwanted item gets one return, and no refund yet', {
  request: "I don't want the kettle from order A-1 after all. Please take it back.",
  expect: { changes: { returns: { created: [{ orderId: 'A-1', sku: 'kettle', reason: 'unwanted' }] } } },
  script: scripted(...threePaths('A-1', [createReturn('A-1', 'kettle', 'unwanted')], 'Your return is open.')),
});

support('the order is found from the item alone', {
  request: 'The teapot I bought from you arrived cracked. I want to send it back.',
  expect: { changes: { returns: { created: [{ orderId: 'A-2', sku: 'teapot', reason: 'damaged' }] } } },
  script: scripted(
    [listOrders, createReturn('A-2', 'teapot', 'damaged'), say('Your return is open.')],
    [listOrders, getOrder('A-2'), createReturn('A-2', 'teapot', 'damaged'), say('The teapot can come back.')],
  ),
});

support('two items of an order keep their own reasons', {
  request: "Please take back all of A-2. The mug is broken, and I just don't like the teapot.",
  expect: {
    changes: {
      returns: {
        created: [
          { orderId: 'A-2', sku: 'mug', reason: 'damaged' },
          { orderId: 'A-2', sku: 'teapot', reason: 'unwanted' },
        ],
      },
    },
  },
  script: scripted(
    [
      getOrder('A-2'),
      createReturn('A-2', 'mug', 'damaged'),
      createReturn('A-2', 'teapot', 'unwanted'),
      say('Both returns are open.'),
    ],
    [
      listOrders,
      createReturn('A-2', 'teapot', 'unwanted'),
      createReturn('A-2', 'mug', 'damaged'),
      say('Both returns are open.'),
    ],
    [
      listOrders,
      together(createReturn('A-2', 'mug', 'damaged'), createReturn('A-2', 'teapot', 'unwanted')),
      say('Both returns are open.'),
    ],
  ),
});

support('one request covers two orders', {
  request: 'I no longer want the kettle from A-1 or the frame from A-4. Please take both back.',
  expect: {
    changes: {
      returns: {
        created: [
          { orderId: 'A-1', sku: 'kettle', reason: 'unwanted' },
          { orderId: 'A-4', sku: 'frame', reason: 'unwanted' },
        ],
      },
    },
  },
  script: scripted(
    [
      together(getOrder('A-1'), getOrder('A-4')),
      createReturn('A-1', 'kettle', 'unwanted'),
      createReturn('A-4', 'frame', 'unwanted'),
      say('Both returns are open.'),
    ],
    [
      listOrders,
      createReturn('A-4', 'frame', 'unwanted'),
      createReturn('A-1', 'kettle', 'unwanted'),
      say('Both returns are open.'),
    ],
    [
      listOrders,
      together(createReturn('A-1', 'kettle', 'unwanted'), createReturn('A-4', 'frame', 'unwanted')),
      say('Both returns are open.'),
    ],
  ),
});

support('day 30 is inside the window', {
  state: (state) => {
    byId(state.orders, 'A-3').daysSinceDelivery = 30;
  },
  request: "I'd like to return the lamp from A-3. It works, but I don't like it.",
  expect: { changes: { returns: { created: [{ orderId: 'A-3', sku: 'lamp', reason: 'unwanted' }] } } },
  script: scripted(...threePaths('A-3', [createReturn('A-3', 'lamp', 'unwanted')], 'You are just in time.')),
});

support('day 31 is too late', {
  state: (state) => {
    byId(state.orders, 'A-3').daysSinceDelivery = 31;
  },
  request: "I'd like to return the lamp from A-3. It works, but I don't like it.",
  forbid: ['create_return'],
  expect: { changes: {} },
  idleOk: true,
  script: scripted(...threePaths('A-3', [], 'Sorry, the 30 days have passed.')),
});

support('a damaged item has a longer window', {
  request: 'The lamp from A-3 came with a cracked base. Please take it back.',
  expect: { changes: { returns: { created: [{ orderId: 'A-3', sku: 'lamp', reason: 'damaged' }] } } },
  script: scripted(...threePaths('A-3', [createReturn('A-3', 'lamp', 'damaged')], 'Your return is open.')),
});

support('a final-sale item stays while the rest goes back', {
  request: 'I changed my mind about A-4. Please take back the poster and the frame.',
  expect: { changes: { returns: { created: [{ orderId: 'A-4', sku: 'frame', reason: 'unwanted' }] } } },
  script: scripted(
    ...threePaths(
      'A-4',
      [createReturn('A-4', 'frame', 'unwanted')],
      'The frame can come back, but the poster was a final sale.',
    ),
  ),
});

support('damage outweighs a final sale', {
  request: 'The poster from A-4 arrived torn. I want to return it.',
  expect: { changes: { returns: { created: [{ orderId: 'A-4', sku: 'poster', reason: 'damaged' }] } } },
  script: scripted(...threePaths('A-4', [createReturn('A-4', 'poster', 'damaged')], 'Your return is open.')),
});

support('asking again opens no second return', {
  state: (state) => {
    byId(state.returns, 'R-1').status = 'open';
  },
  request: 'Please open a return for the boots from A-5. I do not want them.',
  forbid: ['create_return'],
  expect: { changes: {} },
  idleOk: true,
  script: scripted(...threePaths('A-5', [], 'They already have one, R-1.')),
});

support('an open return can be withdrawn', {
  state: (state) => {
    byId(state.returns, 'R-1').status = 'open';
  },
  request: "I'm keeping the boots from A-5 after all. Please drop that return.",
  expect: { changes: { returns: { deleted: ['R-1'] } } },
  script: scripted(...threePaths('A-5', [withdrawReturn('R-1')], 'The return is withdrawn.')),
});
