import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { planScenario } from '../../src/run/plan';
import { counter, play } from '../model/stage';

/** An agent that gives these replies, one in each turn. */
const saying = (replies: unknown[], checks: object) => ({
  turns: replies.slice(1).map(() => 'Go on'),
  agent: ({ messages }: { messages: unknown[] }) => replies[(messages.length - 1) / 2],
  expect: checks,
});
const told = (replies: unknown[], said: unknown, more = {}) =>
  play(saying(replies, { said, ...more }), 'live', { strict: true });
const FEE = ['The fee is $1,400.', 'Bye.'];

test.each<[string, unknown[], unknown]>([
  ['an earlier reply', FEE, 'fee'],
  ['a reply for each check', FEE, [{ number: 1400 }, /bye/i, { not: 'refund' }]],
  ['a turn with no text beside it', [undefined, 'The fee.'], 'fee'],
  ['a plain match beside an accident', [...FEE, 'Or 400.'], '400'],
  ['a predicate on data', [{ fee: 1 }, { fee: 0 }], (reply: { fee: number }) => reply.fee > 0],
])('said holds for %s', async (_, replies, said) => {
  expect((await told(replies, said)).text).toBe('');
});

test.each<[string, unknown[], unknown, RegExp]>([
  ['no reply meets it', FEE, 'refund', /none of the replies contain "refund"\s+reply 1: "The fee.*\s+reply 2: "Bye."/],
  ['a reply nearly does', FEE, 'FEE', /reply 1 does not contain "FEE", except in another case/],
  ['only the user said it', FEE, 'Go on', /none of the replies/],
  ['it spans two replies', FEE, /400.*Bye/s, /none of the replies match/],
  ['an earlier reply has what is banned', FEE, ['Bye', { not: 'fee' }], /reply 1 must not contain "fee": "The fee/],
  ['a reply is no text', [{ text: 'fee' }, 'fee'], 'fee', /expect\.said needs text/],
  ['the last turn returns an error', ['fee', new Error('Down')], () => true, /the agent returned Error: Down/],
  ['it is met by accident', FEE, '400', /expect\.said "400" was found only inside another number.*\[loose-reply\]/],
  ['only reasoning meets it', ['<think>fee</think>Hi', 'Bye.'], (reply: string) => reply.includes('fee'), /reasoning/],
  ['an earlier reply has another case', FEE, ['Bye', { not: 'FEE' }], /another case.*\[loose-reply\]/],
  ['it only bans, and the agent is idle', FEE, { not: 'refund' }, /\[idle-run\]/],
  ['the last reply looks like an error', ['The fee.', 'Error: no key'], 'fee', /\[unanswered\]/],
])('said does not pass where %s', async (_, replies, said, message) => {
  const { status, text } = await told(replies, said);
  expect([status === 'passed', text]).toEqual([false, expect.stringMatching(message)]);
});

test('in a single turn, said checks the last reply', async () => {
  expect((await told(['Error: no key'], 'no key')).text).toBe('');
});

test('reply still looks at the last turn alone', async () => {
  expect((await told(FEE, 'fee', { reply: 'fee' })).text).toContain('the reply does not contain "fee"');
});

test('with no agent, said checks what the body returns', async () => {
  const status = async (reply: string) =>
    (await play({ agent: undefined, expect: { said: 'fee' } }, 'live', { body: () => reply })).status;
  expect([await status('The fee.'), await status('Bye.')]).toEqual(['passed', 'failed']);
});

test.each<[unknown[], unknown]>([
  [FEE, 'fee'],
  [[{ fee: 1 }, { fee: 0 }], (reply: { fee: number }) => reply.fee > 0],
])('the audit repeats the replies %j, and said catches its idle agent', async (replies, said) => {
  const spec = { world: counter(), request: 'Hello', ...saying(replies, { said }) };
  const history = { passing: (await play(spec)).runs, absence: '', callsInWorld: [] };
  const audit = await auditScenario(planScenario('Scenario', [spec], undefined), history);
  expect(audit).toMatchObject({ idle: 'caught', notAudited: undefined, survivors: [] });
});
