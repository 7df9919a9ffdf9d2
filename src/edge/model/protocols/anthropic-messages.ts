import { isList, type Json, type JsonObject } from '../../../util/json/json';
import { roleIn } from './chat-completions';
import { namedEvent } from './event-stream';
import { jsonOrEvents } from './json-or-events';
import {
  hostedIn,
  inputOf,
  noAnswer,
  recordIn,
  recordsIn,
  requestedCall,
  stringIn,
  sumOf,
  textIn,
  toolNamesIn,
  truncatedBy,
  usageIn,
  withDeployment,
  wordsIn,
} from './loose';
import { CUT_STREAM, type Answer, type Protocol, type SentMessage } from './protocol';

function usageOf(usage: JsonObject) {
  // The totals leave out a compaction and an advisor's answer, which are paid for all the same.
  const iterations = recordsIn(usage.iterations);
  const total = (field: string) =>
    iterations.length > 0 ? sumOf(0, ...iterations.map((each) => each[field])) : usage[field];
  // Here, unlike in OpenAI's APIs, `input_tokens` leaves out what went to or came from the cache.
  const cached = total('cache_read_input_tokens');
  const input = sumOf(total('input_tokens'), cached, total('cache_creation_input_tokens'));
  return usageIn(input, total('output_tokens'), { cached });
}

function read(body: JsonObject): Answer {
  if (!isList(body.content)) return noAnswer(body);
  return {
    text: textIn(body.content),
    calls: recordsIn(body.content)
      .filter(({ type }) => type === 'tool_use')
      .map((block) => requestedCall(block.id, block.name, block.input)),
    ...usageOf(recordIn(body.usage)),
    ...truncatedBy(body.stop_reason),
    ...hostedIn(
      recordsIn(body.content)
        .filter(({ type }) => stringIn(type).endsWith('_tool_use'))
        .map((block) => ({
          ...requestedCall(block.id, block.name, block.input),
          ...(block.type === 'mcp_tool_use' && { server: stringIn(block.server_name) }),
        })),
    ),
  };
}

function write({ text, calls, usage }: Answer, { model = 'script' }: JsonObject, id: string) {
  const content: JsonObject[] = [
    ...(text !== '' || calls.length === 0 ? [{ type: 'text', text }] : []),
    ...calls.map(({ id: callId = id, name, args }) => ({
      type: 'tool_use',
      id: callId,
      name,
      input: inputOf(args),
    })),
  ];
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content,
    stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: usage?.input ?? 0, output_tokens: usage?.output ?? 0 },
  };
}

/** Anthropic's Messages API. */
export const anthropicMessages: Protocol = {
  name: 'anthropic-messages',
  path: /\/messages$/,
  conversation: 'messages',
  readRequest: (body, url) =>
    typeof body.model === 'string' && isList(body.messages) ? withDeployment(body, url) : undefined,
  toolsIn: ({ tools }) => toolNamesIn(tools),

  messagesIn({ system, messages }) {
    return [...(system ? [{ role: 'system', content: system }] : []), ...recordsIn(messages)].flatMap(
      (message: JsonObject): SentMessage[] => {
        const results = recordsIn(message.content)
          .filter(({ type }) => type === 'tool_result')
          .map((block): SentMessage => ({
            role: 'tool',
            text: textIn(block.content),
            callId: stringIn(block.tool_use_id),
          }));
        const text = textIn(message.content);
        return text === '' && results.length > 0 ? results : [...results, { role: roleIn(message), text }];
      },
    );
  },

  ...jsonOrEvents({
    read,

    readStream(events) {
      const blocks = new Map<Json | undefined, { start: JsonObject; text: string; json: string }>();
      let usage: JsonObject = {};
      for (const event of events) {
        const delta = recordIn(event.delta);
        const counted = Object.entries(recordIn(event.usage ?? recordIn(event.message).usage)).filter(
          ([, tokens]) => tokens !== null,
        );
        usage = { ...usage, ...Object.fromEntries(counted) };
        // A call from code that the provider runs comes whole, with the start of the message.
        for (const start of recordsIn(recordIn(event.message).content))
          blocks.set(start, { start, text: stringIn(start.text), json: '' });
        if (event.type === 'content_block_start') {
          const start = recordIn(event.content_block);
          blocks.set(event.index, { start, text: stringIn(start.text), json: '' });
        }
        const block = event.type === 'content_block_delta' ? blocks.get(event.index) : undefined;
        if (block)
          Object.assign(block, {
            text: block.text + stringIn(delta.text),
            json: block.json + stringIn(delta.partial_json),
          });
      }
      const content = [...blocks.values()].map(({ start, text, json }) => ({
        ...start,
        text,
        input: json || (start.input ?? null),
      }));
      const { stop_reason = null } = recordIn(events.findLast(({ type }) => type === 'message_delta')?.delta);
      // Until its end, a stream has told of only its first token.
      const isCounted = events.some(({ type }) => type === 'message_delta' || type === 'message_stop');
      const answer = read({ content, usage: isCounted ? usage : {}, stop_reason });
      const failure = events.find(({ type, error }) => type === 'error' || error);
      if (failure) return { ...answer, error: wordsIn(failure) };
      return events.some(({ type }) => type === 'message_stop') ? answer : { ...answer, error: CUT_STREAM };
    },

    write,

    writeStream(answer, request, id) {
      const message = write(answer, request, id);
      const firstCall = message.content.length - answer.calls.length;
      const blockEvents = message.content.flatMap((block, index) => {
        const call = answer.calls[index - firstCall];
        return [
          { type: 'content_block_start', index, content_block: { ...block, ...(call ? { input: {} } : { text: '' }) } },
          {
            type: 'content_block_delta',
            index,
            delta: call
              ? { type: 'input_json_delta', partial_json: call.args }
              : { type: 'text_delta', text: answer.text },
          },
          { type: 'content_block_stop', index },
        ];
      });
      return [
        { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
        ...blockEvents,
        {
          type: 'message_delta',
          delta: { stop_reason: message.stop_reason, stop_sequence: null },
          usage: message.usage,
        },
        { type: 'message_stop' },
      ].map(namedEvent);
    },
  }),
};
