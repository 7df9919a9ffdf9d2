import { rulesOf } from './backstage';
import { shop } from './shop';
import { describedAs } from './worlds';

/** Why no valid call of tools with these schemas can have such arguments. */
function misfit(args: unknown, ...schemas: (object | undefined)[]): string | undefined {
  const tools = Object.fromEntries(schemas.map((parameters, at) => [`t${at}`, { parameters, run() {} }]));
  const [rule] = rulesOf(shop({ tools: () => tools, forbid: [{ tool: Object.keys(tools), args }] }));
  return rule?.doubt?.replace(/^.*?": (.*)\. Correct the value.*$/, '$1');
}

const [text, number] = [{ type: 'string' }, { type: 'number' }];
const record = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const force = record({ force: { type: 'boolean' } });
const definitions = { text, loop: { $ref: '#/definitions/loop' } };
const withField = (a: unknown) => describedAs(record({ a }, { definitions }));

test.each<[object, unknown, unknown, string]>([
  [{ enum: ['cash', 'card'] }, 'card', 'Cash', 'a is one of ["cash", "card"], and so never "Cash"'],
  [{ enum: ['cash'] }, expect.stringMatching(/^c/), expect.stringMatching(/^C/), 'a is one of ["cash"]'],
  [{ const: { b: 1, c: 2 } }, { b: 1 }, { b: 2 }, 'a is one of [{ b: 1, c: 2 }]'],
  [number, 900, '900', 'a is of type number, and so never "900"'],
  [{ type: 'integer' }, 1, 1.5, 'a is of type integer'],
  [{ type: ['string', 'null'] }, null, 1, 'a is of type string or null'],
  [{ ...text, nullable: true }, null, 1, 'a is of type string'],
  [text, undefined, null, 'a is of type string'],
  [{ type: 'array' }, [], {}, 'a is of type array'],
  [{ type: 'object' }, {}, [], 'a is of type object'],
  [{ minimum: 1 }, 1, 0, 'a has the minimum 1, and so is never 0'],
  [{ maximum: 1 }, 1, 2, 'a has the maximum 1'],
  [{ exclusiveMinimum: 1 }, 2, 1, 'a has the exclusiveMinimum 1'],
  [{ exclusiveMaximum: 1 }, 0, 1, 'a has the exclusiveMaximum 1'],
  [{ minimum: 0, maximum: 9, exclusiveMinimum: 0, exclusiveMaximum: 9 }, expect.any(Number), -1, 'a has the minimum'],
  [text, expect.any(String), expect.any(Number), 'a is of type string'],
  [number, expect.any(Number), expect.any(String), 'a is of type number'],
  [number, expect.anything(), expect.any(Boolean), 'a is of type number'],
  [number, expect.closeTo(1), expect.stringContaining('1'), 'a is of type number'],
  [number, expect.not.stringMatching('1'), expect.stringMatching('1'), 'a is of type number'],
  [{ type: 'integer' }, expect.closeTo(1.001), expect.objectContaining({}), 'a is of type integer'],
  [{ items: text }, ['x'], ['x', 1], 'a/1 is of type string'],
  [{ items: text }, expect.arrayContaining(['x']), expect.arrayContaining([1]), 'a/0 is of type string'],
  [
    force,
    expect.objectContaining({ force: true }),
    expect.objectContaining({ force: 1 }),
    'a/force is of type boolean',
  ],
  [
    record({ b: text, c: text }, { required: ['b'] }),
    { b: 'x', c: undefined },
    { b: undefined },
    'a/b is required, and so is never absent',
  ],
  [{ additionalProperties: text }, { b: 'x' }, { b: 1 }, 'a/b is of type string'],
  [{ anyOf: [text, number] }, 1, true, 'a is of type string'],
  [{ oneOf: [text, force] }, 'x', { force: 1 }, 'a/force is of type boolean'],
  [{ allOf: [text] }, 'x', 1, 'a is of type string'],
  [{ $ref: '#/definitions/text' }, 'x', 1, 'a is of type string'],
  [{ $ref: '#' }, { a: {} }, { a: 1 }, 'a/a is of type object'],
])('%j allows one value and not another: %#', (schema, possible, impossible, why) => {
  expect(misfit({ a: possible }, withField(schema))).toBeUndefined();
  expect(misfit({ a: impossible }, withField(schema))).toContain(why);
});

test.each<[unknown, unknown]>([
  [true, 1],
  [{}, 1],
  [{ $ref: '#/definitions/loop' }, 1],
  [{ $ref: '#/definitions/no/such' }, 1],
  [{ $ref: '#anchor' }, 1],
  [{ $ref: 'other.json#/definitions/text' }, 1],
  [{ allOf: [force, record({ b: text })] }, { force: true, b: 'x' }],
  [record({ b: text }, { anyOf: [force] }), { b: 'x' }],
  [{ prefixItems: [number], items: text }, [1]],
  [{ patternProperties: { '^n': number }, additionalProperties: text }, { n: 1 }],
  [{ minimum: 0, exclusiveMinimum: true }, 1],
  [{ enum: ['cash'] }, undefined],
])('nothing is held against a value where the schema is %j', (schema, a) => {
  expect(misfit({ a }, withField(schema))).toBeUndefined();
});

test('a pattern may fit any tool of its rule, as sent or as validated', () => {
  expect(misfit({ a: 1 }, withField(text), withField(number))).toBeUndefined();
  expect(misfit({ a: 1 }, describedAs(record({ a: text }), record({ a: number })))).toBeUndefined();
});

test('a matcher for all arguments must be about an object', () => {
  expect(misfit(expect.any(String), withField(text))).toMatch(/^the pattern is of type object/);
});

test.each<[unknown, string]>([
  [{ a: { forse: true } }, '"a/forse" is not an argument of t0 or t1. Did you mean "force"?'],
  [{ a: { force: 1, forse: true } }, '"a/forse" is not an argument'],
  [expect.objectContaining({ b: 1 }), '"b" is not an argument'],
])('a name that no schema has is refused: %#', (args, message) => {
  expect(() => misfit(args, withField(force), withField(force))).toThrow(message);
});
