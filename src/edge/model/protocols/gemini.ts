import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { kindOf } from './hosted-tools';
import { jsonOrEvents } from './json-or-events';
import {
  argumentsIn,
  hostedIn,
  inputOf,
  noAnswer,
  pathOf,
  parseJson,
  recordIn,
  recordsIn,
  requestedCall,
  stringIn,
  sumOf,
  textIn,
  textOf,
  truncatedBy,
  usageIn,
  wordsIn,
} from './loose';
import { CUT_STREAM, type Answer, type HostedCall, type Protocol, type SentMessage } from './protocol';

const PATH = /\/([^/]+):(generateContent|streamGenerateContent)$/;
/** The model gave no usable answer, which is not the same as a filter's stopping one. */
const BROKEN = /^(MALFORMED_|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS|MISSING_THOUGHT_SIGNATURE)/;

/** Unless the request asks for these calls as parts, all that shows of most is what the answer is grounded in. */
function hostedCallsIn(candidates: readonly JsonObject[], parts: readonly JsonObject[]): HostedCall[] {
  const shown = parts.flatMap(({ executableCode, toolCall }) => {
    if (executableCode) return requestedCall(undefined, 'code_execution', executableCode);
    const { id, toolType, args } = recordIn(toolCall);
    return toolCall ? requestedCall(id, kindOf(stringIn(toolType).toLowerCase()), args) : [];
  });
  const listed = (holder: string, field: string) => candidates.flatMap((each) => recordIn(each[holder])[field] ?? []);
  const grounding = (field: string) => listed('groundingMetadata', field);
  const hasSource = (kind: string) => recordsIn(grounding('groundingChunks')).some((chunk) => chunk[kind]);
  const distinct = (values: Json[]) => [...new Set(values)];
  const queries = distinct([...grounding('webSearchQueries'), ...grounding('imageSearchQueries')]);
  const urls = distinct(
    recordsIn(listed('urlContextMetadata', 'urlMetadata')).map((each) => stringIn(each.retrievedUrl)),
  );
  const retrieval = { queries: distinct(grounding('retrievalQueries')) };
  const traces = {
    google_search: queries.length > 0 && { queries },
    url_context: urls.length > 0 && { urls },
    file_search: hasSource('retrievedContext') && retrieval,
    google_maps: hasSource('maps') && retrieval,
  };
  return shown.concat(
    Object.entries(traces).flatMap(([name, args]) =>
      args && !shown.some((call) => call.name === name) ? requestedCall(undefined, name, args) : [],
    ),
  );
}

/** A plain response is a stream of one. */
function read(chunks: readonly JsonObject[], isStream: boolean): Answer {
  const candidates = chunks.flatMap((chunk) => recordsIn(chunk.candidates).filter(({ index }) => !index));
  const parts = candidates.flatMap(({ content }) => recordsIn(recordIn(content).parts));
  const finish = stringIn(candidates.findLast(({ finishReason }) => finishReason)?.finishReason);
  const isBlocked = chunks.some(({ promptFeedback }) => recordIn(promptFeedback).blockReason);
  const usage = recordIn(chunks.findLast(({ usageMetadata }) => usageMetadata)?.usageMetadata);
  const answer = {
    text: textIn(parts),
    calls: parts
      .map(({ functionCall }) => recordIn(functionCall))
      .flatMap(({ id, name, args }) => (name ? requestedCall(id, name, args) : [])),
    ...usageIn(
      sumOf(usage.promptTokenCount, usage.toolUsePromptTokenCount),
      sumOf(0, usage.candidatesTokenCount, usage.thoughtsTokenCount),
      { total: usage.totalTokenCount, cached: usage.cachedContentTokenCount },
    ),
    ...truncatedBy(finish),
    ...hostedIn(hostedCallsIn(candidates, parts)),
  };
  const failure = chunks.find(({ error }) => error);
  if (failure) return { ...answer, error: wordsIn(failure) };
  if (BROKEN.test(finish)) return { ...answer, error: `The answer ended in ${finish}.` };
  if (isBlocked) return answer;
  if (isStream) return finish ? answer : { ...answer, error: CUT_STREAM };
  return candidates.length > 0 ? answer : noAnswer(chunks[0] ?? {});
}

function write({ text, calls, usage }: Answer, { model = 'script' }: JsonObject, id: string): JsonObject {
  const parts = [
    ...(text !== '' || calls.length === 0 ? [{ text }] : []),
    ...calls.map(({ id: callId = id, name, args }) => ({ functionCall: { id: callId, name, args: inputOf(args) } })),
  ];
  const { input = 0, output = 0 } = usage ?? {};
  return {
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
    modelVersion: model,
    responseId: id,
  };
}

const bytes = jsonOrEvents({
  read: (body) => read([body], false),
  readStream: (events) => read(events, true),
  write,
  writeStream: (...args) => [{ data: JSON.stringify(write(...args)) }],
});

/** Gemini's own API, at Google AI and on Vertex. */
export const gemini: Protocol = {
  name: 'gemini',
  path: PATH,
  conversation: 'contents',

  readRequest(body, url) {
    const [, model = '', method] = PATH.exec(pathOf(url)) ?? [];
    if (method === 'generateContent') return { ...body, model };
    // Without `alt=sse`, a stream is one JSON list.
    return { ...body, model, ...(url.searchParams.get('alt') === 'sse' ? { stream: true } : { asList: true }) };
  },

  // Where the model gives a call no id, SDKs send a random one. The order says which result is whose.
  steady: (request) =>
    JSON.parse(JSON.stringify(request), (key, value: Json) =>
      /^function(Call|Response)$/.test(key) && isRecord(value) ? { ...value, id: '' } : value,
    ) as JsonObject,

  toolsIn: ({ tools }) =>
    recordsIn(tools)
      .flatMap((tool) => Object.entries(tool))
      .flatMap(([field, value]) => {
        const kind = field.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
        return kind === 'function_declarations' ? recordsIn(value).map(({ name }) => stringIn(name)) : kind;
      }),

  messagesIn({ systemInstruction, contents }) {
    const system = isRecord(systemInstruction) ? [{ ...systemInstruction, role: 'system' }] : [];
    return [...system, ...recordsIn(contents)].flatMap(({ role, parts }: JsonObject): SentMessage[] => {
      const results = recordsIn(parts).flatMap(({ functionResponse: result }): SentMessage[] =>
        isRecord(result)
          ? [{ role: 'tool', text: resultText(result), ...(typeof result.id === 'string' && { callId: result.id }) }]
          : [],
      );
      const text = textIn(parts);
      const speaker = role === 'model' ? 'assistant' : role === 'system' ? 'system' : 'user';
      return text === '' && results.length > 0 ? results : [...results, { role: speaker, text }];
    });
  },

  decode(body) {
    const list = body[0] === '['.charCodeAt(0) ? parseJson(textOf(body)) : undefined;
    return isList(list) ? read(recordsIn(list), true) : bytes.decode(body);
  },
  encode: (answer, request, id) =>
    request.asList ? Buffer.from(JSON.stringify([write(answer, request, id)])) : bytes.encode(answer, request, id),
};

/** A result must be an object, so SDKs put a text in one. */
function resultText({ response }: JsonObject): string {
  const { name: _, ...fields } = recordIn(response);
  const [only, ...others] = Object.values(fields);
  return typeof only === 'string' && others.length === 0 ? only : argumentsIn(response);
}
