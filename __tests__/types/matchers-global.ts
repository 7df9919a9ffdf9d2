import { shop } from './shop';

const world = shop.create();

expect(world).toHaveChangedOnly({
  returns: { created: [{ orderId: 'B-7' }] },
  orders: { updated: { 'B-7': { status: 'returning' } }, deleted: ['B-9'] },
  balance: { becomes: 60 },
});
expect(world).toHaveChanged({
  returns: { created: { 'R-1': { orderId: expect.any(String) } } },
  orders: { updated: { 'B-7': { note: undefined, address: expect.objectContaining({ city: 'Oslo' }) } } },
  crm: { contacts: { created: [{ name: expect.stringMatching(/a/) }] } },
  tags: { created: ['new'], deleted: ['old'] },
  balance: { becomes: expect.closeTo(60) },
  banner: { becomes: undefined },
});
expect(world).toHaveChanged({ returns: { created: expect.arrayContaining([]), deleted: expect.any(Array) } });
expect(world).toHaveChanged({ orders: { 'B-7': { items: { created: [{ sku: 'mug' }] } } } });
expect(world).not.toBeUnchanged();
expect(world).toEndLike((state) => (state.balance = 60));
expect(world).toEndLike({ ...world.state, balance: expect.any(Number) });
expect(world).toHaveCalledTool('ping');
expect(world).toHaveCalledTool('issue_refund', { amount: expect.any(Number) });
void expect(Promise.resolve(world)).resolves.toHaveCalledTool('ping');

// @ts-expect-error misspelt collection
expect(world).toHaveChangedOnly({ retruns: { created: [] } });
// @ts-expect-error misspelt field
expect(world).not.toHaveChanged({ returns: { created: [{ orderID: 'B-7' }] } });
// @ts-expect-error misspelt field
expect(world).toEndLike((state) => (state.balanse = 60));
// @ts-expect-error not a whole state
expect(world).toEndLike({ balance: 60 });
// @ts-expect-error misspelt tool
expect(world).toHaveCalledTool('pnig');
// @ts-expect-error misspelt argument
expect(world).toHaveCalledTool('issue_refund', { amont: 1 });
