import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';
import { compileParameters } from '../../src/core/tools/parameters';
import { defineWorld } from '../../src/run/define-world';
import type { Loose } from './worlds';

function described(schema: unknown): Loose {
  const { $schema: _, ...rest } = compileParameters('act', schema).jsonSchema() ?? {};
  return rest;
}

describe('a type that JSON lacks is described as a model must send it', () => {
  const date = { type: 'string', format: 'date-time' };
  test.each([
    ['a date', z.object({ at: z.coerce.date() }), date],
    ['a described one', z.object({ at: z.coerce.date().describe('When') }), { ...date, description: 'When' }],
    ['a list of them', z.object({ at: z.array(z.coerce.date()).optional() }), { type: 'array', items: date }],
    ['one made beforehand', z.object({ at: z.preprocess((at) => new Date(`${at}`), z.date()) }), date],
    ['one of zod/mini', mini.object({ at: mini.coerce.date() }), date],
    ['one of zod 3', z3.object({ at: z3.coerce.date() }), date],
    ['a bigint', z.object({ at: z.coerce.bigint() }), { type: 'integer' }],
  ])('%s', (_, schema, wanted) => {
    expect(described(schema).properties.at).toEqual(wanted);
  });

  test('but the tool is not said to get a string', () => {
    const validated: Loose = compileParameters('act', z.object({ at: z.coerce.date() })).validatedSchema();
    expect(validated.properties.at).toEqual({});
  });
});

describe('a named schema has its properties at the top', () => {
  const plain = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
  const order = z.object({ id: z.string() }).meta({ id: 'Order' });

  test.each([
    ['by itself', order, plain],
    ['with a description', order.describe('An order'), { ...plain, description: 'An order' }],
    ['with a transform', order.transform(({ id }) => id), plain],
    ['named twice', order.meta({ id: 'a/b~c' }), plain],
    ['in zod/mini', mini.object({ id: mini.string() }).register(mini.globalRegistry, { id: 'Small' }), plain],
    ['as a JSON Schema', { $ref: '#/$defs/Order', $defs: { Order: plain } }, plain],
    [
      'in an intersection',
      order.and(z.object({ n: z.number() })),
      { ...plain, properties: { ...plain.properties, n: { type: 'number' } }, required: ['id', 'n'] },
    ],
  ])('%s', (_, schema, wanted) => {
    expect(described(schema)).toEqual(wanted);
  });

  test('and keeps the definitions that are still referred to', () => {
    const tree: Loose = z.object({ order, kids: z.array(z.lazy(() => tree)) }).meta({ id: 'Tree' });
    const { properties, definitions } = described(tree);
    expect(Object.keys(properties)).toEqual(['order', 'kids']);
    expect(Object.keys(definitions).sort()).toEqual(['Order', 'Tree']);
  });

  test('so a rule on an argument that it lacks is refused', () => {
    const tools = (tool: Loose) => ({ act: tool({ parameters: order, run() {} }) });
    const forbid: Loose = [{ tool: 'act', args: { idd: 'A' } }];
    expect(() => defineWorld({ state: {}, tools, forbid })).toThrow('"idd" is not an argument of act');
  });

  test('a reference that leads elsewhere is left as it is', () => {
    const schema = { $ref: '#/$defs/Outer/properties/inner', $defs: { Outer: { properties: { inner: plain } } } };
    expect(described(schema)).toEqual(schema);
  });
});
