import { atDesk, saying } from './desk';

const calls = ['refund'];

test.each(['reply', 'endsLike', 'blocked', 'judge'])('expect.%s raises a doubt if it is undefined', async (name) => {
  const { status, warnings } = await atDesk({ expect: { changes: 'any', calls, [name]: undefined } });
  expect([status, warnings]).toEqual(['passed', saying(`expect: "${name}" is undefined`)]);
});

test('changes that are undefined get one, where a body leaves the state unchecked', async () => {
  const { warnings } = await atDesk({ expect: { changes: undefined, calls } }, { body() {} });
  expect(warnings).toEqual(saying('expect: "changes" is undefined'));
});

test('a limit of a budget gets one', async () => {
  const { warnings } = await atDesk({ budget: { calls: 5, tokens: undefined } });
  expect(warnings).toEqual(saying('budget: "tokens" is undefined'));
});

test('strict fails an undefined check, and not one that is left out', async () => {
  const statusOf = async (more: object) =>
    (await atDesk({ expect: { changes: 'any', calls, ...more } }, { strict: true })).status;
  expect([await statusOf({ reply: undefined }), await statusOf({})]).toEqual(['failed', 'passed']);
});
