import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import { recordIn, recordsIn, stringIn } from '../protocols/loose';
import { isBareCall, readCall, readPart, type Part, type SeenCall } from './read-part';

/** A recorded message, whoever's format it came in. Nothing is left out, so that the caller decides what to refuse or pass over. */
export interface Message {
  /** `system`, `user`, `assistant`, `tool`, or one that is not known. */
  role: string;
  /** The message's content, where that is not a list of parts. */
  text: string;
  parts: Part[];
  /** The calls that stand in a field beside the content. */
  listed: { field: string; call: SeenCall; given: JsonObject }[];
  content: Json | undefined;
  given: JsonObject;
}

const ROLES: Record<string, string> = {
  human: 'user',
  ai: 'assistant',
  model: 'assistant',
  function: 'tool',
  developer: 'system',
};
const CALLS_FIELD = /tool.?(calls?|invocations?|uses?)$|function.?calls?$/i;

/** A value that may have been made JSON text, once or more. */
export function unwrapped(value: Json | undefined): Json | undefined {
  const inner = typeof value === 'string' && /^\s*["[{]/.test(value) ? parseJson(value) : undefined;
  return inner === undefined ? value : unwrapped(inner);
}

/** Reads messages, or a request or response that holds them. `usual` is the role of what names none. */
export function readMessages(given: Json | undefined, usual: 'user' | 'assistant'): Message[] {
  const value = unwrapped(given);
  if (value === undefined || value === null) return [];
  if (isList(value)) return value.flatMap((item) => readMessages(item, usual));
  if (!isRecord(value)) return [readMessage({ content: `${value}` }, usual)];
  if (isList(value.choices)) return readMessages(value.choices[0], usual);
  // LangChain serialises a message as its class and the arguments for that.
  if (value.lc && isList(value.id)) {
    const role = stringIn(value.id.at(-1)).replace(/Message.*/, '');
    return [readMessage({ ...recordIn(value.kwargs), role: role.toLowerCase() }, usual)];
  }
  const held = value.role ? undefined : heldIn(value);
  return held ? readMessages(held, usual) : [readMessage(value, usual, given)];
}

function heldIn({ messages, message, contents, output, input, content, type }: JsonObject): Json | undefined {
  const named = [messages, message, contents].find((part) => typeof part === 'object' && part);
  // A value with a type is a call or a result, and these fields are its own.
  if (named || type) return named;
  return [output, input].find((part) => isList(part)) ?? (recordIn(content).parts && content);
}

/** `source` is the text that the message was parsed from, if any. */
export function readMessage(given: JsonObject, usual: string, source?: Json): Message {
  const type = stringIn(given.type);
  const named =
    stringIn(given.role) || (/^(human|ai|tool|system)(Message(Chunk)?)?$/i.exec(type)?.[1]?.toLowerCase() ?? '');
  // A part that stands in a list of messages, as in OpenAI's Responses API.
  const isItem = named === '' && (type === '' ? isBareCall(given) : type !== 'message');
  const role = isItem && !type.includes('text') ? 'assistant' : (ownField(ROLES, named) ?? (named || usual));
  const held = isItem ? [given] : (given.parts ?? given.contents ?? given.content ?? given.refusal ?? given.text);
  const content = callsAsText(given, held) ?? held;
  const parts = (isList(content) ? content : []).map((part) =>
    readPart(isRecord(part) ? recordIn(part.message_content ?? part) : { text: part }),
  );
  const own = isItem ? [] : listedIn(given);
  const listed = own.length > 0 ? own : listedIn(recordIn(given.additional_kwargs), 'additional_kwargs.');
  // Structured output, which is the answer's text.
  const isBare = named === '' && content === undefined && listed.length === 0;
  const words = isBare ? stringIn(source) || given : content;
  return { role, text: isRecord(words) ? JSON.stringify(words) : stringIn(words), parts, listed, content, given };
}

/** Some tracers write an answer's calls as its text, and only its reason for ending tells. */
function callsAsText(given: JsonObject, content: Json | undefined): Json | undefined {
  const parsed = endsInCalls(given) && listedIn(given).length === 0 ? unwrapped(content) : undefined;
  return isList(parsed) ? parsed : undefined;
}

export const endsInCalls = ({ finish_reason: reason, finishReason, stop_reason: stop }: JsonObject) =>
  /^tool[_-](calls?|use)$/.test(stringIn(reason ?? finishReason ?? stop));

function listedIn(holder: JsonObject, prefix = ''): Message['listed'] {
  const isInvalid = (field: string) => Number(field.startsWith('invalid'));
  return Object.keys(holder)
    .filter((field) => CALLS_FIELD.test(field))
    .sort((one, other) => isInvalid(one) - isInvalid(other))
    .flatMap((field) =>
      recordsIn([unwrapped(holder[field]) ?? null].flat()).map((given) => ({
        field: prefix + field,
        call: readCall(given),
        given,
      })),
    );
}
