import type { JsonObject } from '../../../src/util/json/json';
import type { ModelRequest } from '../../../src/edge/model/model-request';
import { chatCompletions } from '../../../src/edge/model/protocols/chat-completions';
import { compileMasks } from '../../../src/edge/model/recording/mask';
import { ReplaySource } from '../../../src/edge/model/recording/replay-source';
import { DeltaWriter } from '../../../src/edge/model/recording/request-delta';
import type { StoredExchange } from '../../../src/edge/model/recording/stored-run';
import { Secrets } from '../../../src/util/text/secrets';

type Recorded = [request: JsonObject, response: string | StoredExchange['response']];
type Options = Partial<ConstructorParameters<typeof ReplaySource>[1]>;

/** A request with one message for each letter. */
const chat = (letters: string, more: JsonObject = {}) => ({
  model: 'm',
  messages: [...letters].map((content) => ({ content })),
  ...more,
});

/** `ask` gives the text of the answer, or the status of one that failed. A request that is not recorded gets 400. */
function replay(recorded: Recorded[] | undefined, options: Options = {}, timedOutMs?: number) {
  const writer = new DeltaWriter();
  const stored = recorded?.map(([request, response]) => ({
    api: 'responses',
    request: writer.next(request),
    response: typeof response === 'string' ? { text: response } : response,
  }));
  const usual = { mask: compileMasks([]), secrets: new Secrets(), signal: new AbortController().signal };
  const source = new ReplaySource(stored && { exchanges: stored, timedOutMs }, {
    ...usual,
    absence: 'No recording.',
    ...options,
  });
  async function ask(body: JsonObject, signal?: AbortSignal, api = 'responses') {
    const { response } = await source.serve({
      protocol: { ...chatCompletions, name: api },
      body,
      signal,
    } as ModelRequest);
    return response.status < 300 ? Buffer.from(response.body).toString() : response.status;
  }
  async function askEach(...bodies: JsonObject[]) {
    const answers = [];
    for (const body of bodies) answers.push(await ask(body));
    return answers;
  }
  return { source, ask, askEach };
}

test('recorded requests get their own answers, offline, in any order', async () => {
  const { source, askEach } = replay([
    [chat('a'), 'A'],
    [chat('b'), 'B'],
    [chat('c'), 'C'],
  ]);
  expect(await askEach(chat('b'), chat('c'), chat('a'))).toEqual(['B', 'C', 'A']);
  expect([source.offline, source.error()]).toEqual([true, undefined]);
});

test('each answer is given once, and equal requests get theirs in order', async () => {
  const { source, askEach } = replay([
    [chat('a'), 'A'],
    [chat('b'), 'B1'],
    [chat('b'), 'B2'],
  ]);
  expect(await askEach(chat('b'), chat('b'), chat('a'), chat('b'))).toEqual(['B1', 'B2', 'A', 400]);
  expect(source.error()).toBe('The agent made request 4, but the recording has 3 requests.');
});

describe.each(['the first', 'a later'])('%s request is refused, and errors the run, if it has', (which) => {
  test.each<[string, JsonObject]>([
    ['an extra message', chat('abc')],
    ['a message too few', chat('a')],
    ['another last message', chat('ax')],
    ['another first message', chat('xb')],
    ['its messages in another order', chat('ba')],
    ['text in place of messages', chat('', { messages: 'ab' })],
    ['another model', chat('ab', { model: 'n' })],
    ['an extra field', chat('ab', { seed: 1 })],
    ['a field too few', { messages: chat('ab').messages }],
  ])('%s', async (_, request) => {
    const { source, ask } = replay(
      [
        [chat('a'), 'A'],
        [chat('ab'), 'B'],
      ].slice(which === 'a later' ? 0 : 1) as Recorded[],
    );
    if (which === 'a later') await ask(chat('a'));
    expect(await ask(request)).toBe(400);
    expect(source.error()).toContain('differs from the recorded one');
  });
});

test('a message that the agent sends again is still held against a recording in which it had changed', async () => {
  const first = chat('a');
  const { askEach } = replay([
    [first, 'A'],
    [chat('xb'), 'B'],
  ]);
  expect(await askEach(first, chat('', { messages: [...first.messages, { content: 'b' }] }))).toEqual(['A', 400]);
});

test('the same body for another API is another request', async () => {
  const { source, ask } = replay([[chat('a'), 'A']]);
  expect(await ask(chat('a'), undefined, 'chat-completions')).toBe(400);
  expect(source.error()).toContain('to the API "chat-completions", and the recording has no request to it');
});

test('the first miss is told, against the nearest recorded request, even if a later request matches', async () => {
  const { source, askEach } = replay([
    [chat('xy'), 'X'],
    [chat('ab'), 'A'],
    [chat('yx'), 'Y'],
  ]);
  expect(await askEach(chat('ac'), chat('z'), chat('ab'))).toEqual([400, 400, 'A']);
  expect(source.error()).toBe(
    'Request 1 differs from the recorded one (- recorded, + now):\nIn a message of the user:\n- "b"\n+ "c"',
  );
});

test.each([
  [6, '+ messages/5  { content: "a" }'],
  [9, '… and 3 more'],
])('of %d differences, six are shown', async (length, last) => {
  const { source, ask } = replay([[chat(''), 'A']]);
  await ask(chat('a'.repeat(length)));
  expect(source.error()?.split('\n').slice(6).at(-1)).toBe(last);
  expect(source.error()).not.toContain('messages/6');
});

test('with no recording, every request is refused', async () => {
  const { source, ask } = replay(undefined);
  expect([await ask(chat('a')), source.error()]).toEqual([400, 'No recording.']);
});

test.each(['[masked]', '1'])('a mask applies to a recording that has %s, and hides nothing else', async (at) => {
  const { askEach } = replay([[chat('a', { at }), 'A']], { mask: compileMasks(['at']) });
  expect(await askEach(chat('b', { at: '2' }), chat('a', { at: '2' }))).toEqual([400, 'A']);
});

test('a credential matches its redacted form, and is not shown in a miss', async () => {
  const secrets = new Secrets();
  secrets.add('dummy-credential');
  const { source, askEach } = replay([[chat('a', { user: '[redacted]' }), 'A']], { secrets });
  expect(await askEach(chat('a', { user: 'dummy-credential!' }), chat('a', { user: 'dummy-credential' }))).toEqual([
    400,
    'A',
  ]);
  expect(source.error()).not.toContain('dummy-credential');
});

describe('a recorded failure', () => {
  test.each([300, 500])('with status %d is given again to each retry', async (status) => {
    const { askEach } = replay([
      [chat('a'), { status, text: '' }],
      [chat('b'), 'B'],
    ]);
    expect(await askEach(chat('a'), chat('a'), chat('b'))).toEqual([status, status, 'B']);
  });

  test('of the connection is given again too', async () => {
    const { ask } = replay([[chat('a'), { broken: 'reset' }]]);
    await expect(ask(chat('a'))).rejects.toThrow('fetch failed');
    await expect(ask(chat('a'))).rejects.toThrow('fetch failed');
  });

  test('gives way to a later answer to the same request', async () => {
    const { askEach } = replay([
      [chat('a'), { status: 500, text: '' }],
      [chat('a'), 'A'],
    ]);
    expect(await askEach(chat('a'), chat('a'))).toEqual([500, 'A']);
  });
});

describe('a request that the agent had aborted', () => {
  const aborted = (): Recorded[] => [[chat('a'), { aborted: true }]];
  const WAITED = 'The agent waited for an answer that the recording lacks';

  test('is held until the agent aborts it again', async () => {
    const [{ source, ask }, agent] = [replay(aborted()), new AbortController()];
    const answer = ask(chat('a'), agent.signal);
    await new Promise(setImmediate);
    expect(source.error()).toContain(WAITED);
    agent.abort('enough');
    await expect(answer).rejects.toBe('enough');
    expect(source.error()).toBeUndefined();
  });

  test('may be aborted already', async () => {
    const { source, ask } = replay(aborted());
    await expect(ask(chat('a'), AbortSignal.abort('enough'))).rejects.toBe('enough');
    expect(source.error()).toBeUndefined();
  });

  test("errors the run if only the run's end aborts it", async () => {
    const signal = AbortSignal.abort('the run ended');
    const { source, ask } = replay(aborted(), { signal });
    await expect(ask(chat('a'), signal)).rejects.toBe('the run ended');
    expect(source.error()).toContain(WAITED);
  });

  test('errors the run if the agent has no way to abort it', async () => {
    const { source, ask } = replay(aborted());
    expect(await ask(chat('a'))).toBe(400);
    expect(source.error()).toContain(WAITED);
  });
});

test('a run that timed out does so again, at its last request and no earlier one', async () => {
  const timeOut = jest.fn(async () => {});
  const { source, ask } = replay(
    [
      [chat('a'), { aborted: true }],
      [chat('b'), { aborted: true }],
    ],
    { timeOut },
    1000,
  );
  await ask(chat('a'));
  expect(timeOut).not.toHaveBeenCalled();
  expect(await ask(chat('b'))).toBe(400);
  expect(timeOut).toHaveBeenCalledTimes(1);
  expect(source.error()).toBeUndefined();
});

test('a credential in an answer is put back, and one that this run lacks is named', async () => {
  const secrets = new Secrets();
  secrets.addKey('dummy-credential');
  const { source, ask } = replay([[chat('a'), '[redacted]{#1} [redacted]{GONE}']], { secrets });
  expect([await ask(chat('a')), ...source.absentSecrets]).toEqual(['dummy-credential [redacted]', 'GONE']);
});

test.each([
  [['a'], 'a'],
  ['a', ['a']],
])('a later request recorded with %j is not one with %j', async (recorded, sent) => {
  const { askEach } = replay([
    [{ stop: [] }, 'A'],
    [{ stop: recorded }, 'B'],
  ]);
  expect(await askEach({ stop: [] }, { stop: sent })).toEqual(['A', 400]);
});
