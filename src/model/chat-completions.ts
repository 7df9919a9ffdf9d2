import { isList, isRecord, type Json, type JsonObject } from '../json/json';
import { print } from '../json/print';
import type { Answer, Protocol } from './protocol';

const recordIn = (value: Json | undefined): JsonObject => (isRecord(value) ? value : {});

/** An assistant message of OpenAI's Chat Completions API. */
export function readChatMessage({ content, tool_calls: calls }: JsonObject): Answer {
  const parts = isList(content) ? content.map((part) => recordIn(part).text) : [content];
  return {
    text: parts.filter((part) => typeof part === 'string').join(''),
    calls: (isList(calls) ? calls : []).map((call) => {
      const { name, arguments: args, input } = recordIn(recordIn(call).function ?? recordIn(call).custom);
      const sent = args ?? input ?? '';
      return {
        name: typeof name === 'string' ? name : '',
        args: typeof sent === 'string' ? sent : JSON.stringify(sent),
      };
    }),
  };
}

export const chatCompletions: Protocol = {
  recognises: (path) => path.endsWith('/chat/completions'),

  read(body) {
    const { choices, error } = recordIn(JSON.parse(body) as Json);
    const message = isList(choices) ? recordIn(choices[0]).message : undefined;
    return isRecord(message) ? readChatMessage(message) : { text: '', calls: [], error: print(error ?? body, 300) };
  },

  write({ text, calls }, { model }, turn) {
    const toolCalls = calls.map(({ name, args }, index) => ({
      id: `call_${turn}_${index + 1}`,
      type: 'function',
      function: { name, arguments: args },
    }));
    const asksForTools = calls.length > 0;
    const message = {
      role: 'assistant',
      content: asksForTools && !text ? null : text,
      ...(asksForTools && { tool_calls: toolCalls }),
    };
    const choice = { index: 0, message, finish_reason: asksForTools ? 'tool_calls' : 'stop' };
    return JSON.stringify({ id: `chatcmpl-${turn}`, object: 'chat.completion', created: 0, model, choices: [choice] });
  },
};
