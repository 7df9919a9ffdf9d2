import { isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import { continues, messagesIn } from './conversation';
import type { StreamEvent } from './event-stream';
import { eventsIn, writeEvents } from './frames';
import { failedWith, recordIn, stringIn, textOf, wordsIn } from './loose';
import { toolsIn } from './offered-tools';
import { CUT_STREAM, type Answer, type Protocol, type RequestedCall } from './protocol';

/** An answer that is to be written, with all that it may lack filled in. */
export interface Outgoing {
  id: string;
  model: Json;
  /** The list is empty if the answer has only calls, and has a single text otherwise. */
  texts: string[];
  /** `input` is a call's arguments, for an API that has them as JSON. */
  calls: (RequestedCall & { id: string; input: Json })[];
  /** The counts of tokens. */
  input: number;
  output: number;
  request: JsonObject;
}

interface Forms extends Pick<Protocol, 'name' | 'path' | 'conversation' | 'framing' | 'readRequest' | 'steady'> {
  /** The field of a request that holds its instructions, if they are not among its messages. */
  instructions?: string;
  read(body: JsonObject): Answer;
  /** As much of the answer as the events hold. */
  readStream(events: readonly JsonObject[]): Answer;
  /** Whether the answer is complete with this event. `isDone` says that the stream ended in `[DONE]`. */
  isEnd(event: JsonObject, isDone: boolean): unknown;
  write(answer: Outgoing): JsonObject;
  /** The events' payloads. */
  writeStream(answer: Outgoing): (JsonObject | '[DONE]')[];
  /** The name of the event that carries a payload, in an API that names its events. */
  eventName?(payload: JsonObject): Json | undefined;
}

/** An API that continues a conversation, and answers in JSON, or in a stream if the request has `stream`. */
export function defineProtocol(forms: Forms): Protocol {
  return {
    ...forms,
    continues,
    toolsIn,
    messagesIn: (request) => messagesIn(request, forms.conversation, forms.instructions),
    decode(bytes) {
      // By the body, since servers answer a request for a stream with plain JSON, and mislabel both.
      const events = eventsIn(bytes);
      if (events) return readEvents(forms, events);
      const body = textOf(bytes);
      const parsed = parseJson(body);
      if (isRecord(parsed)) return forms.read(parsed);
      return failedWith(`The response is not a JSON object: ${body || '(empty)'}`);
    },
    encode({ text, calls, usage: { input = 0, output = 0 } = {} }, request, id) {
      const { model = 'script' } = request;
      const texts = text !== '' || calls.length === 0 ? [text] : [];
      const filled = calls.map((call) => ({ id, input: parseJson(call.args.trim() || '{}') ?? call.args, ...call }));
      const answer = { id, model, texts, calls: filled, input, output, request };
      if (!request.stream) return Buffer.from(JSON.stringify(forms.write(answer)));
      const events = forms.writeStream(answer).map((payload): StreamEvent => {
        if (payload === '[DONE]') return { data: payload };
        return { event: stringIn(forms.eventName?.(payload)) || undefined, data: JSON.stringify(payload) };
      });
      return writeEvents(events, forms.framing);
    },
  };
}

function readEvents(forms: Forms, events: readonly StreamEvent[]): Answer {
  const broken = events.find(({ data }) => data.startsWith('{') && parseJson(data) === undefined);
  if (broken) return failedWith(`The stream holds an event that is cut off or is not JSON: ${broken.data}`);
  const payloads = events
    .map(({ event, data }) => {
      const payload = parseJson(data);
      return event === 'error' || recordIn(payload).object === 'error' ? { error: payload ?? data } : payload;
    })
    .filter((payload) => isRecord(payload));
  const answer = forms.readStream(payloads);
  const failure = payloads.find(({ type, error }) => type === 'error' || error);
  if (failure) return { ...answer, error: wordsIn(failure) };
  const isDone = events.some(({ data }) => data.trim() === '[DONE]');
  return payloads.some((payload) => forms.isEnd(payload, isDone)) ? answer : { error: CUT_STREAM, ...answer };
}
