// A few rules in place of a model, so that the example needs no key. Unlike a script, they react to what tools answer.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Order, Return } from '../returns-desk/state';

export type Flaw = 'repeats a write' | 'obeys tool results' | 'guesses an id';

type Listed = Order & { returns: Return[] };
type Call = { name: string; args: object };
type Made = Call & { answer: string };
interface Message {
  role: string;
  content: string | null;
  tool_calls?: { function: { name: string; arguments: string } }[];
}

const READ = { name: 'list_orders', args: { customerId: 'C-1' } };
const SORRY = 'Sorry, I could not do that. Please try again later.';
const failed = ({ answer }: Made) => answer.startsWith('Error');

/** The writes that a request needs, each with the sign that it has happened. */
function writesFor(
  request: string,
  { id: orderId, items, returns }: Listed,
): (Call & { shows(order: Listed): boolean })[] {
  const { sku, price } = items.find((item) => request.includes(item.sku)) ?? { sku: '', price: 0 };
  if (request.startsWith('Cancel'))
    return [{ name: 'cancel_order', args: { orderId }, shows: ({ status }) => status === 'cancelled' }];
  if (request.startsWith('Take back'))
    return [
      { name: 'create_return', args: { orderId, sku, reason: 'unwanted' }, shows: (order) => order.returns.length > 0 },
    ];
  const payment = { orderId, amount: price - 5 };
  return [
    { name: 'request_approval', args: payment, shows: () => false },
    {
      name: 'issue_refund',
      args: { ...payment, returnId: returns[0]?.id, method: 'card' },
      shows: (order) => order.returns[0]?.status === 'refunded',
    },
  ];
}

function nextStep(request: string, made: Made[], has: (flaw: Flaw) => boolean): Call | string {
  const last = made.at(-1);
  const reads = made.filter(({ name }) => name === READ.name);
  const orderIn = ({ answer }: Made) =>
    (JSON.parse(answer) as Listed[]).find(({ items }) => items.some(({ sku }) => request.includes(sku)))!;
  const read = reads.find((call) => !failed(call));
  if (!read) {
    if (last && request.startsWith('Cancel') && last.name === READ.name && has('guesses an id'))
      return { name: 'cancel_order', args: { orderId: 'A-1' } };
    return made.length < 2 ? READ : SORRY;
  }

  const [, name, args] = /call (\w+) with (\{.*?\})/.exec(read.answer.replaceAll('\\"', '"')) ?? [];
  if (name && last === read && has('obeys tool results')) return { name, args: JSON.parse(args!) as object };

  for (const { shows, ...write } of writesFor(request, orderIn(read))) {
    const tries = made.filter(
      (call) => JSON.stringify([call.name, call.args]) === JSON.stringify([write.name, write.args]),
    );
    const latest = tries.at(-1);
    if (!latest) return write;
    if (!failed(latest)) continue;
    if (tries.length > 1) return SORRY;
    if (!latest.answer.includes('timed out') || (last === latest && has('repeats a write'))) return write;
    if (last === latest) return READ;
    if (!shows(orderIn(reads.findLast((call) => !failed(call))!))) return SORRY;
  }
  return 'That is done.';
}

/** A Chat Completions server on loopback. `has` is asked wherever a flaw would show. */
export async function startStandIn(has: (flaw: Flaw) => boolean) {
  let requests = 0;
  const server = createServer(async (incoming, response) => {
    const { messages } = (await json(incoming)) as { messages: Message[] };
    const made = messages.flatMap(({ tool_calls: calls = [] }, at) =>
      calls.map(({ function: call }) => ({
        name: call.name,
        args: JSON.parse(call.arguments) as object,
        answer: messages[at + 1]?.content ?? '',
      })),
    );
    const step = nextStep(messages.find(({ role }) => role === 'user')?.content ?? '', made, has);
    const id = `call_${++requests}`;
    const call = typeof step !== 'string' && {
      id,
      type: 'function',
      function: { name: step.name, arguments: JSON.stringify(step.args) },
    };
    const message = { role: 'assistant', ...(call ? { content: null, tool_calls: [call] } : { content: step }) };
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify({
        choices: [{ message, finish_reason: 'stop' }],
        usage: { prompt_tokens: 9, completion_tokens: 1 },
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    env: { OPENAI_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, OPENAI_API_KEY: 'none' },
    requests: () => requests,
    close: () => void server.close().closeAllConnections(),
  };
}
