import { createHash } from 'node:crypto';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import { INVOKE_PATH, pathOf, withDeployment } from './address';
import { argumentsIn, noAnswer, recordIn, recordsIn, sumOf, textIn, textOf } from './loose';
import type { Protocol } from './protocol';

const GOOGLE_PATH = /\/models\/([^/]+):(embedContent|batchEmbedContents|predict)$/;
const DIMENSIONS = 1536;
const MAX_DIMENSIONS = 16_384;

function textsIn({ input, values, inputText, texts, prompt, content, requests, instances }: JsonObject): string[] {
  const ofGoogle = (given: Json | undefined) => (isRecord(given) ? textIn(given.parts) : argumentsIn(given));
  const items = content ? [{ content }] : recordsIn(requests ?? instances);
  if (items.length > 0) return items.map((item) => ofGoogle(item.content));
  const given = input ?? values ?? inputText ?? texts ?? prompt ?? [];
  // A list of numbers is one text, as tokens.
  return (isList(given) && typeof given[0] !== 'number' ? given : [given]).map(argumentsIn);
}

/** A script's stand-in, of length 1. Texts are near each other as far as they share words. */
function vectorOf(text: string, dimensions: number): number[] {
  const vector = new Array<number>(dimensions).fill(0);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['']) {
    const at = createHash('sha256').update(word).digest().readUInt32BE() % dimensions;
    vector[at] = (vector[at] ?? 0) + 1;
  }
  const length = Math.hypot(...vector);
  return vector.map((part) => part / length);
}

export function vectorsFor(request: JsonObject): number[][] {
  const options = [request, request.parameters, recordsIn(request.requests)[0]]
    .concat(Object.values(recordIn(request.providerOptions)))
    .map(recordIn);
  const asked = options
    .map((each) => each.dimensions ?? each.outputDimensionality ?? each.output_dimension)
    .find(Boolean);
  const dimensions = Number.isInteger(asked) ? Math.min(Math.abs(asked as number), MAX_DIMENSIONS) : DIMENSIONS;
  return textsIn(request).map((text) => vectorOf(text, dimensions));
}

function write(request: JsonObject, id: string): JsonObject {
  const vectors = vectorsFor(request);
  const [first = []] = vectors;
  if (request.content) return { embedding: { values: first } };
  if (request.requests) return { embeddings: vectors.map((values) => ({ values })) };
  if (request.instances)
    return { predictions: vectors.map((values) => ({ embeddings: { values, statistics: { token_count: 0 } } })) };
  if (request.inputText !== undefined) return { embedding: first, inputTextTokenCount: 0 };
  if (request.input === undefined)
    return { embeddings: request.embedding_types ? { float: vectors } : vectors, usage: { tokens: 0 } };
  const packed = (vector: number[]) => Buffer.from(Float32Array.from(vector).buffer).toString('base64');
  const data = vectors.map((vector, index) => ({
    object: 'embedding',
    index,
    embedding: request.encoding_format === 'base64' ? packed(vector) : vector,
  }));
  return { id, object: 'list', data, model: request.model ?? 'script', usage: { prompt_tokens: 0, total_tokens: 0 } };
}

/** Embeddings, in the forms of OpenAI, the Vercel AI Gateway, Gemini, Vertex, and Titan and Cohere on Bedrock. */
export const embeddings: Protocol = {
  name: 'embeddings',
  path: new RegExp(`/(embeddings|embedding-model)$|${GOOGLE_PATH.source}|${INVOKE_PATH.source}`),
  conversation: '',
  isAside: true,

  readRequest(body, url, headers) {
    const path = pathOf(url);
    const [, google, method] = GOOGLE_PATH.exec(path) ?? [];
    const named = google ?? INVOKE_PATH.exec(path)?.[1];
    // Images are made by way of the same two methods.
    if (named) return /embed/i.test(`${named} ${method}`) ? { ...body, model: named } : undefined;
    const ofGateway = headers.get('ai-model-id');
    if (ofGateway !== null) return { ...body, model: ofGateway };
    const request = withDeployment(body, url);
    return request.input !== undefined && (request.model ?? request.deployment) ? request : undefined;
  },

  toolsIn: () => [],
  messagesIn: (request) => textsIn(request).map((text) => ({ role: 'user', text })),

  decode(bytes) {
    const body = recordIn(parseJson(textOf(bytes)));
    if (!(body.data ?? body.embedding ?? body.embeddings ?? body.predictions)) return noAnswer(body);
    const { prompt_tokens, total_tokens, tokens, promptTokenCount } = recordIn(body.usage ?? body.usageMetadata);
    const ofVertex = recordsIn(body.predictions).map(
      (each) => recordIn(recordIn(each.embeddings).statistics).token_count,
    );
    const input =
      prompt_tokens ?? total_tokens ?? tokens ?? promptTokenCount ?? body.inputTextTokenCount ?? body.prompt_eval_count;
    const counted = sumOf(input ?? 0, ...ofVertex);
    return { text: '', calls: [], ...(counted ? { usage: { input: counted, output: 0 } } : {}) };
  },

  encode: (_, request, id) => Buffer.from(JSON.stringify(write(request, id))),
};
