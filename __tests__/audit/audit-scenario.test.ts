import { z } from 'zod';
import { defineWorld } from '../../src';
import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { formatAudit } from '../../src/commands/audit/audit-text';
import { drive } from '../../src/commands/audit/drive';
import { verdictOf } from '../../src/commands/audit/record';
import type { Json } from '../../src/util/json/json';
import { planScenario } from '../../src/run/plan';
import { prepare } from '../../src/run/prepare';

type Return = { id: string; orderId: string; at: number };
const parameters = z.object({ orderId: z.enum(['B-7', 'B-8']) });
const made = (orderId: string) => ({ id: 'R-2', orderId, at: 1 });
const old = [{ id: 'R-1', orderId: 'A-1', at: 0 }];
const world = defineWorld({
  state: {
    shop: { returns: old },
    users: [{ id: 'ann', returns: old }],
    table: {} as Record<string, Return>,
    last: null as Return | null,
  },
  ignore: ['shop.returns.*.at', 'last.at'],
  tools: (tool) => ({
    to_shop: tool({ parameters, run: ({ orderId }, { state }) => void (state.shop.returns = [...old, made(orderId)]) }),
    to_user: tool({
      parameters,
      run: ({ orderId }, { state }) => void (state.users[0]!.returns = [...old, made(orderId)]),
    }),
    to_table: tool({ parameters, run: ({ orderId }, { state }) => void (state.table.x = made(orderId)) }),
    to_last: tool({ parameters, run: ({ orderId }, { state }) => void (state.last = made(orderId)) }),
  }),
});

/** Audits a scenario whose passing run called these tools for B-7. */
async function audit(tools: string[], spec: object, more = {}) {
  const plan = planScenario('Scenario', [{ world, request: 'Return B-7', agent: () => '', ...spec }], undefined);
  const moves = tools.map((name) => ({ name, args: { orderId: 'B-7', ...more } as Json, turn: 0 }));
  const said = { number: 1, conversation: [], reply: 'Sorry.' };
  const { record } = await drive(await prepare(plan), moves, said as never);
  expect(record.findings).toEqual([]);
  const found = await auditScenario(plan, { passing: [record], absence: '', callsInWorld: [] });
  return { ...found, verdict: verdictOf(found), text: formatAudit([{ name: 'it', file: 'a.test.ts', ...found }], 0) };
}

describe('a fault that never fired catches nobody', () => {
  const faults = [{ tool: 'to_shop' }];

  test('not the idle agent', async () => {
    const { verdict, text } = await audit(['to_shop'], { faults, expect: { changes: {} } });
    expect(verdict).toBe('weak');
    expect(text).toMatch(
      /An idle agent passes it, but for a fault that never fired\.\n +To catch it: add expect\.reply/,
    );
  });

  test.each([{ expect: { reply: 'Sorry' } }, { expect: { changes: {} }, idleOk: true }])(
    'which %j mends',
    async (spec) => {
      expect((await audit(['to_shop'], { faults, ...spec })).verdict).toBe('strong');
    },
  );

  test('nor a mutant', async () => {
    const spec = { faults: [{ tool: 'to_shop', afterWrite: true }], expect: { changes: 'any', reply: 'Sorry' } };
    const { survivors } = await audit(['to_shop'], spec);
    expect(survivors).toContainEqual(
      expect.objectContaining({ description: 'leaves out to_shop { orderId: "B-7" }', unfired: true }),
    );
  });
});

test.each([
  ['to_shop', { shop: { returns: { created: [{}] } } }, 'shop.returns.created[0].orderId to "B-7"'],
  ['to_shop', { shop: { returns: { created: { 'R-2': {} } } } }, 'shop.returns.created to [{ orderId: "B-7" }]'],
  ['to_user', { users: { ann: { returns: { created: [{}] } } } }, 'users.ann.returns.created[0].orderId to "B-7"'],
  ['to_table', { table: { created: [{}] } }, 'table.created[0].orderId to "B-7"'],
  [
    'to_shop',
    {
      shop: {
        returns: {
          becomes: [
            { id: 'R-1', orderId: 'A-1' },
            { id: 'R-2', orderId: expect.any(String) },
          ],
        },
      },
    },
    'shop.returns to { created: [{ orderId: "B-7" }] }',
  ],
  ['to_last', { last: { becomes: expect.anything() } }, 'last.becomes to { id: "R-2", orderId: "B-7" }'],
  [
    'to_shop',
    { shop: { updated: { returns: expect.any(Array) } } },
    'shop to { returns: { created: [{ orderId: "B-7" }] } }',
  ],
])('after %s, the advice on %j names what is loose and nothing ignored', async (tool, changes, advice) => {
  const { survivors } = await audit([tool], { expect: { changes } });
  expect(survivors.map((survivor) => survivor.advice)).toEqual([`set expect.changes.${advice}`]);
});

test('a write to an ignored place counts where the scenario names it', async () => {
  const send = ({ orderId }, { state }) => void state.messages.push({ orderId });
  const chat = defineWorld({
    state: { messages: [] as { orderId: string }[] },
    ignore: ['messages'],
    tools: (tool) => ({ send: tool({ parameters, run: send }) }),
  });
  const verdictFor = async (changes: object) =>
    (await audit(['send'], { world: chat, expect: { changes, reply: 'Sorry' } })).verdict;
  expect(await verdictFor({ messages: { created: [{ orderId: 'B-7' }] } })).toBe('strong');
  expect(await verdictFor({})).not.toBe('strong');
});

test.each([
  [{ where: { status: 'open' }, to: { status: 'off' } }, 'where.order to "B-7"'],
  [{ where: { order: 'B-7' }, to: { status: expect.any(String) } }, 'to.status to "off"'],
])('the advice on %j keeps to its form, and names no drawn id', async (entry, advice) => {
  const rows = ['B-7', 'B-8'].map((order) => ({ id: crypto.randomUUID(), order, status: 'open' }));
  const close = ({ orderId, status }, { state }) => void (state.rows[orderId === 'B-7' ? 0 : 1].status = status);
  const withStatus = parameters.extend({ status: z.enum(['off', 'lost']).default('off') });
  const desk = defineWorld({
    state: { rows },
    tools: (tool) => ({ close: tool({ parameters: withStatus, run: close }) }),
  });
  const { survivors } = await audit(
    ['close'],
    { world: desk, expect: { changes: { rows: { updated: [entry] } } } },
    { status: 'off' },
  );
  expect(survivors.map((survivor) => survivor.advice)).toEqual([`set expect.changes.rows.updated[0].${advice}`]);
});

test('the advice names the entry of "created" that describes the loose record', async () => {
  const pay = ({ orderId }, { state }) => void state.log.push({ kind: 'paid', orderId }, { kind: 'told' });
  const desk = defineWorld({
    state: { log: [] as object[] },
    tools: (tool) => ({ pay: tool({ parameters, run: pay }) }),
  });
  const created = [{ kind: 'told' }, { kind: expect.any(String) }];
  const { survivors } = await audit(['pay'], { world: desk, expect: { changes: { log: { created } } } });
  expect(survivors.map((survivor) => survivor.advice)).toEqual(['set expect.changes.log.created[1].orderId to "B-7"']);
});
