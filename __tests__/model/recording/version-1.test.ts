import { readFileSync, writeFileSync } from 'node:fs';
import type { Json } from '../../../src/util/json/json';
import { equalJson } from '../../../src/util/json/equal-json';
import { fromVersion1 } from '../../../src/edge/model/recording/version-1';
import type { Run } from '../../../src/run/spec';
import { says } from '../provider';
import { loop, play, provider, recordingFile, UNCHANGED } from '../stage';

const isSame = (recorded: Json, sent: Json) => equalJson(fromVersion1(recorded, sent), sent);

const BAD = 'Invalid arguments for pay';
const AI = 'Invalid input for tool pay: Type validation failed: Value: {"n":1}.\nError message: ';
const STACK = '\n    at run (a.js:1)\n    at next (b.js:2)';
const RETRY = '\n Please fix the error and try again.';

const properties = { id: {}, n: { default: 1 } };
const closed = { $schema: 'draft-07', additionalProperties: false };

test.each<[string, Json, Json]>([
  ['nothing', { a: [1, null, 'x'] }, { a: [1, null, 'x'] }],
  ["ai's words around a refusal", { a: [BAD] }, { a: [AI + BAD] }],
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
  expect(isSame(recorded, sent)).toBe(true);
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
  ['being closed, outside such a schema', {}, { additionalProperties: false }],
  ['being closed, in a schema that had its $schema', { $schema: 'draft-07' }, closed],
  ['other properties being allowed', {}, { ...closed, additionalProperties: true }],
  ['an argument with no default being required', { properties }, { ...closed, properties, required: ['id'] }],
])('requests are not the same, either way round, if they differ in %s', (_, one, other) => {
  expect([isSame(one, other), isSame(other, one)]).toEqual([false, false]);
});

const replayOf = async (request: string, mode: 'record' | 'refresh' | 'replay' = 'replay', runs = 1) =>
  (await play({ agent: (run: Run) => loop()(run), request, runs, expect: UNCHANGED }, mode)).outcomes;

test('only a run that was first stored in version 1 is migrated, even once its file has been written again', async () => {
  provider.handler = () => says('Fine.');
  await replayOf(BAD, 'record');
  expect(await replayOf(AI + BAD)).toBe('errored');
  writeFileSync(recordingFile(), readFileSync(recordingFile(), 'utf8').replace('"version": 2', '"version": 1'));
  await replayOf(BAD, 'refresh', 2);
  expect(readFileSync(recordingFile(), 'utf8')).toContain('"version": 2');
  expect(await replayOf(AI + BAD, 'replay', 2)).toBe('passed errored');
});

test.each([
  ['passed', RETRY],
  ['errored', ''],
  ['errored', `${RETRY} Then`],
])('in any version, a replay has %s with another stack before %j', async (outcome, end) => {
  provider.handler = () => says('Fine.');
  await replayOf(BAD + STACK + end, 'record');
  expect(await replayOf(BAD + STACK.replace('a.js', '/ci/a.js') + end)).toBe(outcome);
});
