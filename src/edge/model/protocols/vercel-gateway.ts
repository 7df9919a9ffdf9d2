import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { roleIn } from './chat-completions';
import { jsonOrEvents } from './json-or-events';
import {
  argumentsIn,
  hostedIn,
  noAnswer,
  recordIn,
  recordsIn,
  requestedCall,
  stringIn,
  textIn,
  toolNamesIn,
  truncatedBy,
  usageIn,
  wordsIn,
} from './loose';
import { CUT_STREAM, type Answer, type HostedCall, type Protocol, type SentMessage } from './protocol';

// The gateway passes on the AI SDK's own LanguageModel interface. Version 2 has plain numbers and a plain finish reason,
// where later ones have objects.

const readCall = (part: JsonObject) => requestedCall(part.toolCallId, part.toolName, part.input);

/** It has the app's name for the tool, unless it is an MCP server's. */
function readHosted(part: JsonObject): HostedCall {
  const call = readCall(part);
  return call.name.startsWith('mcp.') ? { ...call, name: call.name.slice('mcp.'.length), server: '' } : call;
}

function read({ content, usage, finishReason }: JsonObject): Answer {
  const parts = recordsIn(content);
  const calls = parts.filter(({ type }) => type === 'tool-call');
  const { inputTokens: input, outputTokens: output, totalTokens: total, cachedInputTokens } = recordIn(usage);
  const totalIn = (tokens: Json | undefined) => (isRecord(tokens) ? tokens.total : tokens);
  const finish = isRecord(finishReason) ? finishReason.unified : finishReason;
  return {
    text: textIn(parts.filter(({ type }) => type === 'text')),
    calls: calls.filter(({ providerExecuted }) => !providerExecuted).map(readCall),
    ...usageIn(totalIn(input), totalIn(output), { total, cached: cachedInputTokens ?? recordIn(input).cacheRead }),
    ...truncatedBy(finish),
    ...hostedIn(calls.filter(({ providerExecuted }) => providerExecuted).map(readHosted)),
    ...(finish === 'error' && { error: 'The answer ended in an error.' }),
  };
}

function written({ calls, usage }: Answer, { specification }: JsonObject, id: string) {
  const { input = 0, output = 0 } = usage ?? {};
  const finish = calls.length > 0 ? 'tool-calls' : 'stop';
  const ending: JsonObject =
    specification === '2'
      ? { finishReason: finish, usage: { inputTokens: input, outputTokens: output, totalTokens: input + output } }
      : {
          finishReason: { unified: finish },
          usage: { inputTokens: { total: input }, outputTokens: { total: output } },
        };
  const parts = calls.map((call) => ({
    type: 'tool-call',
    toolCallId: call.id ?? id,
    toolName: call.name,
    input: call.args,
  }));
  return { parts, ending };
}

/** The Vercel AI Gateway, which `ai` asks for a model that is given as a string. */
export const vercelGateway: Protocol = {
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

  toolsIn: ({ tools }) => toolNamesIn(tools),

  messagesIn: ({ prompt }) =>
    recordsIn(prompt).flatMap((message): SentMessage[] => {
      if (message.role !== 'tool') return [{ role: roleIn(message), text: textIn(message.content) }];
      return recordsIn(message.content)
        .filter(({ type }) => type === 'tool-result')
        .map(({ toolCallId, output }) => {
          const { type, value, reason = 'Tool execution denied.' } = recordIn(output);
          const text = type === 'content' ? textIn(value) : argumentsIn(type === 'execution-denied' ? reason : value);
          return { role: 'tool', text, callId: stringIn(toolCallId) };
        });
    }),

  ...jsonOrEvents({
    read: (body) => (isList(body.content) ? read(body) : noAnswer(body)),

    readStream(events) {
      const content = events.map((event) =>
        event.type === 'text-delta' ? { type: 'text', text: stringIn(event.delta) } : event,
      );
      const finish = events.find(({ type }) => type === 'finish');
      const answer = read({ ...finish, content });
      const failure = events.find(({ type, error }) => type === 'error' || error);
      return failure ? { ...answer, error: wordsIn(failure) } : finish ? answer : { ...answer, error: CUT_STREAM };
    },

    write(answer, request, id) {
      const { parts, ending } = written(answer, request, id);
      return { content: [...(answer.text === '' ? [] : [{ type: 'text', text: answer.text }]), ...parts], ...ending };
    },

    writeStream(answer, request, id) {
      const { parts, ending } = written(answer, request, id);
      const text = [{ type: 'text-start' }, { type: 'text-delta', delta: answer.text }, { type: 'text-end' }];
      return [
        { type: 'stream-start', warnings: [] },
        ...(answer.text === '' ? [] : text.map((part) => ({ ...part, id }))),
        ...parts,
        { type: 'finish', ...ending },
      ].map((part) => ({ data: JSON.stringify(part) }));
    },
  }),
};
