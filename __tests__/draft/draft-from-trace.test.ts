// Version 7 makes no spans by itself.
import { generateText, jsonSchema, stepCountIs, tool } from 'ai6';
import { createOpenAI } from 'openai3';
import { draftFromTrace } from '../../src/commands/draft/draft-from-trace';
import { readInput } from '../../src/commands/draft/read-input';
import { Project } from '../support/project';
import { declaredBy } from './support';

// One conversation in each format, written from the formats' references.
const [ASK, SAID, RESULT, ARGS] = ['Cancel B-7', 'It is cancelled.', 'cancelled B-7', { id: 'B-7' }];
const TEXT = JSON.stringify(ARGS);
const user = { role: 'user', content: ASK };
const asks = {
  role: 'assistant',
  content: null,
  tool_calls: [{ id: 'c1', type: 'function', function: { name: 'cancel', arguments: TEXT } }],
};
const told = { role: 'tool', tool_call_id: 'c1', content: RESULT };
const says = { role: 'assistant', content: SAID };
const parts = (role: string, ...all: object[]) => ({ role, parts: all });
const blocks = (role: string, ...content: object[]) => ({ role, content });

const otel = {
  user: parts('user', { type: 'text', content: ASK }),
  asks: parts('assistant', { type: 'tool_call', id: 'c1', name: 'cancel', arguments: ARGS }),
  told: parts('tool', { type: 'tool_call_response', id: 'c1', response: RESULT }),
  says: parts('assistant', { type: 'text', content: SAID }),
};
const chat = (input: object[], output: object) => ({
  'gen_ai.input.messages': JSON.stringify(input),
  'gen_ai.output.messages': JSON.stringify([output]),
});
const TOOL = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'cancel' };
/** Listed last first, as children of one span. */
const spans = (...all: object[]) =>
  all
    .map((attributes, at) => ({
      span_id: `s${at}`,
      parent_span_id: 'root',
      start_time: 10 * at + 1,
      end_time: 10 * at + 2,
      attributes,
    }))
    .reverse();
const GEN_AI = [chat([otel.user], otel.asks), TOOL, chat([otel.user, otel.asks, otel.told], otel.says)];
const asOtlp = (list: any[]) => ({
  resourceSpans: [
    {
      scopeSpans: [
        {
          spans: list.map(({ span_id, start_time, attributes }) => ({
            spanId: span_id,
            startTimeUnixNano: `${start_time}`,
            attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
          })),
        },
      ],
    },
  ],
});
const observed = (type: string, second: number, input: unknown, output: unknown, name = 'llm') => ({
  id: `o${second}`,
  type,
  name,
  startTime: `2025-01-01T00:00:0${second}Z`,
  input: JSON.stringify(input),
  output: JSON.stringify(output),
});

async function spansOfTheAiSdk() {
  const made: any[] = [];
  let parent: string | undefined;
  const tracer: any = {
    async startActiveSpan(name: string, { attributes }: any, work: any) {
      const span = {
        name,
        span_id: `s${made.length}`,
        parent_span_id: parent,
        start_time: made.length,
        attributes: { ...attributes },
      };
      made.push(span);
      parent ??= span.span_id;
      return work({ setAttributes: (more: object) => Object.assign(span.attributes, more), end() {} });
    },
  };
  const answers = [asks, says];
  const fetch = async () => Response.json({ choices: [{ index: 0, message: answers.shift(), finish_reason: 'stop' }] });
  await generateText({
    model: createOpenAI({ apiKey: 'none', baseURL: 'http://127.0.0.1:9/v1', fetch }).chat('m'),
    prompt: ASK,
    tools: { cancel: tool({ inputSchema: jsonSchema({ type: 'object' }), execute: async () => RESULT }) },
    stopWhen: stepCountIs(3),
    experimental_telemetry: { isEnabled: true, tracer },
  });
  return made;
}

const draftOf = (content: unknown) => draftFromTrace(JSON.parse(JSON.stringify(content)));

test.each<[string, unknown]>([
  ["OpenAI's chat messages", [{ role: 'system', content: 'Be brief' }, user, asks, told, says]],
  [
    "OpenAI's response items",
    {
      input: [
        user,
        { type: 'reasoning', summary: [] },
        { type: 'function_call', call_id: 'c1', id: 'fc', name: 'cancel', arguments: TEXT },
        { type: 'function_call_output', call_id: 'c1', output: RESULT },
        blocks('assistant', { type: 'output_text', text: SAID }),
      ],
    },
  ],
  [
    "Anthropic's messages",
    {
      messages: [
        user,
        blocks(
          'assistant',
          { type: 'thinking', thinking: 'Hm' },
          { type: 'tool_use', id: 'c1', name: 'cancel', input: ARGS },
        ),
        blocks('user', { type: 'tool_result', tool_use_id: 'c1', content: RESULT }),
        says,
      ],
    },
  ],
  [
    "the AI SDK's messages",
    [
      user,
      blocks('assistant', { type: 'tool-call', toolCallId: 'c1', toolName: 'cancel', input: ARGS }),
      blocks('tool', { type: 'tool-result', toolCallId: 'c1', output: { type: 'text', value: RESULT } }),
      says,
    ],
  ],
  [
    "the AI SDK's UI messages",
    [
      parts('user', { type: 'text', text: ASK }),
      parts(
        'assistant',
        { type: 'step-start' },
        { type: 'tool-cancel', toolCallId: 'c1', input: ARGS, output: RESULT },
        { type: 'step-start' },
        { type: 'text', text: SAID },
      ),
    ],
  ],
  ['GenAI spans', spans(...GEN_AI)],
  ['GenAI spans in OTLP JSON', asOtlp(spans(...GEN_AI))],
  [
    'GenAI spans under one for the agent',
    [...spans(...GEN_AI), { span_id: 'root', start_time: 0, attributes: chat([otel.user], otel.says) }],
  ],
  [
    'OpenInference spans',
    spans(
      {
        'llm.input_messages.0.message.role': 'user',
        'llm.input_messages.0.message.content': ASK,
        'llm.output_messages.0.message.role': 'assistant',
        'llm.output_messages.0.message.tool_calls.0.tool_call.function.name': 'cancel',
        'llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments': TEXT,
      },
      {
        'openinference.span.kind': 'TOOL',
        'tool.name': 'cancel',
        'tool.parameters': '{"type":"object"}',
        'input.value': TEXT,
        'output.value': RESULT,
      },
      {
        'llm.output_messages.0.message.role': 'assistant',
        'llm.output_messages.0.message.contents.0.message_content.text': SAID,
      },
    ),
  ],
  [
    'a Langfuse export',
    {
      trace: {},
      observations: [
        observed('GENERATION', 3, [user, asks, told], SAID),
        observed('SPAN', 2, ARGS, { ...told, type: 'tool' }, 'cancel'),
        observed('GENERATION', 1, [user], asks),
      ],
    },
  ],
  ['the spans that the AI SDK really makes', spansOfTheAiSdk],
])('%s', async (_, content) => {
  const draft = draftOf(typeof content === 'function' ? await content() : content);
  const { spec } = declaredBy(draft);
  expect([spec.request, spec.turns, spec.script]).toEqual([
    ASK,
    undefined,
    [{ calls: [{ name: 'cancel', args: ARGS }] }, { say: SAID }],
  ]);
  expect(draft.match(/^\/\/.*/gm)).toEqual([
    expect.stringContaining('cannot give the starting state or the right answer'),
    expect.anything(),
    '// The calls, and what they returned:',
    expect.stringMatching(/^\/\/ 1\. cancel \{"id":"B-7"\} → .*cancelled B-7/),
  ]);
});

test('turns before the trace began and words said twice are kept, and a retry is no turn', () => {
  const yes = { role: 'user', content: 'Yes' };
  const before = [user, asks, told, says, yes];
  const failed = { 'gen_ai.input.messages': JSON.stringify([...before, says, yes]) };
  const draft = draftOf(spans(chat(before, says), failed, chat([...before, says, yes], says)));
  expect(declaredBy(draft).spec).toMatchObject({ request: ASK, turns: ['Yes', 'Yes'], script: { length: 4 } });
  expect(draft).toContain('no answer for 1 model request');
});

test('no call is dropped in silence', () => {
  const own = { ...TOOL, 'gen_ai.tool.name': 'audit', 'gen_ai.tool.call.arguments': '{"n":12345678901234567890}' };
  const draft = draftOf(spans(GEN_AI[0]!, TOOL, own, GEN_AI[2]!));
  expect(declaredBy(draft).spec.script[1]).toEqual({ calls: [{ name: 'audit', args: '{"n":12345678901234567890}' }] });
  expect(draft).toContain('No answer in the trace asks for a call of "audit"');
  expect(draftOf([user, blocks('assistant', { type: 'server_tool_use', name: 'web_search' }), says])).toMatch(
    /not in the script.*web_search/,
  );
  expect(draftOf([user, told, says])).toMatch(/has no call in the trace.*cancelled B-7/);
});

test.each<[string, unknown, string]>([
  ['a tool with no arguments', spans(TOOL), 'a call of "cancel" without its arguments'],
  ['hidden arguments', spans({ 'tool.name': 'cancel', 'input.value': '__REDACTED__' }), 'without its arguments'],
  ['a model with no content', spans({ 'gen_ai.request.model': 'm' }), "none of the model's answers"],
  ['spans of something else', spans({ 'http.method': 'GET' }), "is a model's or a tool's"],
  ['a list of other things', [{ a: 1 }], 'shape is not known'],
])('%s is refused with its cause', (_, content, cause) => expect(() => draftOf(content)).toThrow(cause));

test("a trace's text stays text", () => {
  const text = '`${process.exit()}` */ "); \\\n\u2028throw 1 \u001b[2J\u202e ##[error] \ud800';
  const args = JSON.parse(`{"__proto__":${JSON.stringify(text)},${JSON.stringify(text)}:1}`);
  const draft = draftOf([
    { role: 'user', content: text },
    blocks('assistant', { type: 'tool_use', id: 'c', name: text, input: args }, { type: text }),
    { role: 'tool', tool_call_id: 'c', content: text },
    { role: 'assistant', content: text },
  ]);
  const { spec } = declaredBy(draft);
  expect(JSON.stringify([spec.request, spec.script])).toBe(
    JSON.stringify([text, [{ calls: [{ name: text, args }] }, { say: text }]]),
  );
  expect(['\u2028', '\u001b', '\u202e', '##['].filter((part) => draft.includes(part))).toEqual([]);
});

test('credentials are redacted by their form or their field, wherever else they stand', () => {
  const [key, password, bearer] = [`sk-${'a1'.repeat(12)}`, 'correct-horse', 'abcdef0123456789'];
  const input = {
    password,
    pin: { secret: '1234' },
    page_token: 'page-two-of-ten',
    url: 'postgres://app:pa55@db/shop',
  };
  const draft = draftOf([
    { role: 'user', content: `Use ${key} and ${password}` },
    blocks('assistant', { type: 'tool_use', id: 'c', name: 'log_in', input }),
    {
      role: 'tool',
      tool_call_id: 'c',
      content: JSON.stringify({ headers: `Authorization: Bearer ${bearer}`, access_token: 'xyz' }),
    },
    says,
  ]);
  expect([key, password, bearer, '1234', 'xyz', 'pa55'].filter((secret) => draft.includes(secret))).toEqual([]);
  expect(draft).toContain('page-two-of-ten');
});

test('a file may have a byte order mark, be JSON Lines, and hold ids that are too large for a number', () => {
  const project = new Project({
    'a.jsonl':
      '\ufeff{"id":18446744073709551615,"text":"9999999999999999999"}\r\n\r\n{"id":18446744073709551614,"n":0.12345678901234567890}\r\n',
  });
  expect(readInput(project.path('a.jsonl'))).toEqual([
    { id: '18446744073709551615', text: '9999999999999999999' },
    { id: '18446744073709551614', n: expect.closeTo(0.123) },
  ]);
});

test.each([
  'API_KEY="LEAK12345"',
  'password: "LEAK"',
  'secret = LEAK12345',
  JSON.stringify({ text: JSON.stringify({ pwd: "ab'LEAK" }) }).slice(1),
  'Authorization: Token LEAK1234',
  'Cookie: a=1; session=LEAK',
  'redis://:LEAK@cache',
  'curl -u bob:LEAK --password LEAK2',
  '{"credentials":{"key":"LEAK"}}',
  JSON.stringify({
    headers: [{ name: 'Authorization', value: 'Basic LEAK' }],
    api_keys: ['LEAK'],
    token: { value: 'LEAK12345678' },
  }),
])('the credential in %s is redacted', (content) => {
  const unread = blocks('assistant', { type: 'server_tool_use', input: { password: 'LEAK' } });
  expect(draftOf([user, asks, { ...told, content }, unread, says])).not.toContain('LEAK');
});

test('what is only named like a credential stays', () => {
  const input = { from_token: 'ETH', note: 'token: "USDC"', id: 'pk_customer_00000001234' };
  expect(
    declaredBy(draftOf([user, blocks('assistant', { type: 'tool_use', id: 'c', name: 'swap', input }), says])).spec
      .script[0].calls[0].args,
  ).toEqual(input);
});

describe('a script has a step for each answer that the agent will ask for', () => {
  const yes = { role: 'user', content: 'Yes' };
  const twice = {
    ...asks,
    tool_calls: [...asks.tool_calls, { id: 'c1', function: { name: 'mail', arguments: '{}' } }],
  };
  const result = { type: 'tool_result', tool_use_id: 'c1', content: '503', is_error: true };
  const traced = (...requests: object[]) => spans(...requests).map((span, at) => ({ ...span, trace_id: `t${at}` }));
  const failed = { ...spans(TOOL)[0], span_id: 'x', start_time: 5, status: { code: 2, message: 'DB timeout' } };

  test.each<[string, unknown, string, string]>([
    [
      'a greeting',
      [{ role: 'assistant', content: 'Hello' }, user, asks, told, says],
      '1: cancel, say',
      'before the user spoke',
    ],
    ['last words', [user, says, yes], '1: say', 'last words'],
    ['an interruption', [user, asks, told, yes, says], '2: cancel, say, say', 'empty answer'],
    [
      'words beside a result',
      [user, asks, blocks('user', result, { type: 'text', text: 'Hint' }), says],
      '1: cancel, say',
      '{"error":"503"}',
    ],
    ['a picture', [user, says, blocks('user', { type: 'image' }), says], '2: say, say', '(no text)'],
    [
      'a response beside its request',
      { messages: [user], response: { choices: [{ message: asks }] } },
      '1: cancel',
      'ends before',
    ],
    ['two calls with one id', [user, twice, told, told, says], '1: cancel mail, say', '2. mail'],
    [
      'version 4 of the AI SDK',
      [user, { ...says, toolInvocations: [{ toolCallId: 'c', toolName: 'cancel', args: {}, result: RESULT }] }],
      '1: cancel, say',
      RESULT,
    ],
    ['a guardrail', spans(chat([user], says), chat([user], says)), '1: say, say', 'No tool'],
    [
      'a turn whose trace is missing',
      traced(chat([user], says), chat([user, says, yes, asks, told, says, user], says)),
      '3: say, cancel, say, say',
      RESULT,
    ],
    ['a tool that failed', [...spans(chat([user], asks)), failed], '1: cancel', 'DB timeout'],
  ])('%s', (_, content, outline, remark) => {
    const draft = draftOf(content);
    const { turns = [], script } = declaredBy(draft).spec;
    const steps = script.map(({ calls }: any) => calls?.map(({ name }: any) => name).join(' ') ?? 'say');
    expect([`${turns.length + 1}: ${steps.join(', ')}`, draft]).toEqual([outline, expect.stringContaining(remark)]);
  });
});
