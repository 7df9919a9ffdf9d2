// How an app's own loop speaks each API. Written from the APIs' specs, and with none of the source's encoders.
export interface WireCall {
  id: string | undefined;
  name: string;
  args: object;
}

export interface WireResult extends WireCall {
  text: string;
  /** Given only by an app that sets the API's marks. */
  isError?: boolean;
}

export interface Wire {
  path: string;
  headers?: Record<string, string>;
  /** The API lets a call have no id. */
  allowsNoId?: boolean;
  /** A request holds only what is new, since the server keeps the rest. */
  isChained?: boolean;
  request(entries: object[], tools: string[], isFirst: boolean): object;
  user(text: string): object;
  /** The model's turn, as the app sends it back. */
  turn(calls: WireCall[]): object[];
  /** The body of an answer. With no calls, the model says that it is done. */
  answer(calls: WireCall[]): object;
  results(results: WireResult[]): object[];
}

const user = (content: string) => ({ role: 'user', content });
const functions = (tools: string[]) => tools.map((name) => ({ type: 'function', function: { name } }));
const orDone = (parts: object[], done: object) => (parts.length > 0 ? parts : [done]);

const chatTurn = (calls: WireCall[], asText = true) => ({
  role: 'assistant',
  content: calls.length > 0 ? '' : 'Done.',
  tool_calls: calls.map(({ id, name, args }) => ({
    id,
    type: 'function',
    function: { name, arguments: asText ? JSON.stringify(args) : args },
  })),
});

const chat: Wire = {
  path: '/v1/chat/completions',
  allowsNoId: true,
  request: (messages, tools) => ({ model: 'm', messages, tools: functions(tools) }),
  user,
  turn: (calls) => [chatTurn(calls)],
  answer: (calls) => ({ choices: [{ index: 0, message: chatTurn(calls), finish_reason: 'stop' }] }),
  results: (results) => results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })),
};

const ollama: Wire = {
  ...chat,
  path: '/api/chat',
  headers: { 'user-agent': 'ollama-js' },
  request: (messages, tools) => ({ model: 'm', messages, tools: functions(tools), stream: false }),
  turn: (calls) => [chatTurn(calls, false)],
  answer: (calls) => ({ message: chatTurn(calls, false), done: true }),
  results: (results) => results.map(({ name, text }) => ({ role: 'tool', tool_name: name, content: text })),
};

const items = (calls: WireCall[]) =>
  calls.map(({ id, name, args }) => ({ type: 'function_call', call_id: id, name, arguments: JSON.stringify(args) }));

const responses: Wire = {
  path: '/v1/responses',
  request: (input, tools) => ({ model: 'm', input, tools: tools.map((name) => ({ type: 'function', name })) }),
  user,
  turn: items,
  answer: (calls) => ({
    output: orDone(items(calls), { type: 'message', content: [{ type: 'output_text', text: 'Done.' }] }),
  }),
  results: (results) => results.map(({ id, text }) => ({ type: 'function_call_output', call_id: id, output: text })),
};

const uses = (calls: WireCall[]) => calls.map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: args }));

const anthropic: Wire = {
  path: '/v1/messages',
  headers: { 'anthropic-version': '2023-06-01' },
  request: (messages, tools) => ({ model: 'm', max_tokens: 9, messages, tools: tools.map((name) => ({ name })) }),
  user,
  turn: (calls) => [{ role: 'assistant', content: uses(calls) }],
  answer: (calls) => ({ content: orDone(uses(calls), { type: 'text', text: 'Done.' }), stop_reason: 'end_turn' }),
  results: (results) => [
    {
      role: 'user',
      content: results.map(({ id, text, isError }) => ({
        type: 'tool_result',
        tool_use_id: id,
        content: text,
        is_error: isError,
      })),
    },
  ],
};

const geminiTurn = (calls: WireCall[]) => ({
  role: 'model',
  parts: orDone(
    calls.map((functionCall) => ({ functionCall })),
    { text: 'Done.' },
  ),
});

const gemini: Wire = {
  path: '/v1beta/models/m:generateContent',
  allowsNoId: true,
  request: (contents, tools) => ({ contents, tools: [{ functionDeclarations: tools.map((name) => ({ name })) }] }),
  user: (text) => ({ role: 'user', parts: [{ text }] }),
  turn: (calls) => [geminiTurn(calls)],
  answer: (calls) => ({ candidates: [{ content: geminiTurn(calls), finishReason: 'STOP' }] }),
  results: (results) => [
    {
      role: 'user',
      parts: results.map(({ id, name, text, isError }) => ({
        functionResponse: { id, name, response: { [isError ? 'error' : 'output']: text } },
      })),
    },
  ],
};

const steps = (calls: WireCall[]) =>
  calls.map(({ id, name, args }) => ({ type: 'function_call', id, name, arguments: args }));

const interactions: Wire = {
  path: '/v1beta/interactions',
  isChained: true,
  request: (input, tools, isFirst) => ({
    model: 'm',
    input,
    tools: tools.map((name) => ({ type: 'function', name })),
    ...(!isFirst && { previous_interaction_id: 'i' }),
  }),
  user: (text) => ({ type: 'user_input', content: [{ type: 'text', text }] }),
  turn: steps,
  answer: (calls) => ({
    id: 'i',
    status: 'completed',
    steps: orDone(steps(calls), { type: 'model_output', content: [{ type: 'text', text: 'Done.' }] }),
  }),
  results: (results) =>
    results.map(({ id, name, text, isError }) => ({
      type: 'function_result',
      call_id: id,
      name,
      result: text,
      is_error: isError,
    })),
};

const converseTurn = (calls: WireCall[]) => ({
  role: 'assistant',
  content: orDone(
    calls.map(({ id, name, args }) => ({ toolUse: { toolUseId: id, name, input: args } })),
    { text: 'Done.' },
  ),
});

const converse: Wire = {
  path: '/model/m/converse',
  request: (messages, tools) => ({ messages, toolConfig: { tools: tools.map((name) => ({ toolSpec: { name } })) } }),
  user: (text) => ({ role: 'user', content: [{ text }] }),
  turn: (calls) => [converseTurn(calls)],
  answer: (calls) => ({ output: { message: converseTurn(calls) }, stopReason: 'end_turn' }),
  results: (results) => [
    {
      role: 'user',
      content: results.map(({ id, text, isError }) => ({
        toolResult: {
          toolUseId: id,
          content: [{ text }],
          ...(isError !== undefined && { status: isError ? 'error' : 'success' }),
        },
      })),
    },
  ],
};

const toolCalls = (calls: WireCall[], write: (args: object) => unknown) =>
  calls.map(({ id, name, args }) => ({ type: 'tool-call', toolCallId: id, toolName: name, input: write(args) }));

/** Its results always have a type, which an app that knows of no marks takes from the text. */
const gateway: Wire = {
  path: '/v3/ai/language-model',
  headers: { 'ai-language-model-id': 'maker/m', 'ai-language-model-streaming': 'false' },
  request: (prompt, tools) => ({ prompt, tools: tools.map((name) => ({ type: 'function', name })) }),
  user: (text) => ({ role: 'user', content: [{ type: 'text', text }] }),
  turn: (calls) => [{ role: 'assistant', content: toolCalls(calls, (args) => args) }],
  answer: (calls) => ({
    content: orDone(toolCalls(calls, JSON.stringify), { type: 'text', text: 'Done.' }),
    finishReason: { unified: 'stop' },
  }),
  results: (results) => [
    {
      role: 'tool',
      content: results.map(({ id, name, text }) => ({
        type: 'tool-result',
        toolCallId: id,
        toolName: name,
        output: {
          type: text === 'Denied.' ? 'execution-denied' : text.startsWith('{') ? 'text' : 'error-text',
          value: text,
        },
      })),
    },
  ],
};

export const WIRES: Record<string, Wire> = {
  'Chat Completions': chat,
  Ollama: ollama,
  Responses: responses,
  'Responses, chained': {
    ...responses,
    isChained: true,
    request: (...given) => ({ ...responses.request(...given), ...(!given[2] && { previous_response_id: 'r' }) }),
  },
  Anthropic: anthropic,
  'Anthropic, on a thread': {
    ...anthropic,
    isChained: true,
    request: (messages, tools, isFirst) =>
      isFirst
        ? anthropic.request(messages, tools, true)
        : { model: 'm', max_tokens: 9, messages, thread: { previous_message_id: 'a' } },
  },
  Gemini: gemini,
  'Gemini Interactions': interactions,
  'Bedrock Converse': converse,
  'the Vercel AI Gateway': gateway,
};
