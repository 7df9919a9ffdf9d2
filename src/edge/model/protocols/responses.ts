import { isList, type JsonObject } from '../../../util/json/json';
import { roleIn } from './chat-completions';
import { namedEvent } from './event-stream';
import { jsonOrEvents } from './json-or-events';
import {
  hostedIn,
  noAnswer,
  recordIn,
  recordsIn,
  requestedCall,
  stringIn,
  textIn,
  toolNamesIn,
  truncatedBy,
  usageIn,
  withDeployment,
  wordsIn,
} from './loose';
import { CUT_STREAM, type Answer, type HostedCall, type Protocol, type SentMessage } from './protocol';

const isForTheAgent = ({ type }: JsonObject) => type === 'function_call' || type === 'custom_tool_call';

const isHosted = (item: JsonObject) =>
  /_call$|^mcp_approval_request$/.test(stringIn(item.type)) && !isForTheAgent(item);

/** The fields of a hosted call that the model did not choose. */
const NO_ARGUMENT = /^(id|call_id|type|name|status|results?|outputs?|error|caller|created_by|action|operation)$/;

function readHosted(item: JsonObject): HostedCall {
  const type = stringIn(item.type);
  // Each tool has fields of its own in place of `arguments`, and some have them one level down.
  const { sources: _, ...action } = recordIn(item.action ?? item.operation);
  const fields = Object.entries(item).filter(([field]) => !NO_ARGUMENT.test(field));
  const args = item.arguments ?? { ...Object.fromEntries(fields), ...action };
  const name = stringIn(item.name) || type.replace(/_call$/, '');
  return {
    ...requestedCall(item.approval_request_id ?? item.call_id ?? item.id, name, args),
    ...(type.startsWith('mcp_') && { server: stringIn(item.server_label), needsApproval: type !== 'mcp_call' }),
  };
}

function read(body: JsonObject): Answer {
  if (!isList(body.output) || body.error) return noAnswer(body);
  const items = recordsIn(body.output);
  const usage = recordIn(body.usage);
  const cached = recordIn(usage.input_tokens_details).cached_tokens;
  const isUnanswered = ['failed', 'cancelled'].includes(stringIn(body.status));
  return {
    text: items.map((item) => (item.type === 'message' ? textIn(item.content) : '')).join(''),
    calls: items.filter(isForTheAgent).map((item) => ({
      ...requestedCall(item.call_id ?? item.id, item.name, item.arguments ?? item.input),
      ...(typeof item.namespace === 'string' && { namespace: item.namespace }),
    })),
    ...usageIn(usage.input_tokens, usage.output_tokens, { total: usage.total_tokens, cached }),
    ...truncatedBy(recordIn(body.incomplete_details).reason),
    ...hostedIn(items.filter(isHosted).map(readHosted)),
    ...(isUnanswered && { error: `The response has the status "${stringIn(body.status)}".` }),
  };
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

function write({ text, calls, usage }: Answer, { model = 'script' }: JsonObject, id: string) {
  const part = { type: 'output_text', text, annotations: [] };
  const message = { id: `msg_${id}`, type: 'message', role: 'assistant', status: 'completed', content: [part] };
  const callItems = calls.map(({ id: callId = id, name, args }) => ({
    id: `fc_${callId}`,
    type: 'function_call',
    status: 'completed',
    call_id: callId,
    name,
    arguments: args,
  }));
  const { input = 0, output = 0 } = usage ?? {};
  return {
    id: `resp_${id}`,
    object: 'response',
    created_at: 0,
    status: 'completed',
    model,
    error: null,
    incomplete_details: null,
    ...SETTINGS,
    output: [...(text !== '' || calls.length === 0 ? [message] : []), ...callItems],
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + output,
    },
  };
}

function itemEvents(item: ReturnType<typeof write>['output'][number], position: number) {
  const at = { item_id: item.id, output_index: position };
  const added = (empty: object) => ({
    type: 'response.output_item.added',
    output_index: position,
    item: { ...item, status: 'in_progress', ...empty },
  });
  const done = { type: 'response.output_item.done', output_index: position, item };
  if ('arguments' in item) {
    return [
      added({ arguments: '' }),
      { type: 'response.function_call_arguments.delta', ...at, delta: item.arguments },
      { type: 'response.function_call_arguments.done', ...at, name: item.name, arguments: item.arguments },
      done,
    ];
  }
  const [part] = item.content;
  const inPart = { ...at, content_index: 0 };
  return [
    added({ content: [] }),
    { type: 'response.content_part.added', ...inPart, part: { ...part, text: '' } },
    { type: 'response.output_text.delta', ...inPart, delta: part?.text, logprobs: [] },
    { type: 'response.output_text.done', ...inPart, text: part?.text, logprobs: [] },
    { type: 'response.content_part.done', ...inPart, part },
    done,
  ];
}

/** OpenAI's Responses API. */
export const responses: Protocol = {
  name: 'responses',
  path: /\/responses$/,
  conversation: 'input',
  readRequest(body, url) {
    const { model, prompt, input, instructions, conversation, previous_response_id: previous } = body;
    // Apps have responses of their own, and some of those are about a model of car.
    const asks =
      input ?? prompt ?? instructions ?? conversation ?? previous ?? (url.pathname.includes('/v1/') || undefined);
    return (model ?? prompt) !== undefined && asks !== undefined ? withDeployment(body, url) : undefined;
  },
  // A search for tools puts those that it has loaded in the conversation.
  toolsIn: (request) => [request, ...recordsIn(request.input)].flatMap(({ tools }) => toolNamesIn(tools)),

  messagesIn({ instructions, input }) {
    const items = typeof input === 'string' ? [{ role: 'user', content: input }] : recordsIn(input);
    return [...(instructions ? [{ role: 'system', content: instructions }] : []), ...items].flatMap(
      (item: JsonObject): SentMessage[] => {
        if (stringIn(item.type).endsWith('_call_output'))
          return [{ role: 'tool', text: textIn(item.output), callId: stringIn(item.call_id) }];
        return item.role ? [{ role: roleIn(item), text: textIn(item.content) }] : [];
      },
    );
  },

  ...jsonOrEvents({
    read,

    readStream(events) {
      const ofType = (...types: string[]) => events.filter(({ type }) => types.includes(stringIn(type)));
      const [last] = ofType('response.completed', 'response.incomplete', 'response.failed');
      const failure = events.find(({ type, error }) => type === 'error' || error);
      const response = recordIn(last?.response);
      // Some servers leave the items out of the last event, having sent each by itself.
      const output =
        recordsIn(response.output).length > 0
          ? recordsIn(response.output)
          : ofType('response.output_item.done').map(({ item }) => recordIn(item));
      const answer = read({ ...response, output });
      if (failure) return { ...answer, error: wordsIn(failure) };
      if (last) return answer;
      const text = ofType('response.output_text.delta').map(({ delta }) => stringIn(delta));
      return { ...answer, text: text.join(''), error: CUT_STREAM };
    },

    write,

    writeStream(answer, request, id) {
      const response = write(answer, request, id);
      return [
        { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
        ...response.output.flatMap((item, position): { type: string }[] => itemEvents(item, position)),
        { type: 'response.completed', response },
      ].map((event, position) => namedEvent({ ...event, sequence_number: position }));
    },
  }),
};
