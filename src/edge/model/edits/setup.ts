import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import type { Protocol } from '../protocols/protocol';

// A request is a conversation, and a set-up that its author wrote: instructions, tools, a model and options.

export type Part = 'instructions' | 'tools' | 'model' | 'options';

export function isInstruction(protocol: Protocol, item: Json): boolean {
  const messages = protocol.messagesIn({ [protocol.conversation]: [item] });
  return messages.length > 0 && messages.every(({ role }) => role === 'system');
}

/** What a field of a set-up is, as the protocol itself reads it. */
export function partOf(protocol: Protocol, field: string, value: Json | undefined): Part {
  if (field === 'model' || field === 'deployment') return 'model';
  if (field === protocol.conversation) return 'instructions';
  const alone = { [field]: value ?? null };
  if (protocol.toolsIn(alone).length > 0) return 'tools';
  return protocol.messagesIn(alone).some(({ role }) => role === 'system') ? 'instructions' : 'options';
}

/** A request's set-up, which has only the instructions of its conversation. */
export function setupOf(protocol: Protocol, request: JsonObject): JsonObject {
  const { [protocol.conversation]: items, ...fields } = request;
  const instructions = isList(items) ? items.filter((item) => isInstruction(protocol, item)) : [];
  return { ...fields, [protocol.conversation]: instructions };
}

/** A request's conversation, without the instructions. */
export function talkOf(protocol: Protocol, request: JsonObject): JsonObject {
  const items = ownField(request, protocol.conversation) ?? null;
  return { [protocol.conversation]: isList(items) ? items.filter((item) => !isInstruction(protocol, item)) : items };
}

/** Instructions keep their places in the conversation, if there are as many as before. */
export function withSetup(protocol: Protocol, request: JsonObject, setup: JsonObject): JsonObject {
  const { conversation } = protocol;
  const { [conversation]: given, ...fields } = setup;
  const items = ownField(request, conversation);
  if (!isList(items)) return items === undefined ? fields : { ...fields, [conversation]: items };
  const instructions = isList(given) ? [...given] : [];
  const talk = items.filter((item) => !isInstruction(protocol, item));
  const merged =
    instructions.length === items.length - talk.length
      ? items.map((item) => (talk.includes(item) ? item : (instructions.shift() ?? item)))
      : [...instructions, ...talk];
  return { ...fields, [conversation]: merged };
}

/** The name of an item in a list of tools. */
export function nameOf(item: Json | undefined): string | undefined {
  if (!isRecord(item)) return undefined;
  return typeof item.name === 'string' ? item.name : nameOf(item.function ?? item.custom ?? item.toolSpec);
}
