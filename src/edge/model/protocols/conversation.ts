// A request's conversation, in every API: a list of messages that hold parts, or a flat list of such parts.
import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { Path } from '../../../util/json/path';
import { memoizeWeakly } from '../../../util/memoize';
import { recordIn, stringIn, textIn } from './loose';
import type { SentMessage } from './protocol';
import { readResult, type ResultPart } from './result-parts';

/** An entry of a conversation. */
export interface Item {
  /** Absent for a part that stands by itself, such as a call in the Responses API. */
  role?: SentMessage['role'];
  given: JsonObject;
  parts: JsonObject[];
  /** The results that the app wrote, each with the path to its part of the request. */
  results: (ResultPart & { path: Path })[];
}

/** By a message's `role`, or by the `type` that stands for one in Gemini's Interactions API. */
const ROLES: Record<string, SentMessage['role']> = {
  system: 'system',
  developer: 'system',
  system_input: 'system',
  assistant: 'assistant',
  model: 'assistant',
  model_output: 'assistant',
  tool: 'tool',
  function: 'tool',
  user_input: 'user',
  text: 'user',
};

/** By its index, since a request shares the entries that it repeats with the request before it. */
const itemsOf = memoizeWeakly<JsonObject, Record<number, Item>>(() => ({}));

export function itemsIn(request: JsonObject, conversation: string): Item[] {
  const held = request[conversation];
  if (isList(held))
    return held.map((entry, at) => (itemsOf(recordIn(entry))[at] ??= readItem(recordIn(entry), [conversation, at])));
  if (isRecord(held)) return [readItem(held, [conversation])];
  return typeof held === 'string' ? [readItem({ content: held }, [conversation])] : [];
}

function readItem(given: JsonObject, path: Path): Item {
  const role = ownField(ROLES, stringIn(given.role ?? given.type)) ?? (given.role || !given.type ? 'user' : undefined);
  const field = given.parts ? 'parts' : 'content';
  const held = given[field];
  const parts = isList(held) ? held.map(recordIn) : [];
  const resultAt = (part: JsonObject, at: Path) => {
    const result = role === 'assistant' ? undefined : readResult(part);
    return result && !result.isHosted ? [{ ...result, path: at }] : [];
  };
  const inParts = parts.flatMap((part, position) => resultAt(part, [...path, field, position]));
  return { role, given, parts, results: inParts.length > 0 ? inParts : resultAt(given, path) };
}

const wordsOf = (message: Json) =>
  textIn(isRecord(message) ? (message.parts ?? message.content ?? message.text) : message);

const HISTORY_FIELDS = ['previous_response_id', 'conversation', 'previous_interaction_id'];

export const continues = (request: JsonObject) =>
  Boolean(recordIn(request.thread).previous_message_id) || HISTORY_FIELDS.some((field) => request[field]);

/** `conversation` and `instructions` name the fields of the request that hold them. */
export function messagesIn(request: JsonObject, conversation: string, instructions?: string): SentMessage[] {
  const system = instructions && request[instructions];
  const messages: SentMessage[] = system ? [{ role: 'system', text: wordsOf(system) }] : [];
  for (const { role, given, results } of itemsIn(request, conversation)) {
    for (const { text, callId } of results) messages.push({ role: 'tool', text, ...(callId && { callId }) });
    const text = wordsOf(given);
    if (role && role !== 'tool' && (text !== '' || results.length === 0)) messages.push({ role, text });
  }
  return messages;
}
