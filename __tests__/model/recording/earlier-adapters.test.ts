import type { Json } from '../../../src/json/json';
import { sameButForAdapters } from '../../../src/model/recording/earlier-adapters';

const properties = { n: { type: 'number', default: 1 }, to: { type: 'object', properties: {} } };
const earlier = { type: 'object', properties, required: ['to'] };
const closed = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  properties: { ...properties, to: { ...properties.to, additionalProperties: false } },
  required: ['n', 'to'],
  additionalProperties: false,
};
const WRAPPED = 'Invalid input for tool act: Type validation failed: Value: {}.\nError message: ';
const stacked = (frames: string) => `Error: Bad${frames}\n Please fix the error and try again.`;

test.each<[string, Json, Json]>([
  ['a schema that LangChain has closed', earlier, closed],
  [
    'one in which only a default is required',
    { ...earlier, required: undefined } as never,
    { ...closed, required: ['n'] },
  ],
  ["ai's words around a refusal", 'No n', `${WRAPPED}No n`],
  ["LangChain's stack", stacked('\n    at one (/a.js)\n    at two (/b.js)'), stacked('\n    at langchainTools')],
])('an earlier recording still matches: %s', (_, recorded, sent) => {
  expect(sameButForAdapters({ list: [recorded] }, { list: [sent] })).toBe(true);
});

test.each<[string, Json, Json]>([
  ['another refusal', 'No n', `${WRAPPED}No m`],
  ['an argument that is no longer required', earlier, { ...closed, required: ['n'] }],
  ['a new description', earlier, { ...closed, description: 'New' }],
  ['a schema that its author has closed', earlier, { ...earlier, additionalProperties: false }],
  ['a schema of today that has been opened', closed, { ...closed, additionalProperties: true }],
  ['a schema of today that has been closed', { ...earlier, $schema: closed.$schema }, closed],
  ['an item more', [1], [1, 2]],
  ['an item less', [1, 2], [1]],
  ['another item', [1, 2], [1, 3]],
  ['a field more', {}, { a: 1 }],
  ['a field less', { a: 1 }, {}],
  ['a list for an object', {}, []],
])('but not %s', (_, recorded, sent) => {
  expect(sameButForAdapters({ list: [recorded] }, { list: [sent] })).toBe(false);
});
