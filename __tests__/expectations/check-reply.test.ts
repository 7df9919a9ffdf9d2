import { checkReply, isReplyCheck, type ReplyCheck } from '../../src/core/expectations/check-reply';

test.each<[unknown, ReplyCheck]>([
  ['It is done.', 'done'],
  ['5\u00a0kg', '5 kg'],
  ['5 kg', '5\u00a0kg'],
  ['cafe\u0301', 'cafe'],
  ['done', /^done$/],
  ['That is $1,400.00.', { number: 1400 }],
  [{ ok: true }, (reply) => reply !== null],
])('the reply %j passes %p', (reply, check) => {
  expect(checkReply(reply, [check])).toEqual([]);
});

test.each<[unknown, ReplyCheck, string]>([
  ['No.', 'done', 'contain "done"'],
  [undefined, 'done', 'contain "done"'],
  [null, 'null', 'contain "null"'],
  ['No.', '\u200b', 'contain "\u200b", except with U+200B made plain'],
  ['Done.', 'done', 'contain "done", except in another case'],
  ['So it’s done', "it's", 'contain "it\'s", but a text that looks like it: "it\\u2019s" for "it\'s"'],
  ['ﬁne… it’s', "it's", 'contain "it\'s", except with U+FB01, U+2026, U+2019 made plain'],
  ['No.', /done/, 'match /done/'],
  [undefined, /^/, 'match /^/'],
  ['a\u00a0b', /a b/, 'match /a b/, except with U+00A0 made plain'],
  ['$1,400 or 5', { number: 400 }, 'have the number 400, only 1400, 5'],
  [null, { number: 0 }, 'have the number 0'],
  ['', Boolean, `satisfy ${Boolean}`],
])('the reply %j fails %p', (reply, check, text) => {
  expect(checkReply(reply, [check])).toMatchObject([{ kind: 'reply', text: `the reply does not ${text}`, calls: [] }]);
});

test('every check counts, and a pattern with the g flag keeps no position', () => {
  const pattern = /b/g;
  expect(checkReply('ab', [pattern, 'x', pattern, 'y']).map(({ expected }) => expected)).toEqual(['"x"', '"y"']);
});

test.each<[unknown, ReplyCheck, string]>([
  [{ text: 'done' }, 'done', 'expect.reply needs text, but the agent returned { text: "done" }'],
  ['done', (async () => false) as never, 'The predicate in expect.reply returned a promise'],
])('a check that cannot judge %j is a mistake in the test', (reply, check, message) => {
  expect(() => checkReply(reply, [check])).toThrow(message);
});

test('a check is a text, a pattern, a finite number or a predicate', () => {
  expect(['a', /a/, { number: 0 }, () => true].filter((check) => !isReplyCheck(check))).toEqual([]);
  expect(['', 1, null, {}, { number: '1' }, { number: NaN }, { number: 1, near: 2 }].filter(isReplyCheck)).toEqual([]);
});

test.each<[unknown, string | RegExp, string | undefined]>([
  ['No.', 'refund', undefined],
  [undefined, 'refund', undefined],
  ['A refund.', 'refund', 'the reply must not contain "refund": "A refund."'],
  ['I can’t', /can't/, 'the reply must not match /can\'t/: "I can’t"'],
  ['I can’t', /can’t/, 'the reply must not match /can’t/: "I can’t"'],
  [`${'-'.repeat(30)}x`, 'x', `the reply must not contain "x": "…${'-'.repeat(20)}x"`],
])('the reply %j under { not: %p }', (reply, not, text) => {
  expect([isReplyCheck({ not }), checkReply(reply, [{ not }])[0]?.text]).toEqual([true, text]);
});
