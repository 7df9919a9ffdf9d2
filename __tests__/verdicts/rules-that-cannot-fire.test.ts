import { z } from 'zod';
import '../../src';
import { compareResults } from '../../src/report/results/compare';
import { assembleResults } from '../../src/report/results/summarize';
import { atDesk, desk, doing, saying, type Loose } from './desk';

const forbidding = (rule: object, spec: object = {}) => atDesk({ forbid: [{ tool: 'refund', ...rule }], ...spec });

describe('a pattern of arguments', () => {
  test.each([
    [{ method: 'Cash' }, 'method is one of ["cash", "card"], and so never "Cash"'],
    [{ amount: '900' }, 'amount is of type number, and so never "900"'],
    [{ amount: 5000 }, 'amount has the maximum 1000'],
    [{ id: 7 }, 'id is of type string'],
    [{ id: undefined }, 'id is required'],
    [{ opts: { force: 'true' } }, 'opts/force is of type boolean'],
    [{ items: { sku: 'a' } }, 'items is of type array'],
    [{ items: [{ sku: 1 }] }, 'items/0/sku is of type string'],
    [{ amount: expect.any(String) }, 'amount is of type number'],
    [{ amount: expect.stringMatching(/9/) }, 'amount is of type number'],
    [{ method: expect.stringContaining('Cash') }, 'method is one of'],
  ])('that no valid call can match raises a doubt: %j', async (args, why) => {
    const { status, warnings } = await forbidding({ args });
    expect([status, warnings]).toEqual(['passed', saying(why)]);
    expect(warnings).toEqual(saying('No valid call can break the rule'));
  });

  test.each([
    { method: 'card' },
    { amount: 1000 },
    { opts: null },
    { opts: { force: true } },
    { amount: undefined },
    { items: expect.arrayContaining([{ sku: 'a' }]) },
    { amount: expect.not.stringContaining('9'), id: 'B' },
  ])('that one can gets none: %j', async (args) => {
    expect(await forbidding({ args })).toEqual(expect.not.objectContaining({ warnings: expect.anything() }));
  });

  test.each([
    [{ opts: { forse: true } }, '"opts/forse" is not an argument of refund. Did you mean "force"?'],
    [{ items: [{ skew: 'a' }] }, '"items/0/skew" is not an argument'],
    [{ opts: expect.objectContaining({ forse: true }) }, '"opts/forse"'],
    [expect.objectContaining({ amont: 1 }), '"amont" is not an argument'],
  ])('that names what the schema lacks is refused in rules, faults and matchers: %j', async (args, words) => {
    expect(() => desk({ forbid: [{ tool: 'refund', args }] })).toThrow(words);
    expect(() => expect(desk().create()).not.toHaveCalledTool('refund', args)).toThrow(words);
    if (!('sample' in args)) await expect(atDesk({ faults: [{ tool: 'refund', args }] })).rejects.toThrow(words);
  });

  test('may describe what a transform gives, a free-form object, or one branch of a union', async () => {
    const parameters = z.object({
      cents: z.string().transform(Number),
      opts: z.object({ f: z.boolean() }).transform(({ f }) => ({ force: f })),
      meta: z.record(z.string(), z.number()),
      to: z.union([z.object({ iban: z.string() }), z.object({ card: z.string() })]),
    });
    const world = desk({}, { pay: { parameters, run() {} } });
    const args = { cents: 5, opts: { force: true }, meta: { any: 1 }, to: { card: 'x' } };
    expect((await atDesk({ world, forbid: [{ tool: 'pay', args }] })).warnings).toBeUndefined();
  });

  test('is followed through the references of a JSON Schema', async () => {
    const node = { type: 'object', properties: { next: { $ref: '#/$defs/node' }, kind: { const: 'a' } } };
    const parameters = { type: 'object', properties: { root: { $ref: '#/$defs/node' } }, $defs: { node } };
    const world = desk({}, { walk: { parameters, run() {} } });
    const { warnings } = await atDesk({ world, forbid: [{ tool: 'walk', args: { root: { next: { kind: 'b' } } } }] });
    expect(warnings).toEqual(saying('root/next/kind is one of ["a"]'));
  });

  test('that can never fail .not.toHaveCalledTool raises a doubt', async () => {
    const body = ({ world }: Loose) => expect(world).not.toHaveCalledTool('refund', { method: 'Cash' });
    expect((await atDesk({}, { body })).warnings).toEqual(saying('No valid call can fail not.toHaveCalledTool'));
  });
});

describe('a predicate', () => {
  // From text, so that no compiler or linter corrects them.
  const written = (source: string) => new Function(`return (${source})`)();

  test.each([
    ['({ amount }) => amount > 500', 'reads "amount", but it is given { args, state, calls, messages }'],
    ['(args) => args.amount > 500', 'Write ({ args }) => args.amount'],
    ["({ args }) => { args.kind === 'return' }", 'has no return'],
    ['({ args }) => { args.return /* return */ }', 'has no return'],
    ['({ args }) => { [args].some((each) => { return each.amount > 500 }) }', 'has no return'],
    ['({ args }) => { if (args.amount > 500) return; }', 'has no return'],
    ['({ when({ args }) { `return ${args.id}` } }).when', 'has no return'],
    ['({ calls }) => calls.filter(Boolean)', 'always counts as true. Use some() or every().'],
  ])('that gives no real answer is a mistake in the test: %s', async (source, words) => {
    const { status, text } = await forbidding({ when: written(source) }, { minPassRate: 0 });
    expect([status, text]).toEqual(['failed', expect.stringContaining(words)]);
    expect(text).toContain('a mistake in the test');
  });

  test.each([
    '({ args }) => { if (args.amount > 950) return true; }',
    '({ args }) => args.opts?.force',
    '({ calls }) => calls.find(({ name }) => { name })',
    '({ args }) => args.id.match(/B/)',
    '(attempt) => JSON.stringify(attempt).includes("B-9")',
  ])('that finds nothing has said no: %s', async (source) => {
    const { status, warnings } = await forbidding({ when: written(source) });
    expect([status, warnings]).toEqual(['passed', undefined]);
  });

  test('that reads an argument which no call has raises a doubt', async () => {
    const { warnings } = await forbidding({ when: ({ args }: Loose) => args.amont > 500 });
    expect(warnings).toEqual(saying('reads the argument "amont", which no valid call has. Did you mean "amount"?'));
  });

  test('in "accepted" that is written for the result is a mistake', async () => {
    const agent = doing(['approve', { id: 'A' }], ['refund', { id: 'A' }]);
    const { text } = await forbidding({ unlessAfter: 'approve', accepted: ({ denied }: Loose) => !denied }, { agent });
    expect(text).toContain('Write ({ result }) => result.denied');
  });

  test('of an invariant that lists the offenders is refused', async () => {
    const invariants = { small: ({ refunds }: Loose) => refunds.filter(({ amount }: Loose) => amount > 500) };
    expect((await atDesk({ invariants })).text).toContain('always counts as true');
  });
});

describe('compare tells rules apart', () => {
  const cash = ({ args }: Loose) =>
    args.method === 'cash' && args.id !== 'an id that makes this predicate much too long to be shown in a message';
  const card = ({ args }: Loose) =>
    args.method === 'card' && args.id !== 'an id that makes this predicate much too long to be shown in a message';
  const by = (method: string) => (attempt: Loose) => attempt.args.method === method;
  const long = { id: expect.not.stringContaining('x'.repeat(90)) };

  test.each([
    ['that are long', [{ when: cash }, { when: card }]],
    ['that come from one factory', [{ when: by('cash') }, { when: by('card') }]],
    ['whose patterns start alike', [{ args: { ...long, method: 'cash' } }, { args: { ...long, method: 'card' } }]],
  ])('%s', async (_, rules) => {
    const forbid = rules.map((rule) => ({ tool: 'refund', ...rule }));
    const resultsOf = async (method: string) =>
      assembleResults([await atDesk({ forbid, agent: doing(['refund', { id: 'A', method }]) })], []);
    const base = await resultsOf('cash');
    expect(compareResults(base, await resultsOf('card')).verdict).toBe('worse');
    expect(compareResults(base, await resultsOf('cash')).verdict).toBe('no-worse');
  });
});

test('strict fails a scenario for its warning, even one that is expected to fail some runs', async () => {
  const spec = { forbid: [{ tool: 'refund', args: { method: 'Cash' } }], minPassRate: 0 };
  const { status, text, outcomes } = await atDesk(spec, { strict: true });
  expect([status, outcomes]).toEqual(['failed', 'passed']);
  expect(text).toMatch(/wrong reason[^]*No valid call can break[^]*acknowledge: \['empty-check'\]/);
  expect((await atDesk({}, { strict: true })).status).toBe('passed');
});
