import type Anthropic from '@anthropic-ai/sdk';
import type OpenAI from 'openai';
import { anthropicMessages } from '../../src/edge/model/protocols/anthropic-messages';
import { chatCompletions } from '../../src/edge/model/protocols/chat-completions';
import type { Protocol } from '../../src/edge/model/protocols/protocol';
import { responses } from '../../src/edge/model/protocols/responses';
import { readAnswer } from '../../src/edge/model/raw-response';

/** The SDK's own type, with any field left out: a field that it lacks or types otherwise is a compile error. */
type Part<T> = T extends readonly (infer Item)[]
  ? Part<Item>[]
  : T extends object
    ? { [K in keyof T]?: Part<T[K]> }
    : T;

const sse = (events: readonly (object | string)[]) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
const read = (protocol: Protocol, body: object | string, status = 200) =>
  readAnswer(protocol, { status, body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)) });

const CALL = { id: 'c1', name: 'add', args: '{"by":2}' };
const ANSWER = { text: 'On it.', calls: [CALL], usage: { input: 7, output: 3 } };
const add = { name: 'add', arguments: CALL.args };

const chat: Part<OpenAI.ChatCompletion> = {
  choices: [{ message: { content: 'On it.', tool_calls: [{ id: 'c1', type: 'function', function: add }] } }],
  usage: { prompt_tokens: 7, completion_tokens: 3 },
};
const chatStream: Part<OpenAI.ChatCompletionChunk>[] = [
  { choices: [] },
  { choices: [{ index: 0, delta: { role: 'assistant', content: 'On ' } }], usage: null },
  {
    choices: [{ index: 0, delta: { content: 'it.', tool_calls: [{ index: 0, id: 'c1', function: { name: 'add' } }] } }],
  },
  { choices: [{ index: 0, delta: { tool_calls: [{ index: 0, function: { arguments: '{"by"' } }] } }] },
  { choices: [{ index: 0, delta: { tool_calls: [{ index: 0, function: { arguments: ':2}' } }] } }] },
  { choices: [{ index: 0, delta: {}, finish_reason: 'tool_calls' }] },
  { choices: [], usage: chat.usage },
];

const output: Part<OpenAI.Responses.ResponseOutputItem>[] = [
  { type: 'reasoning', content: [{ type: 'reasoning_text', text: 'Hm.' }] },
  { type: 'message', content: [{ type: 'output_text', text: 'On it.' }] },
  { type: 'function_call', id: 'fc_1', call_id: 'c1', ...add },
];
const response: Part<OpenAI.Responses.Response> = { output, error: null, usage: { input_tokens: 7, output_tokens: 3 } };
const responseStream: Part<OpenAI.Responses.ResponseStreamEvent>[] = [
  { type: 'response.created', response: { output: [] } },
  ...output.map((item) => ({ type: 'response.output_item.done' as const, item })),
  { type: 'response.completed', response },
];

const message: Part<Anthropic.Message> = {
  content: [
    { type: 'thinking', thinking: 'Hm.' },
    { type: 'text', text: 'On it.' },
    { type: 'tool_use', id: 'c1', name: 'add', input: { by: 2 } },
  ],
  usage: { input_tokens: 1, cache_read_input_tokens: 4, cache_creation_input_tokens: 2, output_tokens: 3 },
};
const messageStream: Part<Anthropic.RawMessageStreamEvent>[] = [
  { type: 'message_start', message: { content: [], usage: { ...message.usage, output_tokens: 1 } } },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'On it.' } },
  { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 'c1', name: 'add', input: {} } },
  { type: 'content_block_delta', index: 1, delta: { type: 'input_json_delta', partial_json: '{"by"' } },
  { type: 'content_block_delta', index: 1, delta: { type: 'input_json_delta', partial_json: ':2}' } },
  { type: 'message_delta', usage: { input_tokens: null, output_tokens: 3 } },
  { type: 'message_stop' },
];

describe.each([
  { protocol: chatCompletions, plain: chat, events: chatStream as object[], needed: 6 },
  { protocol: responses, plain: response, events: responseStream as object[], needed: 5 },
  { protocol: anthropicMessages, plain: message, events: messageStream as object[], needed: 8 },
])('$protocol.name', ({ protocol, plain, events, needed }) => {
  test('is read plain and streamed, with CRLF, comments or no last blank line', () => {
    const stream = sse(events);
    for (const body of [plain, stream, stream.replaceAll('\n', '\r\n'), `: waiting\n\n${stream}`, stream.trimEnd()])
      expect(read(protocol, body)).toEqual({ ...ANSWER, usage: expect.objectContaining(ANSWER.usage) });
  });

  test('is an error wherever its stream is cut', () => {
    const stream = sse(events.slice(0, needed)).trimEnd();
    const lengths = Array.from(stream, (_, length) => length);
    expect(lengths.filter((length) => read(protocol, stream.slice(0, length)).error === undefined)).toEqual([]);
  });

  test('is an error with a garbled event, which the SDKs throw at', () => {
    expect(read(protocol, sse(['{"cho', ...events])).error).toContain('is not JSON: {"cho');
  });

  test.each([
    [{ error: { message: 'Too busy' } }],
    [{ error: 'Too busy' }],
    [{ object: 'error', message: 'Too busy' }],
    [{ detail: 'Too busy' }],
    [{ type: 'error', error: { type: 'overloaded_error', message: 'Too busy' } }],
    [[{ error: { code: 503, message: 'Too busy' } }]],
    ['Too busy'],
    ['event: error\ndata: {"message":"Too busy"}\n\n'],
    [sse([{ error: { message: 'Too busy' } }, '[DONE]'])],
    [sse([...events, { object: 'error', message: 'Too busy' }, '[DONE]'])],
  ])("keeps the provider's words from %j", (body) => {
    for (const status of [200, 503]) expect(read(protocol, body, status).error).toContain('Too busy');
  });
});

describe('servers that imitate Chat Completions', () => {
  const look = { name: 'look', arguments: '' };
  test.each<[string, object[][], string]>([
    ['no index', [[{ id: 'a', function: add }], [{ id: 'b', function: add }]], 'add{"by":2} add{"by":2}'],
    [
      'index 0 for all',
      [[{ index: 0, id: 'a', function: look }], [{ index: 0, id: 'b', function: add }]],
      'look add{"by":2}',
    ],
    ['no id', [[{ function: add }], [{ function: add }]], 'add{"by":2} add{"by":2}'],
    ['no id, in one event', [[{ function: look }, { function: add }]], 'look add{"by":2}'],
    ['no id, and a name ahead of its arguments', [[{ function: add }], [{ function: look }]], 'add{"by":2} look'],
    [
      'a name in each piece',
      [...'{}'].map((text) => [{ index: 0, id: 'a', function: { name: 'add', arguments: text } }]),
      'add{}',
    ],
    [
      'a name in parts',
      [[{ index: 0, id: 'a', function: { name: 'lo' } }], [{ index: 0, function: { name: 'ok' } }]],
      'look',
    ],
    [
      'a new id for each piece',
      [[{ index: 0, id: 'a', function: look }], [{ index: 0, id: 'b', function: { arguments: '{}' } }]],
      'look{}',
    ],
    [
      'calls in turns',
      [
        [
          { index: 0, function: look },
          { index: 1, function: add },
        ],
        [{ index: 0, function: { arguments: '{}' } }],
      ],
      'look{} add{"by":2}',
    ],
    ['arguments as an object', [[{ id: 'a', function: { name: 'add', arguments: { by: 2 } } }]], 'add{"by":2}'],
  ])('stream calls with %s', (_, pieces, expected) => {
    const events = pieces.map((calls) => ({ choices: [{ delta: { tool_calls: calls } }] }));
    const { calls, error } = read(chatCompletions, sse([...events, '[DONE]']));
    expect([calls.map(({ name, args }) => name + args).join(' '), error]).toEqual([expected, undefined]);
  });

  test.each([
    [
      { content: [{ type: 'text', text: 'Hi' }], tool_calls: null },
      { text: 'Hi', calls: [] },
    ],
    [
      { content: null, refusal: 'No' },
      { text: 'No', calls: [] },
    ],
    [
      { function_call: add, tool_calls: [] },
      { text: '', calls: [{ name: 'add', args: CALL.args }] },
    ],
    [
      { tool_calls: [{ id: 'c1', type: 'custom', custom: { name: 'add', input: CALL.args } }] },
      { text: '', calls: [{ ...CALL, isText: true }] },
    ],
  ])('answer with %j', (said, expected) => {
    expect(read(chatCompletions, { choices: [{ message: said }], error: null })).toEqual(expected);
  });
});

test('Responses: items that the last event leaves out, and a failure in it', () => {
  const ending = (type: string, fields: object) =>
    sse([...responseStream.slice(0, -1), { type, response: { ...response, ...fields } }]);
  expect(read(responses, ending('response.completed', { output: [] }))).toEqual(ANSWER);
  expect(read(responses, ending('response.failed', { error: { message: 'Broke' } })).error).toBe('Broke');
});

test.each<[Protocol, object]>([
  [
    responses,
    {
      instructions: 'S',
      input: [
        { role: 'user', content: 'U' },
        { type: 'function_call_output', call_id: 'c1', output: 'T' },
      ],
    },
  ],
  [
    anthropicMessages,
    {
      system: [{ text: 'S' }],
      messages: [
        { role: 'user', content: 'U' },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: 'T' }] },
      ],
    },
  ],
  [
    chatCompletions,
    {
      messages: [
        { role: 'developer', content: 'S' },
        { role: 'user', content: [{ text: 'U' }] },
        { role: 'tool', tool_call_id: 'c1', content: 'T' },
      ],
    },
  ],
])('the messages of a request are read alike in protocol %#', (protocol, request) => {
  expect(protocol.messagesIn(request as never)).toEqual([
    { role: 'system', text: 'S' },
    { role: 'user', text: 'U' },
    { role: 'tool', text: 'T', callId: 'c1' },
  ]);
});
