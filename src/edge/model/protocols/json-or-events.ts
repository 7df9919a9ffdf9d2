import { isRecord, type JsonObject } from '../../../util/json/json';
import type { StreamEvent } from './event-stream';
import { eventsIn, writeEvents } from './frames';
import { failedWith, parseJson, recordIn, textOf } from './loose';
import type { Answer, Protocol } from './protocol';

interface Forms extends Pick<Protocol, 'awsFrames' | 'jsonLines'> {
  read(body: JsonObject): Answer;
  readStream(events: readonly JsonObject[], done: boolean): Answer;
  write(answer: Answer, request: JsonObject, id: string): JsonObject;
  writeStream(answer: Answer, request: JsonObject, id: string): StreamEvent[];
}

/** The bytes of an API that answers in JSON, or in a stream if the request has `stream`. */
export function jsonOrEvents(forms: Forms): Pick<Protocol, 'decode' | 'encode'> {
  return {
    decode(bytes) {
      // By the body, since servers answer a request for a stream with plain JSON, and mislabel both.
      const events = eventsIn(bytes);
      if (events) return readEvents(forms, events);
      const body = textOf(bytes);
      const parsed = parseJson(body);
      return isRecord(parsed)
        ? forms.read(parsed)
        : failedWith(`The response is not a JSON object: ${body || '(empty)'}`);
    },
    encode: (answer, request, id) =>
      request.stream
        ? writeEvents(forms.writeStream(answer, request, id), forms)
        : Buffer.from(JSON.stringify(forms.write(answer, request, id))),
  };
}

function readEvents(forms: Forms, events: readonly StreamEvent[]): Answer {
  const broken = events.find(({ data }) => data.startsWith('{') && parseJson(data) === undefined);
  if (broken) return failedWith(`The stream holds an event that is cut off or is not JSON: ${broken.data}`);
  const payloads = events.map(({ event, data }) => {
    const payload = parseJson(data);
    return event === 'error' || recordIn(payload).object === 'error' ? { error: payload ?? data } : payload;
  });
  return forms.readStream(
    payloads.filter((payload) => isRecord(payload)),
    events.some(({ data }) => data.trim() === '[DONE]'),
  );
}
