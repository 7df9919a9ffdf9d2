import type { JsonObject } from '../../../util/json/json';
import { INVOKE_PATH } from './address';
import { defineProtocol, type Outgoing } from './define-protocol';
import { noAnswer, recordIn, recordsIn, stringIn, usageIn } from './loose';
import type { Protocol } from './protocol';

const METRICS = 'amazon-bedrock-invocationMetrics';

/** Each family of models has its own name for the text. */
function textOf(body: JsonObject) {
  const [first = body] = recordsIn(body.results ?? body.outputs ?? body.generations ?? body.choices);
  return first.generation ?? first.outputText ?? first.completion ?? first.text;
}

function write({ texts: [text = ''], model, input, output }: Outgoing, isChunk: boolean): JsonObject {
  const name = stringIn(model);
  if (name.includes('mistral')) return { outputs: [{ text, stop_reason: 'stop' }] };
  if (name.includes('meta'))
    return { generation: text, prompt_token_count: input, generation_token_count: output, stop_reason: 'stop' };
  const result = { outputText: text, tokenCount: output, completionReason: 'FINISH' };
  if (name.includes('titan')) return { inputTextTokenCount: input, ...(isChunk ? result : { results: [result] }) };
  return { text, choices: [{ text, stop_reason: 'stop' }] };
}

/** The bodies of InvokeModel for a model that takes a prompt and gives text, such as Llama, Mistral and Titan. */
export const bedrockText: Protocol = {
  ...defineProtocol({
    name: 'bedrock-invoke-text',
    path: INVOKE_PATH,
    conversation: 'prompt',
    readRequest: (body) => body,

    read(body) {
      const text = textOf(body);
      const output = body.generation_token_count ?? recordsIn(body.results)[0]?.tokenCount;
      const usage = usageIn(body.prompt_token_count ?? body.inputTextTokenCount, output);
      return typeof text === 'string' ? { text, calls: [], ...usage } : noAnswer(body);
    },

    readStream(events) {
      const metrics = events.find((event) => event[METRICS])?.[METRICS];
      const { inputTokenCount, outputTokenCount } = recordIn(metrics);
      const text = events.map((event) => stringIn(textOf(event))).join('');
      return { text, calls: [], ...usageIn(inputTokenCount, outputTokenCount) };
    },

    isEnd: (event) =>
      [event, ...recordsIn(event.outputs ?? event.choices)].some(
        (part) => part[METRICS] ?? part.stop_reason ?? part.completionReason ?? part.is_finished,
      ),

    write: (answer) => write(answer, false),

    writeStream: (answer) => [
      { ...write(answer, true), [METRICS]: { inputTokenCount: answer.input, outputTokenCount: answer.output } },
    ],
  }),

  toolsIn: () => [],
  messagesIn: ({ prompt, inputText, message }) => {
    const text = stringIn(prompt ?? inputText ?? message);
    return text === '' ? [] : [{ role: 'user', text }];
  },
};
