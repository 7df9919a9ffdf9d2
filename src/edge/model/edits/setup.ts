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

/** An instruction in a conversation. `at` counts the other messages before it, but one that ends the conversation stays last. */
type Placed = { at: number | 'last'; message: Json };

/** A request's set-up, which has only the instructions of its conversation. */
export function setupOf(protocol: Protocol, request: JsonObject): JsonObject {
  const items = ownField(request, protocol.conversation);
  const placed: Placed[] = [];
  let others = 0;
  for (const message of isList(items) ? items : []) {
    if (isInstruction(protocol, message)) placed.push({ at: others, message });
    else others++;
  }
  const instructions = placed.map((each) => (each.at === others && others > 0 ? { ...each, at: 'last' } : each));
  return { ...request, [protocol.conversation]: instructions };
}

/** A request's conversation, without the instructions. */
export function withoutInstructions(protocol: Protocol, request: JsonObject): JsonObject {
  const items = ownField(request, protocol.conversation) ?? null;
  return { [protocol.conversation]: isList(items) ? items.filter((item) => !isInstruction(protocol, item)) : items };
}

/** The same, but an `input` that is one text is given as a list, which it must become to hold an instruction. */
export function talkOf(protocol: Protocol, request: JsonObject): JsonObject {
  const { input } = request;
  if (protocol.name !== 'responses' || typeof input !== 'string') return withoutInstructions(protocol, request);
  return { input: [{ role: 'user', content: input }] };
}

/** The request's conversation, in this set-up. */
export function withSetup(protocol: Protocol, request: JsonObject, setup: JsonObject): JsonObject {
  const { conversation } = protocol;
  const instructions = (setup[conversation] ?? []) as Placed[];
  const talk = (instructions.length > 0 ? talkOf : withoutInstructions)(protocol, request)[conversation] ?? null;
  if (!isList(talk)) {
    const { [conversation]: _, ...fields } = setup;
    return Object.hasOwn(request, conversation) ? { ...setup, [conversation]: talk } : fields;
  }
  const items = [...talk];
  for (const { at, message } of instructions.toReversed())
    items.splice(at === 'last' ? talk.length : Math.min(at, talk.length), 0, message);
  return { ...setup, [conversation]: items };
}

/** The name of an item in a list of tools. */
export function nameOf(item: Json | undefined): string | undefined {
  if (!isRecord(item)) return undefined;
  return typeof item.name === 'string' ? item.name : nameOf(item.function ?? item.custom ?? item.toolSpec);
}
