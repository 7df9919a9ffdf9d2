import { isList, type JsonObject } from '../../../util/json/json';
import { joinBlocks } from './blocks';
import { callsAmong } from './call-parts';
import { defineProtocol, type Outgoing } from './define-protocol';
import { noAnswer, recordIn, recordsIn, stringIn, sumOf, textIn, usageIn, wordsIn } from './loose';
import type { Answer } from './protocol';

/** Apps have interactions of their own, and agents too. */
export const isGoogle = ({ hostname }: URL, headers: Headers) =>
  hostname.endsWith('.googleapis.com') || headers.has('x-goog-api-key') || headers.has('x-goog-api-client');

function read(body: JsonObject): Answer {
  const status = stringIn(body.status);
  // An interaction that runs in the background has no steps yet.
  if (body.error || (!isList(body.steps) && !(body.id && status))) return noAnswer(body);
  const steps = recordsIn(body.steps);
  const outputs = steps.filter(({ type }) => type === 'model_output');
  const usage = recordIn(body.usage);
  const hasFailed = status === 'failed' || status === 'cancelled';
  const failure = hasFailed ? (body.errors ?? `The interaction has the status "${status}".`) : undefined;
  const error = outputs.find((step) => step.error) ?? failure;
  return {
    text: outputs.map(({ content }) => textIn(content)).join(''),
    ...callsAmong(steps),
    ...usageIn(
      sumOf(usage.total_input_tokens, usage.total_tool_use_tokens),
      sumOf(0, usage.total_output_tokens, usage.total_thought_tokens),
      { total: usage.total_tokens, cached: usage.total_cached_tokens },
    ),
    ...((status === 'incomplete' || status === 'budget_exceeded') && { truncated: true }),
    ...(error !== undefined && { error: wordsIn(error) }),
  };
}

const isEnd = ({ event_type: type }: JsonObject) => type === 'interaction.completed';

function readStream(events: readonly JsonObject[]): Answer {
  const pieces = events.map(({ index, step, delta }) => {
    const piece = recordIn(delta);
    // The delta of a hosted call, or of its result, has the step's own type and fields.
    if (/_(call|result)$/.test(stringIn(piece.type))) return { index, fields: piece };
    return { index, start: step, text: piece.text, json: piece.arguments };
  });
  const steps = joinBlocks(pieces).map(({ fields: step, text, json }) => ({
    ...step,
    ...(text !== '' && { content: textIn(step.content) + text }),
    ...(json !== '' && { arguments: json }),
  }));
  const interaction = recordIn(events.find(isEnd)?.interaction);
  return read(events.some(({ step }) => step) ? { ...interaction, steps } : { steps, ...interaction });
}

function write({ id, model, texts, calls, input, output }: Outgoing) {
  return {
    id: `v1_${id}`,
    object: 'interaction',
    model,
    status: calls.length > 0 ? 'requires_action' : 'completed',
    steps: [
      ...texts.map((text) => ({ type: 'model_output', content: [{ type: 'text', text }] })),
      ...calls.map((call) => ({ type: 'function_call', id: call.id, name: call.name, arguments: call.input })),
    ],
    usage: { total_input_tokens: input, total_output_tokens: output, total_tokens: input + output },
  };
}

function writeStream(answer: Outgoing): JsonObject[] {
  const { steps: _, usage, ...interaction } = write(answer);
  const steps: [step: JsonObject, delta: JsonObject][] = [];
  for (const text of answer.texts) steps.push([{ type: 'model_output' }, { type: 'text', text }]);
  for (const { id, name, args } of answer.calls)
    steps.push([
      { type: 'function_call', id, name, arguments: {} },
      { type: 'arguments_delta', arguments: args },
    ]);
  return [
    { event_type: 'interaction.created', interaction: { ...interaction, status: 'in_progress' } },
    ...steps.flatMap(([step, delta], index): JsonObject[] => [
      { event_type: 'step.start', index, step },
      { event_type: 'step.delta', index, delta },
      { event_type: 'step.stop', index },
    ]),
    { event_type: 'interaction.completed', interaction: { ...interaction, usage } },
  ];
}

/** Gemini's Interactions API, at Google AI and on Vertex. */
export const geminiInteractions = defineProtocol({
  name: 'gemini-interactions',
  path: /\/interactions$/,
  readRequest(body, url, headers) {
    const model = body.model ?? body.agent;
    const isAsking = isGoogle(url, headers) || (/\/v1beta\d?\//.test(url.pathname) && 'input' in body);
    return typeof model === 'string' && isAsking ? { ...body, model } : undefined;
  },
  conversation: 'input',
  instructions: 'system_instruction',
  read,
  readStream,
  isEnd,
  write,
  writeStream,
  eventName: (event) => event.event_type,
});
