import { echoing } from './in-process';
import { anthropicTools } from 'agent-scenarios/anthropic';
import { chatTools } from 'agent-scenarios/openai';
import Ajv from 'ajv/dist/2020';
import { z } from 'zod';

const ajv = new Ajv({ strict: false });
const sentFor = (parameters: object) => anthropicTools(echoing(parameters).create())[0]!.input_schema;

const point = z.tuple([z.number(), z.number()]);
const card = z.object({ kind: z.literal('card'), last4: z.string() });
const cash = z.object({ kind: z.literal('cash'), at: point });
const payments = [
  { kind: 'card', last4: '1234' },
  { kind: 'cash', at: [1, 2] },
];
const notPayments = [{}, { kind: 'cheque' }, { kind: 'cash', at: ['here', 2] }];

test.each<[string, object, object[], object[]]>([
  ['a tuple', z.object({ path: z.array(point) }), [{ path: [[1, 2]] }], [{ path: [[1, '2']] }]],
  [
    'a tuple with a rest',
    z.object({ items: z.tuple([z.string()], z.number()) }),
    [{ items: ['a', 1] }],
    [{ items: ['a', 'b'] }],
  ],
  ['an empty tuple', z.object({ none: z.tuple([]) }), [{ none: [] }], [{ none: 1 }]],
  ['a union', z.union([card, cash]), payments, notPayments],
  ['a discriminated union', z.discriminatedUnion('kind', [card, cash]), payments, notPayments],
  ['a union of named schemas', z.union([card.meta({ id: 'card' }), cash.meta({ id: 'cash' })]), payments, notPayments],
  ['an intersection', { allOf: [{ required: ['a'] }, { required: ['b'] }] }, [{ a: 1, b: 2 }], [{ a: 1 }, { b: 2 }]],
  [
    'a choice of required fields',
    { properties: { id: { type: 'string' }, email: {} }, anyOf: [{ required: ['id'] }, { required: ['email'] }] },
    [{ id: 'a' }, { email: 'b' }],
    [{ id: 1 }],
  ],
])('%s is sent as JSON Schema 2020-12, with one object at the top', (_, parameters, good, bad) => {
  const schema = sentFor(parameters);
  expect(Object.keys(schema).filter((keyword) => /^(any|one|all)Of$/.test(keyword))).toEqual([]);
  const fits = ajv.compile(schema);
  expect(good.filter((args) => fits(args))).toEqual(good);
  expect(bad.filter((args) => fits(args))).toEqual([]);
});

test('the branches of a union are told in words, and the world still holds a call to them', async () => {
  const parameters = z.union([card, cash]).describe('How to pay');
  expect(sentFor(parameters).description).toMatch(/^How to pay\n\n.*"required":\["kind","last4"\]/);
  await expect(anthropicTools(echoing(parameters).create())[0]!.run({ kind: 'card' })).rejects.toThrow('Invalid');
});

test('any other schema is sent as it is', () => {
  const parameters = z.object({ by: z.union([card, z.null()]), cart: z.any().default({ items: [1] }) });
  const [plain] = chatTools(echoing(parameters).create());
  expect(JSON.stringify(sentFor(parameters))).toBe(JSON.stringify(plain?.function.parameters));
});
