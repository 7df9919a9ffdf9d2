import { isList, type JsonObject } from '../../../util/json/json';
import { withDeployment } from './address';
import { joinBlocks } from './blocks';
import { callsAmong } from './call-parts';
import { defineProtocol, type Outgoing } from './define-protocol';
import { noAnswer, recordIn, recordsIn, sumOf, textIn, truncatedBy, usageIn } from './loose';
import type { Answer } from './protocol';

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
    ...callsAmong(recordsIn(body.content)),
    ...usageOf(recordIn(body.usage)),
    ...truncatedBy(body.stop_reason),
  };
}

function readStream(events: readonly JsonObject[]): Answer {
  const messages = events.map((event) => recordIn(event.message ?? event));
  const pieces = events.map(({ index, content_block: start, delta }) => {
    const { text, partial_json: json } = recordIn(delta);
    return { index, start, text: recordIn(start).text ?? text, json };
  });
  const blocks = joinBlocks(pieces).map(({ fields, text, json }) => ({
    ...fields,
    text,
    ...(json && { input: json }),
  }));
  // A call from code that the provider runs comes whole, with the start of the message.
  const content = [...messages.flatMap((message) => recordsIn(message.content)), ...blocks];
  const counts = messages.flatMap(({ usage }) => Object.entries(recordIn(usage)));
  const usage = Object.fromEntries(counts.filter(([, tokens]) => tokens !== null));
  const { stop_reason = null } = recordIn(events.findLast(({ type }) => type === 'message_delta')?.delta);
  // Until its end, a stream has told of only its first token.
  const isCounted = events.some(({ type }) => type === 'message_delta' || type === 'message_stop');
  return read({ content, usage: isCounted ? usage : {}, stop_reason });
}

function write({ id, model, texts, calls, input, output }: Outgoing) {
  const uses = calls.map((call) => ({ type: 'tool_use', id: call.id, name: call.name, input: call.input }));
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [...texts.map((text) => ({ type: 'text', text })), ...uses],
    stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: input, output_tokens: output },
  };
}

function writeStream(answer: Outgoing): JsonObject[] {
  const message = write(answer);
  const blocks: Record<'empty' | 'delta', JsonObject>[] = [
    ...answer.texts.map((text) => ({ empty: { text: '' }, delta: { type: 'text_delta', text } })),
    ...answer.calls.map(({ args }) => ({
      empty: { input: {} },
      delta: { type: 'input_json_delta', partial_json: args },
    })),
  ];
  return [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...blocks.flatMap(({ empty, delta }, index): JsonObject[] => [
      { type: 'content_block_start', index, content_block: { ...message.content[index], ...empty } },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: message.stop_reason, stop_sequence: null }, usage: message.usage },
    { type: 'message_stop' },
  ];
}

/** Anthropic's Messages API. */
export const anthropicMessages = defineProtocol({
  name: 'anthropic-messages',
  path: /\/messages$/,
  readRequest: (body, url) =>
    typeof body.model === 'string' && isList(body.messages) ? withDeployment(body, url) : undefined,
  conversation: 'messages',
  instructions: 'system',

  read,
  readStream,
  isEnd: ({ type }) => type === 'message_stop',
  write,
  writeStream,
  eventName: ({ type }) => type,
});
