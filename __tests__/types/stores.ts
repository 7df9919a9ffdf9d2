import { tool as langchainTool } from '@langchain/core/tools';
import { defineWorld, scenario } from 'agent-scenarios';
import { realTools } from 'agent-scenarios/ai';
import * as langchain from 'agent-scenarios/langchain';
import { folderStore, postgresStore, sqliteStore } from 'agent-scenarios/stores';
import { tool } from 'ai';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { Kysely, PostgresDialect } from 'kysely';
import { z } from 'zod';
import { typeOf } from './shop';

const db = postgresStore<{ orders: { id: number; status: 'paid' | 'sent'; at: Date }; log: { what: string }[] }>({
  setup: '',
});
const untyped = sqliteStore({ setup: '' });
export const clients = [new Kysely({ dialect: new PostgresDialect({ pool: db.client }) }), drizzle(untyped.client)];

const tools = {
  get_order: tool({ inputSchema: z.object({ id: z.number() }), execute: ({ id }) => ({ id }) }),
  send_email: tool({ inputSchema: z.object({ to: z.string() }), execute: () => 'sent' }),
};

const world = defineWorld({
  state: { emails: [] as string[] },
  stores: { db, untyped, files: folderStore({ files: {} }) },
  observe: ['transfer_to_billing'],
  tools: realTools(tools, {
    real: ['get_order'],
    fake: {
      send_email({ to }, { state }) {
        typeOf(to).is<string>();
        typeOf(state.emails).is<string[]>();
        // @ts-expect-error a store is written to through its client
        void state.db;
      },
    },
  }),
  forbid: ['transfer_to_billing', { tool: 'get_order', args: { id: 0 } }],
  invariants: { kept: ({ db }) => db.orders[1] !== undefined },
});

defineWorld({
  stores: { db },
  tools: realTools(tools, { real: 'all' }),
  forbid: [{ tool: 'get_order', when: ({ args, state }) => !state.db.orders[args.id] }],
});
defineWorld({
  state: { count: 0 },
  tools: (tool) => ({
    ...realTools(tools, { real: 'all' })(tool),
    more: tool({ run: (_, { state }) => state.count++ }),
  }),
});

// @ts-expect-error misspelt tool
realTools(tools, { real: ['get_ordr'] });
// @ts-expect-error misspelt tool
realTools(tools, { real: 'all', fake: { send_mail() {} } });
typeOf(realTools(tools)).is<typeof tools>();

const search = langchainTool(({ text }) => text, { name: 'search', schema: z.object({ text: z.string() }) });
langchain.realTools([search], { fake: { search: ({ text }) => typeOf(text).is<string>() } });

export async function reading() {
  const { state } = await world.create();
  typeOf(state.db.orders[1]!.at).is<string>();
  typeOf(state.db.log[0]!.what).is<string>();
  typeOf(world.current.state.emails).is<string[]>();
  void state.untyped.anything[1].column;
  // @ts-expect-error misspelt table
  void state.db.ordrs;
}

// @ts-expect-error misspelt tool
scenario('name', { world, agent: () => 'Done.', expect: { calls: ['get_ordr'] } });

const support = scenario.with({
  world,
  agent: () => 'Done.',
  forbid: [{ tool: 'get_order', when: ({ args, state }) => !state.db.orders[args.id] }],
});
support('fits', {
  state: ({ db }) => void (db.orders[1]!.status = 'sent'),
  expect: {
    calls: ['transfer_to_billing', 'get_order'],
    changes: {
      db: { orders: { updated: { 1: { status: 'sent' } } }, log: { created: [{ what: 'a' }] } },
      untyped: { any: { created: [{ column: 1 }] } },
      files: { created: { 'b.txt': 'new\n' }, updated: { 'notes/a.txt': 'two\n' }, deleted: ['c.txt'] },
    },
  },
});
support('rows in part', {
  state({ db }) {
    db.orders[7] = { status: 'paid' };
    db.orders = { a: {} };
    db.log.push({});
    // @ts-expect-error misspelt column
    db.orders[8] = { stauts: 'paid' };
    // @ts-expect-error no such status
    db.orders[8] = { status: 'lost' };
  },
  // @ts-expect-error an expectation sees whole rows
  expect: { endsLike: ({ db }) => void (db.orders[7] = { status: 'paid' }) },
});
support('a list of rows in part', { state: { db: { orders: [{ status: 'paid' }] }, untyped: { any: [{}] } } });
// @ts-expect-error misspelt column
support('a list with a mistake', { state: { db: { orders: [{ stauts: 'paid' }] } } });
// @ts-expect-error only a database fills in what is left out
support('plain state', { state: { emails: [undefined] } });
void world.create({ db: { orders: { 7: {} } } });
support('default', { expect: { endsLike: [{ name: 'get_order', args: {} }] } });
// @ts-expect-error misspelt table
support('table', { expect: { changes: { db: { ordrs: { deleted: ['1'] } } } } });
// @ts-expect-error no such status
support('value', { expect: { changes: { db: { orders: { updated: { 1: { status: 'lost' } } } } } } });
// @ts-expect-error misspelt column
support('column', { expect: { changes: { db: { orders: { created: [{ stauts: 'paid' }] } } } } });
