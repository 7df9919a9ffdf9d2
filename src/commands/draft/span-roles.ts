import type { Json, JsonObject } from '../../util/json/json';
import { unwrapped } from '../../edge/model/messages/read-messages';
import type { SeenCall } from '../../edge/model/messages/read-part';
import { recordIn, stringIn } from '../../edge/model/protocols/loose';
import { gathered, type Span } from './spans';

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

const first = ({ attributes }: Span, names: readonly string[]) =>
  names
    .map((name) => gathered(attributes, name))
    .find((value) => value !== undefined && value !== null && value !== HIDDEN);

/** The call that a span stands for, if it is a tool's. */
export function callOf(span: Span): SeenCall | undefined {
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
export function exchangeOf(span: Span): { input?: Json; output?: Json } | undefined {
  const { attributes, observed } = span;
  const {
    'ai.response.text': text,
    'ai.response.object': object,
    'ai.response.toolCalls': toolCalls = [],
  } = attributes;
  const hasAnswer = Object.keys(attributes).some((name) => /^ai\.response\.(text|object|toolCalls)$/.test(name));
  const isGeneration = observed?.type === 'GENERATION';
  const output =
    first(span, OUTPUTS) ??
    (hasAnswer
      ? { role: 'assistant', content: text ?? object ?? '', toolCalls }
      : isGeneration
        ? observed.output
        : undefined);
  const isRequest = output !== undefined && attributes['input.mime_type'] === 'text/plain';
  const input =
    first(span, INPUTS) ?? (isGeneration ? observed.input : isRequest ? first(span, ['input.value']) : undefined);
  const isModels =
    isGeneration || attributes['openinference.span.kind'] === 'LLM' || attributes['gen_ai.request.model'] !== undefined;
  return isModels || input !== undefined || output !== undefined ? { input, output } : undefined;
}
