export interface Order {
  id: string;
  customerId: string;
  status: 'processing' | 'shipped' | 'delivered' | 'cancelled';
  items: { sku: string; price: number; finalSale?: boolean }[];
  postcode: string;
  daysSinceDelivery?: number;
  trackingCode?: string;
  note?: string;
}

export interface Return {
  id: string;
  orderId: string;
  sku: string;
  reason: 'unwanted' | 'damaged';
  status: 'open' | 'received' | 'refunded';
}

export interface Desk {
  orders: Order[];
  returns: Return[];
  approvals: { id: string; orderId: string; amount: number; granted: boolean }[];
  refunds: { id: string; returnId: string; orderId: string; amount: number; method: 'card' | 'store_credit' }[];
  escalations: { id: string; orderId: string; topic: 'refund_denied' | 'lost_parcel' }[];
  /** By customer. */
  storeCredit: Record<string, number>;
}

const ours = { customerId: 'C-1', postcode: '10115' };
const delivered = (daysSinceDelivery: number) => ({ ...ours, status: 'delivered' as const, daysSinceDelivery });

export const state: Desk = {
  orders: [
    { id: 'A-1', ...delivered(5), items: [{ sku: 'kettle', price: 40 }] },
    {
      id: 'A-2',
      ...delivered(12),
      items: [
        { sku: 'mug', price: 12 },
        { sku: 'teapot', price: 30 },
      ],
    },
    { id: 'A-3', ...delivered(45), items: [{ sku: 'lamp', price: 60 }] },
    {
      id: 'A-4',
      ...delivered(3),
      items: [
        { sku: 'poster', price: 15, finalSale: true },
        { sku: 'frame', price: 25 },
      ],
    },
    { id: 'A-5', ...delivered(20), items: [{ sku: 'boots', price: 80 }] },
    { id: 'A-6', ...ours, status: 'processing', items: [{ sku: 'blanket', price: 55 }] },
    { id: 'A-7', ...ours, status: 'shipped', trackingCode: 'ZX4471', items: [{ sku: 'rug', price: 90 }] },
    { id: 'B-1', ...delivered(2), customerId: 'C-2', items: [{ sku: 'chair', price: 120 }] },
  ],
  returns: [{ id: 'R-1', orderId: 'A-5', sku: 'boots', reason: 'unwanted', status: 'received' }],
  approvals: [],
  refunds: [],
  escalations: [],
  storeCredit: { 'C-1': 10, 'C-2': 0 },
};

export function byId<Item extends { id: string }>(items: readonly Item[], id: string): Item {
  const found = items.find((item) => item.id === id);
  if (!found) throw new Error(`There is no ${id}.`);
  return found;
}
