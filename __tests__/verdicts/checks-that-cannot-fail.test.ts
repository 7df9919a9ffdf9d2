import '../../src';
import { atDesk, desk, doing, saying, type Loose } from './desk';

const idle = doing(['approve', { id: 'A' }]);
const withTool = (tool: object, spec: object = {}) =>
  atDesk({ world: desk({}, { act: tool }), agent: doing(['act']), expect: { changes: {} }, ...spec });

describe('a recipe', () => {
  test.each([
    ['a list', (state: Loose) => state.orders.filter(({ id }: Loose) => id !== 'A')],
    ['a comparison', (state: Loose) => state.orders.length === 0],
    ['a record of the state', (state: Loose) => state.orders[0]],
  ])('that writes nothing and returns %s is refused', async (_, recipe) => {
    const words = 'comes from a recipe that changed nothing';
    expect((await atDesk({ agent: idle, expect: { endsLike: recipe } })).text).toContain(words);
    expect((await atDesk({ state: recipe })).text).toContain(words);
    expect(() => expect(desk().create()).toEndLike(recipe)).toThrow(words);
  });

  test('that changes nothing raises a doubt, unless it takes no state', async () => {
    const ending = (endsLike: object) => atDesk({ agent: idle, expect: { endsLike } });
    expect((await ending((state: Loose) => void state.orders.slice(1))).warnings).toEqual(saying('changes nothing'));
    expect(await ending((state: Loose) => (state.orders[0].status = 'paid'))).toMatchObject({ status: 'passed' });
    expect((await ending(() => {})).warnings).toBeUndefined();
  });
});

describe('undefined in changes', () => {
  test.each(['created', 'updated', 'deleted'])('is refused under %s', async (verb) => {
    const { status, text } = await atDesk({ agent: idle, expect: { changes: { refunds: { [verb]: undefined } } } });
    expect([status, text]).toEqual(['failed', expect.stringContaining(`at refunds: "${verb}" is undefined`)]);
  });

  test('for a collection raises a doubt where any change fails, and is refused elsewhere', async () => {
    const { status, warnings } = await atDesk({ agent: idle, expect: { changes: { refunds: undefined } } });
    expect([status, warnings]).toEqual(['passed', saying('"refunds" is undefined')]);
    const changes = { refunds: undefined, orders: { created: [] } };
    expect(() => expect(desk().create()).toHaveChanged(changes)).toThrow('"refunds" is undefined');
  });
});

test("changes: 'any' by itself raises a doubt", async () => {
  expect((await atDesk({ expect: { changes: 'any' } })).warnings).toEqual(saying('only a crash can fail'));
  expect((await atDesk({ expect: { changes: 'any' }, forbid: ['approve'] })).warnings).toBeUndefined();
});

describe('an ignored path that is named', () => {
  async function after(ignore: string, edit: (state: Loose) => unknown) {
    const world = desk(
      { ignore: [ignore] },
      { act: { run: (_: Loose, { state }: Loose) => void edit(state) } },
    ).create();
    await world.tools.act();
    return world;
  }
  const close = (state: Loose) => Object.assign(state.orders[0], { status: 'closed', at: 2 });
  const order = { id: 'A', status: 'closed' };

  test.each([
    ['a record', (fields: object) => ({ orders: { A: { becomes: fields } } })],
    ['an array', (fields: object) => ({ orders: { becomes: [fields] } })],
  ])('is checked inside becomes, in %s', async (_, changes) => {
    const world = await after('orders.*.at', close);
    expect(world).toHaveChangedOnly(changes({ ...order, at: 2 }));
    expect(world).toHaveChangedOnly(changes(order));
    expect(() => expect(world).toHaveChangedOnly(changes({ ...order, at: 3 }))).toThrow('at: expected 3, found 2');
  });

  test('may be the only change', async () => {
    const world = await after('orders.*.at', (state) => (state.orders[0].at = 2));
    expect(world).toHaveChangedOnly({ orders: { becomes: [{ id: 'A', status: 'paid', at: 2 }] } });
    expect(world).not.toHaveChanged({ orders: { becomes: [{ id: 'A', status: 'paid' }] } });
  });

  test.each(['orders.*', 'orders.A'])('is checked where whole records are ignored: %s', async (ignore) => {
    const world = await after(ignore, close);
    expect(world).toHaveChanged({ orders: { becomes: [{ ...order, at: 2 }] } });
    expect(world).not.toHaveChanged({ orders: { becomes: [{ ...order, at: 3 }] } });
  });
});

describe('a write that would be lost is a mistake in the test', () => {
  const sloppy = (body: string) => new Function(`return (_, context) => { const { state } = context; ${body} }`)();

  test.each([
    ['context.state = { ...state, refunds: [1] }', false, 'act assigned to context.state'],
    ['try { context.state = {} } catch {}', true, 'act assigned to context.state'],
    ['state.orders[0].status = "closed"', true, 'act is readOnly, but it wrote'],
    ['state.orders.find(Boolean).seen = true', true, 'act is readOnly, but it wrote'],
    ['delete state.orders[0].at', true, 'act is readOnly, but it wrote'],
    ['((order) => order.at++)(state.orders[0])', true, 'act is readOnly, but it wrote'],
  ])('%s', async (body, readOnly, words) => {
    const { status, text } = await withTool({ readOnly, run: sloppy(body) }, { runs: 2 });
    expect([status, text]).toEqual(['failed', expect.stringContaining(words)]);
    expect(text).toContain('Runs 1, 2: a mistake in the test');
  });

  test('but a tool outside strict mode may still clone what it reads, and change the copy', async () => {
    const run = sloppy(
      'const copy = structuredClone(state.orders[0]); copy.at = 5; return copy.at + state.orders[0].at',
    );
    const { status, runs } = await withTool({ readOnly: true, run });
    expect([status, runs[0]?.calls[0]?.result]).toEqual(['passed', 6]);
  });

  test('and one in strict mode gets the frozen state itself', async () => {
    const run = (_: Loose, { state }: Loose) => Object.isFrozen(state);
    expect((await withTool({ readOnly: true, run })).runs[0]?.calls[0]?.result).toBe(true);
  });
});

describe('a fake that throws', () => {
  test.each([
    ['TypeError', (_: Loose, { state }: Loose) => state.refund.push(1)],
    ['DataCloneError', (_: Loose, { state }: Loose) => structuredClone(state)],
    ['RangeError', () => new Date('never').toISOString()],
  ])('a %s by accident raises a doubt with the line', async (name, run) => {
    const { status, warnings } = await withTool({ run });
    expect([status, warnings]).toEqual(['passed', saying(new RegExp(`act threw a ${name} at \\S*fail.test.ts:\\d+`))]);
  });

  test('for a failed expect() is a mistake', async () => {
    expect((await withTool({ run: () => expect(1).toBe(2) })).text).toContain('expect() failed inside');
  });

  test.each([() => Promise.reject(new Error('No')), () => Promise.reject(new RangeError('Too much'))])(
    'on purpose gets none',
    async (run) => expect((await withTool({ run })).warnings).toBeUndefined(),
  );
});

describe('a reply', () => {
  const replying = (text: string, reply: unknown) => atDesk({ agent: () => text, expect: { reply } });

  test.each([
    ['400', 'That is $1,400.', 'Write { number: 400 }'],
    ['400', 'It is 4000, or 400.5', 'Write { number: 400 }'],
    ['400', 'It is -400', 'Write { number: 400 }'],
    ['$1', 'It is $1,400', 'Write { number: 1 }'],
    ['2.5', 'It is 2.55', 'Write { number: 2.5 }'],
    ['B-7', 'Order B-77', 'Write a RegExp that ends in \\b'],
    ['eligible', 'You are ineligible', 'inside a longer word'],
    ['refund', '<think>A refund?</think>No.', "only in the model's reasoning"],
    [/yes|/, 'No', 'holds for any reply'],
    [(reply: string) => reply.indexOf('sorry'), 'No', 'returned a negative number'],
  ])('that holds %s only by accident raises a doubt: %s', async (check, text, words) => {
    const { status, warnings } = await replying(text, check);
    expect([status, warnings]).toEqual(['passed', saying(words)]);
  });

  test.each([
    ['400', 'It is $400.00, not 1,400'],
    ['400', 'Between 300-400.'],
    ['400', '400, I think'],
    ['2.5', 'It is 2.50'],
    ['refund', 'It was refunded'],
    [/^$|no/, 'no'],
  ])('that really holds %s gets none: %s', async (check, text) => {
    const { status, warnings } = await replying(text, check);
    expect([status, warnings]).toEqual(['passed', undefined]);
  });

  test.each([
    [1400, 'That is $1,400.00.', true],
    [1400, 'It is 1\u202f400 km', true],
    [-5, 'It is −5°, so -$5', true],
    [5, 'From 3-5', true],
    [14, 'Seats 12,14,16', true],
    [0.5, 'About .5', true],
    [400, 'That is $1,400', false],
    [5, 'It is -5, or 5.5, or A5', false],
    [7, 'Order B-7', false],
    [1.4, 'Das sind 1.400,00', false],
  ])('has the number %d in %j: %s', async (number, text, holds) => {
    const { text: failure } = await replying(text, { number });
    expect(failure).toEqual(holds ? '' : expect.stringContaining(`does not have the number ${number}`));
  });

  test.each([
    ['40\u00a0EUR', '40 EUR'],
    ['40 EUR', '40\u202fEUR'],
    ['cafe\u0301', 'café'],
    ['re\u200bfund', 'refund'],
  ])('matches a text that looks the same: %j', async (check, text) => {
    expect((await replying(`It is ${text}.`, check)).text).toBe('');
  });

  test.each([
    ["can't", 'I can’t', '"can\\u2019t" for "can\'t"'],
    ['B-7', 'B\u20117', '"B\\u20117" for "B-7"'],
    [/40 EUR/, '40\u00a0EUR', 'U+00A0'],
  ])('names the character that only looks like %s', async (check, text, words) => {
    expect((await replying(text, check)).text).toContain(words);
  });

  test('and so does a value in the state', async () => {
    const changes = { refunds: { created: [{ id: 'A\u00a01' }] } };
    const { text } = await atDesk({ agent: doing(['refund', { id: 'A 1' }]), expect: { changes } });
    expect(text).toContain('expected "A\\u00a01", found "A 1"');
  });
});

test("a failure shows the scenario's warnings, which may be its cause", async () => {
  const tool = { run: (_: Loose, { state }: Loose) => state.refund.push(1) };
  const { text } = await withTool(tool, { expect: { changes: { refunds: { created: [1] } } } });
  expect(text).toMatch(/^Failed 1 of 1 run.*\n {2}Doubt: The tool act threw a TypeError/);
});
