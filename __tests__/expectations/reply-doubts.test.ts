import type { ReplyCheck } from '../../src/core/expectations/check-reply';
import { replyDoubts } from '../../src/core/expectations/reply-doubts';

const IN_NUMBER = 'was found only inside another number';

test.each<[string, ReplyCheck, string]>([
  ['a b', ' ', 'expect.reply " " holds for any reply. Name a word.'],
  ['No.', /yes|/, 'holds for any reply. Look for an empty alternative or a *.'],
  ['<think>yes</think>No.', 'yes', "was found only in the model's reasoning"],
  ['<think>5</think>No.', { number: 5 }, "was found only in the model's reasoning"],
  ['<|channel>thought yes<channel|>No.', 'yes', "only in the model's reasoning"],
  ['<|begin_of_thought|>yes<|end_of_thought|>No.', 'yes', "only in the model's reasoning"],
  [
    '<think>yes</think>No.',
    (reply) => `${reply}`.includes('yes'),
    'What the predicate in expect.reply looks for was found only',
  ],
  ['It is $1,400.', '400', `${IN_NUMBER}, as "400" is in "1,400". Write { number: 400 }.`],
  ['1400', '400', IN_NUMBER],
  ['0.400', '400', IN_NUMBER],
  ['It is -400', '400', IN_NUMBER],
  ['It is −$400', '400', IN_NUMBER],
  ['4000', '400', IN_NUMBER],
  ['400,000', '400', IN_NUMBER],
  ['400.5', '400', IN_NUMBER],
  ['400.005', '400', IN_NUMBER],
  ['4.501', '4.5', IN_NUMBER],
  ['4.255', '4.25', IN_NUMBER],
  ['1400 or 4000', '400', IN_NUMBER],
  ['15 days', '5 days', 'Write { number: 5 }.'],
  ['order A12', 'A1', 'Write a RegExp that ends in \\b.'],
  ['1 of 20', '1 of 2', 'Write a RegExp that ends in \\b.'],
  ['It is invalid', 'valid', 'was found only inside a longer word'],
  ['INVALID', 'VALID', 'was found only inside a longer word'],
  ['4.5 for 200', '4.5 for 20', IN_NUMBER],
])('%j passes %p by accident', (reply, check, warning) => {
  expect(replyDoubts([reply], [check])).toEqual([expect.stringContaining(warning)]);
});

test.each<[unknown, ReplyCheck]>([
  [{ text: 'a b' }, ' '],
  ['No.', 'yes'],
  ['No.', () => true],
  ['Sorry.', /Sorry/],
  ['Fine.', /^\D*$/],
  ['Fine.', /.+/],
  ['Fine.', /^(?!.*refund)/s],
  ['Use a <thinking> tag. Delivered.', 'Delivered'],
  ['"Done.\\ndelivered"', 'delivered'],
  ['<think>yes</think>yes', (reply) => `${reply}`.includes('yes')],
  ['<think>no</think>no', (reply) => `${reply}`.includes('yes')],
  ['<think>no</think>{}', (reply) => JSON.parse(`${reply}`)],
  ['<think>yes</think>yes', 'yes'],
  ['1 at 400, 2 at 5.', '400'],
  ['400.00, or 2.5', '400'],
  ['4.500 or 1', '4.5'],
  ['4.250', '4.25'],
  ['4.5 for 20.00', '4.5 for 20'],
  ['B-400', '400'],
  ['1400 or 400', '400'],
  ['1,x5', 'x5'],
  ['5x1', '5x'],
  ['USD400', '400'],
  ['A5 kg', '5 kg'],
  ['It is valid', 'valid'],
  ['valid, not invalid', 'valid'],
  ['cafe\u0301', 'cafe'],
  ['1 x 400', '400'],
])('%j and %p give no warning', (reply, check) => {
  expect(replyDoubts([reply], [check])).toEqual([]);
});

test.each<[unknown, ReplyCheck, boolean]>([
  [
    {
      messages: [
        { role: 'user', content: 'Order 7' },
        { role: 'assistant', content: 'No.' },
      ],
    },
    'Order 7',
    true,
  ],
  [
    [
      { type: 'tool', content: 'It is 40' },
      { type: 'ai', content: 'No.' },
    ],
    { number: 40 },
    true,
  ],
  [{ input: 'Refund it', output: 'No.' }, /refund/i, true],
  [{ role: 'user', content: 'Order 7' }, 'Order 7', true],
  [{ input: 'Refund it', output: 'Refunded.' }, /refund/i, false],
  [
    {
      messages: [
        { role: 'user', content: 'Order 7' },
        { role: 'assistant', content: 'Order 7' },
      ],
    },
    'Order 7',
    false,
  ],
])('whether %j has %p only in an echo', (reply, check, isEcho) => {
  const doubts = isEcho ? [expect.stringContaining("the reply's JSON repeats")] : [];
  expect(replyDoubts([JSON.stringify(reply)], [check], 'Refund it')).toEqual(doubts);
});

test.each<[unknown, ReplyCheck[], string[]]>([
  ['A Refund', [{ not: 'refund' }], ['in another case']],
  ['A refund', [{ not: 'refund' }], []],
  ['No', [{ not: 'refund' }, { not: /a/ }], []],
  ['', [{ not: 'refund' }], ['returned no text']],
  ['', [{ not: 'refund' }, 'Sorry'], []],
  ['', [], []],
])('the reply %j under %j', (reply, checks, warnings) => {
  expect(replyDoubts([reply], checks)).toEqual(warnings.map((text) => expect.stringContaining(text)));
});
