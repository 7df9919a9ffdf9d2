import { copyJson } from '../../util/json/copy-json';
import { isRecord, type Json, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';

const MAX_BYTES = 10 * 1024 * 1024;
const KEPT_OF_OVERSIZED = 1000;

type SentArguments = { args: JsonObject; problem?: undefined } | { args: Json; problem: string };

/** A frozen copy of a call's arguments, given as an object or as a model's raw text. It never throws. */
export function readArguments(sent: unknown): SentArguments {
  const isText = typeof sent === 'string';
  if (sent === undefined || (isText && sent.trim() === '')) return { args: Object.freeze({}) };
  if (isText && Buffer.byteLength(sent) > MAX_BYTES) return oversized(sent);

  let args: Json;
  try {
    args = copyJson(isText ? JSON.parse(sent) : sent, { subject: 'The value', frozen: true });
  } catch (error) {
    return { args: isText ? sent : print(sent, 200), problem: `The arguments are not valid JSON: ${messageOf(error)}` };
  }
  if (!isText) {
    const text = JSON.stringify(args);
    if (Buffer.byteLength(text) > MAX_BYTES) return oversized(text);
  }
  return isRecord(args) ? { args } : { args, problem: `The arguments must be a JSON object, not ${print(args)}.` };
}

function oversized(text: string): SentArguments {
  // Through a buffer, since a slice of a string keeps the whole of it in memory.
  const start = Buffer.from(text.slice(0, KEPT_OF_OVERSIZED)).toString();
  return { args: `${start}…`, problem: 'The arguments are larger than the limit of 10 MB. Send less in one call.' };
}
