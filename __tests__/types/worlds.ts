import { defineWorld, type World } from 'agent-scenarios';
import * as v from 'valibot';
import { shop, state, typeOf } from './shop';

export async function callsOfTools() {
  const world = shop.create();
  typeOf(await world.tools.issue_refund({ orderId: 'B-7', amount: 1 })).is<number>();
  typeOf(await world.tools.request_approval({ orderId: 'B-7' })).is<{ approved: boolean }>();
  typeOf((await world.tools.get_order({ orderId: 'B-7' }))?.total).is<number | undefined>();
  typeOf(await world.tools.ping()).is<string>();
  await world.call('any name', '{"raw":');
  // @ts-expect-error misspelt tool
  await world.tools.get_ordr({ orderId: 'B-7' });
  // @ts-expect-error misspelt argument
  await world.tools.get_order({ orderID: 'B-7' });
  // @ts-expect-error missing arguments
  await world.tools.get_order();
  // @ts-expect-error wrong type
  await world.tools.issue_refund({ orderId: 'B-7', amount: '1' });

  typeOf(world.diff.returns.created[0]!.orderId).is<string>();
  typeOf(world.diff.orders.updated[0]!.after.total).is<number>();
  // @ts-expect-error misspelt collection
  void world.diff.retruns;
  // @ts-expect-error the state is frozen
  world.state.balance = 0;
}

export const anyWorld: World = shop.create();

shop.create({ balance: 0 }, { enforce: false });
shop.create({ orders: shop.create().state.orders });
shop.create((draft) => draft.tags.push('new'));
// @ts-expect-error misspelt key
shop.create({ balanse: 0 });
// @ts-expect-error misspelt field
shop.create((draft) => (draft.orders[0]!.totl = 0));

export const schemas = defineWorld({
  state,
  tools: (tool) => ({
    json: tool({
      parameters: { type: 'object', properties: { tag: { type: 'string' } }, required: ['tag'] },
      run: ({ tag }: { tag: string }, { state }) => state.tags.push(tag),
    }),
    loose: tool({ run: (args) => typeOf(args).is<Record<string, unknown>>() }),
    valibot: tool({
      parameters: v.object({ text: v.pipe(v.string(), v.transform(Number)) }),
      run: ({ text }) => typeOf(text).is<number>(),
    }),
    // @ts-expect-error misspelt argument
    slip: tool({ parameters: v.object({ tag: v.string() }), run: ({ tga }) => tga }),
    // @ts-expect-error a readOnly tool cannot write
    reader: tool({ readOnly: true, run: (_, { state }) => state.tags.push('new') }),
  }),
  forbid: [{ tool: 'json', when: ({ args }) => args.tag === 'old' }],
  invariants: {
    solvent: (state) => state.balance >= 0,
    // @ts-expect-error misspelt field
    slip: (state) => state.balanse >= 0,
  },
});
void schemas.create().tools.json({ tag: 'new' });
void schemas.create().tools.valibot({ text: '1' });
// @ts-expect-error misspelt argument of a JSON Schema tool
void schemas.create().tools.json({ tga: 'new' });

const bare = { state, tools: () => ({}) };
defineWorld({
  ...bare,
  keys: { orders: 'id', 'orders.*.items': 'sku' },
  ordered: ['returns', 'orders.*.items', 'orders.B-7.items', ['orders', '*', 'items']],
  ignore: ['banner', 'orders.*.note', 'orders.*.address.city', '*.*.note', 'crm.contacts.*.name', 'crm.*', 'tags.0'],
});
defineWorld({ ...bare, ignore: [['crm', 'contacts', 'a@b.example', 'name']] });
// @ts-expect-error misspelt collection
defineWorld({ ...bare, keys: { ordrs: 'id' } });
// @ts-expect-error misspelt key field
defineWorld({ ...bare, keys: { orders: 'idd' } });
// @ts-expect-error misspelt nested path
defineWorld({ ...bare, keys: { 'orders.*.itms': 'sku' } });
// @ts-expect-error misspelt nested key field
defineWorld({ ...bare, keys: { 'orders.*.items': 'skew' } });
// @ts-expect-error misspelt collection
defineWorld({ ...bare, ordered: ['retruns'] });
// @ts-expect-error misspelt field
defineWorld({ ...bare, ignore: ['orders.*.noet'] });
// @ts-expect-error misspelt field
defineWorld({ ...bare, ignore: [['orders', '*', 'noet']] });

// States that are recursive, or that say little of their contents, take any deep path.
interface Folder {
  id: string;
  folders: Folder[];
}
const open = { root: [] as Folder[], data: {} as Record<string, unknown>, log: [], bag: {} };
defineWorld({
  state: open,
  tools: () => ({}),
  keys: { log: 'at', 'data.users': 'email', 'root.*.folders.*.folders.*.folders.*.folders': 'id' },
  ignore: ['root.*.folders.*.folders.*.folders.*.id', 'data.a.b.c', 'log.*.at', 'bag.a.b', ['data', 'a', 'b']],
});
defineWorld({ state: JSON.parse('{}'), tools: () => ({}), keys: { users: 'email' }, ignore: ['a', 'a.b'] });
