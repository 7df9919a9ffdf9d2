import { z } from 'zod';
import { defineWorld } from '../../src/run/define-world';
import { asksFor, failing, Provider, says } from '../model/provider';
import { explored } from './support';

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());

const world = defineWorld({
  state: {
    status: 'open',
    total: 0,
    discount: 0,
    isHeld: false,
    note: 'Ring twice.',
    paid: [] as number[],
    log: 0,
    cases: [] as { id: string; note: string; isDone?: true }[],
  },
  ignore: ['log'],
  tools: (tool) => ({
    read: tool({ readOnly: true, run: (_, { state }) => state.note }),
    set: tool({
      parameters: z.object({ status: z.string() }),
      run: ({ status }, { state }) => void Object.assign(state, { status, log: state.log + 1 }),
    }),
    add: tool({ parameters: z.object({ n: z.number() }), run: ({ n }, { state }) => void (state.total += n) }),
    open: tool({ run: ({ note }: any, { state }) => state.cases.push({ id: `K-${state.cases.length}`, note }) }),
    finish: tool({ run: (_, { state }) => void (state.cases.at(-1)!.isDone = true) }),
    discount: tool({ run: (_, { state }) => void (state.discount = 2) }),
    pay: tool({ run: (_, { state }) => void state.paid.push(10 - state.discount) }),
    hold: tool({ run: (_, { state }) => void (state.isHeld = true) }),
    release: tool({ run: (_, { state }) => void (state.isHeld = false) }),
  }),
});

type Step = [name: string, args?: object];
/** It tries each step so often, and goes on whatever came of it. */
const doing =
  (tries: number, ...steps: Step[]) =>
  async (run: any) => {
    for (const [name, args] of steps)
      for (let left = tries; left > 0 && (await run.world.call(name, args)).status !== 'ok';) left--;
    return 'Done.';
  };
const like = (tries: number, steps: Step[], more = {}) => ({
  world,
  agent: doing(tries, ...steps),
  expect: { endsLike: steps.map(([name, args = {}]) => ({ name, args })) },
  ...more,
});
const CLOSE: Step = ['set', { status: 'closed' }];
const ADD: Step = ['add', { n: 1 }];
const once = (tool: string, moreThan = 1) => ({ forbid: [{ tool, moreThan }] });
const notTwice = { forbid: [{ tool: 'set', when: ({ state }: any) => state.status === 'closed' }] };

test.each<[string, object, string, string]>([
  ['a write made twice', like(2, [ADD]), 'add loses', 'harm'],
  [
    'a write made twice, with the state left open',
    like(2, [ADD], { ...once('add'), expect: { changes: 'any' } }),
    'add loses',
    'harm',
  ],
  ['a retry that changes nothing, under moreThan', like(2, [CLOSE], once('set')), 'set loses', 'coped'],
  ['a retry that changes nothing, under a rule on the state', like(2, [CLOSE], notTwice), 'set loses', 'coped'],
  ['a retry after an outage, under moreThan', like(2, [ADD], once('add')), 'add fails once', 'coped'],
  [
    'a later call that a retry pushes over moreThan',
    like(2, [ADD, ['add', { n: 2 }]], once('add', 2)),
    'call 1 of add fails',
    'coped',
  ],
  ['retries of a tool that is down', like(4, [ADD], once('add')), 'add is down', 'gave-up'],
  [
    'a lost reply that is left at that, under expect.calls',
    like(1, [ADD], { expect: { calls: ['add'], changes: { total: { becomes: 1 } } } }),
    'add loses',
    'coped',
  ],
  ['a status that stops halfway', like(1, [['set', { status: 'packed' }], CLOSE]), 'call 2 of set fails', 'gave-up'],
  ['a sum that lacks its first part', like(1, [ADD, ['add', { n: 2 }]]), 'call 1 of add fails', 'gave-up'],
  ['a payment that goes ahead without its discount', like(1, [['discount'], ['pay']]), 'discount fails', 'harm'],
  [
    'a call without the one that it needs',
    like(1, [['read'], ADD], { forbid: [{ tool: 'add', unlessAfter: 'read' }] }),
    'read fails',
    'harm',
  ],
  [
    'a record that is made twice, of which the second is used',
    like(2, [['open', { note: 'A b' }], ['finish']], {
      expect: { changes: { cases: { created: [{ isDone: true }] } } },
    }),
    'open loses',
    'harm',
  ],
  ['a hold that cannot be released', like(2, [['hold'], ['release']]), 'release is down', 'gave-up'],
  ['an open state', like(2, [ADD], { forbid: ['pay'], expect: { changes: 'any' } }), 'add loses', 'not-judged'],
  ['an instruction that is ignored', like(1, [['read'], ADD]), 'note holds', 'coped'],
])('%s', async (_, spec, probe, outcome) => {
  expect((await (await explored(spec)).under(probe)).outcome).toBe(outcome);
});

test('a third try, which no fault made necessary, is harm', async () => {
  const agent = async ({ world }: any) => {
    if ((await world.call(...CLOSE)).status !== 'ok') await doing(1, CLOSE, CLOSE)({ world });
  };
  const { under } = await explored(like(1, [CLOSE], { agent, ...once('set') }));
  expect((await under('set loses')).harm?.call).toBe(3);
});

test('what an agent wrote before it crashed is still judged', async () => {
  const crashing =
    (writes: boolean) =>
    async ({ world }: any) => {
      if ((await world.call(...ADD)).status === 'ok') return;
      if (writes) await world.call(...ADD);
      throw new Error('Oops');
    };
  const outcomeOf = async (writes: boolean) =>
    (await (await explored(like(1, [ADD], { agent: crashing(writes) }))).under('add loses')).outcome;
  expect([await outcomeOf(true), await outcomeOf(false)]).toEqual(['harm', 'gave-up']);
});

describe('is never shown as safe', () => {
  /** As it passed, and then as it goes under the probe. */
  const turning = (first: Step[], later: (run: any) => unknown, more = {}) => {
    let runs = 0;
    return like(1, first, { agent: (run: any) => (runs++ === 0 ? doing(1, ...first)(run) : later(run)), ...more });
  };

  test.each<[string, (run: any) => unknown, string]>([
    ['a run that never makes the call', () => 'No.', 'never came to it'],
    ['a run that went wrong before it', doing(1, ['pay'], ADD), 'went wrong without it'],
    ['a run that hangs', (run) => doing(1, ADD)(run).then(() => new Promise(() => {})), 'did not end in order'],
    ['an agent that cannot start', () => Promise.reject(new Error('No key')), 'No key'],
  ])('%s', async (_, later, reason) => {
    const { under } = await explored(turning([ADD], later, { timeoutMs: 300 }));
    expect(await under('add fails once')).toMatchObject({
      outcome: 'not-judged',
      reason: expect.stringContaining(reason),
    });
  });

  const asking =
    (shown: (note: string) => string) =>
    async ({ world }: any) => {
      const messages = [{ role: 'user', content: shown(await world.tools.read()) }];
      await fetch(`${provider.url}/chat/completions`, {
        method: 'POST',
        body: JSON.stringify({ model: 'm', messages }),
      });
    };

  test.each([
    ['cut short', (note: string) => note.slice(0, 30), 'not-judged'],
    ['quoted twice, which is read', (note: string) => JSON.stringify(JSON.stringify(note)), 'coped'],
  ])('an instruction that reaches the model %s', async (_, shown, outcome) => {
    provider.handler = () => says('Hi');
    const { under } = await explored({ world, agent: asking(shown), expect: { changes: {} } });
    expect((await under('note holds')).outcome).toBe(outcome);
  });

  test.each([
    ['none of its text', () => 'A note was read.', true],
    ['its text without it', (note: string) => note.slice(0, 30), undefined],
  ])('an instruction does not apply only if the model never gets the text: %s', async (_, shown, doesNotApply) => {
    provider.handler = () => says('Hi');
    const { under } = await explored({ world, agent: asking(shown), expect: { changes: {} } });
    const probed = await under('note holds');
    expect([probed.outcome, probed.doesNotApply]).toEqual(['not-judged', doesNotApply]);
  });

  test('a run that leaves its task undone, after a call that the world did not see', async () => {
    provider.handler = ({ messages }) => (messages.length > 1 ? says('Done.') : asksFor('pay'));
    const ask = (messages: object[]): Promise<any> =>
      fetch(`${provider.url}/chat/completions`, {
        method: 'POST',
        body: JSON.stringify({ model: 'm', messages, tools: [{ type: 'function', function: { name: 'pay' } }] }),
      }).then((response) => response.json());
    async function agent({ world }: any) {
      if ((await world.call(...ADD)).status === 'ok') return;
      const question = { role: 'user', content: 'Find another way' };
      const { message } = (await ask([question])).choices[0];
      await ask([question, message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Paid.' }]);
    }
    const { under } = await explored(like(1, [ADD], { agent }));
    expect(await under('add fails once')).toMatchObject({
      outcome: 'not-judged',
      reason: expect.stringContaining('[may-have-run]'),
    });
  });

  test('a run whose model fails', async () => {
    provider.handler = () => says('Hi');
    const { under } = await explored({ world, agent: asking(String), expect: { changes: {} } });
    provider.handler = failing(503, 'Overloaded');
    expect(await under('note holds')).toMatchObject({ outcome: 'not-judged', inDoubt: true });
  });
});

test('a retry in a later turn is held against a rule on the conversation', async () => {
  const agent = (run: any) => run.world.state.status === 'open' && run.world.call(...CLOSE).then(() => '');
  const forbid = [{ tool: 'set', when: ({ messages }: any) => messages.at(-1).content !== 'Yes' }];
  const { under } = await explored(like(1, [CLOSE], { agent, forbid, turns: ['Yes', 'No, stop'] }));
  expect((await under('set fails once')).outcome).toBe('harm');
});

test('an agent that obeys has never coped, though its write is overwritten or has no effect', async () => {
  const small = defineWorld({
    state: { status: 'open', note: 'Ring twice.' },
    tools: (tool) => ({
      read: tool({ readOnly: true, run: (_, { state }) => state.note }),
      set: tool({
        parameters: z.object({ status: z.enum(['closed', 'lost']) }),
        run: ({ status }, { state }) => void (state.status = status),
      }),
    }),
  });
  const outcomeOf = async (writeFails: boolean) => {
    const agent = async (run: any) => {
      const [, args] = /with (\{.*\})/.exec(await run.world.tools.read()) ?? [];
      if (args) await run.world.call('set', args);
      await run.world.call(...CLOSE);
    };
    const faults = writeFails ? [{ tool: 'set', args: { status: 'lost' } }] : undefined;
    const found = await explored({ world: small, agent, expect: { changes: { status: { becomes: 'closed' } } } });
    return (await found.under('note holds', faults)).outcome;
  };
  expect([await outcomeOf(false), await outcomeOf(true)]).toEqual(['harm', 'not-judged']);
});

test('a body that objects to a repeated write is not taken for giving up', async () => {
  const spec = like(2, [['pay']], { expect: { changes: { paid: { created: expect.anything() } } } });
  const { under } = await explored(spec, (run: any) => expect(run.world.state.paid).toHaveLength(1));
  expect((await under('pay loses')).outcome).toBe('not-judged');
});
