import { EventStreamCodec } from '@smithy/core/event-streams';

// What each provider sends for one call of `add`, and then for "Done.". It is written from the providers' references
// and their SDKs' types, and shares no code with the protocols under test. Each answer takes 7 tokens, 4 of them from
// a cache, and gives 3.

export interface Reply {
  type: string;
  chunks: (string | Uint8Array)[];
}

const json = (body: unknown): Reply => ({ type: 'application/json', chunks: [JSON.stringify(body)] });
const sse = (events: any[], named = false): Reply => ({
  type: 'text/event-stream',
  chunks: events.map((event) => `${named ? `event: ${event.type}\r\n` : ''}data: ${JSON.stringify(event)}\r\n\r\n`),
});

const codec = new EventStreamCodec(
  (bytes: any) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
export const awsFrame = (type: string, payload: object, kind = 'event') =>
  codec.encode({
    headers: {
      ':date': { type: 'timestamp', value: new Date(0) },
      [`:${kind}-type`]: { type: 'string', value: type },
      ':content-type': { type: 'string', value: 'application/json' },
      ':message-type': { type: 'string', value: kind },
    },
    body: Buffer.from(JSON.stringify({ ...payload, p: 'abcdef' })),
  });
const frames = (chunks: Uint8Array[]): Reply => ({ type: 'application/vnd.amazon.eventstream', chunks });
const invoked = (events: object[]) =>
  frames(events.map((event) => awsFrame('chunk', { bytes: Buffer.from(JSON.stringify(event)).toString('base64') })));

function anthropic(isDone: boolean) {
  const block = isDone
    ? { type: 'text', text: 'Done.' }
    : { type: 'tool_use', id: 'toolu_1', name: 'add', input: { by: 1 } };
  const usage = { input_tokens: 3, cache_read_input_tokens: 4, output_tokens: 3 };
  const stop = isDone ? 'end_turn' : 'tool_use';
  const plain = {
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    model: 'm',
    content: [block],
    stop_reason: stop,
    usage,
  };
  const deltas = isDone
    ? ['Do', 'ne.'].map((text) => ({ type: 'text_delta', text }))
    : ['{"by"', ':1}'].map((part) => ({ type: 'input_json_delta', partial_json: part }));
  const events = [
    {
      type: 'message_start',
      message: { ...plain, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...(isDone ? { text: '' } : { input: {} }) } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index: 0, delta })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: stop }, usage: { output_tokens: 3 } },
    { type: 'message_stop' },
  ];
  return { plain, events };
}

function converse(isDone: boolean) {
  const use = { toolUseId: 'tooluse_1', name: 'add' };
  const usage = { inputTokens: 3, cacheReadInputTokens: 4, outputTokens: 3, totalTokens: 10 };
  const stopReason = isDone ? 'end_turn' : 'tool_use';
  const content = [isDone ? { text: 'Done.' } : { toolUse: { ...use, input: { by: 1 } } }];
  const deltas = isDone
    ? [{ reasoningContent: { text: 'Hm.' } }, { text: 'Do' }, { text: 'ne.' }]
    : ['{"by"', ':1}'].map((input) => ({ toolUse: { input } }));
  const events: object[] = [
    { messageStart: { role: 'assistant' } },
    ...(isDone ? [] : [{ contentBlockStart: { contentBlockIndex: 0, start: { toolUse: use } } }]),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex: 0, delta } })),
    { contentBlockStop: { contentBlockIndex: 0 } },
    { messageStop: { stopReason } },
    { metadata: { usage, metrics: { latencyMs: 1 } } },
  ];
  return { plain: { output: { message: { role: 'assistant', content } }, stopReason, usage }, events };
}

function gemini(isDone: boolean, isStream: boolean): Reply {
  const parts = isDone
    ? [{ text: 'Hm.', thought: true }, { text: 'Do' }, { text: 'ne.' }]
    : [{ functionCall: { name: 'add', args: { by: 1 } }, thoughtSignature: 'c2ln' }];
  const chunk = (some: object[], isLast: boolean) => ({
    candidates: [{ content: { role: 'model', parts: some }, ...(isLast && { finishReason: 'STOP' }) }],
    usageMetadata: {
      promptTokenCount: 7,
      ...(isLast && {
        cachedContentTokenCount: 4,
        candidatesTokenCount: 1,
        thoughtsTokenCount: 2,
        totalTokenCount: 10,
      }),
    },
  });
  return isStream ? sse(parts.map((part, at) => chunk([part], at === parts.length - 1))) : json(chunk(parts, true));
}

function interaction(isDone: boolean, isStream: boolean): Reply {
  const call = { type: 'function_call', id: 'fc_1', name: 'add', arguments: { by: 1 } };
  const thought = { type: 'thought', signature: 'c2ln', summary: [{ type: 'text', text: 'Hm.' }] };
  const head = { id: isDone ? 'v1_b' : 'v1_a', object: 'interaction', model: 'm' };
  const counts = { total_input_tokens: 7, total_cached_tokens: 4, total_output_tokens: 1, total_thought_tokens: 2 };
  const ended = { ...head, status: isDone ? 'completed' : 'requires_action', usage: { ...counts, total_tokens: 10 } };
  const output = { type: 'model_output', content: [{ type: 'text', text: 'Done.' }] };
  if (!isStream) return json({ ...ended, steps: [thought, isDone ? output : call] });
  const deltas = isDone
    ? ['Do', 'ne.'].map((text) => ({ type: 'text', text }))
    : ['{"by"', ':1}'].map((part) => ({ type: 'arguments_delta', arguments: part }));
  const events = [
    { event_type: 'interaction.created', interaction: { ...head, status: 'in_progress' } },
    { event_type: 'step.start', index: 0, step: { type: 'thought' } },
    { event_type: 'step.delta', index: 0, delta: { type: 'thought_summary', content: thought.summary[0] } },
    { event_type: 'step.stop', index: 0 },
    { event_type: 'step.start', index: 1, step: isDone ? { type: 'model_output' } : { ...call, arguments: {} } },
    ...deltas.map((delta) => ({ event_type: 'step.delta', index: 1, delta })),
    { event_type: 'step.stop', index: 1 },
    { event_type: 'interaction.completed', interaction: ended },
  ];
  const chunks = events.map((event) => `event: ${event.event_type}\ndata: ${JSON.stringify(event)}\n\n`);
  return { type: 'text/event-stream', chunks: [...chunks, 'event: done\ndata: [DONE]\n\n'] };
}

function gateway(isDone: boolean, isStream: boolean): Reply {
  const call = { type: 'tool-call', toolCallId: 'call_1', toolName: 'add', input: '{"by":1}' };
  const ending = {
    finishReason: { unified: isDone ? 'stop' : 'tool-calls' },
    usage: { inputTokens: { total: 7, noCache: 3, cacheRead: 4 }, outputTokens: { total: 3, text: 3 } },
  };
  if (!isStream) return json({ content: [isDone ? { type: 'text', text: 'Done.' } : call], ...ending });
  const deltas = ['Do', 'ne.'].map((delta) => ({ type: 'text-delta', id: '0', delta }));
  const text = [{ type: 'text-start', id: '0' }, ...deltas, { type: 'text-end', id: '0' }];
  return sse([...(isDone ? text : [call]), { type: 'finish', ...ending }]);
}

export const VECTOR = [0.5, 0.25];

function embeddings(path: string): Reply | undefined {
  const packed = Buffer.from(Float32Array.from(VECTOR).buffer).toString('base64');
  if (path.endsWith('/embeddings'))
    return json({ data: [{ index: 0, embedding: packed }], usage: { prompt_tokens: 2 } });
  if (path.endsWith('/embedding-model')) return json({ embeddings: [VECTOR], usage: { tokens: 2 } });
  if (path.endsWith(':batchEmbedContents')) return json({ embeddings: [{ values: VECTOR }] });
  if (path.endsWith(':embedContent')) return json({ embedding: { values: VECTOR } });
  if (path.endsWith(':predict'))
    return json({ predictions: [{ embeddings: { values: VECTOR, statistics: { token_count: 2 } } }] });
  if (path.includes('titan-embed')) return json({ embedding: VECTOR, inputTextTokenCount: 2 });
  return path.includes('cohere.embed') ? json({ embeddings: [VECTOR] }) : undefined;
}

export function replyTo(url: string, headers: Record<string, unknown>, body: string): Reply {
  const path = decodeURIComponent(url.split('?')[0]!);
  const isDone = /tool.?result|function(Response|_result)/i.test(body);
  const isStream =
    /stream/i.test(path) || /"stream":true/.test(body) || headers['ai-language-model-streaming'] === 'true';
  const ofEmbeddings = embeddings(path);
  if (ofEmbeddings) return ofEmbeddings;
  if (path.includes('/conversations'))
    return json({ id: 'conv_live', object: 'conversation', data: [], has_more: false });
  if (path.endsWith('/language-model')) return gateway(isDone, isStream);
  if (path.includes('/interactions')) return interaction(isDone, isStream);
  if (/generateContent$/i.test(path)) return gemini(isDone, isStream);
  if (path.includes('llama')) {
    const metrics = { 'amazon-bedrock-invocationMetrics': { inputTokenCount: 7, outputTokenCount: 3 } };
    if (isStream) return invoked([{ generation: 'Do' }, { generation: 'ne.', stop_reason: 'stop', ...metrics }]);
    return json({ generation: 'Done.', prompt_token_count: 7, generation_token_count: 3, stop_reason: 'stop' });
  }
  const { plain, events } = (/converse|nova/.test(path) ? converse : anthropic)(isDone);
  if (!isStream) return json(plain);
  if (path.includes('/invoke')) return invoked(events);
  if (!path.includes('/converse')) return sse(events, true);
  return frames(events.map((event) => awsFrame(...(Object.entries(event)[0] as [string, object]))));
}
