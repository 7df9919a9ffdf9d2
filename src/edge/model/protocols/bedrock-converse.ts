import { isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { roleIn } from './chat-completions';
import { jsonOrEvents } from './json-or-events';
import {
  argumentsIn,
  hostedIn,
  inputOf,
  noAnswer,
  pathOf,
  recordIn,
  recordsIn,
  requestedCall,
  stringIn,
  sumOf,
  textIn,
  truncatedBy,
  usageIn,
  wordsIn,
} from './loose';
import { CUT_STREAM, type Answer, type Protocol, type SentMessage } from './protocol';

const PATH = /\/model\/(.+)\/converse(-stream)?$/;

const readCall = (use: JsonObject) => requestedCall(use.toolUseId, use.name, use.input);

function read(body: JsonObject): Answer {
  const { message } = recordIn(body.output);
  if (!isRecord(message)) return noAnswer(body);
  const uses = recordsIn(message.content).flatMap(({ toolUse }) => (isRecord(toolUse) ? [toolUse] : []));
  const isHosted = ({ type }: JsonObject) => type === 'server_tool_use';
  const usage = recordIn(body.usage);
  // Nova's own names end in "Count". `inputTokens` leaves out what went to or came from the cache.
  const cached = usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount;
  const input = sumOf(usage.inputTokens, cached, usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount);
  const stop = stringIn(body.stopReason);
  return {
    text: textIn(message.content),
    calls: uses.filter((use) => !isHosted(use)).map(readCall),
    ...usageIn(input, usage.outputTokens, { total: usage.totalTokens, cached }),
    ...truncatedBy(stop),
    ...hostedIn(uses.filter(isHosted).map(readCall)),
    ...(stop.startsWith('malformed_') && { error: `The answer ended in ${stop}.` }),
  };
}

function ending({ calls, usage }: Answer) {
  const { input = 0, output = 0 } = usage ?? {};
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
  conversation: 'messages',
  awsFrames: true,

  readRequest(body, url) {
    const [, model = '', stream] = PATH.exec(pathOf(url)) ?? [];
    return { ...body, model, ...(stream && { stream: true }) };
  },

  toolsIn: ({ toolConfig }) =>
    recordsIn(recordIn(toolConfig).tools).flatMap(
      ({ toolSpec, systemTool }) => stringIn(recordIn(toolSpec ?? systemTool).name) || [],
    ),

  messagesIn({ system, messages }) {
    return [...(system ? [{ role: 'system', content: system }] : []), ...recordsIn(messages)].flatMap(
      (message: JsonObject): SentMessage[] => {
        const results = recordsIn(message.content).flatMap(({ toolResult: result }): SentMessage[] => {
          if (!isRecord(result)) return [];
          const texts = recordsIn(result.content).map(({ text, json }) => argumentsIn(text ?? json));
          return [{ role: 'tool', text: texts.join(''), callId: stringIn(result.toolUseId) }];
        });
        const text = textIn(message.content);
        return text === '' && results.length > 0 ? results : [...results, { role: roleIn(message), text }];
      },
    );
  },

  ...jsonOrEvents({
    awsFrames: true,
    read,

    readStream(events) {
      const blocks = new Map<Json | undefined, { use?: Json; text: string; input: string }>();
      for (const event of events) {
        const { contentBlockIndex: index, start, delta } = recordIn(event.contentBlockStart ?? event.contentBlockDelta);
        const block = blocks.get(index) ?? { text: '', input: '' };
        block.use ??= recordIn(start).toolUse;
        block.text += stringIn(recordIn(delta).text);
        block.input += stringIn(recordIn(recordIn(delta).toolUse).input);
        blocks.set(index, block);
      }
      const content = [...blocks.values()].map(({ use, text, input }): JsonObject =>
        isRecord(use) ? { toolUse: { ...use, input } } : { text },
      );
      const last = (type: string) => recordIn(events.findLast((event) => event[type])?.[type]);
      const answer = read({ output: { message: { content } }, ...last('messageStop'), ...last('metadata') });
      const failure = events.find(({ error }) => error);
      if (failure) return { ...answer, error: wordsIn(failure) };
      return events.some(({ messageStop }) => messageStop) ? answer : { ...answer, error: CUT_STREAM };
    },

    write(answer, _, id) {
      const { text, calls } = answer;
      const content = [
        ...(text !== '' || calls.length === 0 ? [{ text }] : []),
        ...calls.map((call) => ({ toolUse: { toolUseId: call.id ?? id, name: call.name, input: inputOf(call.args) } })),
      ];
      return { output: { message: { role: 'assistant', content } }, ...ending(answer) };
    },

    writeStream(answer, _, id) {
      const { stopReason, ...metadata } = ending(answer);
      const blocks: { start?: object; delta: object }[] = [
        ...(answer.text === '' ? [] : [{ delta: { text: answer.text } }]),
        ...answer.calls.map(({ id: toolUseId = id, name, args }) => ({
          start: { toolUse: { toolUseId, name } },
          delta: { toolUse: { input: args } },
        })),
      ];
      return [
        { messageStart: { role: 'assistant' } },
        ...blocks.flatMap(({ start, delta }, contentBlockIndex) => [
          ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
          { contentBlockDelta: { contentBlockIndex, delta } },
          { contentBlockStop: { contentBlockIndex } },
        ]),
        { messageStop: { stopReason } },
        { metadata },
      ].map((event) => ({ event: Object.keys(event)[0], data: JSON.stringify(event) }));
    },
  }),
};
