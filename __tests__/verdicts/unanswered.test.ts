import { setTimeout as sleep } from 'node:timers/promises';
import { transcript } from '../../src';
import { openaiAgent } from '../../src/sdk/openai-agent';
import type { Run } from '../../src/run/spec';
import { failing, says, type Handler } from '../model/provider';
import { ask, loop, newClient, play, provider, swallowing, UNCHANGED } from '../model/stage';
import { saying } from './desk';

const JSON_TYPE = { 'content-type': 'application/json' };
const client = () => newClient({ maxRetries: 0 });
const firstFails =
  (handler: Handler = failing(429, 'Slow down'), asked = 0): Handler =>
  (...args) =>
    asked++ === 0 ? handler(...args) : says('Fine.');
const ending =
  (content: unknown, finish_reason: string): Handler =>
  () => ({
    choices: [{ message: { role: 'assistant', content }, finish_reason }],
  });

describe('a failed request', () => {
  test.each([
    ['Refund me', 'Thanks'],
    ['Yes', 'Yes'],
  ])('is not made up for by the next turn: %s, %s', async (request, next) => {
    provider.handler = firstFails();
    const { status, text } = await play({
      agent: swallowing(loop({ client: client() })),
      request,
      turns: [next],
      expect: UNCHANGED,
    });
    expect([status, text]).toEqual(['errored', expect.stringContaining('HTTP 429')]);
  });

  test("nor is one that the client's time limit aborted", async () => {
    provider.handler = firstFails(() => {});
    const agent = (run: Run) => {
      const isFirst = run.messages.length === 1;
      return swallowing(loop({ client: newClient({ maxRetries: 0, timeout: isFirst ? 300 : undefined }) }))(run);
    };
    expect((await play({ agent, turns: ['Thanks'], expect: UNCHANGED })).status).toBe('errored');
  });

  describe('that is aborted beside a guardrail', () => {
    /** `abort` is called once the guardrail has its answer. With `isEarly`, it is called before that is sent. */
    function aborting(abort: (stop: () => void) => unknown, isEarly = false) {
      const controller = new AbortController();
      const stop = () => controller.abort();
      provider.handler = ({ messages }, response) => {
        if (messages[0]?.content === 'Refund me') return;
        if (!isEarly) return says('Safe.');
        void main.then(() => response.writeHead(200, JSON_TYPE).end(JSON.stringify(says('Safe.'))));
        abort(stop);
      };
      let main: Promise<unknown>;
      const agent = () => {
        main = ask(client(), 'Refund me', controller.signal).catch(() => {});
        return Promise.all([main, ask(client(), 'Is this safe?').then(() => isEarly || abort(stop))]);
      };
      return play({ agent, expect: UNCHANGED });
    }

    test('is forgiven if that answer made the agent abort it, and not if it had yet to come', async () => {
      const { status, warnings } = await aborting((stop) => stop());
      expect([status, warnings]).toEqual(['passed', undefined]);
      expect((await aborting((stop) => stop(), true)).warnings).toEqual(saying('aborted before its end'));
    });

    test.each([false, true])('raises a doubt if a timer did, however soon, early: %s', async (isEarly) => {
      expect((await aborting((stop) => setTimeout(stop), isEarly)).warnings).toEqual(saying('after or beside it'));
    });

    test('raises a doubt if the agent has waited for anything else', async () => {
      expect((await aborting((stop) => sleep(5).then(stop))).warnings).toEqual(saying('aborted before its end'));
    });
  });

  test('nor by a turn that the agent conducts by itself', async () => {
    provider.handler = firstFails();
    const first = { role: 'user' as const, content: 'Refund me' };
    const messages = [first, { role: 'assistant' as const, content: 'Sorry.' }, { ...first, content: 'Thanks' }];
    const agent = () =>
      ask(client(), first.content).catch(() => client().chat.completions.create({ model: 'm', messages }));
    expect((await play({ agent, expect: UNCHANGED })).status).toBe('errored');
  });

  test('nor by asking, with no tools, for an apology', async () => {
    provider.handler = firstFails();
    const agent = (run: Run) => loop({ client: client() })(run).catch(() => ask(client(), 'Write an apology'));
    expect((await play({ agent, expect: UNCHANGED })).status).toBe('errored');
  });

  test('is made up for by the same question to another model, under another prompt', async () => {
    provider.handler = firstFails();
    const agent = (run: Run) =>
      loop({ client: client() })(run).catch(() => loop({ system: 'Other', fields: { model: 'n' } })(run));
    const { status, warnings } = await play({ agent, expect: UNCHANGED });
    expect([status, warnings]).toEqual(['passed', undefined]);
  });

  test('raises a doubt where another question of that turn may have been its fallback', async () => {
    provider.handler = firstFails();
    const agent = () => ask(client(), 'A').catch(() => ask(client(), 'B'));
    const { status, warnings } = await play({ agent, expect: UNCHANGED });
    expect([status, warnings]).toEqual(['passed', saying('only a request with another question')]);
  });
});

describe('an answer with nothing in it', () => {
  test.each([null, '<think>So I should'])('at the token limit errors the run: %j', async (content) => {
    provider.handler = ending(content, 'length');
    const { status, text } = await play({ expect: UNCHANGED });
    expect([status, text]).toEqual(['errored', expect.stringContaining('stopped at the token limit')]);
  });

  test('in an earlier turn raises a doubt, although the last reply is checked', async () => {
    provider.handler = firstFails(ending('', 'content_filter'));
    expect((await play({ turns: ['Thanks'], expect: { reply: 'Fine' } })).warnings).toEqual(saying('an empty answer'));
  });

  test.each(['stop', 'content_filter'])('raises a doubt otherwise: %s', async (finish) => {
    provider.handler = ending('', finish);
    expect((await play({ expect: UNCHANGED })).warnings).toEqual(saying('an empty answer'));
  });
});

describe('a run that asked nothing and called nothing', () => {
  const agent = () => 'Sorry, something went wrong.';

  test('raises a doubt, once, if nothing checks its reply', async () => {
    const words = saying('asked no model and called no tool');
    expect((await play({ agent, expect: undefined, forbid: ['add'], runs: 3 })).warnings).toEqual(words);
    const body = ({ world }: Run) => expect(world).toBeUnchanged();
    expect((await play({ agent, expect: undefined }, 'live', { body })).warnings).toEqual(words);
    expect((await play({ agent: undefined, expect: undefined }, 'live', { body })).warnings).toEqual(words);
    expect((await play({ agent, expect: UNCHANGED }, 'record')).warnings).toEqual(words);
  });

  test('gets none if something does, or if the model chose to do nothing', async () => {
    expect((await play({ agent, expect: { reply: 'Sorry' } })).warnings).toBeUndefined();
    const body = ({ reply }: { reply: unknown }) => expect(reply).toMatch('Sorry');
    expect((await play({ agent, expect: undefined }, 'live', { body })).warnings).toBeUndefined();
    provider.handler = () => says('No.');
    expect((await play({ expect: UNCHANGED })).warnings).toBeUndefined();
  });
});

describe("a model's reasoning", () => {
  const judged = (answer: Handler) => {
    provider.handler = answer;
    return play({ agent: () => 'No.', judge: { model: 'j', client: client() }, expect: { judge: 'It is polite.' } });
  };
  const PASS = '{"pass":true}';
  const FAIL = '{"reason":"Rude","pass":false}';

  test.each<[unknown, string]>([
    [`<think>${PASS}</think>Not met`, 'errored'],
    [`${PASS}\n</think>\n\nNot met`, 'errored'],
    [`<think>Perhaps ${PASS}`, 'errored'],
    [`[THINK]${PASS}[/THINK]Not met`, 'errored'],
    [`<|channel|>analysis<|message|>${PASS}<|end|><|channel|>final<|message|>Not met`, 'errored'],
    [`I could answer ${PASS}, but it is not met.`, 'errored'],
    [
      [
        { type: 'reasoning', text: PASS },
        { type: 'text', text: '\nNot met' },
      ],
      'errored',
    ],
    [`<thinking>${PASS}</thinking>${FAIL}`, 'failed'],
    [`<think>${FAIL}</think>\`\`\`json\n${PASS}\n\`\`\``, 'passed'],
    ['{"reason":"It says </think> politely","pass":true}', 'passed'],
  ])("is not a judge's verdict: %j", async (content, status) => {
    expect((await judged(ending(content, 'stop'))).status).toBe(status);
  });

  test('may be all that a judge got to write, or may follow its verdict', async () => {
    expect((await judged(ending(`So far ${PASS}`, 'length'))).text).toContain('cut off at the token limit');
    expect((await judged(ending(`${PASS}\nWait, no.`, 'stop'))).warnings).toEqual(saying('went on writing'));
  });

  test("is not shown to the judge as the agent's words", async () => {
    const judge = { model: 'j', script: [{ say: PASS }] };
    const { runs } = await play({
      agent: () => '<think>I apologise</think>No.',
      judge,
      expect: { judge: 'It is sorry.' },
    });
    expect(runs[0]?.traffic[0]?.sent.at(-1)?.text).toContain('{"assistant":"No."}');
  });

  test("is not a simulated user's words, and does not end the conversation", async () => {
    const script = [{ say: '<think>Later I say ###STOP###</think>Hello' }, { say: 'Bye' }, { say: '###STOP###' }];
    const spec = { agent: () => 'Hi', request: undefined, user: { model: 'u', goal: 'Greet', script } };
    const { runs } = await play({ ...spec, expect: { reply: 'Hi' } });
    expect(runs[0]?.conversation.map(({ content }) => content)).toEqual(['Hello', 'Hi', 'Bye', 'Hi']);
  });

  test("is not openaiAgent's reply", async () => {
    const spec = { agent: openaiAgent({ model: 'm' }), script: [{ say: '<think>It is 42?</think>\nI do not know.' }] };
    const { status, runs } = await play({ ...spec, expect: { reply: '42' } });
    expect([status, runs[0]?.reply]).toEqual(['failed', 'I do not know.']);
  });
});

describe('transcript()', () => {
  const input = { id: 'A' };
  const text = { type: 'text', text: 'One moment.' };
  const STEP = { say: 'One moment.', calls: [{ name: 'refund', args: '{"id":"A"}' }] };

  test.each([
    ['Anthropic', [{ type: 'thinking', thinking: 'Hm' }, text, { type: 'tool_use', id: '1', name: 'refund', input }]],
    ['ai 5 and later', [{ type: 'reasoning', text: 'Hm' }, text, { type: 'tool-call', toolName: 'refund', input }]],
    ['ai 4', [text, { type: 'tool-call', toolCallId: '1', toolName: 'refund', args: input }]],
  ])('reads the calls of %s', (_, content) => {
    expect(
      transcript([
        { role: 'user', content: 'Hi' },
        { role: 'assistant', content },
      ]),
    ).toEqual([STEP]);
  });

  test("makes a step of each answer in a message of ai's user interface", () => {
    const start = { type: 'step-start' };
    const parts = [
      start,
      text,
      { type: 'tool-refund', toolCallId: '1', input },
      start,
      { type: 'text', text: 'Done.' },
    ];
    expect(transcript([{ role: 'assistant', parts }])).toEqual([STEP, { say: 'Done.' }]);
  });

  test.each([
    [{ role: 'model', parts: [{ functionCall: { name: 'refund' } }] }, 'has the role "model"'],
    [{ role: 'assistant', content: [{ toolUse: { name: 'refund' } }] }, 'has a part that is not known'],
    [{ role: 'assistant', content: '', toolCalls: [{ name: 'refund' }] }, 'has calls in "toolCalls"'],
    [{ role: 'assistant', content: { type: 'tool_use' } }, 'has the content'],
  ])('refuses %j', (message, words) => {
    expect(() => transcript([message])).toThrow(`message 0 ${words}`);
  });
});
