import type { JsonObject } from '../../../util/json/json';
import { readChatMessage } from './chat-completions';
import { defineProtocol, type Outgoing } from './define-protocol';
import { embeddings, vectorsFor } from './embeddings';
import { noAnswer, recordIn, recordsIn, sumOf, truncatedBy, usageIn } from './loose';
import type { Answer, Protocol } from './protocol';

/** Many an app has an /api/chat of its own that takes a model and messages, so the path and the body do not tell. */
const isOllama = ({ port, hostname }: URL, headers: Headers) =>
  port === '11434' || hostname === 'ollama.com' || /\bollama/i.test(headers.get('user-agent') ?? '');

function readStream(lines: readonly JsonObject[]): Answer {
  const pieces = lines.map(({ message, response = null }) =>
    readChatMessage(recordIn(message ?? { content: response })),
  );
  const last = lines.find(({ done }) => done === true);
  return {
    text: pieces.map(({ text }) => text).join(''),
    calls: pieces.flatMap(({ calls }) => calls),
    // A count of zero is left out, as for a prompt that was all in the cache.
    ...usageIn(sumOf(0, last?.prompt_eval_count), sumOf(0, last?.eval_count)),
    ...truncatedBy(last?.done_reason),
  };
}

/** The API at /api/`name`. `said` gives the fields that hold an answer. */
function protocolOf(name: string, conversation: string, said: (answer: Outgoing) => JsonObject): Protocol {
  const line = (answer: Outgoing) => ({
    model: answer.model,
    created_at: new Date(0).toISOString(),
    ...said(answer),
    done: false,
  });
  const write = (answer: Outgoing) => ({
    ...line(answer),
    done: true,
    done_reason: 'stop',
    total_duration: 0,
    load_duration: 0,
    prompt_eval_count: answer.input,
    prompt_eval_duration: 0,
    eval_count: answer.output,
    eval_duration: 0,
  });
  return defineProtocol({
    name: `ollama-${name}`,
    path: new RegExp(`/api/${name}$`),
    conversation,
    instructions: name === 'generate' ? 'system' : undefined,
    framing: 'json lines',
    // Ollama streams unless it is told not to.
    readRequest: (body, url, headers) =>
      isOllama(url, headers) ? { ...body, stream: body.stream !== false } : undefined,
    read: (body) => (body.done === true && !body.error ? readStream([body]) : noAnswer(body)),
    readStream,
    isEnd: ({ done }) => done === true,
    write,
    writeStream: (answer) => [line(answer), write({ ...answer, texts: [], calls: [] })],
  });
}

const chat: Protocol = {
  ...protocolOf('chat', 'messages', ({ texts: [text = ''], calls }) => {
    const toolCalls = calls.map(({ id, name, input }, index) => ({ id, function: { index, name, arguments: input } }));
    return { message: { role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls: toolCalls }) } };
  }),

  // Where the server gives a call no id, some SDKs send a random one. The order says which result is whose.
  steady: (request) => ({
    ...request,
    messages: recordsIn(request.messages).map(({ tool_call_id: _, ...message }) => ({
      ...message,
      ...(message.tool_calls ? { tool_calls: recordsIn(message.tool_calls).map(({ id: _id, ...call }) => call) } : {}),
    })),
  }),
};

const generate = protocolOf('generate', 'prompt', ({ texts: [response = ''] }) => ({ response, context: [] }));

/** The older of its two paths takes one `prompt`, and gives one vector. */
const embed: Protocol = {
  ...embeddings,
  path: /\/api\/embed(dings)?$/,
  readRequest: (body, url, headers) => (isOllama(url, headers) ? body : undefined),
  encode(_, request) {
    const vectors = vectorsFor(request);
    const counts = { total_duration: 0, load_duration: 0, prompt_eval_count: 0 };
    const body =
      'prompt' in request ? { embedding: vectors[0] } : { model: request.model, embeddings: vectors, ...counts };
    return Buffer.from(JSON.stringify(body));
  },
};

/** Ollama's own API. */
export const OLLAMA_PROTOCOLS: readonly Protocol[] = [chat, generate, embed];
