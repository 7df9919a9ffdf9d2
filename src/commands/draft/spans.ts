import { isList, isRecord, setField, type Json, type JsonObject } from '../../util/json/json';
import { recordIn, recordsIn, stringIn } from '../../edge/model/protocols/loose';
import { unwrapped } from '../../edge/model/messages/read-messages';
import { attributesInEvents } from './span-events';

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

/** The spans of OTLP JSON, of a plain list or of a Langfuse export, in no order. Other content has none. */
export function spansIn(content: Json | undefined): Span[] {
  if (isList(content)) return content.flatMap(spansIn);
  if (!isRecord(content)) return [];
  const lists = [
    'resourceSpans',
    'resource_spans',
    'batches',
    'scopeSpans',
    'scope_spans',
    'instrumentationLibrarySpans',
    'spans',
    'observations',
    'data',
  ];
  const held = lists.map((name) => content[name]).find((list) => isList(list));
  if (held) return spansIn(held);
  const isObservation =
    typeof content.type === 'string' && (content.startTime ?? content.start_time) !== undefined && !content.attributes;
  return isObservation || content.attributes ? [toSpan(content, isObservation)] : spansIn(content.trace);
}

function toSpan(span: JsonObject, isObservation: boolean): Span {
  const context = { ...recordIn(span.context ?? span._spanContext ?? span.spanContext), ...span };
  const idOf = (...candidates: (Json | undefined)[]) =>
    `${(candidates.find((id) => typeof id === 'string' || typeof id === 'number') ?? '') as string}`;
  const parent = recordIn(span.parent ?? span.parentSpanContext);
  const start = timeOf(
    span.startTimeUnixNano ?? span.start_time_unix_nano ?? span.startTime ?? span.start_time ?? span.timestamp,
  );
  const end = span.endTimeUnixNano ?? span.end_time_unix_nano ?? span.endTime ?? span.end_time;
  const attributes = isObservation
    ? recordIn(unwrapped(recordIn(unwrapped(span.metadata)).attributes))
    : attributesOf(span);
  const events = recordsIn(span.events ?? span.span_events).map((event) => ({
    name: stringIn(event.name ?? event.event_name),
    attributes: attributesOf(event),
  }));
  return {
    trace: idOf(context.traceId, context.trace_id),
    id: idOf(context.spanId, context.span_id, span.id),
    parent: idOf(
      span.parentSpanId,
      span.parent_span_id,
      span.parentObservationId,
      span.parent_observation_id,
      span.parentId,
      span.parent_id,
      parent.spanId,
      parent.span_id,
    ),
    name: stringIn(span.name),
    start,
    error: errorOf(span),
    end: end ? timeOf(end) : start,
    attributes: {
      ...attributesInEvents(events, attributes['gen_ai.operation.name'] === 'execute_tool'),
      ...attributes,
    },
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

/** The value that is spread over the attributes `prefix.0.role`, `prefix.0.content` and so on, or is at `prefix` itself. */
export function gathered(attributes: JsonObject, prefix: string): Json | undefined {
  const keys = Object.keys(attributes).filter((key) => key.startsWith(`${prefix}.`));
  if (keys.length === 0) return attributes[prefix];
  const root: Record<string, unknown> = {};
  for (const key of keys) {
    const steps = key.slice(prefix.length + 1).split('.');
    const last = steps.pop() ?? '';
    let holder = root;
    for (const step of steps) {
      if (!Object.hasOwn(holder, step) || !isRecord(holder[step])) setField(holder, step, {});
      holder = holder[step] as typeof root;
    }
    setField(holder, last, attributes[key]);
  }
  const withLists = (value: Json): Json => {
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).map(([key, part]) => [key, withLists(part)] as const);
    return entries.length > 0 && entries.every(([key]) => /^\d+$/.test(key))
      ? entries.map(([, part]) => part)
      : Object.fromEntries(entries);
  };
  return withLists(root as JsonObject);
}
