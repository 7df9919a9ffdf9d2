import { play } from '../model/stage';

const under = (not: unknown, reply: unknown) =>
  play({ agent: () => reply, expect: { reply: [{ not }, ...(reply ? [/o/] : [])] } });

test.each<[unknown, string, string]>([
  ['refund', 'No money back.', 'passed'],
  ['refund', 'Your refund is on its way.', 'failed'],
  ["can't", 'No, I can’t.', 'failed'],
  ['a refund', 'No, a\u00a0refund.', 'failed'],
  [/\d{4}/g, 'Code 1234', 'failed'],
  [/\d{4}/g, 'Code 123', 'passed'],
])('{ not: %p } of %p has %s', async (not, reply, status) => {
  const result = await under(not, reply);
  expect([result.status, result.warnings, result.text.includes('the reply must not')]).toEqual([
    status,
    undefined,
    status === 'failed',
  ]);
});

test('a pass that is an accident raises a doubt', async () => {
  expect((await under('refund', 'Refund on its way')).warnings).toEqual([expect.stringContaining('in another case')]);
  expect((await under('refund', undefined)).warnings).toEqual([
    expect.stringContaining('returned no text'),
    expect.stringContaining('asked no model'),
  ]);
});

test.each(['', 4, ['a']])('{ not: %p } is refused', (not) =>
  expect(under(not, 'o')).rejects.toThrow('{ not: a substring'),
);
