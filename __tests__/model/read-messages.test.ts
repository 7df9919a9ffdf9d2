import { readEntries } from '../../src/commands/draft/entries';
import type { Json } from '../../src/util/json/json';
import { readMessages } from '../../src/edge/model/messages/read-messages';
import { transcript } from '../../src/edge/model/transcript';

const input = { id: 'A' };
const answer = (part: Json) => ({ role: 'assistant', content: [part] });
const callsIn = (part: Json) =>
  readEntries(answer(part), 'user', () => {}).flatMap((entry) => ('calls' in entry ? entry.calls : []));

test.each<Json>([
  { type: 'tool_use', id: '1', name: 'refund', input },
  { type: 'tool-call', toolCallId: '1', toolName: 'refund', input },
  { type: 'tool-refund', toolCallId: '1', input },
  { type: 'dynamic-tool', toolCallId: '1', toolName: 'refund', input },
])('a script and a draft both make the call %j', (part) => {
  expect(transcript([answer(part)])).toEqual([{ calls: [{ name: 'refund', args: '{"id":"A"}' }] }]);
  expect(callsIn(part)).toEqual([{ id: '1', name: 'refund', args: input }]);
});

test.each<Json>([
  { type: 'tool-approval-request', toolCallId: '1', approvalId: 'a' },
  { type: 'server_tool_use', id: '1', name: 'search', input },
  { type: 'tool-call', toolCallId: '1', toolName: 'search', input, providerExecuted: true },
])('neither makes a call of %j', (part) => {
  expect([transcript([answer(part)]), callsIn(part)]).toEqual([[{}], []]);
});

test.each<Json>([
  { functionCall: { id: '1', name: 'refund', args: input } },
  { toolUse: { toolUseId: '1', name: 'refund', input } },
  { type: 'tool-invocation', toolInvocation: { toolCallId: '1', toolName: 'refund', args: input } },
])('only a draft takes %j', (part) => {
  expect(callsIn(part)).toEqual([{ id: '1', name: 'refund', args: input }]);
  expect(() => transcript([answer(part)])).toThrow('a part that is not known');
});

test('what is not understood is kept as it was given', () => {
  const [message] = readMessages({ role: 'constructor', content: [{ type: 'odd' }] }, 'user');
  expect(message).toMatchObject({ role: 'constructor', parts: [{ kind: 'unknown', given: { type: 'odd' } }] });
});
