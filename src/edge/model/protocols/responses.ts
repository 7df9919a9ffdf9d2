import { isList, type JsonObject } from '../../../util/json/json';
import { withDeployment } from './address';
import { callsAmong } from './call-parts';
import { defineProtocol, type Outgoing } from './define-protocol';
import { noAnswer, recordIn, recordsIn, stringIn, textIn, truncatedBy, usageIn } from './loose';
import type { Answer } from './protocol';

function read(body: JsonObject): Answer {
  if (!isList(body.output) || body.error) return noAnswer(body);
  const items = recordsIn(body.output);
  const usage = recordIn(body.usage);
  const cached = recordIn(usage.input_tokens_details).cached_tokens;
  const isUnanswered = ['failed', 'cancelled'].includes(stringIn(body.status));
  return {
    text: items.map((item) => (item.type === 'message' ? textIn(item.content) : '')).join(''),
    ...callsAmong(items),
    ...usageIn(usage.input_tokens, usage.output_tokens, { total: usage.total_tokens, cached }),
    ...truncatedBy(recordIn(body.incomplete_details).reason),
    ...(isUnanswered && { error: `The response has the status "${stringIn(body.status)}".` }),
  };
}

const isEnd = ({ type }: JsonObject) => /^response\.(completed|incomplete|failed)$/.test(stringIn(type));

function readStream(events: readonly JsonObject[]): Answer {
  const ofType = (wanted: string) => events.filter(({ type }) => type === wanted);
  const last = events.find(isEnd);
  const response = recordIn(last?.response);
  // Some servers leave the items out of the last event, having sent each by itself.
  const whole = recordsIn(response.output);
  const output = whole.length > 0 ? whole : ofType('response.output_item.done').map(({ item }) => recordIn(item));
  const answer = read({ ...response, output });
  if (last) return answer;
  return { ...answer, text: textIn(ofType('response.output_text.delta').map(({ delta }) => stringIn(delta))) };
}

/** A response must tell how it was made, and some SDKs refuse one that does not. */
const SETTINGS = {
  completed_at: 0,
  instructions: null,
  metadata: null,
  temperature: null,
  top_p: null,
  frequency_penalty: null,
  presence_penalty: null,
  parallel_tool_calls: true,
  tool_choice: 'auto',
  tools: [],
};

function write({ id, model, texts, calls, input, output }: Outgoing) {
  const messages = texts.map((text) => {
    const content = [{ type: 'output_text', text, annotations: [] }];
    return { id: `msg_${id}`, type: 'message', role: 'assistant', status: 'completed', content };
  });
  const callItems = calls.map(({ id: callId, name, namespace, args, isText }) => {
    const call = { status: 'completed', call_id: callId, name, ...(namespace !== undefined && { namespace }) };
    return isText
      ? { id: `ctc_${callId}`, type: 'custom_tool_call', ...call, input: args }
      : { id: `fc_${callId}`, type: 'function_call', ...call, arguments: args };
  });
  return {
    id: `resp_${id}`,
    object: 'response',
    created_at: 0,
    status: 'completed',
    model,
    error: null,
    incomplete_details: null,
    ...SETTINGS,
    output: [...messages, ...callItems],
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + output,
    },
  };
}

function itemEvents(item: ReturnType<typeof write>['output'][number], position: number): JsonObject[] {
  const at = { item_id: item.id, output_index: position };
  const added = (empty: JsonObject) => ({
    type: 'response.output_item.added',
    output_index: position,
    item: { ...item, status: 'in_progress', ...empty },
  });
  const done = { type: 'response.output_item.done', output_index: position, item };
  if ('call_id' in item) {
    const [field, text] = 'input' in item ? ['input', item.input] : ['arguments', item.arguments];
    return [
      added({ [field]: '' }),
      { type: `response.${item.type}_${field}.delta`, ...at, delta: text },
      { type: `response.${item.type}_${field}.done`, ...at, name: item.name, [field]: text },
      done,
    ];
  }
  const part = recordIn(item.content[0]);
  const text = stringIn(part.text);
  const inPart = { ...at, content_index: 0 };
  return [
    added({ content: [] }),
    { type: 'response.content_part.added', ...inPart, part: { ...part, text: '' } },
    { type: 'response.output_text.delta', ...inPart, delta: text, logprobs: [] },
    { type: 'response.output_text.done', ...inPart, text, logprobs: [] },
    { type: 'response.content_part.done', ...inPart, part },
    done,
  ];
}

function writeStream(answer: Outgoing): JsonObject[] {
  const response = write(answer);
  return [
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
    ...response.output.flatMap(itemEvents),
    { type: 'response.completed', response },
  ].map((event, position) => ({ ...event, sequence_number: position }));
}

/** OpenAI's Responses API. */
export const responses = defineProtocol({
  name: 'responses',
  path: /\/responses$/,
  readRequest(body, url) {
    const { model, prompt, input, instructions, conversation, previous_response_id: previous } = body;
    // Apps have responses of their own, and some of those are about a model of car.
    const asks =
      input ?? prompt ?? instructions ?? conversation ?? previous ?? (url.pathname.includes('/v1/') || undefined);
    return (model ?? prompt) !== undefined && asks !== undefined ? withDeployment(body, url) : undefined;
  },
  conversation: 'input',
  instructions: 'instructions',
  read,
  readStream,
  isEnd,
  write,
  writeStream,
  eventName: ({ type }) => type,
});
