import { says } from '../model/provider';
import { newClient, play, provider, UNCHANGED } from '../model/stage';

const STOP = '###STOP###';

/** A conversation in which the user's model gives these answers. */
async function conversation(answers: string[], mode: 'live' | 'record' | 'replay' = 'live') {
  const asked: string[] = [];
  provider.handler = ({ messages }) => says(answers[asked.push(JSON.stringify(messages)) - 1] ?? 'Too many.');
  const heard: string[] = [];
  const agent = ({ request }: { request: string }) => (heard.push(request), 'Done.');
  const user = { model: 'm', goal: 'Be helped.', client: newClient() };
  const { status, text } = await play({ agent, user, request: 'Hello', expect: UNCHANGED }, mode);
  return { status, text, asked, heard };
}

test.each(['', ' \n', '<think>Nothing is left.</think>'])('a user who answers %j is asked again', async (empty) => {
  const { status, asked, heard } = await conversation([empty, STOP]);
  expect([status, heard]).toEqual(['passed', ['Hello']]);
  expect(asked.map((request) => request.includes('must not be empty'))).toEqual([false, true]);
});

test('the second try is recorded, and replays', async () => {
  await conversation(['', STOP], 'record');
  expect(await conversation([], 'replay')).toMatchObject({ status: 'passed', asked: [] });
});

test('each turn has its own second try, whose words reach the agent', async () => {
  expect(await conversation(['', 'More', '', STOP])).toMatchObject({ status: 'passed', heard: ['Hello', 'More'] });
});

test('two empty answers are not taken for the end', async () => {
  const { status, text, asked } = await conversation(['', '']);
  expect([status, asked.length, text]).toEqual(['errored', 2, expect.stringContaining('user said nothing')]);
});
