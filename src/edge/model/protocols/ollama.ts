import type { JsonObject } from '../../../util/json/json';
import { chatCompletions, readChatMessage } from './chat-completions';
import { embeddings, vectorsFor } from './embeddings';
import { jsonOrEvents } from './json-or-events';
import { inputOf, noAnswer, recordIn, recordsIn, stringIn, sumOf, truncatedBy, usageIn, wordsIn } from './loose';
import { CUT_STREAM, type Answer, type Protocol, type SentMessage } from './protocol';

/** Many an app has an /api/chat of its own that takes a model and messages, so the path and the body do not tell. */
const isOllama = ({ port, hostname }: URL, headers: Headers) =>
  port === '11434' || hostname === 'ollama.com' || /\bollama/i.test(headers.get('user-agent') ?? '');

/** It streams unless it is told not to. */
const readRequest: Protocol['readRequest'] = (body, url, headers) =>
  isOllama(url, headers) ? { ...body, stream: body.stream !== false } : undefined;

/** A plain response is a stream of one. */
function read(lines: readonly JsonObject[]): Answer {
  const pieces = lines.map(({ message, response = null }) =>
    readChatMessage(recordIn(message ?? { content: response })),
  );
  const last = lines.find(({ done }) => done === true);
  const answer = {
    text: pieces.map(({ text }) => text).join(''),
    calls: pieces.flatMap(({ calls }) => calls),
    // A count of zero is left out, as for a prompt that was all in the cache.
    ...usageIn(sumOf(0, last?.prompt_eval_count), sumOf(0, last?.eval_count)),
    ...truncatedBy(last?.done_reason),
  };
  const failure = lines.find(({ error }) => error);
  return failure ? { ...answer, error: wordsIn(failure) } : last ? answer : { ...answer, error: CUT_STREAM };
}

/** `said` gives the fields that hold an answer. */
function bytesOf(said: (answer: Answer) => JsonObject): Pick<Protocol, 'jsonLines' | 'decode' | 'encode'> {
  const line = (answer: Answer, { model = 'script' }: JsonObject) => ({
    model,
    created_at: new Date(0).toISOString(),
    ...said(answer),
    done: false,
  });
  const write = (answer: Answer, request: JsonObject) => ({
    ...line(answer, request),
    done: true,
    done_reason: 'stop',
    total_duration: 0,
    load_duration: 0,
    prompt_eval_count: answer.usage?.input ?? 0,
    prompt_eval_duration: 0,
    eval_count: answer.usage?.output ?? 0,
    eval_duration: 0,
  });
  return {
    jsonLines: true,
    ...jsonOrEvents({
      jsonLines: true,
      read: (body) => ('done' in body ? read([body]) : noAnswer(body)),
      readStream: read,
      write,
      writeStream: (answer, request) =>
        [line(answer, request), write({ ...answer, text: '', calls: [] }, request)].map((each) => ({
          data: JSON.stringify(each),
        })),
    }),
  };
}

const chat: Protocol = {
  name: 'ollama-chat',
  path: /\/api\/chat$/,
  conversation: 'messages',
  readRequest,
  toolsIn: chatCompletions.toolsIn,
  messagesIn: chatCompletions.messagesIn,

  // Where the server gives a call no id, some SDKs send a random one. The order says which result is whose.
  steady: (request) => ({
    ...request,
    messages: recordsIn(request.messages).map(({ tool_call_id: _, ...message }) => ({
      ...message,
      ...(message.tool_calls ? { tool_calls: recordsIn(message.tool_calls).map(({ id: _id, ...call }) => call) } : {}),
    })),
  }),

  ...bytesOf(({ text, calls }) => {
    const toolCalls = calls.map(({ id = '', name, args }, index) => ({
      id,
      function: { index, name, arguments: inputOf(args) },
    }));
    return { message: { role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls: toolCalls }) } };
  }),
};

const generate: Protocol = {
  name: 'ollama-generate',
  path: /\/api\/generate$/,
  conversation: 'prompt',
  readRequest,
  toolsIn: () => [],
  messagesIn: ({ system, prompt }): SentMessage[] => [
    ...(system ? [{ role: 'system' as const, text: stringIn(system) }] : []),
    { role: 'user', text: stringIn(prompt) },
  ],
  ...bytesOf(({ text }) => ({ response: text, context: [] })),
};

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
