import { isRecord, type JsonObject } from '../../util/json/json';
import { unwrapped } from '../../edge/model/messages/read-messages';

export interface SpanEvent {
  name: string;
  attributes: JsonObject;
}

/** The conventions let a span keep its messages in events: all in one, or in their older form one in each. */
export function attributesInEvents(events: readonly SpanEvent[], isTool: boolean): JsonObject {
  const messageOf = (role: string, { content, message = content, ...fields }: JsonObject): JsonObject => {
    const inner = unwrapped(message) ?? null;
    if (isRecord(inner) && (inner.content ?? inner.tool_calls) !== undefined) return { role, ...inner };
    return { ...fields, role, content: inner, ...(role === 'tool' && { tool_call_id: fields.id ?? '' }) };
  };
  const sent = events.flatMap(({ name, attributes }) => {
    const [, role] = /^gen_ai\.(\w+)\.message$/.exec(name) ?? [];
    return role ? [{ role, attributes }] : [];
  });
  const choice = events.find(({ name }) => name === 'gen_ai.choice')?.attributes;
  const older = isTool
    ? { 'gen_ai.tool.call.arguments': sent[0]?.attributes.content, 'gen_ai.tool.call.result': choice?.message }
    : {
        'gen_ai.input.messages': sent[0] && sent.map(({ role, attributes }) => messageOf(role, attributes)),
        'gen_ai.output.messages': choice && [messageOf('assistant', choice)],
      };
  const details = events.filter(({ name }) => name.endsWith('operation.details')).map(({ attributes }) => attributes);
  const known = Object.entries(older).filter(([, value]) => value !== undefined);
  return Object.assign(Object.fromEntries(known), ...details) as JsonObject;
}
