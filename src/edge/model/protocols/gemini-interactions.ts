import { isList, type Json, type JsonObject } from '../../../util/json/json';
import { callsAmong } from './call-parts';
import { conversationIn } from './conversation';
import { jsonOrEvents, type Outgoing } from './json-or-events';
import { inputOf, noAnswer, recordIn, recordsIn, stringIn, sumOf, textIn, usageIn, wordsIn } from './loose';
import type { Answer, Protocol } from './protocol';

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
  const started = new Map<Json | undefined, { step: JsonObject; text: string; json: string }>();
  for (const { event_type: type, index, step, delta } of events) {
    if (type === 'step.start') started.set(index, { step: recordIn(step), text: '', json: '' });
    const open = type === 'step.delta' && started.get(index);
    if (!open) continue;
    const piece = recordIn(delta);
    if (piece.type === 'text') open.text += stringIn(piece.text);
    if (piece.type === 'arguments_delta') open.json += stringIn(piece.arguments);
    // The delta of a hosted call, or of its result, has the step's own type and fields.
    if (piece.type === open.step.type) open.step = { ...open.step, ...piece };
  }
  const steps = [...started.values()].map(({ step, text, json }) => ({
    ...step,
    ...(text !== '' && { content: textIn(step.content) + text }),
    ...(json !== '' && { arguments: json }),
  }));
  const interaction = recordIn(events.find(isEnd)?.interaction);
  return read(steps.length > 0 ? { ...interaction, steps } : { steps, ...interaction });
}

function write({ id, model, texts, calls, input, output }: Outgoing) {
  return {
    id: `v1_${id}`,
    object: 'interaction',
    model,
    status: calls.length > 0 ? 'requires_action' : 'completed',
    steps: [
      ...texts.map((text) => ({ type: 'model_output', content: [{ type: 'text', text }] })),
      ...calls.map((call) => ({ type: 'function_call', id: call.id, name: call.name, arguments: inputOf(call.args) })),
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
export const geminiInteractions: Protocol = {
  name: 'gemini-interactions',
  path: /\/interactions$/,
  readRequest(body, url, headers) {
    const model = body.model ?? body.agent;
    const isAsking = isGoogle(url, headers) || (/\/v1beta\d?\//.test(url.pathname) && 'input' in body);
    return typeof model === 'string' && isAsking ? { ...body, model } : undefined;
  },
  ...conversationIn('input', 'system_instruction'),
  ...jsonOrEvents({ read, readStream, isEnd, write, writeStream, eventName: (event) => event.event_type }),
};
