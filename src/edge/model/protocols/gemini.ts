import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import { pathOf } from './address';
import { callsAmong } from './call-parts';
import { defineProtocol, type Outgoing } from './define-protocol';
import {
  hostedIn,
  noAnswer,
  recordIn,
  recordsIn,
  requestedCall,
  stringIn,
  sumOf,
  textIn,
  textOf,
  truncatedBy,
  usageIn,
} from './loose';
import { asEventStream } from './frames';
import type { Answer, HostedCall, Protocol } from './protocol';

const PATH = /\/([^/]+):(generateContent|streamGenerateContent)$/;
/** The model gave no usable answer, which is not the same as a filter's stopping one. */
const BROKEN = /^(MALFORMED_|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS|MISSING_THOUGHT_SIGNATURE)/;

/** Unless the request asks for these calls as parts, all that shows of most is what the answer is grounded in. */
function groundingCallsIn(candidates: readonly JsonObject[]): HostedCall[] {
  const listed = (holder: string, field: string) => candidates.flatMap((each) => recordIn(each[holder])[field] ?? []);
  const grounding = (field: string) => listed('groundingMetadata', field);
  const hasSource = (kind: string) => recordsIn(grounding('groundingChunks')).some((chunk) => chunk[kind]);
  const distinct = (values: Json[]) => [...new Set(values)];
  const queries = distinct([...grounding('webSearchQueries'), ...grounding('imageSearchQueries')]);
  const pages = recordsIn(listed('urlContextMetadata', 'urlMetadata'));
  const urls = distinct(pages.map(({ retrievedUrl }) => stringIn(retrievedUrl)));
  const isUnread = pages.every(({ urlRetrievalStatus }) =>
    /_(ERROR|PAYWALL|UNSAFE)$/.test(stringIn(urlRetrievalStatus)),
  );
  const retrieval = { queries: distinct(grounding('retrievalQueries')) };
  const traces = {
    google_search: queries.length > 0 && { queries },
    url_context: urls.length > 0 && { urls },
    file_search: hasSource('retrievedContext') && retrieval,
    google_maps: hasSource('maps') && retrieval,
  };
  return Object.entries(traces).flatMap(([name, args]) =>
    args
      ? { ...requestedCall(undefined, name, args), status: name === 'url_context' && isUnread ? 'failed' : 'ok' }
      : [],
  );
}

const firstCandidates = ({ candidates }: JsonObject) => recordsIn(candidates).filter(({ index }) => !index);
const isBlocked = ({ promptFeedback }: JsonObject) => recordIn(promptFeedback).blockReason;

function readStream(chunks: readonly JsonObject[]): Answer {
  const candidates = chunks.flatMap(firstCandidates);
  const parts = candidates.flatMap(({ content }) => recordsIn(recordIn(content).parts));
  const finish = stringIn(candidates.findLast(({ finishReason }) => finishReason)?.finishReason);
  const usage = recordIn(chunks.findLast(({ usageMetadata }) => usageMetadata)?.usageMetadata);
  const { calls, hosted = [] } = callsAmong(parts);
  const grounding = groundingCallsIn(candidates).filter(({ name }) => !hosted.some((call) => call.name === name));
  return {
    text: textIn(parts),
    calls,
    ...usageIn(
      sumOf(usage.promptTokenCount, usage.toolUsePromptTokenCount),
      sumOf(0, usage.candidatesTokenCount, usage.thoughtsTokenCount),
      { total: usage.totalTokenCount, cached: usage.cachedContentTokenCount },
    ),
    ...truncatedBy(finish),
    ...hostedIn([...hosted, ...grounding]),
    ...(BROKEN.test(finish) && { error: `The answer ended in ${finish}.` }),
  };
}

function write({ id, model, texts, calls, input, output }: Outgoing): JsonObject {
  const parts = [
    ...texts.map((text) => ({ text })),
    ...calls.map((call) => ({ functionCall: { id: call.id, name: call.name, args: call.input } })),
  ];
  return {
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
    modelVersion: model,
    responseId: id,
  };
}

const withoutLists = defineProtocol({
  name: 'gemini',
  path: PATH,
  conversation: 'contents',
  instructions: 'systemInstruction',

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

  read: (body) =>
    !body.error && (firstCandidates(body).length > 0 || isBlocked(body)) ? readStream([body]) : noAnswer(body),
  readStream,
  isEnd: (chunk) => isBlocked(chunk) ?? firstCandidates(chunk).some(({ finishReason }) => finishReason),
  write,
  writeStream: (answer) => [write(answer)],
});

/** Gemini's own API, at Google AI and on Vertex. */
export const gemini: Protocol = {
  ...withoutLists,
  decode(body) {
    const list = body[0] === '['.charCodeAt(0) ? parseJson(textOf(body)) : undefined;
    return withoutLists.decode(isList(list) ? asEventStream(list) : body);
  },
  encode(answer, request, id) {
    const body = withoutLists.encode(answer, request, id);
    return request.asList ? Buffer.from(`[${textOf(body)}]`) : body;
  },
};
