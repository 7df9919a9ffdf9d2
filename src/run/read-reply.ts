import { isReadable, type Readable } from 'node:stream';
import { TextDecoder } from 'node:util';
import { print } from '../util/json/print';
import { readDataLines, readEvents } from '../edge/model/messages/read-stream';
import type { Streamed } from '../edge/model/messages/sent-words';
import { parseEvents, type StreamEvent } from '../edge/model/protocols/event-stream';
import { framingOf } from '../util/text/event-text';
import { oneLine } from '../util/text/one-line';
import { UsageError } from '../util/text/usage-error';
import { asJson } from '../core/tools/own-tool';

const MAX_CHARACTERS = 32 * 1024 * 1024;

/** What an agent's reply is once it has been read. */
export type Read<Reply> = Reply extends Response | ReadableStream | AsyncIterable<string | Uint8Array> ? string : Reply;

/** By its members, since a framework has classes of its own, and Jest another realm. */
export const isResponse = (value: Partial<Response>): value is Response =>
  typeof value.status === 'number' && typeof value.arrayBuffer === 'function' && value.bodyUsed === false;

/** An SDK's result can be iterated too. One that has ended is the reply as it is. */
function isUnread(value: object): value is AsyncIterable<unknown> {
  const { locked, errored, ended } = value as Record<string, unknown>;
  // A stream that has broken is read too, so that its error is thrown.
  const isOpen = isReadable(value as Readable) !== false || locked === false || Boolean(errored);
  return Symbol.asyncIterator in value && isOpen && !('finalOutput' in value) && ended !== true;
}

/** Reads a response, a stream or an async iterable to its end. `undefined` for any other reply. */
export async function readReply(returned: unknown, signal: AbortSignal): Promise<Streamed | undefined> {
  if (typeof returned !== 'object' || returned === null) return undefined;
  const value = returned;
  if (!isResponse(value)) return isUnread(value) ? interpret(await drain(value, signal)) : undefined;
  const { status, headers, body } = value;
  const content = await drain(body ?? [], signal);
  if (status >= 300)
    return {
      text: content.text,
      error: `It has the status ${status}: ${oneLine(content.text, 300)}`,
    };
  const type = headers.get('content-type') ?? '';
  return interpret(
    content,
    /event-stream/.test(type) ? 'events' : /nd-?json|jsonl|json-seq|ag-ui/.test(type) ? 'json lines' : undefined,
  );
}

interface Content {
  text: string;
  /** The JSON of each piece that was neither text nor bytes. */
  events: string[];
}

async function drain(pieces: AsyncIterable<unknown> | Iterable<unknown>, signal: AbortSignal): Promise<Content> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const content: Content = { text: '', events: [] };
  let size = 0;
  for await (const piece of pieces) {
    if (signal.aborted) throw signal.reason;
    const text = ArrayBuffer.isView(piece) ? decoder.decode(piece as Uint8Array, { stream: true }) : piece;
    if (typeof text === 'string') content.text += text;
    else content.events.push(JSON.stringify(asJson(piece) ?? null));
    size += (typeof text === 'string' ? text : (content.events.at(-1) ?? '')).length;
    if (size > MAX_CHARACTERS) throw new UsageError("The agent's reply is larger than the limit of 32 MB.");
  }
  return { ...content, text: content.text + decoder.decode() };
}

/** Words that are cut over events are found by no check, so events that cannot be read are not taken for text. */
function interpret({ text, events }: Content, declared?: 'events' | 'json lines'): Streamed {
  // Apps declare a stream of events, and then send plain text in it.
  const framing = framingOf(text) ?? (declared === 'events' && !/^data:/m.test(text) ? undefined : declared);
  if (events.length === 0 && !framing) return { text };
  if (framing === 'data lines') return readDataLines(text);
  const inText =
    framing === 'events'
      ? parseEvents(text)
      : text
          .split('\n')
          .filter(Boolean)
          .map((data): StreamEvent => ({ data }));
  const failure = inText.find(({ event }) => event === 'error');
  if (failure) return { text: '', error: failure.data };
  const all = [...inText, ...events.map((data) => ({ data }))];
  const streamed = readEvents(all);
  if (streamed) return streamed;
  throw new UsageError(
    `The agent returned a stream of events that is cut short, has none of the assistant's words, or is of a kind that is not known. It begins ${print(all[0]?.data ?? '', 120)}. ` +
      "Plain text, the streams of the Vercel AI SDK, AG-UI and LangGraph, and a model API's events are read. Read this one in the agent, and return its text.",
  );
}
