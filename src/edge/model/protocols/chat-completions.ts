import { isRecord, type JsonObject } from '../../../util/json/json';
import { jsonOrEvents } from './json-or-events';
import {
  argumentsIn,
  noAnswer,
  parseJson,
  recordIn,
  recordsIn,
  requestedCall,
  stringIn,
  textIn,
  toolNamesIn,
  truncatedBy,
  usageIn,
  withDeployment,
  wordsIn,
} from './loose';
import { CUT_STREAM, type Answer, type Protocol, type RequestedCall, type SentMessage } from './protocol';

function callsIn({ tool_calls: calls, function_call: legacy }: JsonObject): JsonObject[] {
  return isRecord(legacy) && recordsIn(calls).length === 0 ? [{ function: legacy }] : recordsIn(calls);
}

function readCall(call: JsonObject): RequestedCall {
  const { name, arguments: args, input } = recordIn(call.function ?? call.custom ?? call);
  return requestedCall(call.id, name, args ?? input);
}

/** An assistant message of OpenAI's Chat Completions API. */
export function readChatMessage(message: JsonObject): Answer {
  return { text: textIn(message.content) || stringIn(message.refusal), calls: callsIn(message).map(readCall) };
}

function usageOf({ usage, x_groq: groq }: JsonObject) {
  const counts = recordIn(usage ?? recordIn(groq).usage);
  const cached = recordIn(counts.prompt_tokens_details).cached_tokens ?? counts.prompt_cache_hit_tokens;
  return usageIn(counts.prompt_tokens, counts.completion_tokens, { total: counts.total_tokens, cached });
}

function endingOf(body: JsonObject, choice: JsonObject = {}): Pick<Answer, 'error' | 'truncated'> {
  const error =
    body.error ?? choice.error ?? (choice.finish_reason === 'error' ? 'The answer ended in an error.' : undefined);
  return error ? { error: wordsIn(error) } : truncatedBy(choice.finish_reason);
}

/** Servers leave out `index`, give every call index 0, repeat the id and name in each piece, or send no id at all. */
function addPiece(calls: (RequestedCall & { index: unknown })[], piece: JsonObject, position: number): void {
  const { id, name, args } = readCall(piece);
  const { index } = piece;
  const open = calls.findLast((call) => (typeof index === 'number' ? call.index === index : !id || call.id === id));
  const isAnother =
    id && open?.id
      ? id !== open.id && name !== ''
      : name !== '' &&
        (position > 0 || ((args !== '' || name !== open?.name) && parseJson(open?.args ?? '') !== undefined));
  if (!open || isAnother) return void calls.push({ index, ...requestedCall(id, name, args) });
  if (name !== open.name) open.name += name;
  if (id) open.id ??= id;
  open.args += argumentsIn(args);
}

function written({ text, calls, usage }: Answer, { model = 'script' }: JsonObject, id: string) {
  const toolCalls = calls.map(({ id: callId = id, name, args }) => ({
    id: callId,
    type: 'function',
    function: { name, arguments: args },
  }));
  const { input = 0, output = 0 } = usage ?? {};
  return {
    head: { id: `chatcmpl-${id}`, created: 0, model, system_fingerprint: 'script' },
    content: calls.length > 0 && text === '' ? null : text,
    toolCalls,
    finish: calls.length > 0 ? 'tool_calls' : 'stop',
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  };
}

const ROLES: Record<string, SentMessage['role']> = {
  system: 'system',
  developer: 'system',
  assistant: 'assistant',
  tool: 'tool',
  function: 'tool',
};

export function roleIn({ role }: JsonObject): SentMessage['role'] {
  return (typeof role === 'string' && Object.hasOwn(ROLES, role) && ROLES[role]) || 'user';
}

export const chatCompletions: Protocol = {
  name: 'chat-completions',
  path: /\/chat\/completions$/,
  conversation: 'messages',
  readRequest: withDeployment,
  toolsIn: ({ tools, functions }) => toolNamesIn(tools ?? functions),

  messagesIn: ({ messages }) =>
    recordsIn(messages).map((message) => ({
      role: roleIn(message),
      text: textIn(message.content),
      ...(typeof message.tool_call_id === 'string' && { callId: message.tool_call_id }),
    })),

  ...jsonOrEvents({
    read(body) {
      const [choice] = recordsIn(body.choices);
      if (!isRecord(choice?.message)) return { ...noAnswer(body), ...endingOf(body, choice) };
      return { ...readChatMessage(choice.message), ...usageOf(body), ...endingOf(body, choice) };
    },

    readStream(events, done) {
      const answer: Answer = { text: '', calls: [] };
      const calls: Parameters<typeof addPiece>[0] = [];
      let answered = false;
      let finished = done;
      for (const event of events) {
        const choice = recordsIn(event.choices).find(({ index }) => !index);
        const delta = recordIn(choice?.delta ?? choice?.message);
        answer.text += readChatMessage(delta).text;
        callsIn(delta).forEach((piece, position) => addPiece(calls, piece, position));
        Object.assign(answer, usageOf(event), endingOf(event, choice));
        answered ||= choice !== undefined;
        finished ||= Boolean(choice?.finish_reason);
      }
      answer.calls = calls.map(({ index: _, ...call }) => call);
      return answered && finished ? answer : { error: CUT_STREAM, ...answer };
    },

    write(answer, request, id) {
      const { head, content, toolCalls, finish, usage } = written(answer, request, id);
      const message = {
        role: 'assistant',
        content,
        refusal: null,
        ...(toolCalls.length > 0 && { tool_calls: toolCalls }),
      };
      return { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason: finish }], usage };
    },

    writeStream(answer, request, id) {
      const { head, content, toolCalls, finish, usage } = written(answer, request, id);
      const chunk = (fields: object) => JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields });
      const piece = (delta: object, reason: string | null = null) =>
        chunk({ choices: [{ index: 0, delta, finish_reason: reason }] });
      return [
        piece({ role: 'assistant', content }),
        ...toolCalls.map((call, index) => piece({ tool_calls: [{ index, ...call }] })),
        piece({}, finish),
        ...(recordIn(request.stream_options).include_usage ? [chunk({ choices: [], usage })] : []),
        '[DONE]',
      ].map((data) => ({ data }));
    },
  }),
};
