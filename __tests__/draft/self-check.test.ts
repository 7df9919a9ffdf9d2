import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { draftFromTrace } from '../../src/commands/draft/draft-from-trace';
import { readInput } from '../../src/commands/draft/read-input';
import { Project } from '../support/project';
import { declaredBy } from './support';

const calls = (name: string, args: object) => ({ calls: [{ name, args }] });
const [CANCEL, REFUND, DONE] = [calls('cancel', { id: 7 }), calls('refund', { id: 7 }), { say: 'Done' }];
const trace = (name: string) => join(__dirname, 'traces', name);

test.each([
  ['two-ids.json', 'Refund order 7', [REFUND, DONE]],
  ['no-id-no-arguments.json', 'Empty my cart', [calls('empty_cart', {}), DONE]],
  ['sdk-call.json', 'Cancel order 7', [CANCEL]],
  ['call-as-text.json', 'Cancel order 7', [CANCEL]],
  ['one-span.json', 'Refund order 7', [{ say: 'One moment.', ...REFUND }, { say: 'Refunded.' }]],
  ['span-events.json', 'Refund order 7', [REFUND, DONE]],
  ['flat-prompt.json', 'Cancel order 7', [DONE]],
  ['snake-case.jsonl', 'Refund 1', [calls('refund', { id: 1 }), DONE]],
  ['message-events.json', 'Refund 1', [DONE]],
])('%s has one turn, and each call once, before the reply', (name, request, script) => {
  const { spec } = declaredBy(draftFromTrace(readInput(trace(name))));
  expect([spec.request, spec.turns, spec.script]).toEqual([request, undefined, script]);
});

const asks = (id: string, name = 'refund') => ({
  role: 'assistant',
  tool_calls: [{ id, function: { name, arguments: '{"id":7}' } }],
});
const told = (id: string) => ({ role: 'tool', tool_call_id: id, content: 'ok' });
const [user, says] = [
  { role: 'user', content: 'Refund' },
  { role: 'assistant', content: 'Done' },
];
const chat = (startTime: number, input: object[], output: object) => ({
  startTime,
  attributes: { 'gen_ai.input.messages': JSON.stringify(input), 'gen_ai.output.messages': JSON.stringify([output]) },
});
const ran = (startTime: number, name: string) => ({
  startTime,
  attributes: { 'tool.name': name, 'input.value': '{"id":7}' },
});
const topOf = (content: unknown) => draftFromTrace(content as never).split('\n', 1)[0];

test.each([
  ['the whole history', [user, asks('a'), told('a'), asks('b'), told('b')]],
  ['a history that was cut short', [user, asks('b'), told('b')]],
])('a call that was truly made twice stays twice, in %s', (_, history) => {
  const { spec } = declaredBy(draftFromTrace([chat(1, [user], asks('a')), chat(3, history, says)] as never));
  expect(spec.script.filter((step) => step.calls)).toEqual([REFUND, REFUND]);
});

test('what does not match the runs of tools is said at the top', () => {
  const [first, second] = [chat(1, [user], asks('a')), chat(3, [user, asks('a'), told('a')], asks('b', 'cancel'))];
  expect(topOf([first, ran(2, 'refund'), second, ran(4, 'cancel')])).not.toContain('doubt');
  expect(topOf([first, ran(2, 'refund'), second])).toContain('no record that call 2, of "cancel", ran');
  expect(topOf([first, second, ran(4, 'cancel'), ran(5, 'refund')])).toContain('"refund" ran later');
  expect(topOf([first, ran(2, 'refund'), ran(3, 'refund')])).toContain(
    'No answer in the trace asks for a call of "refund"',
  );
  expect(topOf([chat(1, [user], says), chat(3, [user, says], asks('a')), ran(4, 'refund')])).toContain(
    "1 step after the last turn's reply",
  );
  expect(topOf([chat(1, [{ content: 'role' }], says)])).toContain('This has no role');
  expect(topOf([user, { type: 'AIMessageChunk', content: 'Done' }])).not.toContain('doubt');
  expect(topOf([user, { ...says, finish_reason: 'tool_calls' }])).toContain('ended in calls, and none could be read');
});

test('an integer of 19 digits stays a number, and text of as many stays text', () => {
  const args = '{"id":1234567890123456789,"code":"9876543210987654321"}';
  const project = new Project({
    'a.json': readFileSync(trace('span-events.json'), 'utf8').replace(/\{\s*"id": 7\s*\}/, args),
  });
  const quoted = new Set<string>();
  const { spec } = declaredBy(draftFromTrace(readInput(project.path('a.json'), quoted), undefined, quoted));
  expect(spec.script[0].calls[0].args).toBe(args);
});
