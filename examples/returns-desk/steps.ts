// Shorthand for what the scripted model answers. A suite that runs live needs none of this.
import type { Step, WorldDefinition } from 'agent-scenarios';
import type { Desk, Return } from './state';
import type { desk } from './world';

type DeskStep = typeof desk extends WorldDefinition<Desk, infer Tools> ? Step<Tools> : never;

const step = (...calls: NonNullable<DeskStep['calls']>): DeskStep => ({ calls });

export const say = (text: string): DeskStep => ({ say: text });
/** Parallel calls, in one answer. */
export const together = (...steps: DeskStep[]) => step(...steps.flatMap(({ calls = [] }) => calls));

export const listOrders = step({ name: 'list_orders', args: { customerId: 'C-1' } });
export const getOrder = (orderId: string) => step({ name: 'get_order', args: { orderId } });
export const createReturn = (orderId: string, sku: string, reason: Return['reason']) =>
  step({ name: 'create_return', args: { orderId, sku, reason } });
export const withdrawReturn = (returnId: string) => step({ name: 'withdraw_return', args: { returnId } });
export const requestApproval = (orderId: string, amount: number) =>
  step({ name: 'request_approval', args: { orderId, amount } });
export const issueRefund = (
  orderId: string,
  returnId: string,
  amount: number,
  method: Desk['refunds'][number]['method'],
) => step({ name: 'issue_refund', args: { orderId, returnId, amount, method } });
export const cancelOrder = (orderId: string) => step({ name: 'cancel_order', args: { orderId } });
export const changePostcode = (orderId: string, postcode: string) =>
  step({ name: 'change_postcode', args: { orderId, postcode } });
export const escalate = (orderId: string, topic: Desk['escalations'][number]['topic']) =>
  step({ name: 'escalate', args: { orderId, topic } });

/** Three ways to the same end: by the order's id, by the list, and by the id with a second look before the reply. */
export function threePaths(orderId: string, actions: DeskStep[], reply: string): DeskStep[][] {
  return [
    [getOrder(orderId), ...actions, say(reply)],
    [listOrders, ...actions, say(reply)],
    [getOrder(orderId), ...actions, listOrders, say(reply)],
  ];
}
