import { isRecord, type JsonObject } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import { withDeployment } from './address';
import { asCall, chatEntriesIn } from './call-parts';
import { defineProtocol, type Outgoing } from './define-protocol';
import { noAnswer, recordIn, recordsIn, stringIn, textIn, truncatedBy, usageIn, wordsIn } from './loose';
import type { Answer, RequestedCall } from './protocol';

/** An assistant message of OpenAI's Chat Completions API. */
export function readChatMessage(message: JsonObject): Answer {
  return {
    text: textIn(message.content) || stringIn(message.refusal),
    calls: chatEntriesIn(message).map(asCall),
  };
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
  const read = asCall(piece);
  const { id, name, args } = read;
  const { index } = piece;
  const open = calls.findLast((call) => (typeof index === 'number' ? call.index === index : !id || call.id === id));
  const isAnother =
    id && open?.id
      ? id !== open.id && name !== ''
      : name !== '' &&
        (position > 0 || ((args !== '' || name !== open?.name) && parseJson(open?.args ?? '') !== undefined));
  if (!open || isAnother) {
    calls.push({ index, ...read });
    return;
  }
  if (name !== open.name) open.name += name;
  if (id) open.id ??= id;
  open.args += args;
}

const firstChoice = ({ choices }: JsonObject) => recordsIn(choices).find(({ index }) => !index);

function write({ id, model, texts, calls, input, output }: Outgoing) {
  const toolCalls = calls.map((call) => ({
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: call.args },
  }));
  const content = texts[0] ?? null;
  const message = { role: 'assistant', content, refusal: null, ...(calls.length > 0 && { tool_calls: toolCalls }) };
  return {
    id: `chatcmpl-${id}`,
    created: 0,
    model,
    system_fingerprint: 'script',
    object: 'chat.completion',
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }] as const,
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  };
}

/** OpenAI's Chat Completions API, which many servers imitate. */
export const chatCompletions = defineProtocol({
  name: 'chat-completions',
  path: /\/chat\/completions$/,
  readRequest: withDeployment,
  conversation: 'messages',

  read(body) {
    const [choice] = recordsIn(body.choices);
    if (!isRecord(choice?.message)) return { ...noAnswer(body), ...endingOf(body, choice) };
    return { ...readChatMessage(choice.message), ...usageOf(body), ...endingOf(body, choice) };
  },

  readStream(events) {
    const answer: Answer = { text: '', calls: [] };
    const calls: Parameters<typeof addPiece>[0] = [];
    for (const event of events) {
      const choice = firstChoice(event);
      const delta = recordIn(choice?.delta ?? choice?.message);
      answer.text += readChatMessage(delta).text;
      chatEntriesIn(delta).forEach((piece, position) => addPiece(calls, piece, position));
      Object.assign(answer, usageOf(event), endingOf(event, choice));
    }
    return { ...answer, calls: calls.map(({ index: _, ...call }) => call) };
  },

  isEnd: (event, isDone) => (isDone ? firstChoice(event) : firstChoice(event)?.finish_reason),

  write,

  writeStream(answer) {
    const { choices, usage, ...head } = write(answer);
    const [{ message, finish_reason: finish }] = choices;
    const chunk = (fields: JsonObject) => ({ ...head, object: 'chat.completion.chunk', ...fields });
    const piece = (delta: JsonObject, reason: string | null = null) =>
      chunk({ choices: [{ index: 0, delta, finish_reason: reason }] });
    return [
      piece({ role: 'assistant', content: message.content }),
      ...(message.tool_calls ?? []).map((call, index) => piece({ tool_calls: [{ index, ...call }] })),
      piece({}, finish),
      ...(recordIn(answer.request.stream_options).include_usage ? [chunk({ choices: [], usage })] : []),
      '[DONE]',
    ];
  },
});
