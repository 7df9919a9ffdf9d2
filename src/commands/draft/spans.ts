import { isList, isRecord, type Json, type JsonObject } from '../../util/json/json';
import { recordIn, recordsIn, stringIn } from '../../edge/model/protocols/loose';
import { unwrapped } from '../../edge/model/messages/read-messages';

export interface Span {
  trace: string;
  id: string;
  parent: string;
  name: string;
  start: number;
  end: number;
  attributes: JsonObject;
  /** Set if it failed. */
  error?: string;
  /** What Langfuse makes of it. */
  observed?: { type: string; input?: Json; output?: Json };
}

const LISTS = [
  'resourceSpans',
  'batches',
  'scopeSpans',
  'instrumentationLibrarySpans',
  'spans',
  'observations',
  'data',
];

/** The values that a record has under these names. Some exporters write the names in snake case. */
function valuesOf(record: JsonObject, ...names: string[]): Json[] {
  const spellings = names.flatMap((name) => [name, name.replace(/[A-Z]/g, '_$&').toLowerCase()]);
  return spellings.map((name) => record[name] ?? null).filter((value) => value !== null);
}

/** The spans of OTLP JSON, of a plain list or of a Langfuse export, in no order. Other content has none. */
export function spansIn(content: Json | undefined): Span[] {
  if (isList(content)) return content.flatMap(spansIn);
  if (!isRecord(content)) return [];
  const held = valuesOf(content, ...LISTS).find(isList);
  if (held) return spansIn(held);
  const isObservation =
    typeof content.type === 'string' && (content.startTime ?? content.start_time) !== undefined && !content.attributes;
  return isObservation || content.attributes ? [toSpan(content, isObservation)] : spansIn(content.trace);
}

function toSpan(span: JsonObject, isObservation: boolean): Span {
  const context = { ...recordIn(span.context ?? span._spanContext ?? span.spanContext), ...span };
  const idIn = (values: Json[]) => `${values.find((id) => typeof id === 'string' || typeof id === 'number') ?? ''}`;
  const parent = recordIn(span.parent ?? span.parentSpanContext);
  const start = timeOf(valuesOf(span, 'startTimeUnixNano', 'startTime', 'timestamp')[0]);
  const [end] = valuesOf(span, 'endTimeUnixNano', 'endTime');
  const attributes = isObservation
    ? recordIn(unwrapped(recordIn(unwrapped(span.metadata)).attributes))
    : attributesOf(span);
  const isTool = attributes['gen_ai.operation.name'] === 'execute_tool';
  return {
    trace: idIn(valuesOf(context, 'traceId')),
    id: idIn([...valuesOf(context, 'spanId'), ...valuesOf(span, 'id')]),
    parent: idIn([...valuesOf(span, 'parentSpanId', 'parentObservationId', 'parentId'), ...valuesOf(parent, 'spanId')]),
    name: stringIn(span.name),
    start,
    error: errorOf(span),
    end: end ? timeOf(end) : start,
    attributes: { ...attributesInEvents(span, isTool), ...attributes },
    ...(isObservation && {
      observed: { type: stringIn(span.type), input: span.input ?? undefined, output: span.output ?? undefined },
    }),
  };
}

function errorOf({ status, level, statusMessage, events }: JsonObject): string | undefined {
  const { code, status_code: named, message, description } = recordIn(status);
  if (![code, named, level].some((value) => value === 2 || stringIn(value).endsWith('ERROR'))) return undefined;
  const thrown = recordsIn(events).map((event) => attributesOf(event)['exception.message']);
  return [...thrown, message, description, statusMessage].map(stringIn).find(Boolean) ?? 'It failed.';
}

/** In the file's own unit, since times are only compared. */
function timeOf(time: Json | undefined): number {
  if (isList(time)) return Number(time[0]) * 1e6 + Number(time[1]) / 1e3;
  if (typeof time !== 'string' || /^\d+$/.test(time)) return Number(time ?? 0);
  return Date.parse(time) * 1e3 + Number(/\.\d{3}(\d{3})/.exec(time)?.[1] ?? 0) || 0;
}

function attributesOf({ attributes }: JsonObject): JsonObject {
  return isList(attributes)
    ? Object.fromEntries(recordsIn(attributes).map(({ key, value }) => [stringIn(key), plain(value)]))
    : recordIn(attributes);
}

/** OTLP wraps each value in its type. */
function plain(wrapped: Json | undefined): Json {
  if (!isRecord(wrapped)) return wrapped ?? null;
  const [type = '', value = null] = Object.entries(wrapped)[0] ?? [];
  if (type.startsWith('array')) return recordsIn(recordIn(value).values).map(plain);
  if (type.startsWith('kvlist')) return attributesOf({ attributes: recordIn(value).values ?? [] });
  return type.startsWith('int') && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** The conventions let a span keep its messages in events: all in one, or in their older form one in each. */
function attributesInEvents(span: JsonObject, isTool: boolean): JsonObject {
  const events = recordsIn(span.events ?? span.span_events).map((event) => ({
    name: stringIn(event.name ?? event.event_name),
    attributes: attributesOf(event),
  }));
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
