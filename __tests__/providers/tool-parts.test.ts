import type { JsonObject } from '../../src/util/json/json';
import { withLeaf } from '../../src/util/json/leaves';
import { readDataLines, readEvents } from '../../src/edge/model/messages/read-stream';
import { PROTOCOLS } from '../../src/edge/model/protocols';
import { asEventStream } from '../../src/edge/model/protocols/frames';
import { resultsIn, schemaIn } from '../../src/edge/model/protocols/tool-parts';

const api = (name: string) => PROTOCOLS.find((each) => each.name === name)!;
const results = (name: string, ...items: object[]) =>
  resultsIn(api(name), { [api(name).conversation]: items } as JsonObject);
const decoded = (name: string, body: object) =>
  api(name).decode(Array.isArray(body) ? asEventStream(body) : Buffer.from(JSON.stringify(body)));

type Item = [api: string, item: object];
const block = (more: object): Item => [
  'anthropic-messages',
  { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: 'T', ...more }] },
];
const item = (type: string, more: object): Item => ['responses', { type, call_id: 'c', output: 'T', ...more }];
const shell = (...outcomes: object[]) =>
  item('shell_call_output', {
    output: outcomes.map((outcome, at) => ({ stdout: at ? '' : 'T', stderr: '', outcome })),
  });
const exit = (code: number | null) => ({ type: 'exit', exit_code: code });
const gateway = (output: object): Item => [
  'vercel-gateway',
  { role: 'tool', content: [{ type: 'tool-result', toolCallId: 'c', toolName: 'add', output }] },
];
const gemini = (response: object, more = {}): Item => [
  'gemini',
  { role: 'user', parts: [{ functionResponse: { id: 'c', name: 'add', response, ...more } }] },
];
const step = (more: object): Item => [
  'gemini-interactions',
  { type: 'function_result', call_id: 'c', result: 'T', ...more },
];
const bedrock = (more: object): Item => [
  'bedrock-converse',
  { role: 'user', content: [{ toolResult: { toolUseId: 'c', content: [{ text: 'T' }], ...more } }] },
];

describe("a result's mark", () => {
  const MARKED: Record<string, Item[]> = {
    none: [
      block({}),
      item('function_call_output', { status: 'completed' }),
      item('local_shell_call_output', { call_id: undefined, id: 'c' }),
      shell(exit(null)),
      gemini({ output: 'T' }),
      step({}),
      bedrock({}),
      ['chat-completions', { role: 'tool', tool_call_id: 'c', content: 'T' }],
    ],
    ok: [
      block({ is_error: false }),
      block({ status: 'completed' }),
      item('apply_patch_call_output', { status: 'completed' }),
      shell(exit(0), exit(0)),
      gateway({ type: 'text', value: 'T' }),
      step({ is_error: false }),
      bedrock({ status: 'success' }),
    ],
    failed: [
      block({ is_error: true }),
      block({ status: 'failed' }),
      item('function_call_output', { status: 'incomplete' }),
      item('apply_patch_call_output', { status: 'failed' }),
      shell(exit(0), exit(2)),
      shell({ type: 'timeout' }),
      gateway({ type: 'error-text', value: 'T' }),
      gemini({ error: 'T' }),
      step({ is_error: true }),
      bedrock({ status: 'error' }),
    ],
    denied: [
      gateway({ type: 'execution-denied', reason: 'T' }),
      [
        'responses',
        { type: 'mcp_approval_response', id: 'own', approval_request_id: 'c', approve: false, reason: 'T' },
      ],
    ],
  };
  const cases = Object.entries(MARKED).flatMap(([mark, items]) => items.map((each) => [mark, ...each] as const));

  test.each(cases)('is %s in %s for %j', (mark, name, given) => {
    expect(results(name, given).map((each) => [each.callId, each.text, each.mark ?? 'none'])).toEqual([
      ['c', 'T', mark],
    ]);
  });

  test.each(cases.filter(([mark]) => mark === 'ok'))("is not %s once a fault has retold %s's %j", (_, name, given) => {
    const request = { [api(name).conversation]: [given] } as JsonObject;
    const [result] = resultsIn(api(name), request);
    const sent = (isError: boolean) => withLeaf(request, result!.path, result!.retold('New', isError)) as JsonObject;
    expect(resultsIn(api(name), sent(true))).toMatchObject([{ callId: 'c', text: 'New', mark: 'failed' }]);
    expect(resultsIn(api(name), sent(false))).toMatchObject([{ callId: 'c', text: 'New', mark: 'ok' }]);
    expect(JSON.stringify(sent(true))).not.toMatch(/is_error.*status|status.*is_error/);
  });

  test('never comes from words, nor from an error that is empty', () => {
    const given = [block({ content: 'Error: Tool execution denied.' }), gemini({ error: null, rows: 1 })];
    expect(given.map((each) => results(...each).map(({ mark }) => mark))).toEqual([[undefined], [undefined]]);
    expect(results(...gemini({ error: 'Down', rows: 0 }))).toMatchObject([{ mark: 'failed' }]);
  });

  test.each<Item>([
    block({ status: 'running' }),
    gemini({ output: 'T' }, { willContinue: true }),
    item('tool_search_output', { execution: 'server' }),
    step({ type: 'google_search_result' }),
    ['responses', { type: 'mcp_approval_response', approval_request_id: 'c', approve: true }],
    [
      'vercel-gateway',
      { role: 'tool', content: [{ type: 'tool-approval-response', approvalId: 'a', approved: true }] },
    ],
    ['vercel-gateway', { ...gateway({ type: 'text', value: 'T' })[1], role: 'assistant' }],
  ])('is not read in %s from %j, which ends no call of the app', (name, given) => {
    expect(results(name, given)).toEqual([]);
  });
});

describe("a result's call", () => {
  /** Each call is written as its id, its name and its arguments. */
  const asked = (...calls: string[]) => ({
    role: 'assistant',
    tool_calls: calls
      .map((call) => call.split(' '))
      .map(([id, name, args]) => ({ id, function: { name, arguments: args } })),
  });
  const told = (id: string, name?: string) => ({ role: 'tool', tool_call_id: id, tool_name: name, content: 'ok' });
  const places = (name: string, ...items: object[]) =>
    results(name, ...items).map(({ call, turn, position }) => call && `${call.args}@${turn}.${position}`);

  test.each<[string, object[], (string | undefined)[]]>([
    ['its id, in any order', [asked('a f 1', 'b f 2'), told('b'), told('a')], ['2@0.1', '1@0.0']],
    ['an id of each turn', [asked('a f 1'), told('a'), asked('a f 2'), told('a')], ['1@0.0', '2@2.0']],
    ['the nearest open id', [asked('a f 1'), { role: 'user' }, asked('a f 2'), told('a')], ['2@2.0']],
    ['an id of an earlier turn', [asked('a f 1'), { role: 'user' }, asked('b f 2'), told('a')], ['1@0.0']],
    ['position, if ids repeat', [asked('a f 1', 'a f 2'), told('a'), told('a')], ['1@0.0', '2@0.1']],
    ['name, if ids repeat', [asked('a f 1', 'a g 2'), told('a', 'g'), told('a', 'f')], ['2@0.1', '1@0.0']],
    [
      'name, with no ids',
      [asked(' f 1', ' g 2', ' f 3'), told('', 'g'), told('', 'f'), told('', 'f')],
      ['2@0.1', '1@0.0', '3@0.2'],
    ],
    ['position, if only results have ids', [asked(' f 1', ' f 2'), told('x'), told('y')], ['1@0.0', '2@0.1']],
    ['nothing, for another id', [asked('a f 1'), told('b')], [undefined]],
    ['nothing, for another name', [asked(' f 1'), told('', 'g')], [undefined]],
    ['nothing, for a second result', [asked('a f 1'), told('a'), told('a')], ['1@0.0', undefined]],
    [
      'nothing, with no ids, past the preceding turn',
      [asked(' f 1'), { role: 'user' }, asked(' f 2'), told(''), told('')],
      ['2@2.0', undefined],
    ],
    ['nothing, if the server holds the history', [told('a')], [undefined]],
  ])('is found by %s', (_, items, expected) => {
    expect(places('chat-completions', ...items)).toEqual(expected);
  });

  test('has its position among the calls of a turn of several items, without the hosted ones', () => {
    const container = { type: 'container_reference', container_id: 'x' };
    const items = [
      { role: 'user', content: 'Go' },
      { type: 'shell_call', call_id: 'h', environment: container, action: {} },
      { type: 'function_call', call_id: 'a', name: 'f', arguments: '1' },
      { type: 'reasoning' },
      { type: 'custom_tool_call', call_id: 'b', name: 'g', input: '2' },
      ...['h', 'b', 'a'].map((id) => ({
        type: id === 'h' ? 'shell_call_output' : 'function_call_output',
        call_id: id,
      })),
    ];
    expect(places('responses', ...items)).toEqual(['2@1.1', '1@1.0']);
  });

  test("is found where Gemini's chat has kept each chunk of a stream as a message", () => {
    const chunk = (args: number) => ({ role: 'model', parts: [{ functionCall: { name: 'f', args } }] });
    const part = { functionResponse: { name: 'f', response: {} } };
    expect(places('gemini', chunk(1), chunk(2), { role: 'user', parts: [part, part] })).toEqual(['1@0.0', '2@0.1']);
  });
});

describe('the calls of an answer', () => {
  test.each<[object, object]>([
    [
      { type: 'shell_call', environment: null, action: { commands: ['ls'] } },
      { name: 'shell', args: '{"commands":["ls"]}' },
    ],
    [
      { type: 'local_shell_call', action: { command: ['ls'] } },
      { name: 'local_shell', args: '{"command":["ls"]}' },
    ],
    [
      { type: 'apply_patch_call', operation: { path: 'a' } },
      { name: 'apply_patch', args: '{"path":"a"}' },
    ],
    [
      { type: 'computer_call', pending_safety_checks: [], actions: [] },
      { name: 'computer', args: '{"actions":[]}' },
    ],
    [
      { type: 'tool_search_call', execution: 'client', arguments: { q: 1 } },
      { name: 'tool_search', args: '{"q":1}' },
    ],
    [
      { type: 'custom_tool_call', name: 'sql', input: 'DROP' },
      { name: 'sql', args: 'DROP', isText: true },
    ],
  ])('include %j, which the app has to run', (given, call) => {
    const output = [{ id: 'own', call_id: 'c', status: 'completed', ...given }];
    expect(decoded('responses', { output })).toEqual({ text: '', calls: [{ id: 'c', ...call }] });
  });

  const mcp = { type: 'mcp_call', id: 'c', name: 'f', server_label: 's', arguments: '{}' };
  const inContainer = {
    type: 'shell_call',
    call_id: 'c',
    status: 'completed',
    environment: { type: 'container_reference' },
  };
  const use = { type: 'server_tool_use', id: 'c', name: 'f', input: {} };
  const after = (type: string, more: object) => ({ content: [use, { type, tool_use_id: 'c', ...more }] });
  const parts = (...some: object[]) => ({ candidates: [{ content: { parts: some } }] });
  const page = (status: string) => ({
    candidates: [
      {
        urlContextMetadata: {
          urlMetadata: [{ retrievedUrl: 'u', urlRetrievalStatus: `URL_RETRIEVAL_STATUS_${status}` }],
        },
      },
    ],
  });
  const executed = { type: 'tool-call', toolCallId: 'c', toolName: 'f', providerExecuted: true };
  const started = (index: number, start: object) => ({ contentBlockStart: { contentBlockIndex: index, start } });

  test.each<[string, object, string | undefined, string?]>([
    ['responses', { output: [{ ...mcp, output: 'T', error: null }] }, 'ok', 'T'],
    ['responses', { output: [{ ...mcp, status: 'completed', error: 'T' }] }, 'failed', 'T'],
    ['responses', { output: [{ ...mcp, error: { code: 500 } }] }, 'failed', '{"code":500}'],
    ['responses', { output: [{ ...mcp, status: 'calling' }] }, undefined],
    ['responses', { output: [{ type: 'web_search_call', id: 'c', status: 'failed' }] }, 'failed'],
    ['responses', { output: [inContainer, shell(exit(1))[1]] }, 'failed', 'T'],
    ['responses', { output: [inContainer, shell(exit(0))[1]] }, 'ok', 'T'],
    ['anthropic-messages', { content: [use] }, undefined],
    ['anthropic-messages', after('web_search_tool_result', { content: [] }), 'ok'],
    [
      'anthropic-messages',
      after('web_search_tool_result', { content: { type: 'web_search_tool_result_error', error_code: 'T' } }),
      'failed',
      'T',
    ],
    [
      'anthropic-messages',
      after('code_execution_tool_result', { content: { return_code: 1, stdout: 'T' } }),
      'failed',
      'T',
    ],
    ['anthropic-messages', after('mcp_tool_result', { is_error: true, content: 'T' }), 'failed', 'T'],
    [
      'gemini',
      parts({ executableCode: {} }, { codeExecutionResult: { outcome: 'OUTCOME_OK', output: 'T' } }),
      'ok',
      'T',
    ],
    ['gemini', parts({ executableCode: {} }, { codeExecutionResult: { outcome: 'OUTCOME_FAILED' } }), 'failed'],
    ['gemini', page('SUCCESS'), 'ok'],
    ['gemini', page('PAYWALL'), 'failed'],
    [
      'vercel-gateway',
      { content: [executed, { type: 'tool-result', toolCallId: 'c', result: 'T', isError: true }] },
      'failed',
      'T',
    ],
    [
      'vercel-gateway',
      { content: [executed, { type: 'tool-result', toolCallId: 'c', result: 'T', preliminary: true }] },
      undefined,
    ],
    [
      'bedrock-converse',
      [
        started(0, { toolUse: { toolUseId: 'c', name: 'f', type: 'server_tool_use' } }),
        started(1, { toolResult: { toolUseId: 'c', status: 'error' } }),
        { contentBlockDelta: { contentBlockIndex: 1, delta: { toolResult: [{ text: 'T' }] } } },
      ],
      'failed',
      'T',
    ],
    [
      'gemini-interactions',
      {
        steps: [
          { type: 'mcp_server_tool_call', id: 'c', name: 'f', server_name: 's' },
          step({ type: 'mcp_server_tool_result' })[1],
        ],
      },
      'ok',
      'T',
    ],
    [
      'gemini-interactions',
      [
        { event_type: 'step.start', index: 0, step: { type: 'code_execution_call', id: 'c' } },
        { event_type: 'step.start', index: 1, step: { type: 'code_execution_result', call_id: 'c' } },
        { event_type: 'step.delta', index: 1, delta: { type: 'code_execution_result', is_error: true, result: 'T' } },
      ],
      'failed',
      'T',
    ],
  ])('that %s ran end as %j says', (...[name, body, status, output]) => {
    const { calls, hosted = [] } = decoded(name, body);
    expect([calls, hosted.map((call) => [call.status, call.output])]).toEqual([[], [[status, output]]]);
  });

  test('include a hosted call that ends in a later answer, or waits for approval', () => {
    const late = { type: 'code_execution_tool_result', tool_use_id: 'c', content: { return_code: 0 } };
    expect(decoded('anthropic-messages', { content: [late] }).hosted).toMatchObject([
      { id: 'c', name: 'code_execution', status: 'ok', isContinued: true },
    ]);
    const content = [executed, { type: 'tool-approval-request', toolCallId: 'c' }];
    expect(decoded('vercel-gateway', { content }).hosted).toEqual([
      { id: 'c', name: 'f', args: '', needsApproval: true },
    ]);
  });

  test.each<[object, object]>([
    [{ status: 'failed', errors: [{ message: 'Broke' }] }, { error: 'Broke' }],
    [{ status: 'cancelled' }, { error: 'The interaction has the status "cancelled".' }],
    [{ status: 'completed', steps: [{ type: 'model_output', error: { message: 'Broke' } }] }, { error: 'Broke' }],
    [{ status: 'incomplete' }, { truncated: true }],
    [{ status: 'in_progress' }, {}],
  ])('are absent from an interaction with %j', (body, expected) => {
    expect(decoded('gemini-interactions', { id: 'i', ...body })).toEqual({ text: '', calls: [], ...expected });
  });
});

describe('a tool is made known', () => {
  const schema = { type: 'object' };
  const definition = { type: 'function', name: 'f', parameters: schema };
  const addition = {
    type: 'tool_addition',
    tool: { type: 'tool_definition', definition: { name: 'f', input_schema: schema } },
  };

  test.each<[string, object]>([
    ['responses', { tools: [{ ...definition, defer_loading: true }] }],
    ['responses', { input: [{ type: 'tool_search_output', tools: [definition] }] }],
    ['responses', { input: [{ type: 'additional_tools', role: 'developer', tools: [definition] }] }],
    ['responses', { input: [{ type: 'configuration_update', tools: { replace: [{ definition }] } }] }],
    [
      'responses',
      { input: [{ type: 'configuration_update', tools: { add: [{ definition }], remove: [{ name: 'g' }] } }] },
    ],
    [
      'responses',
      {
        tools: [definition],
        input: [{ type: 'configuration_update', tools: { add: [{ reference: { type: 'function', name: 'f' } }] } }],
      },
    ],
    [
      'anthropic-messages',
      { messages: [{ role: 'system', content: [addition, { type: 'tool_removal', tool: { name: 'g' } }] }] },
    ],
    [
      'anthropic-messages',
      { messages: [{ role: 'assistant', content: [{ type: 'compaction', tool_changes: [addition] }] }] },
    ],
    ['chat-completions', { functions: [{ name: 'f', parameters: schema }] }],
    ['gemini', { tools: [{ functionDeclarations: [{ name: 'f', parameters: { type: 'OBJECT' } }] }] }],
    ['gemini-interactions', { input: [{ type: 'system_input', added_tools: [definition] }] }],
    [
      'bedrock-converse',
      { toolConfig: { tools: [{ toolSpec: { name: 'f', inputSchema: { json: schema } } }, { cachePoint: {} }] } },
    ],
  ])('in %s by %j', (name, request) => {
    expect([api(name).toolsIn(request as JsonObject), schemaIn(request as JsonObject, 'f')]).toEqual([['f'], schema]);
  });

  test('under its namespace, with its latest schema', () => {
    const inSpace = (parameters: JsonObject) => [
      { type: 'namespace', name: 'shop', tools: [{ ...definition, parameters }] },
    ];
    const request = { tools: inSpace({}), input: [{ type: 'additional_tools', tools: inSpace(schema) }] };
    expect([api('responses').toolsIn(request), schemaIn(request, 'shop.f')]).toEqual([['shop.f'], schema]);
  });
});

test.each<[string, JsonObject, boolean]>([
  ['anthropic-messages', { thread: { type: 'create' } }, false],
  ['anthropic-messages', { thread: { type: 'continue', previous_message_id: 'm' } }, true],
  ['responses', { previous_response_id: null }, false],
  ['responses', { conversation: 'c' }, true],
  ['gemini-interactions', { previous_interaction_id: 'i' }, true],
])('whether the server holds the history in %s, with %j', (name, request, expected) => {
  expect(api(name).continues?.(request)).toBe(expected);
});

describe("the reports of the AI SDK's stream", () => {
  const input = (name: string, type = 'tool-input-available') => ({
    type,
    toolName: name,
    input: { name },
    errorText: 'Bad',
  });
  const call = (name: string) => ({ name, args: { name }, callId: 'c' });

  test('are in order, each with the latest call of its id', () => {
    const parts = [
      { type: 'start' },
      { type: 'tool-output-denied' },
      ...[
        input('a'),
        { type: 'tool-output-available', output: 0, preliminary: true },
        { type: 'tool-output-available', output: 1 },
      ],
      ...[input('b', 'tool-input-error'), { type: 'tool-output-error', errorText: 'Bad' }],
      ...[input('c'), { type: 'tool-output-error', errorText: 'Down' }],
      ...[input('d'), { type: 'tool-approval-request' }],
    ];
    expect(readEvents(parts.map((part) => ({ data: JSON.stringify({ ...part, toolCallId: 'c' }) })))?.reports).toEqual([
      { name: '', callId: 'c', kind: 'held', denied: true },
      { ...call('a'), kind: 'returned', result: 1 },
      { ...call('b'), kind: 'invalid', error: 'Bad' },
      { ...call('c'), kind: 'threw', error: 'Down' },
      { ...call('d'), kind: 'held' },
    ]);
  });

  test("are read from version 4's lines", () => {
    const lines = '9:{"toolCallId":"c","toolName":"a","args":{"name":"a"}}\na:{"toolCallId":"c","result":1}\n0:"Hi"\n';
    expect(readDataLines(lines)).toMatchObject({
      text: 'Hi',
      reports: [{ ...call('a'), kind: 'returned', result: 1 }],
    });
  });
});
