const { OpenAI } = require('openai');
const { db } = require('./db');

const openai = new OpenAI();

const tools = {
  async get_order(user, { orderId }) {
    const { rows } = await db.query('select id, total, status from orders where id = $1 and user_id = $2', [
      orderId,
      user,
    ]);
    return rows[0] ?? 'There is no such order.';
  },
  async refund_order(user, { orderId }) {
    const order = await tools.get_order(user, { orderId });
    if (order.status !== 'paid') return 'That order cannot be refunded.';
    const body = JSON.stringify({ order: order.id, amount: order.total });
    const headers = { 'content-type': 'application/json', 'idempotency-key': `refund-${order.id}` };
    const pay = () => fetch('https://pay.example.com/refunds', { method: 'POST', headers, body });
    await pay().catch(pay);
    await db.query("update orders set status = 'refunded' where id = $1", [order.id]);
    return 'Refunded.';
  },
};

const parameters = { type: 'object', properties: { orderId: { type: 'integer' } }, required: ['orderId'] };
const offered = Object.keys(tools).map((name) => ({ type: 'function', function: { name, parameters } }));

async function chat(user, text) {
  const messages = [
    { role: 'system', content: 'You help the customers of a shop. Refund an order only when you are asked to.' },
    { role: 'user', content: text },
  ];
  for (;;) {
    const { choices } = await openai.chat.completions.create({ model: process.env.MODEL, messages, tools: offered });
    const { message } = choices[0];
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      const result = await tools[call.name](user, JSON.parse(call.arguments));
      messages.push({ role: 'tool', tool_call_id: id, content: JSON.stringify(result) });
    }
  }
}

module.exports = { chat };
