import { isRecord, type JsonObject } from '../../../util/json/json';
import { withModelIn } from './address';
import { joinBlocks } from './blocks';
import { callsAmong } from './call-parts';
import { defineProtocol, type Outgoing } from './define-protocol';
import { noAnswer, recordIn, recordsIn, stringIn, sumOf, textIn, truncatedBy, usageIn } from './loose';
import type { Answer } from './protocol';

const PATH = /\/model\/(.+)\/converse(-stream)?$/;

function read(body: JsonObject): Answer {
  const { message } = recordIn(body.output);
  if (!isRecord(message)) return noAnswer(body);
  const usage = recordIn(body.usage);
  // Nova's own names end in "Count". `inputTokens` leaves out what went to or came from the cache.
  const cached = usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount;
  const input = sumOf(usage.inputTokens, cached, usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount);
  const stop = stringIn(body.stopReason);
  return {
    text: textIn(message.content),
    ...callsAmong(recordsIn(message.content)),
    ...usageIn(input, usage.outputTokens, { total: usage.totalTokens, cached }),
    ...truncatedBy(stop),
    ...(stop.startsWith('malformed_') && { error: `The answer ended in ${stop}.` }),
  };
}

function write({ texts, calls, input, output }: Outgoing) {
  const uses = calls.map((call) => ({ toolUse: { toolUseId: call.id, name: call.name, input: call.input } }));
  return {
    output: { message: { role: 'assistant', content: [...texts.map((text) => ({ text })), ...uses] } },
    stopReason: calls.length > 0 ? 'tool_use' : 'end_turn',
    usage: { inputTokens: input, outputTokens: output, totalTokens: input + output },
    metrics: { latencyMs: 0 },
  };
}

/** Bedrock's Converse and ConverseStream. */
export const bedrockConverse = defineProtocol({
  name: 'bedrock-converse',
  path: PATH,
  conversation: 'messages',
  instructions: 'system',
  readRequest: (body, url) => withModelIn(PATH, body, url),

  framing: 'aws',
  read,

  readStream(events) {
    const pieces = events.map((event) => {
      const { contentBlockIndex: index, start, delta } = recordIn(event.contentBlockStart ?? event.contentBlockDelta);
      const { text, toolUse, toolResult } = recordIn(delta);
      return { index, start, text: text ?? textIn(toolResult), json: recordIn(toolUse).input };
    });
    const content = joinBlocks(pieces).map(({ fields: { toolUse, toolResult }, text, json }): JsonObject => {
      if (isRecord(toolUse)) return { toolUse: { ...toolUse, input: json } };
      return isRecord(toolResult) ? { toolResult: { ...toolResult, content: [{ text }] } } : { text };
    });
    const last = (type: string) => recordIn(events.findLast((event) => event[type])?.[type]);
    return read({ output: { message: { content } }, ...last('messageStop'), ...last('metadata') });
  },

  isEnd: ({ messageStop }) => messageStop,

  write,

  writeStream(answer): JsonObject[] {
    const { output: _, stopReason, ...metadata } = write(answer);
    const blocks: { start?: JsonObject; delta: JsonObject }[] = [
      ...answer.texts.filter(Boolean).map((text) => ({ delta: { text } })),
      ...answer.calls.map(({ id: toolUseId, name, args }) => ({
        start: { toolUse: { toolUseId, name } },
        delta: { toolUse: { input: args } },
      })),
    ];
    return [
      { messageStart: { role: 'assistant' } },
      ...blocks.flatMap(({ start, delta }, contentBlockIndex): JsonObject[] => [
        ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
        { contentBlockDelta: { contentBlockIndex, delta } },
        { contentBlockStop: { contentBlockIndex } },
      ]),
      { messageStop: { stopReason } },
      { metadata },
    ];
  },

  eventName: (payload) => Object.keys(payload)[0],
});
