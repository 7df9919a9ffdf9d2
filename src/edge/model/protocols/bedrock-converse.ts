import { isRecord, type JsonObject } from '../../../util/json/json';
import { withModelIn } from './address';
import { joinBlocks } from './blocks';
import { callsAmong } from './call-parts';
import { conversationIn } from './conversation';
import { jsonOrEvents, type Outgoing } from './json-or-events';
import { noAnswer, recordIn, recordsIn, stringIn, sumOf, textIn, truncatedBy, usageIn } from './loose';
import type { Answer, Protocol } from './protocol';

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

function ending({ calls, input, output }: Outgoing) {
  return {
    stopReason: calls.length > 0 ? 'tool_use' : 'end_turn',
    usage: { inputTokens: input, outputTokens: output, totalTokens: input + output },
    metrics: { latencyMs: 0 },
  };
}

/** Bedrock's Converse and ConverseStream. */
export const bedrockConverse: Protocol = {
  name: 'bedrock-converse',
  path: PATH,
  ...conversationIn('messages', 'system'),
  readRequest: (body, url) => withModelIn(PATH, body, url),

  ...jsonOrEvents({
    awsFrames: true,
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

    write(answer) {
      const content = [
        ...answer.texts.map((text) => ({ text })),
        ...answer.calls.map(({ id, name, input }) => ({ toolUse: { toolUseId: id, name, input } })),
      ];
      return { output: { message: { role: 'assistant', content } }, ...ending(answer) };
    },

    writeStream(answer): JsonObject[] {
      const { stopReason, ...metadata } = ending(answer);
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
  }),
};
