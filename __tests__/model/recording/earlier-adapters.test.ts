import type { Json } from '../../../src/util/json/json';
import { sameButForAdapters } from '../../../src/edge/model/recording/earlier-adapters';

const BAD = 'Invalid arguments for pay';
const AI = 'Invalid input for tool pay: Type validation failed: Value: {"n":1}.\nError message: ';
const STACK = '\n    at run (a.js:1)\n    at next (b.js:2)';
const RETRY = '\n Please fix the error and try again.';

const properties = { id: {}, n: { default: 1 } };
const closed = { $schema: 'draft-07', additionalProperties: false };

test.each<[string, Json, Json]>([
  ['nothing', { a: [1, null, 'x'] }, { a: [1, null, 'x'] }],
  ["ai's words around a refusal", { a: [BAD] }, { a: [AI + BAD] }],
  ["LangChain's stack after one", BAD + STACK + RETRY, BAD + RETRY],
  ['a schema that is now closed', { properties }, { ...closed, properties }],
  ['nothing in a schema', closed, closed],
  ['a schema that was closed already', { additionalProperties: false }, closed],
  ['a schema that is now closed within', { anyOf: [{}] }, { ...closed, anyOf: [{ additionalProperties: false }] }],
  [
    'a default that is now required',
    { properties, required: ['id'] },
    { ...closed, properties, required: ['id', 'n'] },
  ],
  ['only a default that is now required', { properties }, { ...closed, properties, required: ['n'] }],
  ['a closed schema that names no properties', { required: ['id'] }, { ...closed, required: ['id'] }],
])('requests are the same if they differ in %s', (_, recorded, sent) => {
  expect(sameButForAdapters(recorded, sent)).toBe(true);
});

test.each<[string, Json, Json]>([
  ['a number', 1, 2],
  ['a type', '1', 1],
  ['a text in place of a list', ['a'], 'a'],
  ['a list in place of an object', {}, []],
  ['one item', [1, 2], [1, 3]],
  ['the length of a list', [1], [1, 2]],
  ['a field', {}, { a: 1 }],
  ['the refusal itself', AI + BAD, `${AI}Another`],
  ["ai's words inside another text", `Said: ${BAD}`, `Said: ${AI}${BAD}`],
  ['a stack that is not after a refusal', BAD, BAD + STACK],
  ['a stack inside another text', `${BAD}${RETRY} Then`, `${BAD}${STACK}${RETRY} Then`],
  ['being closed, outside such a schema', {}, { additionalProperties: false }],
  ['being closed, in a schema that had its $schema', { $schema: 'draft-07' }, closed],
  ['other properties being allowed', {}, { ...closed, additionalProperties: true }],
  ['an argument with no default being required', { properties }, { ...closed, properties, required: ['id'] }],
])('requests are not the same, either way round, if they differ in %s', (_, one, other) => {
  expect([sameButForAdapters(one, other), sameButForAdapters(other, one)]).toEqual([false, false]);
});
