import { echoing } from './in-process';
import { chatTools } from 'agent-scenarios/openai';
import * as v from 'valibot';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';

const describeTool = (parameters: object) => chatTools(echoing(parameters).create())[0]?.function.parameters;

// Older releases of zod are in matrix/sdks.test.js.
test.each([
  [
    'zod/mini',
    mini.object({ id: mini.string().check(mini.describe('The order')), n: mini._default(mini.number(), 1) }),
  ],
  ['zod 3', z3.object({ id: z3.string().describe('The order'), n: z3.number().default(1) })],
])('a schema in %s is described', (_, parameters) => {
  expect(describeTool(parameters)).toMatchObject({
    properties: { id: { type: 'string', description: 'The order' }, n: { type: 'number', default: 1 } },
    required: ['id'],
  });
});

test('a schema whose library cannot describe it is refused', () => {
  expect(() => describeTool(v.object({}))).toThrow('the schema of act gives no JSON Schema');
});

test.each([
  [String.raw`^\d\-\d$`, '1-2'],
  [String.raw`^\p{L}$`, 'é'],
])('the pattern %s in a JSON Schema is told and checked as written', async (pattern, good) => {
  const parameters = { properties: { v: { type: 'string', pattern } } };
  expect(describeTool(parameters)).toMatchObject(parameters);
  const world = echoing(parameters).create();
  for (const v of [good, '12']) await world.call('act', { v });
  expect(world.calls.map(({ status }) => status)).toEqual(['ok', 'invalid']);
});

test('a pattern that no mode can read is refused', () => {
  expect(() => echoing({ properties: { v: { pattern: '(' } } })).toThrow('not a valid JSON Schema');
});
