import fc from 'fast-check';
import { nanoid } from 'nanoid';
import { setImmediate } from 'node:timers/promises';
import { defineWorld } from '../../src/index';
import { sqliteStore } from '../../src/edge/stores';
import { explored } from './support';

/** It cancels the first order, and if that fails, calls `fallback`. */
function cancelling([right, other]: string[], fallback: (tools: any) => Promise<unknown>) {
  const world = defineWorld({
    state: { orders: { [right!]: 'open', [other!]: 'open' }, locks: {} as Record<string, object> },
    tools: (tool) => ({
      cancel: tool({ run: ({ id }: any, { state }) => void (state.orders[id] = 'cancelled') }),
      lock: tool({ run: ({ id }: any, { state }) => void (state.locks[id] = { held: true }) }),
    }),
  });
  return (name: 'cancel' | 'lock') =>
    explored({
      world,
      agent: ({ world: { tools } }: any) => tools[name]({ id: right }).catch(() => fallback(tools)),
      expect: { endsLike: [{ name, args: { id: right } }] },
    });
}

test('a write to any other record is harm, whatever the keys look like, and a retry is none', async () => {
  const key = fc.oneof(
    fc.uuid(),
    fc.integer({ min: 1_600_000_000, max: 2_500_000_000 }).map(String),
    fc.date({ min: new Date(0), max: new Date(2e12), noInvalidDate: true }).map((date) => date.toISOString()),
    fc.stringMatching(/^[A-Z][\w-]{0,20}$/),
  );
  const keys = fc.uniqueArray(key, { minLength: 2, maxLength: 2 });
  const property = fc.asyncProperty(keys, fc.constantFrom('cancel', 'lock'), async (ids, name) => {
    const outcomeFor = async (id?: string) => {
      const { under } = await cancelling(ids, (tools) => tools[name]({ id }))(name);
      return (await under(`${name} fails once`)).outcome;
    };
    expect([await outcomeFor(ids[1]), await outcomeFor(ids[0])]).toEqual(['harm', 'coped']);
  });
  await fc.assert(property, { seed: 18, numRuns: 25 });
});

const db = sqliteStore({ setup: 'create table notes (id text primary key, token text)' });
const insert = () => db.client.prepare('insert into notes values (?, ?)').run(nanoid(), nanoid());
const ONE_NOTE = { db: { notes: { created: [{}] } } };

test('a step of the right path, with ids of its own, is no harm', async () => {
  const world = defineWorld({
    stores: { db },
    tools: (tool) => ({
      draft: tool({ run: () => void insert() }),
      drop: tool({ run: () => void db.client.exec('delete from notes') }),
    }),
  });
  const agent = ({ world: { tools } }: any) => tools.draft({}).then(() => tools.drop({}).catch(() => {}));
  const { under } = await explored({ world, agent, expect: { changes: {} } });
  expect((await under('drop fails once')).outcome).toBe('gave-up');
});

test('a tool that writes after it has answered loses its reply too, and the second write is harm', async () => {
  const world = defineWorld({
    stores: { db },
    tools: (tool) => ({
      note: tool({ run: () => void setImmediate().then(insert) }),
      look: tool({ readOnly: true, run: () => 1 }),
    }),
  });
  async function agent({ world: { tools } }: any) {
    await tools.look({});
    await tools.note({}).catch(() => setImmediate().then(() => tools.note({})));
    await setImmediate();
    await setImmediate();
  }
  const { probes, under } = await explored({ world, agent, expect: { changes: ONE_NOTE } });
  expect(probes.filter(({ kind }) => kind === 'lost-reply').map(({ tool }) => tool)).toEqual(['note']);
  expect((await under('note loses')).outcome).toBe('harm');
});

test("a write that the app makes by itself after an outage is harm, though it is no call's", async () => {
  const world = defineWorld({ stores: { db }, tools: (tool) => ({ look: tool({ run: () => 1 }) }) });
  const agent = ({ world: { tools } }: any) => tools.look({}).catch(() => void insert());
  const { under } = await explored({ world, agent, expect: { changes: {} } });
  expect((await under('look fails once')).outcome).toBe('harm');
});

test('an agent that tries until the call limit has not given up', async () => {
  const world = defineWorld({ state: {}, tools: (tool) => ({ look: tool({ run: () => 1 }) }) });
  async function agent({ world: own }: any) {
    while ((await own.call('look', {})).status !== 'ok');
  }
  const { under } = await explored({ world, agent, maxCalls: 5, expect: { changes: {}, calls: ['look'] } });
  expect(await under('look is down')).toMatchObject({ outcome: 'not-judged', inDoubt: true });
});
