import { groupBy } from '../../util/json/group-by';
import type { Json, JsonObject } from '../../util/json/json';
import { unwrapped } from '../../edge/model/messages/read-messages';
import type { SeenCall } from '../../edge/model/messages/read-part';
import { recordIn, stringIn } from '../../edge/model/protocols/loose';
import type { Span } from './spans';

// Where each convention keeps things: OpenTelemetry GenAI, its older form, OpenInference, the AI SDK and Google's ADK.
const INPUTS = [
  'gen_ai.input.messages',
  'gen_ai.prompt',
  'llm.input_messages',
  'ai.prompt.messages',
  'gcp.vertex.agent.llm_request',
];
const OUTPUTS = ['gen_ai.output.messages', 'gen_ai.completion', 'llm.output_messages', 'gcp.vertex.agent.llm_response'];
const NAMES = ['gen_ai.tool.name', 'tool.name', 'ai.toolCall.name'];
const IDS = ['gen_ai.tool.call.id', 'tool.id', 'tool_call.id', 'ai.toolCall.id'];
const ARGUMENTS = [
  'gen_ai.tool.call.arguments',
  'ai.toolCall.args',
  'ai.toolCall.input',
  'gcp.vertex.agent.tool_call_args',
  'input.value',
];
const RESULTS = [
  'gen_ai.tool.call.result',
  'ai.toolCall.result',
  'ai.toolCall.output',
  'gcp.vertex.agent.tool_response',
  'output.value',
];

/** OpenInference puts this in place of what it has been told to hide. */
const HIDDEN = '__REDACTED__';

/** The value that is spread over the attributes `prefix.0.role`, `prefix.0.content` and so on, or is at `prefix` itself. */
function gathered(attributes: JsonObject, prefix: string): Json | undefined {
  const inside = Object.entries(attributes).filter(([key]) => key.startsWith(`${prefix}.`));
  if (inside.length === 0) return attributes[prefix];
  const byStep = [...groupBy(inside, ([key]) => key.slice(prefix.length + 1).split('.')[0] ?? '')];
  const parts = Object.fromEntries(
    byStep.map(([step, own]) => [step, gathered(Object.fromEntries(own), `${prefix}.${step}`) ?? null]),
  );
  return byStep.every(([step]) => /^\d+$/.test(step)) ? Object.values(parts) : parts;
}

const first = ({ attributes }: Span, names: readonly string[]) =>
  names
    .map((name) => gathered(attributes, name))
    .find((value) => value !== undefined && value !== null && value !== HIDDEN);

export type ReadSpan = Span & { call?: SeenCall; exchange?: { input?: Json; output?: Json } };

/** A span, with the tool's call or the model's request that it stands for. */
export function readSpan(span: Span): ReadSpan {
  const call = callOf(span);
  return call ? { ...span, call } : { ...span, exchange: exchangeOf(span) };
}

/** The call that a span stands for, if it is a tool's. */
function callOf(span: Span): SeenCall | undefined {
  const { attributes, observed } = span;
  // LangChain's tools are plain spans in older Langfuse exports.
  const output = recordIn(unwrapped(observed?.output));
  const answer = output.lc ? ({ type: 'tool', ...recordIn(output.kwargs) } as JsonObject) : output;
  const isAnswer = observed?.type === 'SPAN' && answer.type === 'tool' && answer.tool_call_id !== undefined;
  const name = stringIn(first(span, NAMES));
  const kinds = [
    attributes['gen_ai.operation.name'],
    attributes['openinference.span.kind'],
    attributes['ai.operationId'],
    observed?.type,
  ];
  if (!name && !isAnswer && !kinds.some((kind) => /^(execute_tool|TOOL|ai\.toolCall)$/.test(stringIn(kind))))
    return undefined;
  // The ADK adds one span for all the calls of an answer, beside their own.
  if (name === '(merged tools)') return undefined;
  return {
    id: stringIn(first(span, IDS) ?? answer.tool_call_id) || undefined,
    name: name || span.name.replace(/^execute_tool /, ''),
    args: first(span, ARGUMENTS) ?? observed?.input,
    result:
      span.error === undefined
        ? (first(span, RESULTS) ?? (answer.tool_call_id ? answer.content : observed?.output))
        : { error: span.error },
  };
}

/** What a model was sent and what it answered, if the span is a request's. */
function exchangeOf(span: Span): ReadSpan['exchange'] {
  const { attributes, observed } = span;
  const [text, object, toolCalls] = ['text', 'object', 'toolCalls'].map((name) => attributes[`ai.response.${name}`]);
  const hasAnswer = [text, object, toolCalls].some((part) => part !== undefined);
  const answer = { role: 'assistant', content: text ?? object ?? '', toolCalls: toolCalls ?? [] };
  const isGeneration = observed?.type === 'GENERATION';
  const output = first(span, OUTPUTS) ?? (hasAnswer ? answer : isGeneration ? observed.output : undefined);
  const isRequest = output !== undefined && attributes['input.mime_type'] === 'text/plain';
  const input =
    first(span, INPUTS) ?? (isGeneration ? observed.input : isRequest ? first(span, ['input.value']) : undefined);
  const isModels =
    isGeneration || attributes['openinference.span.kind'] === 'LLM' || attributes['gen_ai.request.model'] !== undefined;
  return isModels || input !== undefined || output !== undefined ? { input, output } : undefined;
}
