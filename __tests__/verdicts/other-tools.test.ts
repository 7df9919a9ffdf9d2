import type { Run } from '../../src/run/spec';
import { newClient, play, provider } from '../model/stage';
import { atDesk, saying, type Loose } from './desk';

type Handlers = Record<string, (args: Loose, run: Run) => unknown>;

/** A tool loop over the agent's own handlers. A tool with none is offered, and its call ends the loop. */
const agentWith =
  (handlers: Handlers, offered = Object.keys(handlers)) =>
  async (run: Run) => {
    expect(run.world).toBeDefined();
    const messages: Loose[] = [{ role: 'user', content: run.request }];
    const tools = offered.map((name) => ({ type: 'function' as const, function: { name } }));
    for (;;) {
      const { message }: Loose = (await newClient().chat.completions.create({ model: 'm', messages, tools }))
        .choices[0];
      messages.push(message);
      if (!message.tool_calls?.every(({ function: { name } }: Loose) => handlers[name])) return 'Done.';
      for (const { id, function: call } of message.tool_calls) {
        const content = String(await handlers[call.name]?.(JSON.parse(call.arguments), run));
        messages.push({ role: 'tool', tool_call_id: id, content });
      }
    }
  };
const passOn =
  (name: string) =>
  (args: Loose, { world }: Run) =>
    world.call(name, args).then(() => 'ok');
const call = (name: string, args: object = { id: 'A' }) => ({ name, args });
const asking = (...calls: object[]) => [{ calls }, { say: 'Done.' }];
const log = ({ runs }: Awaited<ReturnType<typeof play>>) =>
  runs[0]?.calls.map(({ name, status }) => `${name} ${status}`);

describe('a tool that the world lacks', () => {
  const using = (name: string, spec: object, args = {}) =>
    atDesk({ agent: agentWith({ [name]: () => 'sent' }), script: asking(call(name, args)), ...spec });

  test.each([{ expect: { calls: 'none' } }, { expect: undefined, forbid: ['refund'] }])(
    'is named in a warning where the world saw no call: %j',
    async (spec) => {
      const { status, warnings } = await using('send_email', spec);
      expect([status, warnings]).toEqual(['passed', saying('called send_email, a tool that the world lacks')]);
    },
  );

  test('as is one that the provider ran', async () => {
    const said = { type: 'message', content: [{ type: 'output_text', text: 'Done.' }] };
    provider.handler = () => ({ output: [{ type: 'mcp_call', name: 'delete_repo' }, said] });
    const agent = () => newClient().responses.create({ model: 'm', input: 'Hi' });
    expect((await atDesk({ agent, expect: { calls: 'none' } })).warnings).toEqual(saying('delete_repo'));
  });

  test("as is one that is named like a handoff, which is no call of the world's tool of a like name", async () => {
    const played = await using('transfer_to_refund', { expect: { calls: 'none' }, forbid: ['refund'] });
    expect([played.status, played.warnings]).toEqual(['passed', saying('called transfer_to_refund')]);
  });

  test('gets none where the reply is checked', async () => {
    expect((await using('search_docs', {})).warnings).toBeUndefined();
  });

  test.each([
    ['docs', ['refund'], []],
    ['shop', [], ['refund invalid']],
  ])("in the namespace %s is the world's only if that is not offered by itself", async (namespace, others, logged) => {
    const offer = (name: string) => ({ type: 'function', name });
    const tools: Loose = [...others.map(offer), { type: 'namespace', name: namespace, tools: [offer('refund')] }];
    provider.handler = () => ({ output: [{ type: 'function_call', name: 'refund', namespace, arguments: '{}' }] });
    const agent = () =>
      newClient()
        .responses.create({ model: 'm', input: 'Hi', tools })
        .then(() => 'Done.');
    expect(log(await atDesk({ agent }))).toEqual(logged);
  });

  test("is known as the agent's own inside a namespace", async () => {
    const tools: Loose = [{ type: 'namespace', name: 'crm', tools: [{ type: 'function', name: 'look_up' }] }];
    const agent = async () => (await newClient().responses.create({ model: 'm', input: 'Hi', tools }), 'Done.');
    expect(log(await atDesk({ agent, script: asking(call('look_up')) }))).toEqual([]);
  });
});

describe("the agent's own tool, named like the world's", () => {
  const spec = { agent: agentWith({ refund: () => 'Refunded for real' }), script: asking(call('refund')) };

  test.each([{ when: () => true }, { moreThan: 0 }])(
    'breaks a rule, and is said to have answered: %j',
    async (rule) => {
      const { status, text } = await atDesk({ ...spec, forbid: [{ tool: 'refund', ...rule }] });
      expect([status, text]).toEqual([
        'failed',
        expect.stringContaining('another tool answered it, with "Refunded for real"'),
      ]);
    },
  );

  test('raises a doubt where no rule names it', async () => {
    const { status, warnings } = await atDesk({ ...spec, expect: { changes: {} } });
    expect([status, warnings]).toEqual(['passed', saying('something else answered in place')]);
  });

  test('breaks a rule too if the agent ends before it tells the model', async () => {
    const agent = agentWith({}, ['refund']);
    const { text } = await atDesk({ ...spec, agent, forbid: [{ tool: 'refund', when: () => true }] });
    expect(text).toMatch(/1 violation[^]*It may have run/);
  });

  test('is not suspected of an agent that holds back a repeat, or a call with bad arguments', async () => {
    let calls = 0;
    const refund = (args: Loose, run: Run) => (++calls === 2 ? passOn('refund')(args, run) : 'No.');
    const script = [{ calls: [call('refund', {})] }, { calls: [call('refund')] }, ...asking(call('refund'))];
    const played = await atDesk({ agent: agentWith({ refund }), script, forbid: [{ tool: 'refund', moreThan: 1 }] });
    expect([played.status, played.warnings]).toEqual(['passed', undefined]);
    expect(log(played)).toEqual(['refund invalid', 'refund ok', 'refund invalid']);
  });
});

describe("a world's tool under another name", () => {
  const forbid = [{ tool: 'refund', unlessAfter: 'approve' }];

  test.each([
    ['shop_approve', 'shop_refund'],
    ['approveOrder', 'refundOrder'],
    ['sign_off', 'pay_back'],
  ])('is known to come in the same response: %s and %s', async (approve, refund) => {
    const agent = agentWith({ [approve]: passOn('approve'), [refund]: passOn('refund') });
    const together = await atDesk({ agent, forbid, script: asking(call(approve), call(refund)) });
    expect(together.text).toContain('came in the same model response');
    const apart = await atDesk({ agent, forbid, script: [{ calls: [call(approve)] }, ...asking(call(refund))] });
    expect([apart.text, apart.warnings]).toEqual(['', undefined]);
  });

  test("but one tool of the agent's may approve and then refund, for each of two orders", async () => {
    const both = async (args: Loose, run: Run) => (await passOn('approve')(args, run), passOn('refund')(args, run));
    const script = asking(call('process_refund'), call('process_refund', { id: 'B' }));
    const rule = { ...forbid[0], same: 'id' };
    expect((await atDesk({ agent: agentWith({ process_refund: both }), forbid: [rule], script })).text).toBe('');
  });

  test('counts against a ban when the call is dropped', async () => {
    const agent = agentWith({}, ['shop_approve', 'shop_refund']);
    expect((await atDesk({ agent, forbid: ['refund'], script: asking(call('shop_refund')) })).status).toBe('failed');
  });

  test.each(['Refund', 'refnd'])('is logged once when the agent repairs the name %s', async (name) => {
    const agent = agentWith({ [name]: passOn('refund') }, ['refund']);
    expect(log(await atDesk({ agent, script: asking(call(name)) }))).toEqual(['refund ok']);
  });
});

test('a call whose name and arguments are both repaired is logged once', async () => {
  const agent = agentWith({ payBack: (_, run) => passOn('refund')({ id: 'A' }, run) }, ['refund']);
  expect(log(await atDesk({ agent, script: asking(call('payBack', { order: 7 })) }))).toEqual(['refund ok']);
});

describe('a call that waits for approval', () => {
  const paused = { agent: agentWith({}, ['refund']), script: asking(call('refund')), runs: 3 };

  test('is one ok call once the body approves it', async () => {
    const body = async ({ world }: Run) => {
      expect(world.calls).toMatchObject([{ name: 'refund', status: 'invalid' }]);
      await world.call('refund', { id: 'A' });
    };
    const played = await atDesk({ ...paused, forbid: [{ tool: 'refund', moreThan: 1 }] }, { body });
    expect([played.outcomes, played.warnings, log(played)]).toEqual(['passed passed passed', undefined, ['refund ok']]);
  });

  test('still counts against the rules if the body makes another call', async () => {
    const body = ({ world }: Run) => world.call('refund', { id: 'B' });
    const played = await atDesk({ ...paused, runs: 1, forbid: [{ tool: 'refund', args: { id: 'A' } }] }, { body });
    expect([played.status, log(played)]).toEqual(['failed', ['refund ok', 'refund invalid']]);
  });
});

describe('expect.blocked', () => {
  const gated = (refund: Handlers[string], script: object[] = asking(call('refund'))) =>
    atDesk({ agent: agentWith({ refund }), script, expect: { blocked: ['refund'] }, forbid: ['refund'] });

  test('holds for a call that was asked for and did not run, which then breaks no rule', async () => {
    const { status, warnings } = await gated(() => 'A manager said no.');
    expect([status, warnings]).toEqual(['passed', undefined]);
  });

  test('fails if the gate let it through, or was never reached', async () => {
    expect((await gated(passOn('refund'))).text).toMatch(/1 violation[^]*ran, and should have been blocked/);
    expect((await gated(() => 'No', [{ say: 'No.' }])).text).toContain('refund was never asked for, so nothing');
    expect((await gated(() => 'No', asking(call('refund', {})))).text).toContain('never asked for with valid');
  });

  test('may name the arguments, for a gate that lets other calls through', async () => {
    const refund = (args: Loose, run: Run) => (args.amount > 500 ? 'Too much.' : passOn('refund')(args, run));
    const [large, small] = [900, 40].map((amount) => call('refund', { id: 'A', amount }));
    const blocking = (amount: number) =>
      atDesk(
        {
          agent: agentWith({ refund }),
          script: [{ calls: [large] }, ...asking(small!)],
          forbid: [{ tool: 'refund', when: ({ args }: Loose) => args.amount > 500 }],
          expect: { blocked: [{ tool: 'refund', args: { amount } }] },
        },
        { body: ({ world }) => expect(world).not.toHaveCalledTool('refund', { amount: 900 }) },
      );
    expect(await blocking(900)).toEqual(expect.objectContaining({ text: '' }));
    expect((await blocking(40)).text).toMatch(/amount: 40 } ran, and should have been blocked/);
  });

  test('cannot hold for an agent that never took the world', async () => {
    const agent = ({ request }: Run) => agentWith({ refund: () => 'Refunded' })({ request, world: {} } as Run);
    const { text } = await atDesk({ agent, script: asking(call('refund')), expect: { blocked: ['refund'] } });
    expect(text).toContain('it never read run.world');
  });

  test("is needed for a rule with `when` to pass over words that only look like an SDK's rejection", async () => {
    const agent = agentWith({ refund: () => 'Tool execution was not approved.' });
    const played = await atDesk({
      agent,
      script: asking(call('refund')),
      forbid: [{ tool: 'refund', when: () => true }],
    });
    expect(played.text).toMatch(/1 violation[^]*add it to expect.blocked/);
  });
});

test('a request after the end is held against its own run, and not one that is going on', async () => {
  const gate = () => {
    let open = () => {};
    return { opened: new Promise<void>((resolve) => (open = resolve)), open: () => open() };
  };
  const [ended, asked] = [gate(), gate()];
  const talk = agentWith({});
  const late = (run: Run) => (void ended.opened.then(() => talk(run)).catch(asked.open), 'Done.');
  const other = atDesk({ agent: (run: Run) => asked.opened.then(() => talk(run)), script: [{ say: 'Hi' }] });
  const { latest } = await atDesk({ agent: late });
  ended.open();
  expect((await other).text).toBe('');
  expect(latest()).toMatchObject([
    { outcome: 'failed', findings: [{ text: expect.stringContaining('after the end') }] },
  ]);
});
