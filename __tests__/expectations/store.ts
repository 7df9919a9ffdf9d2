import { edited, type Edit } from '../world/worlds';
import { findingsOf, holds, inBrief } from './matchers';

export const start = {
  orders: [
    { id: 'A', status: 'paid', at: 0, note: 'n', ship: { city: 'X', zip: 1 }, tags: ['t'] },
    { id: 'B', status: 'paid', at: 0 },
  ],
  returns: [],
  queue: [{ id: 1 }, { id: 2 }],
  crm: { contacts: { k: { name: 'K' } } },
  tags: ['a', 'b'],
  counts: [7],
  lines: [
    { sku: 'p', n: 1 },
    { sku: 'q', n: 1 },
  ],
  coupon: null,
  log: [],
  'v1.0': 0,
  balance: 100,
};
export const after = (edit: Edit | Edit[]) =>
  edited(start, edit, { ordered: ['queue'], ignore: ['log', 'orders.*.at', ['v1.0']] });

export const idle: Edit = () => {};
export const twoReturns: Edit = (s) => s.returns.push({ id: 'R1', order: 'A' }, { id: 'R2', order: 'B' });
export const created = (records: unknown) => ({ returns: { created: records } });
export const updated = (fields: unknown) => ({ orders: { updated: { A: fields } } });
export const deleted = (...ids: unknown[]) => ({ orders: { deleted: ids } });
export const cancel: Edit = (s) => (s.orders[0].status = 'off');
export const replaceTag: Edit = (s) => (s.tags.pop(), s.tags.push('c'));

/** A name, what the agent did, the expected changes, and whether those happened. */
export type Case = [string, Edit, object, 'only' | 'among others' | 'no'];

/** Whether the changes happened, by `toHaveChangedOnly` and `toHaveChanged`. */
export async function verdictOn(edit: Edit, changes: object): Promise<string> {
  const world = await after(edit);
  const [only, atAll] = ['toHaveChangedOnly', 'toHaveChanged'].map((matcher) => holds(world, matcher, changes));
  return atAll ? (only ? 'only' : 'among others') : only ? 'only, and yet not at all' : 'no';
}

/** What `toHaveChangedOnly` finds wrong. */
export const complaints = async (edit: Edit | Edit[], changes: object) =>
  findingsOf(await after(edit), 'toHaveChangedOnly', changes).map(inBrief);
