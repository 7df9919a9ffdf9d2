import type { Changes } from 'agent-scenarios';
import type { Shop } from './shop';

export const valid: Changes<Shop>[] = [
  {},
  { returns: { created: [] }, tags: { becomes: ['new'] } },
  { orders: { 'B-7': { status: { becomes: 'returning' } }, deleted: ['B-9'] } },
  { orders: { updated: { 'B-7': { items: [{ sku: 'mug', quantity: 1 }] } } } },
  { crm: { contacts: { created: { a: { name: 'A' } }, updated: { b: { name: 'B' } }, deleted: ['c'] } } },
  { crm: { contacts: { a: { name: { becomes: 'A' } } } } },
  { orders: { updated: [{ where: { address: { city: 'Oslo' } }, to: { status: 'returning' } }] } },
  { crm: { contacts: { updated: [{ where: { name: 'A' }, to: { name: 'B' } }] } } },
];

export const loose: Changes<{ log: never[]; data: Record<string, unknown> }> = {
  log: { created: [{ at: 1 }] },
  data: { users: { created: [{ name: 'A' }] } },
};

export const slips: Changes<Shop>[] = [
  // @ts-expect-error misspelt collection
  { retruns: { created: [] } },
  // @ts-expect-error misspelt verb
  { returns: { craeted: [{ orderId: 'B-7' }] } },
  // @ts-expect-error misspelt field
  { returns: { created: [{ orderID: 'B-7' }] } },
  // @ts-expect-error misspelt field beside a right one
  { returns: { created: [{ id: 'R-1', orderID: 'B-7' }] } },
  // @ts-expect-error misspelt field, by id
  { returns: { created: { 'R-1': { orderID: 'B-7' } } } },
  // @ts-expect-error misspelt field
  { orders: { updated: { 'B-7': { staus: 'returning' } } } },
  // @ts-expect-error misspelt field in where
  { orders: { updated: [{ where: { staus: 'delivered' }, to: { status: 'returning' } }] } },
  // @ts-expect-error misspelt value in to
  { orders: { updated: [{ where: { id: 'B-7' }, to: { status: 'retruning' } }] } },
  // @ts-expect-error no to
  { orders: { updated: [{ where: { id: 'B-7' } }] } },
  // @ts-expect-error misspelt field in a table by key
  { crm: { contacts: { updated: [{ where: { nmae: 'A' }, to: { name: 'B' } }] } } },
  // @ts-expect-error misspelt value
  { orders: { updated: { 'B-7': { status: 'retruning' } } } },
  // @ts-expect-error misspelt nested field
  { orders: { updated: { 'B-7': { address: { ctiy: 'Oslo' } } } } },
  // @ts-expect-error an array is given whole
  { orders: { updated: { 'B-7': { items: [{ sku: 'mug' }] } } } },
  // @ts-expect-error misspelt field in a record's collection
  { orders: { 'B-7': { items: { created: [{ skew: 'mug' }] } } } },
  // @ts-expect-error misspelt field
  { orders: { deleted: [{ staus: 'delivered' }] } },
  // @ts-expect-error misspelt nested collection
  { crm: { contcts: { created: [] } } },
  // @ts-expect-error misspelt field in a nested collection
  { crm: { contacts: { created: [{ nmae: 'A' }] } } },
  // @ts-expect-error misspelt field in a nested collection
  { crm: { contacts: { updated: { a: { nmae: 'A' } } } } },
  // @ts-expect-error misspelt field of an object
  { crm: { updated: { contcts: {} } } },
  // @ts-expect-error wrong type
  { balance: { becomes: '60' } },
  // @ts-expect-error a bare value
  { balance: 60 },
  // @ts-expect-error a number is no collection
  { balance: { created: [] } },
];
