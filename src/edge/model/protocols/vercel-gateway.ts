import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { callsAmong } from './call-parts';
import { defineProtocol, type Outgoing } from './define-protocol';
import { noAnswer, recordIn, recordsIn, stringIn, textIn, truncatedBy, usageIn } from './loose';
import type { Answer } from './protocol';

// The gateway passes on the AI SDK's own LanguageModel interface. Version 2 has plain numbers and a plain finish reason,
// where later ones have objects.

function read({ content, usage, finishReason }: JsonObject): Answer {
  const parts = recordsIn(content);
  const { inputTokens: input, outputTokens: output, totalTokens: total, cachedInputTokens } = recordIn(usage);
  const totalIn = (tokens: Json | undefined) => (isRecord(tokens) ? tokens.total : tokens);
  const finish = isRecord(finishReason) ? finishReason.unified : finishReason;
  return {
    text: textIn(parts.filter(({ type }) => type === 'text')),
    ...callsAmong(parts),
    ...usageIn(totalIn(input), totalIn(output), { total, cached: cachedInputTokens ?? recordIn(input).cacheRead }),
    ...truncatedBy(finish),
    ...(finish === 'error' && { error: 'The answer ended in an error.' }),
  };
}

function write({ texts, calls, input, output, request }: Outgoing): JsonObject {
  const content = [
    ...texts.filter(Boolean).map((text) => ({ type: 'text', text })),
    ...calls.map(({ id, name, args }) => ({ type: 'tool-call', toolCallId: id, toolName: name, input: args })),
  ];
  const finish = calls.length > 0 ? 'tool-calls' : 'stop';
  const counts = { inputTokens: input, outputTokens: output, totalTokens: input + output };
  if (request.specification === '2') return { content, finishReason: finish, usage: counts };
  const usage = { inputTokens: { total: input }, outputTokens: { total: output } };
  return { content, finishReason: { unified: finish }, usage };
}

/** The Vercel AI Gateway, which `ai` asks for a model that is given as a string. */
export const vercelGateway = defineProtocol({
  name: 'vercel-gateway',
  path: /\/language-model$/,
  conversation: 'prompt',

  // The body repeats the headers, with the versions of the SDK and of Node.
  readRequest({ headers: _, ...body }, _url, headers) {
    const model = headers.get('ai-language-model-id');
    if (model === null) return undefined;
    const specification = headers.get('ai-language-model-specification-version');
    return { ...body, model, specification, stream: headers.get('ai-language-model-streaming') === 'true' };
  },

  read: (body) => (isList(body.content) ? read(body) : noAnswer(body)),

  readStream(events) {
    const content = events.map((event) =>
      event.type === 'text-delta' ? { type: 'text', text: stringIn(event.delta) } : event,
    );
    return read({ ...events.find(({ type }) => type === 'finish'), content });
  },

  isEnd: ({ type }) => type === 'finish',

  write,

  writeStream(answer) {
    const { id } = answer;
    const { content, ...ending } = write(answer);
    const inPieces = (delta: Json): JsonObject[] => [
      { type: 'text-start', id },
      { type: 'text-delta', delta, id },
      { type: 'text-end', id },
    ];
    const parts = recordsIn(content).flatMap((part) => (part.text ? inPieces(part.text) : [part]));
    return [{ type: 'stream-start', warnings: [] }, ...parts, { type: 'finish', ...ending }];
  },
});
