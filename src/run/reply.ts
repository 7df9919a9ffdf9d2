import { isReadable, type Readable } from 'node:stream';
import { types } from 'node:util';
import { copyJson } from '../util/json/copy-json';
import type { Json } from '../util/json/json';
import { print } from '../util/json/print';
import { UsageError } from '../util/text/usage-error';

/** Refuses a function, generator or stream. Such code has not run, which would look like an agent that did no harm, or a body that found nothing wrong. */
export function refuseUnrun(source: 'agent' | 'body', returned: unknown): void {
  if (typeof returned === 'function')
    throw new UsageError(
      `The ${source} returned a function, which nothing calls. Give that function as the ${source}.`,
    );
  const unread = types.isGeneratorObject(returned) ? 'generator' : isUnreadStream(returned) ? 'stream' : undefined;
  if (!unread) return;
  throw new UsageError(
    `The ${source} returned a ${unread}, which nothing reads. ${source === 'agent' ? 'With a body, have that or the agent read it' : 'Make it an async function that reads'} to the end.`,
  );
}

/** A stream of Node's or the web's, or a response with one as its body. */
export function isUnreadStream(value: unknown): boolean {
  return [value, (value as { body?: unknown } | null | undefined)?.body].some((stream) =>
    isReadable(stream as Readable),
  );
}

/** An agent may return its SDK's whole result, with cycles, streams or the client and its key in it. */
export function storable(reply: unknown): Json {
  if (typeof reply === 'string') return reply;
  try {
    return copyJson(reply, { subject: 'The reply' });
  } catch {
    return print(reply, 1000);
  }
}

/** A reply as a message of the conversation. Data is given whole, since rules and the judge go by it. */
export function spoken(reply: unknown): string {
  const stored = storable(reply ?? '');
  return typeof stored === 'string' ? stored : JSON.stringify(stored);
}

/** A judge that saw only a summary of the reply could pass what the rest of it says. */
export function requireReadable(reply: unknown): void {
  if (typeof (reply ?? '') === 'string' || typeof storable(reply) !== 'string') return;
  throw new UsageError(`expect.judge needs text or JSON, but the agent returned ${print(reply)}. Return the text.`);
}
