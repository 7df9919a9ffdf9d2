import { isList, isRecord, type Json, type JsonObject } from '../json/json';
import { print } from '../json/print';
import { isReasoning, parseJson, recordIn, recordsIn, stringIn } from '../model/protocols/loose';

export interface SeenCall {
  id?: string;
  name: string;
  /** Absent where the trace did not keep them. */
  args?: Json;
  result?: Json;
}

/** One thing that happened in a conversation, whoever's format it came in. */
export type Entry =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; calls: SeenCall[] }
  | { role: 'tool'; id?: string; name?: string; result: Json };

export type Note = (text: string) => void;

const ROLES: Record<string, string> = {
  human: 'user',
  ai: 'assistant',
  model: 'assistant',
  function: 'tool',
  developer: 'system',
};
const CALL = /^(tool[_-]?(use|call)|function(_call)?|custom_tool_call|dynamic-tool)$/;
const RESULT = /^(tool[_-]result|tool_call_response|(function|custom_tool)_call_output)$/;
const CALLS_FIELD = /tool.?(calls?|invocations?|uses?)$|function.?calls?$/i;

/** A value that may have been made JSON text, once or more. */
export function unwrapped(value: Json | undefined): Json | undefined {
  const inner = typeof value === 'string' && /^\s*["[{]/.test(value) ? parseJson(value) : undefined;
  return inner === undefined ? value : unwrapped(inner);
}

/** Reads messages, or a request or response that holds them. `usual` is the role of what names none. */
export function readEntries(given: Json | undefined, usual: 'user' | 'assistant', note: Note): Entry[] {
  const value = unwrapped(given);
  if (value === undefined || value === null) return [];
  if (isList(value)) return value.flatMap((item) => readEntries(item, usual, note));
  if (!isRecord(value)) return readMessage({ content: `${value}` }, usual, note);
  if (isList(value.choices)) return readEntries(value.choices[0], usual, note);
  // LangChain serialises a message as its class and the arguments for that.
  if (value.lc && isList(value.id))
    return readMessage(
      {
        ...recordIn(value.kwargs),
        role: stringIn(value.id.at(-1))
          .replace(/Message.*/, '')
          .toLowerCase(),
      },
      usual,
      note,
    );
  const held = value.role
    ? undefined
    : [value.messages, value.message, value.contents, value.output, value.input, value.content].find((part, at) =>
        at < 3 ? typeof part === 'object' && part : !value.type && (at < 5 ? isList(part) : recordIn(part).parts),
      );
  return held ? readEntries(held, usual, note) : readMessage(value, usual, note, given);
}

function readMessage(message: JsonObject, usual: string, note: Note, given?: Json): Entry[] {
  const named =
    stringIn(message.role) || (/^(human|ai|tool|system)$/.test(stringIn(message.type)) ? stringIn(message.type) : '');
  const isItem = named === '' && stringIn(message.type) !== '' && message.type !== 'message';
  const role = isItem && !/text/.test(stringIn(message.type)) ? 'assistant' : (ROLES[named] ?? (named || usual));
  if (role === 'system') return [];
  const content = isItem
    ? [message]
    : (message.parts ?? message.contents ?? message.content ?? message.refusal ?? message.text);
  const parts = (isList(content) ? content : []).map((part) =>
    isRecord(part) ? recordIn(part.message_content ?? part) : { text: part },
  );

  if (role === 'tool' && !parts.some((part) => resultIn(part))) {
    const [id, name] = [stringIn(message.tool_call_id), stringIn(message.name)];
    // Langfuse lists the tools on offer as messages of this role.
    return id || name ? [{ role, id, name, result: content ?? null }] : [];
  }
  if (role !== 'tool' && role !== 'user' && role !== 'assistant')
    note(`A message with the role ${print(role)} is not read.`);

  const fieldsOf = (holder: JsonObject) =>
    Object.keys(holder)
      .filter((key) => CALLS_FIELD.test(key) && !key.startsWith('invalid'))
      .flatMap((key) => recordsIn([unwrapped(holder[key]) ?? null].flat()));
  const own = isItem ? [] : [...fieldsOf(message), ...recordsIn(message.invalid_tool_calls)];
  const listed = own.length > 0 ? own : fieldsOf(recordIn(message.additional_kwargs));
  // Structured output, which is the answer's text.
  const isBare = named === '' && !isItem && content === undefined && listed.length === 0;
  const text = isBare
    ? typeof given === 'string'
      ? given
      : JSON.stringify(message)
    : isRecord(content)
      ? JSON.stringify(content)
      : stringIn(content);

  const entries: Entry[] = [];
  const add = (words: string, call?: SeenCall) => {
    if (role === 'assistant') entries.push({ role, text: words, calls: call ? [call] : [] });
    else if (role === 'user' && words !== '') entries.push({ role, text: words });
  };
  // Version 4 of the AI SDK keeps a turn's calls, with their results, beside the text that came after them.
  const textIsLast = listed.some((call) => call.result !== undefined);
  if (!textIsLast && (parts.length === 0 || text !== '')) add(text);
  const inParts: SeenCall[] = [];
  let results: Entry[] = [];
  const addCall = (part: JsonObject, isListed = false) => {
    const call = callIn(part);
    // LangChain has a call both among the parts and in the list.
    if (isListed && inParts.some(({ id, name }) => id === call.id && name === call.name)) return;
    if (!isListed) inParts.push(call);
    if (part.providerExecuted === true || call.name === '')
      return note(`A call that the script cannot make: ${JSON.stringify(part).slice(0, 2000)}`);
    add('', call);
    // A message of a user interface holds its own results.
    if (call.result !== undefined) results.push({ role: 'tool', id: call.id, result: call.result });
  };
  for (const part of parts) {
    const type = stringIn(part.type);
    const result = resultIn(part);
    const words = part.text ?? part.refusal ?? (type === 'text' ? part.content : undefined);
    if (isReasoning(part)) continue;
    if (type === 'step-start') entries.push(...results.splice(0));
    else if (result) results = [...results, result];
    else if (
      CALL.test(type) ||
      part.function_call ||
      part.functionCall ||
      part.toolUse ||
      (type.startsWith('tool-') && (part.toolCallId || part.toolInvocation))
    )
      addCall(part);
    else if (typeof words === 'string') add(words);
    else note(`A part of a message is not in the script: ${JSON.stringify(part).slice(0, 2000)}`);
  }
  for (const call of listed) addCall(call, true);
  if (textIsLast && text !== '' && parts.length === 0) results.push({ role: 'assistant', text, calls: [] });
  if (role === 'assistant') return [...entries, ...results];
  const words = entries.map((entry) => ('text' in entry ? entry.text : '')).join('\n');
  if (results.length === 0) return role === 'user' ? [{ role, text: words || '(no text)' }] : [];
  if (words !== '') note(`Sent with a tool's result, and so not a turn: ${JSON.stringify(words)}`);
  return results;
}

function callIn(part: JsonObject): SeenCall {
  const call = recordIn(
    part.tool_call ?? part.function_call ?? part.functionCall ?? part.toolUse ?? part.toolInvocation ?? part,
  );
  const {
    name,
    toolName,
    arguments: text,
    args,
    input,
    rawInput,
  } = { ...call, ...recordIn(call.function ?? call.custom) };
  const type = stringIn(part.type);
  const ofType = type.startsWith('tool-') && type !== 'tool-call' ? type.slice('tool-'.length) : '';
  return {
    id: stringIn(call.call_id ?? call.toolCallId ?? call.toolUseId ?? call.id) || undefined,
    name: stringIn(name ?? toolName) || ofType,
    args: text ?? args ?? input ?? rawInput ?? undefined,
    result: call.output ?? call.result ?? (call.errorText ? { error: call.errorText } : undefined),
  };
}

function resultIn(part: JsonObject): Entry | undefined {
  const wrapped = part.function_response ?? part.functionResponse ?? part.toolResult;
  if (!wrapped && !RESULT.test(stringIn(part.type))) return undefined;
  const {
    tool_use_id: used,
    call_id: called,
    toolCallId,
    toolUseId,
    id,
    name,
    toolName,
    ...rest
  } = recordIn(wrapped ?? part);
  const result = rest.response ?? rest.result ?? rest.output ?? rest.content ?? null;
  const { type, value } = recordIn(result);
  const given = type !== undefined && value !== undefined ? value : result;
  return {
    role: 'tool',
    id: stringIn(used ?? called ?? toolCallId ?? toolUseId ?? id),
    name: stringIn(name ?? toolName),
    result: rest.is_error || stringIn(type).startsWith('error') ? { error: given } : given,
  };
}
