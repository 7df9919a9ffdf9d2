import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { CASE_KEYS } from '../../src/hosts/files/document-case';
import { checkSpec } from '../../src/run/check-spec';

const schema = JSON.parse(readFileSync(join(__dirname, '../../schema/scenarios.schema.json'), 'utf8'));
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const { properties } = schema.definitions.scenario;

function isAccepted(spec: object): boolean {
  try {
    checkSpec('case', spec);
    return true;
  } catch {
    return false;
  }
}

test("the schema describes each of the loader's keys, and no other", () => {
  expect(Object.keys(properties)).toEqual(CASE_KEYS);
  expect(CASE_KEYS.filter((key) => !properties[key].description)).toEqual([]);
});

test.each(['expect', 'budget', 'user'])('the schema has the keys that checkSpec lists for %s', (key) => {
  const keys = Object.keys(properties[key].properties);
  for (const inner of keys) expect(() => checkSpec('case', { [key]: { [inner]: null } })).toThrow(`"${inner}" must be`);
});

test('the schema and checkSpec agree on values', () => {
  const numbers = [-1, 0, 0.5, 1, 1000, 1001, 2 ** 31, true, null, 'x'];
  const specs = [
    ...['runs', 'minPassRate', 'concurrent', 'timeoutMs', 'maxCalls', 'idleOk', 'state'].flatMap((key) =>
      numbers.map((value) => ({ [key]: value })),
    ),
    ...['calls', 'tokens', 'cost'].flatMap((key) => numbers.map((value) => ({ budget: { [key]: value } }))),
    ...['changes', 'calls', 'reply', 'said', 'judge', 'other'].flatMap((key) =>
      ['', 'any', 'none', [], ['a'], {}, null].map((value) => ({ expect: { [key]: value } })),
    ),
    { expect: {} },
    { user: { goal: 'g' } },
    { user: { goal: 'g', model: 'm', facts: ['f'] } },
  ];
  expect(specs.filter((spec) => validate([{ name: 'a', ...spec }]) !== isAccepted(spec))).toEqual([]);
});

test('the schema knows the entries of "updated", at any depth', () => {
  const isValid = (updated: unknown) => validate([{ name: 'a', expect: { changes: { db: { orders: { updated } } } } }]);
  const forms = [{ 1: { n: 2 } }, [{ where: { n: 1 }, to: { n: 2 } }], [{ where: { n: 1 }, set: { n: 2 } }]];
  expect(forms.map(isValid)).toEqual([true, true, false]);
});
