import type { JsonObject } from '../../../util/json/json';
import { jsonOrEvents } from './json-or-events';
import { noAnswer, recordIn, recordsIn, stringIn, usageIn, wordsIn } from './loose';
import { CUT_STREAM, type Answer, type Protocol } from './protocol';

const METRICS = 'amazon-bedrock-invocationMetrics';

/** Each family of models has its own name for the text. */
function textOf(body: JsonObject) {
  const [first = body] = recordsIn(body.results ?? body.outputs ?? body.generations ?? body.choices);
  return first.generation ?? first.outputText ?? first.completion ?? first.text;
}

function write({ text, usage }: Answer, { model }: JsonObject, isChunk: boolean): JsonObject {
  const { input = 0, output = 0 } = usage ?? {};
  const name = stringIn(model);
  if (name.includes('mistral')) return { outputs: [{ text, stop_reason: 'stop' }] };
  if (name.includes('meta'))
    return { generation: text, prompt_token_count: input, generation_token_count: output, stop_reason: 'stop' };
  const result = { outputText: text, tokenCount: output, completionReason: 'FINISH' };
  if (name.includes('titan')) return { inputTextTokenCount: input, ...(isChunk ? result : { results: [result] }) };
  return { text, choices: [{ text, stop_reason: 'stop' }] };
}

/** The bodies of InvokeModel for a model that takes a prompt and gives text, such as Llama, Mistral and Titan. */
export const bedrockText: Omit<Protocol, 'name' | 'path'> = {
  conversation: 'prompt',
  readRequest: (body) => body,
  toolsIn: () => [],
  messagesIn: ({ prompt, inputText, message }) => {
    const text = stringIn(prompt ?? inputText ?? message);
    return text === '' ? [] : [{ role: 'user', text }];
  },

  ...jsonOrEvents({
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
      const answer = { text, calls: [], ...usageIn(inputTokenCount, outputTokenCount) };
      const failure = events.find(({ error }) => error);
      const hasStopped = events
        .flatMap((event) => [event, ...recordsIn(event.outputs ?? event.choices)])
        .some((part) => part.stop_reason ?? part.completionReason ?? part.is_finished);
      if (failure) return { ...answer, error: wordsIn(failure) };
      return metrics || hasStopped ? answer : { ...answer, error: CUT_STREAM };
    },

    write: (answer, request) => write(answer, request, false),

    writeStream(answer, request) {
      const metrics = { inputTokenCount: answer.usage?.input ?? 0, outputTokenCount: answer.usage?.output ?? 0 };
      return [{ data: JSON.stringify({ ...write(answer, request, true), [METRICS]: metrics }) }];
    },
  }),
};
