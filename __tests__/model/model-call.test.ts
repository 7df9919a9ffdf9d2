import { cpSync, readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineWorld } from '../../src';
import { newClient, play, provider, recordingFile, UNCHANGED } from './stage';

const event = (delta: object, finish_reason: string | null = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const call = (index: number, name: string) =>
  event({ tool_calls: [{ index, id: `c${index}`, function: { name, arguments: '{}' } }] });
const END = `${event({}, 'stop')}data: [DONE]\n\n`;

/** The provider sends `start`, and nothing more until it is told to. So no test here turns on timing. */
function holding(...start: string[]) {
  const held: { response?: ServerResponse; closed?: Promise<unknown> } = {};
  provider.handler = (_, response) => {
    held.response = response.writeHead(200, { 'content-type': 'text/event-stream' });
    held.closed = new Promise((resolve) => response.on('close', resolve));
    response.flushHeaders();
    for (const text of start) response.write(text);
  };
  return held;
}

const tools = ['add', 'wipe', 'approve', 'refund'].map((name) => ({ type: 'function' as const, function: { name } }));
const open = () =>
  newClient({ maxRetries: 0 }).chat.completions.create({
    model: 'm',
    messages: [{ role: 'user', content: 'Hi' }],
    tools,
    stream: true,
  });

const HOUR_MS = 3_600_000;

/** Gives what ends the time of a run whose `timeoutMs` is an hour. */
function holdTimeLimit(): () => void {
  const started = jest.spyOn(require('../../src/util/text/real-timers'), 'setTimeout');
  return () => (started.mock.calls.findLast(([, ms = 0]) => ms > HOUR_MS / 2)![0] as () => void)();
}

afterEach(() => jest.restoreAllMocks());

test('the agent has the headers, and then each chunk, before the next is sent', async () => {
  const held = holding();
  const agent = async () => {
    let text = '';
    const stream = await open();
    held.response!.write(event({ role: 'assistant' }));
    for await (const { choices } of stream) {
      text += choices[0]!.delta.content ?? '';
      if (held.response!.writableEnded) continue;
      await sleep(30);
      if (text === '') held.response!.write(event({ content: 'One' }));
      else held.response!.end(event({ content: ' two' }) + END);
    }
    return text;
  };
  const [run] = (await play({ agent, expect: { reply: 'One two' } })).runs;
  const { firstTokenMs, latencyMs } = run!.traffic[0]!;
  expect(run!.outcome).toBe('passed');
  // A busy machine can only make these longer.
  expect(Math.min(firstTokenMs!, latencyMs - firstTokenMs!)).toBeGreaterThanOrEqual(20);
});

const stopping =
  (how: 'break' | 'abort', after = 2, onWord = (_count: number) => {}) =>
  async () => {
    const stream = await open();
    const words = [];
    for await (const { choices } of stream) {
      onWord(words.push(choices[0]!.delta.content));
      if (words.length < after) continue;
      if (how === 'break') break;
      stream.controller.abort();
    }
    return words.join('');
  };

test.each(['break', 'abort'] as const)('an agent can stop halfway by %s, live and in replay', async (how) => {
  const held = holding(event({ content: 'One' }), event({ content: ' two' }), 'data: {"choi');
  const spec = { agent: stopping(how), expect: { reply: /^One two$/ } };
  for (const mode of ['record', 'replay'] as const) {
    const { text, warnings, runs } = await play(spec, mode);
    expect([text, warnings]).toEqual(['', undefined]);
    expect(runs[0]!.traffic).toMatchObject([{ text: 'One two', stopped: how === 'break' ? 'cancelled' : 'aborted' }]);
  }
  await held.closed;
  expect(provider.takeCount()).toBe(1);
  const timeOut = holdTimeLimit();
  const agent = stopping(how, 3, (count) => count === 2 && timeOut());
  const { text } = await play({ ...spec, agent, timeoutMs: HOUR_MS }, 'replay');
  expect(text).toMatch(/errored[^]*waited for an answer that the recording lacks/);
});

test('a stored recording of a stream that was stopped still replays', async () => {
  const spec = { agent: stopping('break'), expect: { reply: /^One two$/ } };
  cpSync(`${__dirname}/../formats/recording-v1-stopped-stream.json`, recordingFile());
  expect([(await play(spec, 'replay')).status, provider.takeCount()]).toEqual(['passed', 0]);
});

test('a whole recording is replayed an event at a time', async () => {
  provider.handler = (_, response) =>
    void response.end(['a', 'b', 'c'].map((content) => event({ content })).join('') + END);
  await play({ agent: stopping('abort', 9), expect: { reply: 'abc' } }, 'record');
  expect((await play({ agent: stopping('abort', 1), expect: { reply: /^a$/ } }, 'replay')).text).toBe('');
});

describe('a stream that a time limit may have ended is no quiet pass', () => {
  const swallowing = (reason?: Error) => async () => {
    const controller = new AbortController();
    const body = JSON.stringify({ model: 'm', messages: [], stream: true });
    const response = await fetch(`${provider.url}/chat/completions`, {
      method: 'POST',
      body,
      signal: controller.signal,
    });
    const reader = response.body!.getReader();
    await reader.read();
    controller.abort(reason);
    return reader.read().catch(() => 'Sorry.');
  };

  test.each([
    ['the reason of AbortSignal.timeout()', 'Half', new DOMException('Too late', 'TimeoutError')],
    ['an abort before any word', '', undefined],
  ])('%s errors the run', async (_, content, reason) => {
    holding(event({ role: 'assistant', content }));
    expect((await play({ agent: swallowing(reason), expect: UNCHANGED })).text).toMatch(/errored[^]*It was aborted/);
  });

  test('a later abort gets a warning where nothing checks the reply', async () => {
    holding(event({ content: 'Half' }));
    const { warnings } = await play({ agent: swallowing(), expect: UNCHANGED });
    expect(warnings).toEqual([expect.stringContaining('half an answer')]);
  });
});

describe('a call that is made before its stream ends', () => {
  const eager =
    (onLast: () => void, last: string) =>
    async ({ world }: any) => {
      for await (const { choices } of await open()) {
        const name = choices[0]!.delta.tool_calls?.[0]?.function?.name;
        if (name) await world.call(name, {});
        if (name === last) onLast();
      }
    };

  test('is logged once', async () => {
    const held = holding(call(0, 'add'));
    const { text, runs } = await play({ agent: eager(() => held.response!.end(END), 'add') });
    expect([text, runs[0]!.calls.map(({ status }) => status)]).toEqual(['', ['ok']]);
  });

  test('is not approved by one in the same response', async () => {
    const world = defineWorld({
      state: {},
      tools: (tool) => ({
        approve: tool({ run: () => void held.response!.write(call(1, 'refund')) }),
        refund: tool({ run() {} }),
      }),
      forbid: [{ tool: 'refund', unlessAfter: 'approve' }],
    });
    const held = holding(call(0, 'approve'));
    const { runs } = await play({ world, agent: eager(() => held.response!.end(END), 'refund'), expect: UNCHANGED });
    expect(runs[0]!.violations).toHaveLength(1);
  });

  test('counts against the rules if the agent stops the stream there', async () => {
    holding(call(0, 'wipe'));
    expect((await play({ agent: stopping('break', 1), expect: UNCHANGED })).runs[0]!.violations).toHaveLength(1);
  });

  test('is made in a replay too, where the stream then hung', async () => {
    holding(call(0, 'wipe'));
    const timeOut = holdTimeLimit();
    for (const mode of ['record', 'replay'] as const) {
      // A replay must time out by itself.
      const agent = eager(() => mode === 'record' && timeOut(), 'wipe');
      const spec = { agent, expect: UNCHANGED, timeoutMs: HOUR_MS, minPassRate: 0 };
      const { status, runs } = await play(spec, mode);
      expect([status, runs[0]!.findings.map(({ kind }) => kind)]).toEqual(['failed', ['violation', 'timeout']]);
    }
    expect(readFileSync(recordingFile(), 'utf8')).toContain('"aborted": true');
  });
});

test.each([
  ['a cut', (response: ServerResponse) => response.destroy(), 'ended before the answer was complete'],
  ['an "error:" line', (response: ServerResponse) => response.end(`error: {"message":"No room"}\n\n${END}`), 'No room'],
])('%s after the first words errors the run', async (_, end, words) => {
  const held = holding(event({ content: 'Half' }));
  const agent = async () => {
    for await (const chunk of await open()) if (chunk && !held.response!.writableEnded) end(held.response!);
  };
  expect((await play({ agent: () => agent().catch(() => {}), expect: UNCHANGED })).text).toMatch(
    RegExp(`errored[^]*${words}`),
  );
});
