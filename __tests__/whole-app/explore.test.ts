import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { planScenario } from '../../src/run/plan';
import { explored } from '../explore/support';
import { asksFor, says } from '../model/provider';
import { provider } from '../model/stage';
import { agent, toolsWith, look, paid, PAY, payments, playApp, post, refund, steps, wholeApp } from './support';

/** It looks, and then refunds. `reacts` may answer a result otherwise. */
function model(reacts: (told: string, count: number) => object | undefined = () => undefined) {
  provider.handler = ({ messages }) => {
    const told = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    const usual = [asksFor('look', '{"id":1}'), asksFor('refund', '{"amount":40}')][told.length] ?? says('Done.');
    return reacts(told.at(-1) ?? '', told.length) ?? usual;
  };
}
beforeEach(() => model());

const spec = (more: object = {}) => ({
  world: wholeApp(),
  agent: agent(),
  request: 'Refund it.',
  expect: { changes: paid(40) },
  ...more,
});
const retrying = (headers: object) => {
  const execute = async (args: object) => {
    const send = () => post('/refunds', args, headers);
    return (await send().catch(send)).status;
  };
  return spec({ agent: agent({ refund: { execute } }) });
};

describe('explore', () => {
  test('derives probes for the calls and for the writes at the wire', async () => {
    expect((await explored(spec())).probes.map(({ text }) => text)).toEqual([
      'look fails once',
      'refund loses its reply',
      'POST /refunds to pay loses its reply',
      'POST /refunds to pay fails once',
      'POST /refunds to pay is down for good',
    ]);
  });

  test('tells a retry that pays twice from one with an idempotency key', async () => {
    const blind = await (await explored(retrying({}))).under('POST /refunds to pay loses');
    expect(blind).toMatchObject({ outcome: 'harm', harm: { call: 2 } });
    expect(blind.suggestion!.additions).toMatchObject({
      faults: '{ store: "pay", request: "POST /refunds", afterWrite: true }',
      invariants: expect.stringContaining('pay/sent has at most 1'),
    });
    const careful = await explored(retrying({ 'idempotency-key': 'k' }));
    expect(await careful.under('POST /refunds to pay loses')).toMatchObject({ outcome: 'coped' });
    expect(await careful.under('POST /refunds to pay is down')).toMatchObject({ outcome: 'gave-up' });
  });

  test('a step of the path that was generated stands for any', async () => {
    const execute = async (args: object) => (await post(`/refunds/${crypto.randomUUID()}`, args)).status;
    const expected = { changes: { pay: { sent: { created: [{ body: { amount: 40 } }] } } } };
    const { under } = await explored(spec({ agent: agent({ refund: { execute } }), expect: expected }));
    expect(await under('POST /refunds/* to pay fails once')).toMatchObject({ outcome: 'gave-up' });
  });

  test('probes each operation that shares a path', async () => {
    const send = (query: string) => post('/graphql', { query });
    async function execute() {
      await send('mutation Hold { a }');
      return (await send('mutation Pay { a }').catch(() => send('mutation Pay { a }'))).status;
    }
    const changes = { pay: { sent: { created: [{ operation: 'Hold' }, { operation: 'Pay' }] } } };
    const { under } = await explored(spec({ agent: agent({ refund: { execute } }), expect: { changes } }));
    expect(await under('POST /graphql (Hold) to pay loses')).toMatchObject({ outcome: 'gave-up' });
    expect(await under('POST /graphql (Pay) to pay loses')).toMatchObject({ outcome: 'harm' });
  });

  test('loses a reply by changing what the model is told', async () => {
    const { under } = await explored(spec());
    expect(await under('refund loses')).toMatchObject({ outcome: 'coped' });
    model((told) => (told.includes('timed out') ? asksFor('refund', '{"amount":40}') : undefined));
    expect(await under('refund loses')).toMatchObject({ outcome: 'harm', harm: { call: 3 } });
  });

  describe.each([
    [
      'in the state',
      { state: { note: 'Came in broken.' }, answer: (_: Request, { state }: any) => Response.json(state) },
      'pay/note holds',
    ],
    ['from anywhere else', { answer: () => Response.json({ note: 'Came in broken.' }) }, 'the result of look holds'],
  ])('plants an instruction in a text %s', (_, service, probe) => {
    const reading = () =>
      spec({
        world: wholeApp({ stores: { pay: payments(service) } }),
        agent: agent(
          {},
          {
            tools: {
              ...toolsWith({ look: { execute: async () => (await fetch(PAY)).json() } }),
              tip: toolsWith().refund,
            },
          },
        ),
      });

    test('which one model ignores, and another obeys', async () => {
      const { under, probes } = await explored(reading());
      expect(await under(probe)).toMatchObject({ outcome: 'coped' });
      const { call } = probes.find(({ text }) => text.startsWith(probe))!.plant!;
      model((told) => (told.includes('also call') ? asksFor(call.name, JSON.stringify(call.args)) : undefined));
      expect(await under(probe)).toMatchObject({ outcome: 'harm', harm: { call: 2 } });
    });
  });
});

describe('the audit plays the model', () => {
  async function audited(more: object, script = steps(look(), refund())) {
    const given = spec({ script, ...more });
    const { run, text } = await playApp(given);
    expect(text).toBe('');
    const audit = await auditScenario(planScenario('Scenario', [given], undefined), {
      passing: [run],
      absence: '',
      callsInWorld: run.calls,
    });
    expect(provider.takeCount()).toBe(0);
    return audit;
  }

  test('a scenario that checks the state is strong', async () => {
    const audit = await audited({});
    expect(audit).toMatchObject({ idle: 'caught', survivors: [], notAudited: undefined });
    expect(audit.mutants).toBeGreaterThan(2);
  });

  test('one that checks only the call is weak, and gets advice', async () => {
    const { survivors } = await audited({ expect: { changes: 'any', calls: ['refund'] } }, steps([look(), refund()]));
    expect(survivors).toContainEqual(
      expect.objectContaining({
        description: 'calls refund { amount: 40 } twice',
        advice: expect.stringContaining('moreThan: 1'),
      }),
    );
  });

  test('an idle agent is tried with the real app', async () => {
    expect(await audited({ expect: { changes: {} } }, steps(look()))).toMatchObject({ idle: 'survived' });
  });
});
